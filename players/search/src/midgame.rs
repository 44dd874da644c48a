//! The alpha-beta search with which the Reversi player's four lower levels of strength search to a
//! fixed depth. It is a principal-variation search, as `Best::consider` describes.

use aireversi_games::reversi::{Board, Square, squares};

use crate::budget::{NodeCounter, OutOfBudget};
use crate::evaluation::{DISC, Evaluation, INFINITY};
use crate::move_list::{MoveList, weighted_mobility};
use crate::table::Table;

/// The state of the search for one move.
pub struct Search<'a> {
    pub table: &'a mut Table,
    pub counter: NodeCounter,
    pub evaluation: Evaluation,
}

/// The best of the moves that a node has tried so far.
pub struct Best {
    pub score: i32,
    pub square: Option<Square>,
}

impl Best {
    pub const NONE: Self = Self { score: -INFINITY, square: None };

    /// Searches one more move. `score_within(alpha, beta)` must search that move with the given
    /// window and return its score. Every move after the first gets a null window (`beta = alpha +
    /// 1`), which only tests whether the move beats the best so far. If it does, it is searched
    /// again with the full window, unless its score already reaches `beta`.
    #[inline]
    pub fn consider(
        &mut self,
        square: Square,
        alpha: i32,
        beta: i32,
        mut score_within: impl FnMut(i32, i32) -> Result<i32, OutOfBudget>,
    ) -> Result<(), OutOfBudget> {
        let alpha = alpha.max(self.score);
        let first_beta = if self.square.is_some() { alpha + 1 } else { beta };
        let mut score = score_within(alpha, first_beta)?;
        if first_beta <= score && score < beta {
            score = score_within(alpha, beta)?;
        }
        if score > self.score {
            *self = Self { score, square: Some(square) };
        }
        Ok(())
    }
}

/// The scores between which an alpha-beta search needs an exact result.
pub(crate) struct Window {
    pub alpha: i32,
    pub beta: i32,
}

impl Search<'_> {
    /// Returns the score of `board`, or a bound on it if it is outside the window. A pass does not
    /// reduce the depth.
    pub fn midgame(
        &mut self,
        board: Board,
        depth: u32,
        alpha: i32,
        beta: i32,
    ) -> Result<i32, OutOfBudget> {
        self.counter.count_node()?;
        let moves = board.moves();
        if moves == 0 {
            if board.passed().moves() == 0 {
                return Ok(DISC * board.final_margin());
            }
            return Ok(-self.midgame(board.passed(), depth, -beta, -alpha)?);
        }
        if depth == 0 {
            return Ok(self.evaluation.score(board, moves));
        }
        if depth == 1 {
            let mut best = -INFINITY;
            for square in squares(moves) {
                best = best.max(-self.midgame(board.play_unchecked(square), 0, -beta, -alpha)?);
                if best >= beta {
                    break;
                }
            }
            return Ok(best);
        }
        // The first closure rates a child for the opponent, and the move with the lowest rating is
        // tried first. If `depth` is 4 or more, the rating includes a search to `depth / 8`.
        self.expand(
            board,
            moves,
            depth,
            Window { alpha, beta },
            |search, child| match depth {
                ..4 => Ok(weighted_mobility(child)),
                _ => Ok(weighted_mobility(child) / 2
                    + search.midgame(child, depth / 8, -INFINITY, INFINITY)?),
            },
            |search, child, alpha, beta| search.midgame(child, depth - 1, alpha, beta),
        )
    }

    /// Searches the moves of a node, and stores the result in the transposition table. The best
    /// move that the table has for the node is tried first, and then the other moves from the
    /// lowest `cost` to the highest. `score` searches one child. The midgame and endgame searches
    /// share this function, and pass different closures.
    #[inline]
    pub fn expand(
        &mut self,
        board: Board,
        moves: u64,
        depth: u32,
        Window { alpha, beta }: Window,
        cost: impl Fn(&mut Self, Board) -> Result<i32, OutOfBudget>,
        score: impl Fn(&mut Self, Board, i32, i32) -> Result<i32, OutOfBudget>,
    ) -> Result<i32, OutOfBudget> {
        let known = self.table.look_up(board, depth, alpha, beta);
        if let Some(score) = known.score {
            return Ok(score);
        }
        let mut best = Best::NONE;
        let consider = |search: &mut Self, best: &mut Best, square| {
            let child = board.play_unchecked(square);
            best.consider(square, alpha, beta, |alpha, beta| {
                Ok(-score(search, child, -beta, -alpha)?)
            })
        };
        if let Some(square) = known.best {
            consider(self, &mut best, square)?;
        }
        if best.score < beta {
            let rest = moves & !known.best.map_or(0, Square::bit);
            for square in MoveList::new(board, rest, |child| cost(self, child))? {
                consider(self, &mut best, square)?;
                if best.score >= beta {
                    break;
                }
            }
        }
        self.table.store(
            board,
            depth,
            alpha,
            beta,
            best.score,
            best.square.expect("there is a move"),
        );
        Ok(best.score)
    }
}
