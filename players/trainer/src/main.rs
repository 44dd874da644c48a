//! Trains the weights of the Reversi engine's evaluation function from scratch, by letting the
//! engine play against itself. The result is bit-identical for any number of threads.
//!
//! Each round plays games with the current weights, and then fits the weights to the games of the
//! last few rounds. At first, only the endgame scores are reliable, because they are solved
//! exactly. Each round uses what the previous round learned to score earlier positions, so reliable
//! scores spread towards the opening.

mod model;
mod self_play;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Instant;

use aireversi_engine::evaluation::Weights;
use aireversi_games::Rng;
use clap::Parser;
use zerocopy::IntoBytes;

use model::{Model, Sample};
use self_play::SearchSettings;

/// The number of recent rounds whose games are used for training.
const RECENT_ROUNDS: usize = 4;

/// A series of rounds with the same settings. Later phases play more games and search deeper.
struct Phase {
    rounds: u64,
    /// The number of games per round.
    games: u64,
    search: SearchSettings,
    /// How many times each round trains on each sample.
    epochs: usize,
}

const PHASES: [Phase; 5] = [
    Phase {
        rounds: 12,
        games: 8_000,
        search: SearchSettings { depths: [2, 2], max_exact_empties: 9 },
        epochs: 1,
    },
    Phase {
        rounds: 8,
        games: 25_000,
        search: SearchSettings { depths: [3, 3], max_exact_empties: 10 },
        epochs: 1,
    },
    Phase {
        rounds: 4,
        games: 60_000,
        search: SearchSettings { depths: [4, 4], max_exact_empties: 12 },
        epochs: 1,
    },
    Phase {
        rounds: 3,
        games: 60_000,
        search: SearchSettings { depths: [5, 6], max_exact_empties: 14 },
        epochs: 1,
    },
    Phase {
        rounds: 1,
        games: 60_000,
        search: SearchSettings { depths: [5, 6], max_exact_empties: 14 },
        epochs: 3,
    },
];

#[derive(Parser)]
#[command(about)]
struct Cli {
    /// The weights file to write
    out: PathBuf,
    /// Play only this fraction of the games, for a quick trial
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
}

struct Training {
    model: Model,
    /// The samples of each recent round, newest first.
    recent: VecDeque<Vec<Sample>>,
    round: u64,
}

fn main() -> std::io::Result<()> {
    let cli = Cli::parse();
    let started = Instant::now();
    let mut training = Training::new();
    let rounds: u64 = PHASES.iter().map(|phase| phase.rounds).sum();
    for phase in &PHASES {
        for _ in 0..phase.rounds {
            training.run_round(phase, cli.scale);
            std::fs::write(&cli.out, training.model.network().as_bytes())?;
            eprintln!(
                "round {} of {rounds} written after {:.0?}",
                training.round,
                started.elapsed()
            );
        }
    }
    Ok(())
}

impl Training {
    fn new() -> Self {
        Self { model: Model::new(), recent: VecDeque::new(), round: 0 }
    }

    fn run_round(&mut self, phase: &Phase, scale: f64) {
        self.round += 1;
        let weights = Weights::of(&self.model.network());
        let games = (phase.games as f64 * scale) as u64;
        self.recent.truncate(RECENT_ROUNDS - 1);
        self.recent.push_front(self_play::samples(&weights, self.round, games, phase.search));
        let samples = self.recent.iter().flatten().copied().collect();
        self.model.fit(samples, phase.epochs, &mut Rng::new(self.round, "order"));
    }
}

#[cfg(test)]
mod tests {
    use aireversi_engine::Engine;

    use super::*;

    #[test]
    fn a_short_training_is_the_same_on_any_thread_count_and_learns_to_score_unseen_endgames() {
        let [one, three] = [1, 3].map(|threads| {
            let mut training = Training::new();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| (0..2).for_each(|_| training.run_round(&PHASES[0], 0.2)));
            training.model.network()
        });
        assert!(one.as_bytes() == three.as_bytes());
        let weights = Weights::of(&one);
        let unseen = self_play::samples(&weights, 99, 500, PHASES[0].search);
        let mut engine = Engine::with_weights(weights);
        let mut error = 0.0;
        // This is the error of an evaluation that always predicts a draw.
        let mut error_of_zero = 0.0;
        for Sample { board, .. } in
            unseen.into_iter().filter(|it| it.board.empty().count_ones() < 10)
        {
            let margin = engine.solve(board).score;
            error += (engine.evaluate(board) - margin).abs();
            error_of_zero += margin.abs();
        }
        assert!(error < 0.75 * error_of_zero, "{error} against {error_of_zero}");
    }
}
