//! Selects the games that the HTML report shows as replays, and the games that are assessed to
//! judge how well a player sees and plays. Only models and players that get a picture are assessed.
//! The selection does not depend on the order in which the games ended, and its memory use does not
//! grow with the run.

use std::collections::{BTreeMap, BTreeSet};

use crate::arbiter::{GameResult, Termination};
use crate::diagnostic::Diagnostic;
use crate::plan::TournamentSpec;
use crate::record::LineOffset;

/// The maximum number of replays, apart from the games that the user requested.
const MAX_REPLAYS: usize = 32;
/// The maximum number of those replays that are selected because they ended in a forfeit.
const MAX_FORFEITS: usize = 8;

/// The maximum number of games assessed per player. Assessing a move takes much longer than a
/// program needs to play it, so programs have a low limit. Models play so slowly that the
/// assessment adds little to their run.
const MAX_ASSESSED_GAMES: usize = 40;
const MAX_ASSESSED_MODEL_GAMES: usize = 2000;

/// A game that the report may replay.
pub struct SelectedGame {
    id: u64,
    pub reason: Reason,
    pub line_offset: LineOffset,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    /// The user asked for the game.
    Requested,
    Forfeit,
    /// The game has one of the lowest ids.
    Early,
}

pub struct Selection<'a> {
    plan: &'a TournamentSpec,
    /// The games that the user requested, by id. Each has its line's location once it is found.
    wanted: BTreeMap<u64, Option<LineOffset>>,
    /// For each player and kind of forfeit, such as a timeout, the game with the lowest id.
    forfeits: BTreeMap<(usize, Termination), SelectedGame>,
    /// The candidates for `Reason::Early`. The key sorts games with an assessed player first, and
    /// then by id.
    earliest: BTreeMap<(bool, u64), LineOffset>,
    /// The games to assess, by player.
    assessed: Vec<BTreeMap<u64, LineOffset>>,
}

fn keep_smallest<K: Ord, V>(
    kept: &mut BTreeMap<K, V>,
    limit: usize,
    key: K,
    value: impl FnOnce() -> V,
) {
    if kept.len() < limit || kept.last_key_value().is_some_and(|(last, _)| key < *last) {
        kept.insert(key, value());
    }
    if kept.len() > limit {
        kept.pop_last();
    }
}

impl<'a> Selection<'a> {
    pub fn new(plan: &'a TournamentSpec, wanted: &[u64]) -> Self {
        Self {
            plan,
            wanted: wanted.iter().map(|&id| (id, None)).collect(),
            forfeits: BTreeMap::new(),
            earliest: BTreeMap::new(),
            assessed: vec![BTreeMap::new(); plan.players.len()],
        }
    }

    pub fn consider(
        &mut self,
        game: &GameResult,
        mut players: impl Iterator<Item = usize> + Clone,
        line_offset: &LineOffset,
    ) {
        let id = game.id;
        let specs = &self.plan.players;
        self.wanted.entry(id).and_modify(|place| *place = Some(line_offset.clone()));
        for (seat, player) in players.clone().enumerate() {
            if game.forfeiting_seat() == Some(seat) {
                let key = (player, game.end);
                if self.forfeits.get(&key).is_none_or(|first| id < first.id) {
                    let line_offset = line_offset.clone();
                    self.forfeits
                        .insert(key, SelectedGame { id, reason: Reason::Forfeit, line_offset });
                }
            }
            if specs[player].is_assessed() {
                let limit = if specs[player].model.is_some() {
                    MAX_ASSESSED_MODEL_GAMES
                } else {
                    MAX_ASSESSED_GAMES
                };
                keep_smallest(&mut self.assessed[player], limit, id, || line_offset.clone());
            }
        }
        // One-player games (Tetris) are selected by id alone. This keeps games with the same piece
        // sequence together, so that they can be compared.
        let is_low_priority =
            !self.plan.game.is_solo() && !players.any(|player| specs[player].is_assessed());
        keep_smallest(&mut self.earliest, MAX_REPLAYS, (is_low_priority, id), || {
            line_offset.clone()
        });
    }

    /// Returns where the player's games to assess are in the run's files.
    pub fn games_to_assess(&self, player: usize) -> impl Iterator<Item = &LineOffset> {
        self.assessed[player].values()
    }

    /// Returns the games to replay: the requested ones first, then forfeits, then early games.
    pub fn replays(self) -> Result<Vec<SelectedGame>, Diagnostic> {
        let mut replays = Vec::new();
        let mut seen = BTreeSet::from_iter(self.wanted.keys().copied());
        for (id, offset) in self.wanted {
            let missing = || {
                Diagnostic::new(format!("the record has no game {id}"))
                    .fix("`export --format csv` lists the games")
            };
            replays.push(SelectedGame {
                id,
                reason: Reason::Requested,
                line_offset: offset.ok_or_else(missing)?,
            });
        }
        let earliest = self.earliest.into_iter().map(|((_, id), line_offset)| SelectedGame {
            id,
            reason: Reason::Early,
            line_offset,
        });
        let others = self
            .forfeits
            .into_values()
            .take(MAX_FORFEITS)
            .chain(earliest)
            .filter(|game| seen.insert(game.id));
        replays.extend(others.take(MAX_REPLAYS));
        Ok(replays)
    }
}
