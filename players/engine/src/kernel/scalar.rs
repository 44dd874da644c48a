//! The portable kernel. A *kernel* implements the engine's bitboard operations for one instruction
//! set. This one uses no SIMD: its vector is a single `u64`, so it processes one move at a time.

use aireversi_games::reversi::{Board, Square};

use super::Kernel;

#[derive(Clone, Copy)]
pub struct Scalar(u64);

impl Kernel for Scalar {
    const WIDTH: usize = 1;

    type Accumulator = [i16; crate::patterns::HIDDEN_UNITS];

    #[inline(never)]
    fn with_target_features<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }

    #[inline(always)]
    fn shift_left(self, bits: u64) -> Self {
        Self(self.0 << bits)
    }

    #[inline(always)]
    fn shift_right(self, bits: u64) -> Self {
        Self(self.0 >> bits)
    }

    #[inline(always)]
    fn times(self, factor: u64) -> Self {
        Self(self.0 * factor)
    }

    #[inline(always)]
    fn popcount(self) -> Self {
        Self(self.0.count_ones().into())
    }

    #[inline(always)]
    fn where_zero(self) -> Self {
        Self(u64::from(self.0 == 0).wrapping_neg())
    }

    #[inline(always)]
    fn sum(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn lane_numbers() -> Self {
        Self(0)
    }

    #[inline(always)]
    fn store(self, to: &mut [u64]) {
        to[0] = self.0;
    }

    #[inline(always)]
    fn store_low_16(self, to: &mut [u16]) {
        to[0] = self.0 as u16;
    }

    #[inline(always)]
    fn flips(board: Board, moves: u64) -> (Self, Self, u64) {
        let square = first(moves);
        (Self(square.bit()), Self(board.flips(square)), moves ^ square.bit())
    }
}

#[inline(always)]
fn first(squares: u64) -> Square {
    Square::new(squares.trailing_zeros() as usize)
}

/// Defines a function that solves a board with exactly `$count` empty squares, and returns whether
/// the side to move ends the game with a lead of more than `threshold` discs. `threshold` must be
/// odd, so that the lead, which is always even, cannot equal it. The function calls `$next` to
/// solve the board after each move.
macro_rules! last_squares {
    ($name:ident, $count:literal, $next:expr) => {
        #[inline(always)]
        pub fn $name(mut board: Board, mut threshold: i32) -> bool {
            // The second iteration is reached only after a pass. It searches the opponent's moves,
            // so its result is inverted.
            for passed in [false, true] {
                let mut empty = board.empty();
                let mut can_move = false;
                for _ in 0..$count {
                    let square = first(empty);
                    let flips = board.flips(first(empty));
                    if flips != 0 && !$next(board.with_flips(square, flips), -threshold) {
                        return !passed;
                    }
                    can_move |= flips != 0;
                    empty &= empty - 1;
                }
                if can_move {
                    return passed;
                }
                (board, threshold) = (board.passed(), -threshold);
            }
            board.final_margin() > threshold
        }
    };
}

last_squares!(solve_last_three, 3, solve_last_two);
last_squares!(solve_last_two, 2, solve_last_one);
last_squares!(solve_last_one, 1, none_left);

/// Returns whether the side to move leads by more than `threshold` discs on a full board.
#[inline(always)]
fn none_left(board: Board, threshold: i32) -> bool {
    2 * board.mover.count_ones() as i32 - 64 > threshold
}
