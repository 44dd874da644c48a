//! Generates Reversi openings that favour neither side. A *line* is a sequence of moves from the
//! starting position.

use std::cell::RefCell;
use std::collections::HashSet;

use aireversi_engine::Budget;
use aireversi_games::Rng;
use aireversi_games::reversi::{Board, Square, squares};
use rayon::prelude::*;

use crate::budget::NodeCounter;
use crate::evaluation::DISC;
use crate::level::LevelSettings;
use crate::midgame::Search;
use crate::table::Table;

/// An opening is balanced if, at each of these search depths, neither side leads by more than
/// `max_lead` discs. The shallow search only filters out clearly unbalanced lines early. One deep
/// search has an odd depth and one has an even depth, because a search favours the side that moves
/// last.
const TESTS: [BalanceTest; 3] = [
    BalanceTest { depth: 4, max_lead: 4 },
    BalanceTest { depth: 9, max_lead: 2 },
    BalanceTest { depth: 10, max_lead: 2 },
];

/// The generator stops after this many consecutive random lines give no new position.
const MAX_TRIES: usize = 100_000;

/// Lines are tested in batches. A batch has this many lines per thread.
const BATCH_PER_THREAD: usize = 32;

/// The searches are small, so each thread needs a transposition table of only 1.5 MB.
const TABLE_INDEX_BITS: u32 = 15;

thread_local! {
    static TABLE: RefCell<Table> = RefCell::new(Table::new(TABLE_INDEX_BITS));
}

struct BalanceTest {
    depth: u32,
    max_lead: i32,
}

/// A sequence of moves from the start, and the board that it leads to.
struct Line {
    moves: Vec<Square>,
    board: Board,
}

/// Returns random lines of `plies` moves that have no pass and end in a balanced position. No two
/// lines end in the same position, even after rotation or reflection.
///
/// The lines are tested on all cores. One thread generates them, and they are returned in that
/// order, so the result does not depend on the number of cores.
pub fn balanced_openings(plies: usize, seed: u64) -> impl Iterator<Item = Vec<Square>> {
    let mut lines = distinct_lines(plies, seed);
    let next_batch = move || {
        let size = BATCH_PER_THREAD * rayon::current_num_threads();
        let batch = Vec::from_iter(lines.by_ref().take(size));
        (!batch.is_empty()).then(|| {
            // One line may take a hundred times as long as another, so each is a task of its own.
            let lines = batch.into_par_iter().with_max_len(1);
            lines.filter(|line| is_balanced(line.board)).collect::<Vec<_>>()
        })
    };
    std::iter::from_fn(next_batch).flatten().map(|line| line.moves)
}

fn distinct_lines(plies: usize, seed: u64) -> impl Iterator<Item = Line> {
    let mut rng = Rng::new(seed, "balanced openings");
    let mut seen = HashSet::new();
    let unseen_line = move || {
        let mut lines = (0..MAX_TRIES).filter_map(|_| random_line(&mut rng, plies));
        lines.find(|line| seen.insert(line.board.canonical()))
    };
    std::iter::from_fn(unseen_line).fuse()
}

fn random_line(rng: &mut Rng, plies: usize) -> Option<Line> {
    let mut moves = Vec::new();
    let mut board = Board::START;
    for _ in 0..plies {
        let &square = rng.pick(&Vec::from_iter(squares(board.moves())))?;
        moves.push(square);
        board = board.play_unchecked(square);
    }
    (board.moves() != 0).then_some(Line { moves, board })
}

/// Returns whether the board passes all tests. No score is computed exactly: a search with a null
/// window only decides whether one side leads by too much, and stops as soon as that is proven.
fn is_balanced(board: Board) -> bool {
    TABLE.with_borrow_mut(|table| {
        table.clear();
        let counter = NodeCounter::start(Budget::default());
        let mut search = Search { table, counter, evaluation: LevelSettings::CHAMPION.evaluation };
        let mut scores_above = |depth: u32, bound: i32| {
            search.midgame(board, depth, bound, bound + 1).expect("there is no limit") > bound
        };
        TESTS.iter().all(|test| {
            let limit = test.max_lead * DISC;
            !scores_above(test.depth, limit) && scores_above(test.depth, -limit - 1)
        })
    })
}

#[cfg(test)]
mod tests {
    use aireversi_games::Game;
    use aireversi_games::reversi::Reversi;

    use super::*;
    use crate::Classic;

    fn on_threads(threads: usize, plies: usize, count: usize) -> Vec<String> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let transcript = |line: Vec<Square>| line.iter().map(|square| square.name()).collect();
        pool.install(|| balanced_openings(plies, 1).take(count).map(transcript).collect())
    }

    #[test]
    fn any_number_of_threads_finds_the_bundled_openings() {
        let lines = Reversi.assets().openings.unwrap().lines();
        let bundled = Vec::from_iter(lines.filter(|line| !line.starts_with('#')).take(40));
        for threads in [1, 3] {
            assert_eq!(on_threads(threads, 8, 40), bundled);
        }
    }

    #[test]
    fn the_list_ends_when_no_position_is_left() {
        let all = on_threads(2, 2, usize::MAX);
        assert!((1..=3).contains(&all.len()), "{all:?}");
    }

    #[test]
    fn is_balanced_agrees_with_searches_that_compute_the_score() {
        let mut engine = Classic::default();
        let mut verdicts = HashSet::new();
        for line in [5, 14].into_iter().flat_map(|plies| distinct_lines(plies, 2).take(20)) {
            let expected = TESTS.iter().all(|test| {
                let level = LevelSettings { depth: test.depth, ..LevelSettings::CHAMPION };
                let score = engine.search(line.board, &level, Budget::default()).score;
                score.abs() <= f64::from(test.max_lead)
            });
            assert_eq!(is_balanced(line.board), expected, "{:?}", line.board);
            verdicts.insert(expected);
        }
        assert_eq!(verdicts.len(), 2);
    }
}
