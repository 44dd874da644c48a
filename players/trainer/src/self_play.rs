//! Self-play games, whose search scores are the training labels.

use aireversi_engine::Engine;
use aireversi_engine::evaluation::Weights;
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};
use rayon::prelude::*;

use crate::model::Sample;

const GAMES_PER_BATCH: u64 = 250;

/// Searches never evaluate a position with fewer empty squares than this.
const MIN_EMPTIES: u32 = 5;

/// With this many empty squares or fewer, the search is deeper. It is cheap there, and its errors
/// propagate to all earlier labels.
const LATE_FROM: u32 = 26;

/// Each game picks one of these as its fraction of random moves. Searches also evaluate the
/// positions after bad moves, so the training data must include some.
const NOISES: [f64; 4] = [0.0, 0.01, 0.03, 0.1];

/// The weight of the next position's label in a label. The rest comes from the position's own
/// search.
const TD_LAMBDA: f32 = 0.8;

#[derive(Clone, Copy)]
pub struct Strength {
    /// The search depths before `LATE_FROM` and from `LATE_FROM` on.
    pub depths: [u32; 2],
    pub exact_from: u32,
}

/// Plays games and returns their labelled positions. Every position has a legal move.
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
    // A search favours the side that moves last, so half of the games search one ply less.
    let shallower = rng.below(2) as u32;
    let mut board = Board::START;
    let mut samples = Vec::new();
    // For each sample, the sign that converts the next sample's label to this mover's point of
    // view. It is `None` if the move played was not the search's best move.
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
            // The solver's choice among equal moves depends on its tuning, so its move is not
            // played.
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
