//! The NEON kernel: the search's vector operations for 64-bit Arm processors, such as Apple's. A
//! vector has two 64-bit lanes. The methods are described at the traits `Kernel` and `Vector`.
#![allow(unsafe_code, reason = "SIMD")]

use std::arch::aarch64::*;

use aireversi_games::reversi::Board;
use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

use super::scalar::Scalar;
use super::{Kernel, Vector};

/// Wraps intrinsics that do not access memory, and converts their result to a [`Neon`].
macro_rules! neon {
    ($code:expr) => {{
        // SAFETY: this module is compiled only for targets that have NEON.
        let vector = unsafe { $code };
        transmute!(vector)
    }};
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Neon(uint64x2_t);

impl Neon {
    /// Reads the same bytes as a vector of other lanes.
    #[inline(always)]
    fn lanes<T: FromBytes>(self) -> T {
        T::read_from_bytes(self.as_bytes()).ok().expect("all vectors have the same size")
    }
}

impl Kernel for Neon {
    const WIDTH: usize = 2;

    type Bitboard = u64;
    type Vector = Self;

    #[inline(always)]
    fn splat(value: u64) -> Self {
        neon!(vdupq_n_u64(value))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        neon!(vandq_u64(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        neon!(vorrq_u64(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        neon!(veorq_u64(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        neon!(vaddq_u64(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn shift_left_by(self, bits: Self) -> Self {
        neon!(vshlq_u64(self.0, bits.lanes()))
    }

    #[inline(always)]
    fn shift_right_by(self, bits: Self) -> Self {
        neon!(vshlq_u64(self.0, vnegq_s64(bits.lanes())))
    }

    #[inline(always)]
    fn popcount(self) -> Self {
        neon!(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(self.lanes())))))
    }

    #[inline(always)]
    fn where_zero(self) -> Self {
        neon!(vceqzq_u64(self.0))
    }

    #[inline(always)]
    fn sum(self) -> u64 {
        self.lanes::<[u64; 2]>().into_iter().fold(0, u64::wrapping_add)
    }

    #[inline(always)]
    fn lane_numbers() -> Self {
        transmute!([0u64, 1])
    }

    #[inline(always)]
    fn store(self, to: &mut [u64]) {
        to[..2].copy_from_slice(&self.lanes::<[u64; 2]>());
    }

    #[inline(always)]
    fn flips(board: Board, moves: u64) -> (Self, Self, u64) {
        // Arm's scalar instructions can reverse bits, and shift an operand at no cost. NEON has
        // neither for 64-bit lanes, so the flips are computed one move at a time.
        let (first_bit, first_flips, rest) = Scalar::flips(board, moves);
        let (second_bit, second_flips, rest) = Scalar::flips(board, rest);
        (transmute!([first_bit, second_bit]), transmute!([first_flips, second_flips]), rest)
    }
}

impl Vector for Neon {
    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        neon!(vdupq_n_s32(value))
    }

    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        self.and(other)
    }

    #[inline(always)]
    fn look_up_bytes(self, indices: Self) -> Self {
        neon!(vqtbl1q_u8(self.lanes(), indices.lanes()))
    }

    #[inline(always)]
    fn min_u8(self, other: Self) -> Self {
        neon!(vminq_u8(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn max_i8(self, other: Self) -> Self {
        neon!(vmaxq_s8(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn saturating_add_i8(self, other: Self) -> Self {
        neon!(vqaddq_s8(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn add_i16(self, other: Self) -> Self {
        neon!(vaddq_s16(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn add_i32(self, other: Self) -> Self {
        neon!(vaddq_s32(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn multiply_i16(self, other: Self) -> Self {
        neon!(vmulq_s16(self.lanes(), other.lanes()))
    }

    #[inline(always)]
    fn eighth_i16(self) -> Self {
        neon!(vshrq_n_s16::<3>(self.lanes()))
    }

    #[inline(always)]
    fn dot_pairs_u8_i8(self, other: Self) -> Self {
        // No instruction multiplies unsigned by signed bytes, so both are widened first.
        let low: Self = neon!(vmovl_u8(vget_low_u8(self.lanes())));
        let high: Self = neon!(vmovl_high_u8(self.lanes()));
        neon!(vpaddq_s16(
            vmulq_s16(low.lanes(), vmovl_s8(vget_low_s8(other.lanes()))),
            vmulq_s16(high.lanes(), vmovl_high_s8(other.lanes())),
        ))
    }

    #[inline(always)]
    fn dot_pairs_i16(self, other: Self) -> Self {
        neon!(vpaddq_s32(
            vmull_s16(vget_low_s16(self.lanes()), vget_low_s16(other.lanes())),
            vmull_high_s16(self.lanes(), other.lanes()),
        ))
    }
}
