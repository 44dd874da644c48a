//! Generates openings that favour neither side.

use std::collections::HashSet;

use aireversi_engine::Budget;
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, Square, squares};

use crate::Classic;
use crate::level::Definition;

/// The search depths that an opening must pass, each with the largest allowed lead in discs. The
/// shallow search only filters out clearly unbalanced lines early. One deep search is odd and one
/// is even, because a search favours the side that moves last.
const TESTS: [(u32, f64); 3] = [(4, 4.0), (9, 2.0), (10, 2.0)];

/// The generator stops after this many consecutive random lines give no new position.
const MAX_TRIES: usize = 100_000;

/// Returns random lines of `plies` moves that have no pass and end in a balanced position. No two
/// lines end in the same position, even after rotation or reflection.
pub fn balanced_openings(plies: usize, seed: u64) -> impl Iterator<Item = Vec<Square>> {
    let mut engine = Classic::default();
    let mut rng = Rng::new(seed, "balanced openings");
    let mut seen = HashSet::new();
    let unseen_line = move || {
        let mut lines = (0..MAX_TRIES).filter_map(|_| random_line(&mut rng, plies));
        lines.find(|(_, board)| seen.insert(board.canonical()))
    };
    std::iter::from_fn(unseen_line).filter_map(move |(line, board)| {
        let passes = |(depth, max_lead): (u32, f64)| {
            let level = Definition { depth, ..Definition::CHAMPION };
            engine.search(board, &level, Budget::default()).score.abs() <= max_lead
        };
        TESTS.into_iter().all(passes).then_some(line)
    })
}

fn random_line(rng: &mut Rng, plies: usize) -> Option<(Vec<Square>, Board)> {
    let mut line = Vec::new();
    let mut board = Board::START;
    for _ in 0..plies {
        let &square = rng.pick(&Vec::from_iter(squares(board.moves())))?;
        line.push(square);
        board = board.play_unchecked(square);
    }
    (board.moves() != 0).then_some((line, board))
}
