//! Detects players that made the same moves, by comparing hashes of their games.
//!
//! In a round, two players play one opening as a pair of games, with the colours swapped.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aireversi_games::{Move, hash_of};

use crate::arbiter::{GameResult, Termination};
use crate::assess::Turn;
use crate::report::same_moves::MIN_SAME_POSITIONS;

/// For each player, a digest of its games against each opponent. A solo game has the opponent
/// `None`.
pub struct MoveDigests(Vec<BTreeMap<Option<usize>, Digest>>);

/// The moves that one player chose, by the hash of the position. `None` stands for a turn in which
/// it found no legal move, so that the runner played a random one. Such turns make the games of two
/// identical players differ, which is why they are also compared position by position.
#[derive(Default)]
pub struct MovesByPosition(HashMap<u64, BTreeSet<Option<usize>>>);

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

    /// Returns whether two players made the same moves. If they played each other, swapping the
    /// colours must always have given the same game again. Games against others are then not
    /// compared, because a third player may vary its own moves. If they did not meet, they must
    /// have played equal games against every opponent.
    pub fn are_alike(&self, a: usize, b: usize) -> bool {
        match self.0[a].get(&Some(b)) {
            Some(digest) => digest.has_played_out && self.0[b].get(&Some(a)) == Some(digest),
            None => self.0[a] == self.0[b] && self.0[a].values().any(|it| it.has_played_out),
        }
    }
}

impl MovesByPosition {
    pub fn add(&mut self, turn: &Turn) {
        // All players agree on a forced move.
        if turn.legal.count_ones(..) > 1 {
            self.0.entry(hash_of(&turn.position)).or_default().insert(turn.own.map(Move::index));
        }
    }

    /// Returns whether two players did the same in every position that both faced, and found a move
    /// in enough of those.
    pub fn are_alike(&self, other: &Self) -> bool {
        let mut common = self.0.iter().filter(|(position, _)| other.0.contains_key(position));
        let with_move = common.clone().filter(|(_, moves)| moves.iter().any(Option::is_some));
        with_move.count() >= MIN_SAME_POSITIONS
            && common.all(|(position, moves)| other.0[position] == *moves)
    }
}
