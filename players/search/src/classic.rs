//! The engine that the Reversi player uses at its levels of strength `beginner` to `champion`,
//! which are all but the top one, `strongest`. It searches the position to depth 1, 2 and so on up
//! to the depth of the level. If few enough squares are empty, it then solves the position exactly.

use aireversi_engine::{Budget, SearchResult};
use aireversi_games::reversi::{Board, Square, squares};

use crate::budget::{NodeCounter, OutOfBudget};
use crate::evaluation::{DISC, INFINITY};
use crate::level::LevelSettings;
use crate::midgame::{Best, Search};
use crate::table::Table;

/// The engine of the lower levels. It keeps its transposition table between searches to avoid
/// allocating it again, but the result of a search never depends on an earlier search.
#[derive(Default)]
pub struct Classic {
    table: Table,
}

impl Classic {
    /// Returns the best move that `level` finds within the budget.
    pub fn search(&mut self, board: Board, level: &LevelSettings, budget: Budget) -> SearchResult {
        if board.moves() == 0 {
            if board.passed().moves() == 0 {
                let score = board.final_margin().into();
                return SearchResult { best: None, score, depth: 0, nodes: 0, exact: true };
            }
            let reply = self.search(board.passed(), level, budget);
            // Subtracting from zero negates the score without producing a negative zero.
            return SearchResult { best: None, score: 0.0 - reply.score, ..reply };
        }
        self.table.clear();
        let counter = NodeCounter::start(budget);
        let mut root = Root {
            search: Search { table: &mut self.table, counter, evaluation: level.evaluation },
            board,
            moves: squares(board.moves()).collect(),
            score: level.evaluation.score(board, board.moves()),
            depth: 0,
        };
        let exact = root.deepen(level).is_ok() && root.depth == board.empty().count_ones();
        let score = f64::from(root.score) / f64::from(DISC);
        SearchResult {
            best: Some(root.moves[0]),
            score,
            depth: root.depth,
            nodes: root.search.counter.nodes,
            exact,
        }
    }
}

/// The state of iterative deepening. `score` and `depth` are those of the last completed iteration.
struct Root<'a> {
    search: Search<'a>,
    board: Board,
    /// The root moves, with the best so far first.
    moves: Vec<Square>,
    score: i32,
    depth: u32,
}

impl<'a> Root<'a> {
    fn deepen(&mut self, level: &LevelSettings) -> Result<(), OutOfBudget> {
        let empties = self.board.empty().count_ones();
        let solving = empties <= level.max_exact_empties;
        // Before solving, a shallow search orders the moves and provides a fallback move.
        for depth in 1..=level.depth.min(if solving { empties / 2 } else { empties }) {
            self.score = self.search_moves(-INFINITY, INFINITY, |search, child, alpha, beta| {
                search.midgame(child, depth - 1, alpha, beta)
            })?;
            self.depth = depth;
        }
        if solving {
            self.score = self.solve()?;
            self.depth = empties;
        }
        Ok(())
    }

    /// Finds the exact score by testing one guess at a time, with a window that contains only that
    /// guess. If the guess is wrong, the search returns a bound, which becomes the next guess.
    fn solve(&mut self) -> Result<i32, OutOfBudget> {
        // The guess is rounded to an even number of discs, because the final lead is always even.
        // `DISC` is the score of a lead of one disc.
        let mut guess = self.score / (2 * DISC) * (2 * DISC);
        loop {
            match self.search_moves(guess - 1, guess + 1, Search::endgame)? {
                score if score == guess => return Ok(score),
                bound => guess = bound,
            }
        }
    }

