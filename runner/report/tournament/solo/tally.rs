//! Sums each player's metrics, and their differences from other players' metrics on the same piece
//! sequence.
//!
//! A metric is one measure of a single-player game, such as the lines cleared. A round is one piece
//! sequence, which every player plays once. A baseline is a simple reference player.

use std::collections::HashMap;

use aireversi_games::{Metric, Move};

use crate::arbiter::GameResult;
use crate::evaluators::evaluator;
use crate::plan::TournamentSpec;
use crate::report::tournament::move_digests::{GameMoves, MoveDigests};
use crate::schedule::Schedule;
use crate::stats::Sums;
use aireversi_games::Baseline;

/// The sums of each metric.
pub type Totals = Vec<Sums>;

/// The running totals of a solo tournament. With 3 players, the indices 0 to 2 stand for them, and
/// the indices from 3 on for the baselines.
pub struct Tally {
    pub metrics: &'static [Metric],
    pub baselines: &'static [Baseline],
    pub players: Vec<Totals>,
    /// For each two players, the metrics of the one with the higher index minus those of the other.
    differences: HashMap<[usize; 2], Totals>,
    /// For each round that some player has not finished, the index and the metrics of every player
    /// and baseline that has.
    open_rounds: HashMap<u64, Vec<(usize, Vec<u32>)>>,
}

impl Tally {
    pub fn new(plan: &TournamentSpec) -> Self {
        let metrics = plan.game.info().metrics;
        Self {
            metrics,
            baselines: evaluator(plan.game).baselines,
            players: vec![vec![Sums::default(); metrics.len()]; plan.players.len()],
            differences: HashMap::new(),
            open_rounds: HashMap::new(),
        }
    }

    pub fn add(
        &mut self,
        schedule: &Schedule,
        game: &GameResult,
        digests: &mut MoveDigests,
    ) -> anyhow::Result<()> {
        // A solo game has one player, so the index of its lineup (its set of players) is also the
        // index of the player.
        let player = schedule.lineup_of(game.id);
        let round = schedule.round_of(game.id);
        digests.add(player, None, round, &[GameMoves::of(game)]);
        let own = Vec::from_iter(self.metrics.iter().filter_map(|it| game.metric(it.name)));
        self.players[player].iter_mut().zip(&own).for_each(|(sums, &figure)| sums.add(figure));

        let mut others = match self.open_rounds.remove(&round) {
            Some(others) => others,
            None => {
                let played = self.baselines.iter().map(|it| play_baseline(it, schedule, game.id));
                (self.players.len()..).zip(played.collect::<anyhow::Result<Vec<_>>>()?).collect()
            }
        };
        for (other, theirs) in &others {
            let key = [player.max(*other), player.min(*other)];
            let [higher, lower] = if player > *other { [&own, theirs] } else { [theirs, &own] };
            let totals =
                self.differences.entry(key).or_insert_with(|| vec![Sums::default(); own.len()]);
            for (metric, sums) in totals.iter_mut().enumerate() {
                sums.add_difference(higher[metric], lower[metric]);
            }
        }
        others.push((player, own));
        if others.len() < self.players.len() + self.baselines.len() {
            self.open_rounds.insert(round, others);
        }
        Ok(())
    }

    /// Returns the metrics of `player` minus those of `other`, over the rounds that both have
    /// played.
    pub fn lead(&self, player: usize, other: usize) -> Option<Totals> {
        let totals = self.differences.get(&[player.max(other), player.min(other)])?;
        Some(
            totals.iter().map(|&sums| if player > other { sums } else { sums.negated() }).collect(),
        )
    }
}

/// Plays this game's piece sequence with a baseline, and returns the metrics. The baseline need not
/// be in the tournament.
fn play_baseline(baseline: &Baseline, schedule: &Schedule, id: u64) -> anyhow::Result<Vec<u32>> {
    let mut position = schedule.first_position(id)?;
    let seed = schedule.seeds_of(id, baseline.name).player;
    for _ in 0..schedule.plan.max_pieces.unwrap_or(u32::MAX) {
        let legal = Vec::from_iter(position.legal_moves().into_iter().map(Move::name));
        let picked = (baseline.pick)(seed, &position.to_string(), &legal);
        let Some(chosen) = picked.and_then(|name| schedule.plan.game.parse_move(name)) else {
            break;
        };
        position.try_play(chosen)?;
    }
    Ok(position.metrics())
}
