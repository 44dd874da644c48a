//! Counts wins, draws and losses, and groups the games into pairs.

use std::collections::HashMap;

use crate::arbiter::{GameResult, Termination};
use crate::plan::TournamentSpec;
use crate::schedule::Schedule;
use crate::sprt::SprtState;
use crate::stats::{PairResults, Pairs};

pub struct Tally {
    /// The results of each lineup in the schedule.
    pub pair_results: Vec<PairResults>,
    pub sprt_state: Option<SprtState>,
    /// The games whose return game has not been read yet, by pair number.
    halves: HashMap<u64, Half>,
}

/// The result of one game of a pair, from the point of view of the pairing's first player.
struct Half {
    half_points: usize,
    hash: u64,
    /// The lead in discs, if the game was played to the end.
    margin: Option<f64>,
}

impl Tally {
    pub fn new(plan: &TournamentSpec) -> Self {
        let pair_result = |lineup: Vec<usize>| PairResults {
            players: [lineup[0], lineup[1]],
            results: [0; 3],
            pairs: Pairs::default(),
        };
        let pair_results = plan.lineups().into_iter().map(pair_result).collect();
        Self { pair_results, sprt_state: SprtState::of(plan), halves: HashMap::new() }
    }

    pub fn add(&mut self, schedule: &Schedule, game: &GameResult) {
        self.sprt_state.iter_mut().for_each(|sprt_state| sprt_state.add(game));
        let (half_points, hash) = game.half_points_and_hash();
        let pair_result = &mut self.pair_results[schedule.lineup_of(game.id)];
        pair_result.results[2 - half_points] += 1;
        let discs = |seat: usize| {
            game.score
                .get(seat)
                .map(|&discs| f64::from(discs))
                .filter(|_| game.end == Termination::Finished)
        };
        let margin = discs(game.first_seat())
            .zip(discs(1 - game.first_seat()))
            .map(|(own, other)| own - other);
        match self.halves.remove(&(game.id / 2)) {
            Some(other) => {
                pair_result.pairs.add(half_points + other.half_points, hash ^ other.hash);
                if let Some((a, b)) = margin.zip(other.margin) {
                    pair_result.pairs.add_margin((a + b) / 2.0);
                }
            }
            None => _ = self.halves.insert(game.id / 2, Half { half_points, hash, margin }),
        }
    }
}
