//! Generates the training data. The engine plays against itself, and each position is labelled with
//! an estimate of the final lead in discs of the side to move. The estimate comes from the search
//! scores. The output depends only on the weights and the options, and not on the number of threads.

use std::ops::Range;
use std::sync::Mutex;

use aireversi_engine::evaluation::{MIN_EMPTIES, Weights};
use aireversi_engine::patterns::Inputs;
use aireversi_engine::{Budget, Engine, sample_move};
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, Square};
use rayon::prelude::*;
use zerocopy::{Immutable, IntoBytes};

/// The late game starts at this many empty squares, and may be searched deeper. A deeper search is
/// cheap there, and any error there is passed on to the labels of all earlier positions.
const LATE_GAME_EMPTIES: u32 = 26;

/// A game starts with a number of random moves from this range.
const OPENING_MOVES: Range<usize> = 2..17;

/// Each game picks one of these temperatures, in discs, for the random moves of its opening. The
/// low ones give close games, and the highest makes all moves equally likely.
const TEMPERATURES: [f64; 4] = [1.5, 3.0, 6.0, 1000.0];

/// Until this many moves have been played, the moves after the opening are drawn with a low
/// temperature. The search is deterministic and there are few short openings, so otherwise about
/// half of all games would be copies of others, and the network would learn those by heart.
const VARIED_MOVES: usize = 22;
const VARIED_MOVE_TEMPERATURE: f64 = 1.5;

/// Each game picks one of these as its share of random moves after the opening. A search has to
/// evaluate positions that follow bad moves, so the training data must include such positions.
const RANDOM_MOVE_RATES: [f64; 4] = [0.0, 0.01, 0.03, 0.1];
const RANDOM_MOVE_TEMPERATURE: f64 = 20.0;

/// The lambda of TD(lambda) learning. This share of a position's label comes from the label of the
/// next position, and the rest comes from the position's own search score.
const TD_LAMBDA: f32 = 0.8;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long)]
    games: u64,
    /// The seed of the games
    #[arg(long)]
    seed: u64,
    /// How many moves the engine looks ahead before the late game, at least 2
    #[arg(long)]
    depth: u32,
    /// How many moves it looks ahead in the late game, at least 2
    #[arg(long)]
    late_depth: u32,
    /// Solve the positions with at most this many empty squares
    #[arg(long)]
    exact_from: u32,
}

/// One labelled position, in which the side to move has a legal move. `learn.py` reads this layout.
#[derive(IntoBytes, Immutable)]
#[repr(C)]
pub struct Record {
    /// The discs of the side to move and of the opponent, and the legal moves of each.
    bitboards: [u64; 4],
    /// The value to learn: the estimated lead in discs of the side to move at the end of the game.
    label: f32,
    /// The engine's evaluation, which shows whether it computes the same network as `learn.py`.
    evaluation: f32,
}

/// Returns the records of each game.
pub fn play(weights: &Weights, options: &Options) -> Vec<Vec<Record>> {
    // Each thread keeps one engine, because allocating one takes longer than a game.
    let threads = rayon::current_num_threads();
    let engines =
        Vec::from_iter((0..threads).map(|_| Mutex::new(Engine::with_weights(weights.clone()))));
    let play = |game| {
        let engine = &engines[rayon::current_thread_index().unwrap_or(0)];
        play_game(&mut engine.lock().expect("no game panics"), options, game)
    };
    (0..options.games).into_par_iter().map(play).collect()
}

