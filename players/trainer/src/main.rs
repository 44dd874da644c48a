//! Learns the engine's weights from nothing but the rules. The result is the same, bit for bit, on
//! any number of threads.
//!
//! Each round plays games, and then goes through the stages from the end of the game backwards.
//! A stage is labelled by searches that end in the stage that was fitted just before it, so what
//! is exact at the end reaches the opening in one sweep.

mod fit;
mod self_play;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use aireversi_engine::Engine;
use aireversi_engine::evaluation::{DISC, STAGES, Weights, weights_per_stage};
use aireversi_games::Rng;
use aireversi_games::reversi::Board;
use clap::Parser;
use rayon::prelude::*;

use fit::{Sample, fit};

/// From this many empty squares, labels are exact.
const EXACT_FROM: u32 = 11;

/// Errors made near the end reach all earlier stages, so from here on labels are a ply deeper and
/// every position gets one.
const LATE_FROM: u32 = 29;

struct Round {
    games: u64,
    /// Of the search that plays the games.
    depth: u32,
}

/// Early rounds only find sensible games, and a place to start from.
const ROUNDS: [Round; 4] = [
    Round { games: 10_000, depth: 1 },
    Round { games: 30_000, depth: 2 },
    Round { games: 120_000, depth: 2 },
    Round { games: 900_000, depth: 3 },
];

#[derive(Parser)]
#[command(about)]
struct Cli {
    /// The file to write
    out: PathBuf,
    /// Play only this share of the games, for a quick trial
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
}

/// Weights in discs, by stage.
struct Model(Vec<Vec<f32>>);

fn main() -> std::io::Result<()> {
    let (cli, started, mut model) = (Cli::parse(), Instant::now(), Model::new());
    for (round, number) in ROUNDS.iter().zip(1..) {
        model.train(round, number, cli.scale);
        std::fs::write(&cli.out, model.file())?;
        eprintln!("round {number} of {} written after {:.0?}", ROUNDS.len(), started.elapsed());
    }
    Ok(())
}

impl Model {
    fn new() -> Self {
        Self(vec![vec![0.0; weights_per_stage()]; STAGES])
    }

    fn file(&self) -> Vec<u8> {
        self.0
            .iter()
            .flatten()
            .flat_map(|weight| ((weight * DISC as f32).round() as i16).to_le_bytes())
            .collect()
    }

    fn weights(&self) -> Arc<Weights> {
        Weights::from_bytes(self.file().into()).into()
    }

    fn train(&mut self, round: &Round, number: u64, scale: f64) {
        let positions = self_play::positions(
            &self.weights(),
            number,
            (round.games as f64 * scale) as u64,
            round.depth,
        );
        for (stage, boards) in positions.into_iter().enumerate() {
            // Most patterns are rare, and keep much of where they start: near the stage after them.
            if let [.., later, own] = &mut self.0[..=stage] {
                let share = if number == 1 { 1.0 } else { 0.6 };
                own.iter_mut().zip(later).for_each(|(own, later)| *own += share * (*later - *own));
            }
            let samples = labelled(&boards, &self.weights());
            fit(&mut self.0[stage], samples, &mut Rng::new(number, &format!("stage {stage}")));
        }
    }
}

fn labelled(boards: &[Board], weights: &Arc<Weights>) -> Vec<Sample> {
    let label = |engine: &mut Engine, (index, &board): (usize, &Board)| {
        let empties = board.empty().count_ones();
        // A search flatters the side that moves last in it, so odd and even depths take turns.
        let depth = if empties <= LATE_FROM { 4 } else { 3 } + index as u32 % 2;
        let found =
            if empties <= EXACT_FROM { engine.solve(board) } else { engine.minimax(board, depth) };
        Sample { board, label: found.score as f32 }
    };
    boards
        .par_iter()
        .enumerate()
        .with_min_len(2000)
        .map_init(|| Engine::with_weights(weights.clone()), label)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_training_repeats_on_any_threads_and_learns_to_judge_unseen_endgames() {
        let [one, three] = [1, 3].map(|threads| {
            let mut model = Model::new();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| model.train(&ROUNDS[0], 1, 0.2));
            model.file()
        });
        assert!(one == three);
        let mut engine = Engine::with_weights(Weights::from_bytes(one.into()).into());
        let unseen = &self_play::positions(&Model::new().weights(), 99, 1000, 1)[0];
        let (mut error, mut error_of_zero) = (0.0, 0.0);
        for &board in unseen {
            let margin = engine.solve(board).score;
            error += (engine.evaluate(board) - margin).abs();
            error_of_zero += margin.abs();
        }
        assert!(error < 0.75 * error_of_zero, "{error} against {error_of_zero}");
    }
}
