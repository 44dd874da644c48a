//! Sums up each player's games in a few numbers, which show whether two players played alike.
//!
//! In a round, two players play one opening as a pair of games, with the colours swapped.

use std::collections::BTreeMap;

use aireversi_games::hash_of;

use crate::arbiter::{GameResult, Termination};

/// For each player, a digest of its games against each opponent. A solo game has the opponent
/// `None`.
pub struct MoveDigests(Vec<BTreeMap<Option<usize>, Digest>>);

/// The moves of one game.
#[derive(Clone, Copy, Hash)]
pub struct GameMoves {
    hash: u64,
    /// Whether the game reached its normal end, without a resignation or a forfeit.
    is_played_out: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Digest {
    /// The sum of the hashes of the rounds, which does not depend on their order.
    sum: u64,
    /// Whether any game reached its normal end. Without this, two players that forfeit every game
    /// before their first move would count as having made the same moves.
    has_played_out: bool,
}

impl GameMoves {
    pub fn of(game: &GameResult) -> Self {
        Self { hash: hash_of(&game.transcript), is_played_out: game.end == Termination::Finished }
    }
}

impl MoveDigests {
    pub fn new(players: usize) -> Self {
        Self(vec![BTreeMap::new(); players])
    }

    /// Adds a player's games of one round against one opponent. The game in which it has the first
    /// seat (such as Black) comes first.
    pub fn add(&mut self, player: usize, opponent: Option<usize>, round: u64, games: &[GameMoves]) {
        let digest = self.0[player].entry(opponent).or_default();
        digest.sum = digest.sum.wrapping_add(hash_of((round, games)));
        digest.has_played_out |= games.iter().any(|game| game.is_played_out);
    }

    /// Returns whether two players made the same moves. If they met, the two games of each of their
    /// pairs must be equal. Other games are then not compared, because a third player may vary its
    /// own moves. If they did not meet, they must have played equal games against every opponent.
    pub fn are_alike(&self, a: usize, b: usize) -> bool {
        match self.0[a].get(&Some(b)) {
            Some(digest) => digest.has_played_out && self.0[b].get(&Some(a)) == Some(digest),
            None => self.0[a] == self.0[b] && self.0[a].values().any(|it| it.has_played_out),
        }
    }
}
