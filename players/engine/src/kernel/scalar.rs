//! The portable kernel. A *kernel* implements the engine's bitboard operations for one instruction
//! set. This one uses no SIMD: its vector is a single `u64`, so it processes one move at a time.

use aireversi_games::reversi::{Board, Square};
use zerocopy::IntoBytes;

use super::{Kernel, PortableVector};

#[derive(Clone, Copy, IntoBytes)]
#[repr(transparent)]
pub struct Scalar(u64);

impl Kernel for Scalar {
    const WIDTH: usize = 1;

    type Bitboard = u64;
    type Vector = PortableVector;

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
    fn shift_left_by(self, bits: Self) -> Self {
        Self(self.0 << bits.0)
    }

    #[inline(always)]
    fn shift_right_by(self, bits: Self) -> Self {
        Self(self.0 >> bits.0)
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
    fn flips(board: Board, moves: u64) -> (Self, Self, u64) {
        let bit = moves & moves.wrapping_neg();
        let flips = board.flips(Square::new(moves.trailing_zeros() as usize % 64));
        (Self(bit), Self(flips), moves ^ bit)
    }
}