fn play_game(engine: &mut Engine, options: &Options, game: u64) -> Vec<Record> {
    let rng = &mut Rng::new(options.seed, &format!("self-play game {game}"));
    let opening_moves = OPENING_MOVES.start + rng.below(OPENING_MOVES.len());
    let temperature = TEMPERATURES[rng.below(TEMPERATURES.len())];
    let random_move_rate = RANDOM_MOVE_RATES[rng.below(RANDOM_MOVE_RATES.len())];
    // A search favours the side that moves last, so half of the games search one ply less.
    let shallower = rng.below(2) as u32;
    let mut board = Board::START;
    let mut records = Vec::new();
    // A label is for the side to move, so the next label must be multiplied by a sign before it is
    // blended into this one. The sign is -1, or 1 if the opponent passes. It is `None` if the next
    // label must not be used, because the position was solved or another move than the best was
    // played.
    let mut next_label_signs: Vec<Option<f32>> = Vec::new();
    for (moves_played, empties) in (MIN_EMPTIES..=60).rev().enumerate() {
        if board.moves() == 0 {
            board = board.passed();
            if board.moves() == 0 {
                break;
            }
            if let Some(Some(sign)) = next_label_signs.last_mut() {
                *sign = 1.0;
            }
        }
        if moves_played < opening_moves {
            board = board.play_unchecked(random_move(engine, board, temperature, rng));
            continue;
        }
        let budget = match empties {
            _ if empties <= options.exact_from => Budget::default(),
            ..=LATE_GAME_EMPTIES => Budget::depth(options.late_depth - shallower),
            _ => Budget::depth(options.depth - shallower),
        };
        let found = engine.search(board, budget);
        let Inputs { moves: [own_moves, other_moves], .. } = Inputs::of(board);
        records.push(Record {
            bitboards: [board.mover, board.opponent, own_moves, other_moves],
            label: found.score as f32,
            evaluation: engine.evaluate(board) as f32,
        });
        let best = found.best.expect("there is a move");
        let played = if rng.fraction() < random_move_rate {
            random_move(engine, board, RANDOM_MOVE_TEMPERATURE, rng)
        } else if moves_played < VARIED_MOVES {
            random_move(engine, board, VARIED_MOVE_TEMPERATURE, rng)
        } else {
            best
        };
        next_label_signs.push((played == best && !found.exact).then_some(-1.0));
        board = board.play_unchecked(played);
    }
    for index in (1..records.len()).rev() {
        if let Some(sign) = next_label_signs[index - 1] {
            records[index - 1].label +=
                TD_LAMBDA * (sign * records[index].label - records[index - 1].label);
        }
    }
    records
}

fn random_move(engine: &mut Engine, board: Board, temperature: f64, rng: &mut Rng) -> Square {
    sample_move(&engine.analyse(board, Budget::depth(1)), temperature, rng)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const OPTIONS: Options = Options { games: 40, seed: 1, depth: 2, late_depth: 3, exact_from: 8 };

    #[test]
    fn the_records_are_the_same_on_any_number_of_threads() {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let games = pool.install(|| play(&Weights::bundled(), &OPTIONS));
            Vec::from_iter(games.iter().map(|records| records.as_bytes().to_vec()))
        });
        assert!(one.len() == 40 && one == three);
    }

    #[test]
    fn hardly_any_two_games_have_the_same_middle_game() {
        let options = Options { games: 2000, late_depth: 2, exact_from: 0, ..OPTIONS };
        let games = play(&Weights::bundled(), &options);
        let boards = games
            .iter()
            .flatten()
            .map(|it| Board { mover: it.bitboards[0], opponent: it.bitboards[1] }.canonical())
            .filter(|board| board.empty().count_ones() == 36);
        let distinct = boards.collect::<HashSet<_>>().len();
        assert!(distinct > 1980, "{distinct}");
    }

    #[test]
    fn the_labels_are_nearer_to_the_exact_scores_than_the_evaluation_is() {
        let mut engine = Engine::default();
        let mut label_error = 0.0;
        let mut evaluation_error = 0.0;
        for record in play(&Weights::bundled(), &OPTIONS).iter().flatten() {
            let board = Board { mover: record.bitboards[0], opponent: record.bitboards[1] };
            if (9..=13).contains(&board.empty().count_ones()) {
                let exact = engine.solve(board).score as f32;
                label_error += (record.label - exact).abs();
                evaluation_error += (record.evaluation - exact).abs();
            }
        }
        assert!(label_error < 0.7 * evaluation_error, "{label_error} against {evaluation_error}");
    }
}
