//! Grades Reversi moves, with the engine of the bundled player
//! `strongest`. Grading scores every legal move of a position, so that the move that a player chose
//! can be compared with the best one.

use aireversi_engine::{Budget, Engine};
use aireversi_games::reversi::ReversiPosition;
use aireversi_games::{Evaluator, Grade, GradeFn, random_move};

/// The search depth for grading, in plies.
const DEPTH: u32 = 6;
/// Positions with at most this many empty squares are solved exactly.
const MAX_EXACT_EMPTIES: u32 = 14;

/// These are the same two limits for the quick grader.
const QUICK_DEPTH: u32 = 3;
const QUICK_MAX_EXACT_EMPTIES: u32 = 8;

pub static EVALUATOR: Evaluator = Evaluator {
    game: "reversi",
    revision: [crate::ENGINE_REVISION, DEPTH, MAX_EXACT_EMPTIES],
    unit: "discs",
    method: |[_, depth, empties]| {
        format!(
            "the engine's best move, by a search of {depth} plies, and exactly from {empties} empty squares"
        )
    },
    japanese_method: |[_, depth, empties]| {
        format!("エンジンの最善手（{depth} 手読み、空き {empties} マスからは完全読み）")
    },
    new_grader: || new_grader(DEPTH, MAX_EXACT_EMPTIES),
    new_quick_grader: || new_grader(QUICK_DEPTH, QUICK_MAX_EXACT_EMPTIES),
    rollout_move: random_move,
    baselines: &[],
};

fn new_grader(depth: u32, max_exact_empties: u32) -> GradeFn {
    let mut engine = Engine::default();
    Box::new(move |position| grade(&mut engine, position, depth, max_exact_empties))
}

/// Scores each legal move by the lead in discs that its player can expect at the end of the game.
fn grade(engine: &mut Engine, position: &str, depth: u32, max_exact_empties: u32) -> Option<Grade> {
    let board = position.parse::<ReversiPosition>().ok()?.board();
    let exact = board.empty().count_ones() <= max_exact_empties;
    // The default budget is unlimited, so it searches to the end of the game.
    let moves = engine.analyse(board, if exact { Budget::default() } else { Budget::depth(depth) });
    let scores = moves
        .iter()
        .map(|scored| (scored.square.name().to_owned(), (scored.score * 100.0).round() / 100.0));
    (!moves.is_empty()).then(|| Grade { scores: scores.collect(), exact })
}
