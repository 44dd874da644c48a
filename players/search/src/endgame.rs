//! Solves a Reversi endgame exactly. The Reversi player uses this search at every level of strength
//! except `strongest`.
//!
//! The *final margin* is the lead in discs of the side to move (the *mover*) at the end of the
//! game. A score is that lead times `DISC`.

use aireversi_games::reversi::{Board, Square, squares};

use crate::budget::OutOfBudget;
use crate::evaluation::{DISC, INFINITY};
use crate::midgame::{Search, Window};
use crate::move_list::weighted_mobility;
use crate::table::SOLVED;
use aireversi_engine::stability::stable_discs;

/// With this many empty squares or fewer, a simpler search is used, because sorting the moves and
/// using the transposition table would cost more time than they save.
const SHALLOW_EMPTIES: u32 = 6;
/// With at least this many empty squares, the moves are ordered by a shallow search. Only in such
/// large trees does that save more time than it costs.
const DEEP_EMPTIES: u32 = 13;

const QUADRANTS: [u64; 4] = [0x0f0f_0f0f, 0xf0f0_f0f0, 0x0f0f_0f0f << 32, 0xf0f0_f0f0 << 32];

impl Search<'_> {
    /// Returns the exact score of `board`, or a bound on it if it is outside the window.
    pub fn endgame(&mut self, board: Board, alpha: i32, beta: i32) -> Result<i32, OutOfBudget> {
        let empties = board.empty().count_ones();
        if empties <= SHALLOW_EMPTIES {
            let odd = |quadrant: &u64| (quadrant & board.empty()).count_ones() % 2 == 1;
            return self.solve_last_squares(
                board,
                QUADRANTS.into_iter().filter(odd).sum(),
                alpha,
                beta,
            );
        }
        self.counter.count_node()?;
        let moves = board.moves();
        if moves == 0 {
            if board.passed().moves() == 0 {
                return Ok(DISC * board.final_margin());
            }
            return Ok(-self.endgame(board.passed(), -beta, -alpha)?);
        }
        // The mover can never win the opponent's stable discs (those that cannot be flipped), which
        // gives an upper bound on the score. Finding them is slow, so it is skipped if there would
        // be no cutoff even with all of the opponent's discs stable.
        let score_without = |lost: u64| DISC * (64 - 2 * lost.count_ones() as i32);
        if score_without(board.opponent) <= alpha {
            let upper_bound = score_without(stable_discs(board.opponent, board.empty()));
            if upper_bound <= alpha {
                return Ok(upper_bound);
            }
        }
        // The moves are tried in order of this cost, lowest first. It estimates how good the
        // position after the move, `child`, is for the opponent.
        let cost = |search: &mut Self, child| match empties.checked_sub(DEEP_EMPTIES) {
            Some(extra) => Ok(2 * weighted_mobility(child)
                + search.midgame(child, extra / 3, -INFINITY, INFINITY)?),
            None => Ok(weighted_mobility(child)),
        };
        self.expand(board, moves, SOLVED, Window { alpha, beta }, cost, Self::endgame)
    }

    /// Solves the last few squares with parity ordering. `odd` masks the quadrants with an odd
    /// number of empty squares. They are tried first, because the side that moves first in such a
    /// quadrant usually also moves last in it.
    fn solve_last_squares(
        &mut self,
        board: Board,
        odd: u64,
        alpha: i32,
        beta: i32,
    ) -> Result<i32, OutOfBudget> {
        self.counter.count_node()?;
        let empty = board.empty();
        if empty.is_power_of_two() {
            return Ok(DISC * solve_last_square(board, Square::new(empty.ilog2() as usize)));
        }
        let mut best = -INFINITY;
        for group in [empty & odd, empty & !odd] {
            for square in squares(group) {
                let flips = board.flips(square);
                if flips == 0 {
                    continue;
                }
                let child = board.with_flips(square, flips);
                // The move changes the parity of its own quadrant.
                let odd = odd ^ QUADRANTS[square.index() / 32 * 2 + square.index() % 8 / 4];
                best = best.max(-self.solve_last_squares(child, odd, -beta, -alpha.max(best))?);
                if best >= beta {
                    return Ok(best);
                }
            }
        }
        match best > -INFINITY {
            true => Ok(best),
            false if board.passed().moves() == 0 => Ok(DISC * board.final_margin()),
            false => Ok(-self.solve_last_squares(board.passed(), odd, -beta, -alpha)?),
        }
    }
}

/// Returns the final margin in discs of a board on which `square` is the only empty square.
fn solve_last_square(board: Board, square: Square) -> i32 {
    // The mover plays the square if it can, and otherwise the opponent does. `with_flips` returns
    // the board as the other side sees it, so the margin after the mover's own move is negated.
    for (side, sign) in [(board, -1), (board.passed(), 1)] {
        let flips = side.flips(square);
        if flips != 0 {
            return sign * side.with_flips(square, flips).final_margin();
        }
    }
    board.final_margin()
}
