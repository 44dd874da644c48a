//! Games of the engine against itself, whose searches are the labels to learn from.

use aireversi_engine::Engine;
use aireversi_engine::evaluation::Weights;
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};
use rayon::prelude::*;

use crate::model::Sample;

const GAMES_PER_BATCH: u64 = 250;

/// Searches evaluate nothing closer to the end than this.
const MIN_EMPTIES: u32 = 5;

/// From here on a search is cheap, and its errors reach all earlier labels, so it goes deeper.
const LATE_FROM: u32 = 26;

/// Searches meet the positions after bad moves too, so some games have them. One of these
/// shares of a game's moves is random.
const NOISES: [f64; 4] = [0.0, 0.01, 0.03, 0.1];

/// How much of a label comes from the next position's, and not from its own search.
const TD_LAMBDA: f32 = 0.8;

#[derive(Clone, Copy)]
pub struct Strength {
    /// Before `LATE_FROM`, and after.
    pub depths: [u32; 2],
    pub exact_from: u32,
}

/// Each position has a move.
pub fn samples(weights: &Weights, seed: u64, games: u64, strength: Strength) -> Vec<Sample> {
    let batch = |engine: &mut Engine, batch: u64| {
        let mut rng = Rng::new(seed, &format!("batch {batch}"));
        Vec::from_iter((0..GAMES_PER_BATCH).flat_map(|_| game(engine, strength, &mut rng)))
    };
    let batches = (0..games.div_ceil(GAMES_PER_BATCH)).into_par_iter();
    batches.map_init(|| Engine::with_weights(weights.clone()), batch).flatten_iter().collect()
}

fn game(
    engine: &mut Engine,
    Strength { depths, exact_from }: Strength,
    rng: &mut Rng,
) -> Vec<Sample> {
    let random_until = 56 - rng.below(9) as u32;
    let noise = NOISES[rng.below(NOISES.len())];
    // A search flatters the side that moves last in it, so half of the games go a ply less deep.
    let shallower = rng.below(2) as u32;
    let mut board = Board::START;
    let mut samples = Vec::new();
    // For each sample, what the next one's label is worth to its mover, if that tells of it.
    let mut links: Vec<Option<f32>> = Vec::new();
    for empties in (MIN_EMPTIES..=60).rev() {
        if board.moves() == 0 {
            board = board.passed();
            if let Some(Some(sign)) = links.last_mut() {
                *sign = 1.0;
            }
        }
        let Some(&random) = rng.pick(&Vec::from_iter(squares(board.moves()))) else { break };
        let mut chosen = random;
        if empties <= random_until + 1 {
            let found = match empties <= exact_from {
                true => engine.solve(board),
                false => {
                    engine.minimax(board, depths[usize::from(empties <= LATE_FROM)] - shallower)
                }
            };
            // Which of equal moves a solver finds depends on how it is tuned.
            let is_best =
                empties > exact_from && empties <= random_until && rng.fraction() >= noise;
            samples.push(Sample { board, label: found.score as f32 });
            links.push(is_best.then_some(-1.0));
            if is_best {
                chosen = found.best.expect("there is a move");
            } else if empties <= exact_from {
                chosen = engine.minimax(board, 2).best.expect("there is a move");
            }
        }
        board = board.play_unchecked(chosen);
    }
    for index in (1..samples.len()).rev() {
        if let Some(sign) = links[index - 1] {
            samples[index - 1].label +=
                TD_LAMBDA * (sign * samples[index].label - samples[index - 1].label);
        }
    }
    samples
}