    /// Searches all root moves. A move goes to the front as soon as it proves better, so that it is
    /// played even if the budget runs out before the other moves are searched.
    fn search_moves(
        &mut self,
        alpha: i32,
        beta: i32,
        score: impl Fn(&mut Search<'a>, Board, i32, i32) -> Result<i32, OutOfBudget>,
    ) -> Result<i32, OutOfBudget> {
        let mut best = Best::NONE;
        for index in 0..self.moves.len() {
            let square = self.moves[index];
            let child = self.board.play_unchecked(square);
            best.consider(square, alpha, beta, |alpha, beta| {
                Ok(-score(&mut self.search, child, -beta, -alpha)?)
            })?;
            if best.square == Some(square) && best.score > alpha {
                self.moves[..=index].rotate_right(1);
            }
            if best.score >= beta {
                break;
            }
        }
        Ok(best.score)
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;
    use crate::Level;
    use crate::evaluation::Evaluation;

    /// Runs a reference minimax search with no pruning, table or ordering.
    fn minimax(board: Board, depth: u32) -> i32 {
        let reply = |square| -minimax(board.play_unchecked(square), depth - 1);
        match board.moves() {
            0 if board.passed().moves() == 0 => DISC * board.final_margin(),
            0 => -minimax(board.passed(), depth),
            moves if depth == 0 => Evaluation::Full.score(board, moves),
            moves => squares(moves).map(reply).max().unwrap(),
        }
    }

    fn assert_agrees_with_minimax(board: Board, found: SearchResult, depth: u32) {
        let expected = minimax(board, depth);
        assert_eq!(found.score, f64::from(expected) / f64::from(DISC), "{board:?}");
        if let Some(best) = found.best {
            assert_eq!(-minimax(board.play_unchecked(best), depth - 1), expected, "{board:?}");
        }
    }

    #[test]
    fn the_solver_agrees_with_minimax() {
        let mut engine = Classic::default();
        let mut rng = Rng::new(1, "solver");
        for round in 0..330 {
            let board = Board::random(&mut rng, round % 11);
            let found = engine.search(board, &LevelSettings::CHAMPION, Budget::default());
            assert!(found.exact);
            assert_agrees_with_minimax(board, found, 64);
        }
    }

    #[test]
    fn the_midgame_search_agrees_with_minimax() {
        let mut engine = Classic::default();
        let mut rng = Rng::new(1, "midgame");
        for empties in 15..58 {
            let board = Board::random(&mut rng, empties);
            let definition = LevelSettings { depth: 5, ..LevelSettings::CHAMPION };
            let found = engine.search(board, &definition, Budget::default());
            assert_agrees_with_minimax(board, found, 5);
        }
    }

    #[test]
    fn a_search_keeps_to_its_budget_and_does_not_depend_on_earlier_searches() {
        let mut used = Classic::default();
        let mut rng = Rng::new(1, "budget");
        for (empties, nodes) in [(50, 1), (40, 999), (30, 20_000), (18, 30_000), (12, 50_000)] {
            let board = Board::random(&mut rng, empties);
            used.search(board, &LevelSettings::CHAMPION, Budget::nodes(100_000));
            let found = used.search(board, &LevelSettings::CHAMPION, Budget::nodes(nodes));
            assert_eq!(
                found,
                Classic::default().search(board, &LevelSettings::CHAMPION, Budget::nodes(nodes))
            );
            assert!(found.nodes <= nodes && board.moves() & found.best.unwrap().bit() != 0);
            assert_eq!(found.exact, empties == 12);
        }
    }

    /// Other players are rated against these levels, so the levels must keep playing the same way.
    /// A change to the search shows in the node counts.
    #[test]
    fn the_node_counts_of_the_lower_levels_do_not_change() {
        let mut engine = Classic::default();
        let counts =
            [Level::Beginner, Level::Intermediate, Level::Advanced, Level::Champion].map(|level| {
                let mut rng = Rng::new(1, "signature");
                let definition = level.definition().unwrap();
                let boards = [54, 40, 24, 14, 9].map(|empties| Board::random(&mut rng, empties));
                let found =
                    boards.map(|board| engine.search(board, &definition, Budget::nodes(2_000_000)));
                found.iter().map(|found| found.nodes + u64::from(found.depth)).sum::<u64>()
            });
        assert_eq!(counts, [55, 2_598, 41_263, 1_332_453]);
    }
}
