//! Generates the training data. The engine plays against itself, and each position is labelled with
//! an estimate of the final lead in discs of the side to move. The estimate comes from the search
//! scores.

use aireversi_engine::Engine;
use aireversi_engine::evaluation::Weights;
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, squares};
use rayon::prelude::*;

use crate::model::Sample;

/// Games are handed to the threads in batches of this size. Each batch has its own random numbers,
/// so the games do not depend on the number of threads.
const GAMES_PER_BATCH: u64 = 250;

/// Positions with fewer empty squares than this are not used for training, because the engine's
/// searches never evaluate them.
const MIN_EMPTIES: u32 = 5;

/// The late game starts at this many empty squares, and may be searched deeper. A deeper search is
/// cheap there, and any error there is passed on to the labels of all earlier positions.
const LATE_GAME_EMPTIES: u32 = 26;

/// Each game picks one of these as its fraction of random moves. A search has to evaluate positions
/// that follow bad moves, so the training data must include such positions.
const RANDOM_MOVE_RATES: [f64; 4] = [0.0, 0.01, 0.03, 0.1];

/// The lambda of TD(lambda) learning. This fraction of a position's label comes from the label of
/// the next position, and the rest comes from the position's own search score.
const TD_LAMBDA: f32 = 0.8;

/// How deeply the engine searches during self-play.
#[derive(Clone, Copy)]
pub struct SearchSettings {
    /// The search depth before the late game, and the search depth in the late game.
    pub depths: [u32; 2],
    /// Positions with at most this many empty squares are solved exactly.
    pub max_exact_empties: u32,
}

/// Plays games and returns their labelled positions. Every position has a legal move.
pub fn samples(weights: &Weights, seed: u64, games: u64, search: SearchSettings) -> Vec<Sample> {
    let batch = |engine: &mut Engine, batch: u64| {
        let mut rng = Rng::new(seed, &format!("batch {batch}"));
        Vec::from_iter((0..GAMES_PER_BATCH).flat_map(|_| play_game(engine, search, &mut rng)))
    };
    let batches = (0..games.div_ceil(GAMES_PER_BATCH)).into_par_iter();
    batches.map_init(|| Engine::with_weights(weights.clone()), batch).flatten_iter().collect()
}

fn play_game(
    engine: &mut Engine,
    SearchSettings { depths, max_exact_empties }: SearchSettings,
    rng: &mut Rng,
) -> Vec<Sample> {
    // Moves are random until only this many squares are empty, which takes 4 to 12 moves.
    let random_until = 56 - rng.below(9) as u32;
    let random_move_rate = RANDOM_MOVE_RATES[rng.below(RANDOM_MOVE_RATES.len())];
    // A search favours the side that moves last, so half of the games search one ply less.
    let shallower = rng.below(2) as u32;
    let mut board = Board::START;
    let mut samples = Vec::new();
    // A label is for the side to move, so the next sample's label must be multiplied by a sign
    // before it is blended into this one. The sign is -1, or 1 if the opponent passes. It is `None`
    // if the next label must not be used, because the position was solved exactly or the move that
    // was played was random.
    let mut next_label_signs: Vec<Option<f32>> = Vec::new();
    for empties in (MIN_EMPTIES..=60).rev() {
        if board.moves() == 0 {
            board = board.passed();
            if let Some(Some(sign)) = next_label_signs.last_mut() {
                *sign = 1.0;
            }
        }
        let Some(&random) = rng.pick(&Vec::from_iter(squares(board.moves()))) else { break };
        let mut chosen = random;
        // The samples start with the position in which the last random opening move is played.
        if empties <= random_until + 1 {
            let found = match empties <= max_exact_empties {
                true => engine.solve(board),
                false => engine
                    .minimax(board, depths[usize::from(empties <= LATE_GAME_EMPTIES)] - shallower),
            };
            let plays_best = empties > max_exact_empties
                && empties <= random_until
                && rng.fraction() >= random_move_rate;
            samples.push(Sample { board, label: found.score as f32 });
            next_label_signs.push(plays_best.then_some(-1.0));
            if plays_best {
                chosen = found.best.expect("there is a move");
            } else if empties <= max_exact_empties {
                // If several moves are equally good, the solver's choice depends on how it is
                // tuned. A shallow search picks the move instead, so that tuning the solver does
                // not change the trained weights.
                chosen = engine.minimax(board, 2).best.expect("there is a move");
            }
        }
        board = board.play_unchecked(chosen);
    }
    for index in (1..samples.len()).rev() {
        if let Some(sign) = next_label_signs[index - 1] {
            samples[index - 1].label +=
                TD_LAMBDA * (sign * samples[index].label - samples[index - 1].label);
        }
    }
    samples
}
