//! The AVX2 kernel: the search's vector operations for CPUs with AVX2. A vector has four 64-bit
//! lanes, so it processes four Reversi moves at a time. The methods are described at the traits
//! `Kernel` and `Accumulator`.
#![allow(unsafe_code, reason = "SIMD")]

use std::arch::x86_64::*;

use aireversi_games::reversi::Board;

use zerocopy::little_endian::I16;
use zerocopy::transmute;

use super::Accumulator;
use super::{INNER_COLUMNS, Kernel, runs_from};
use crate::patterns::HIDDEN_UNITS;

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

/// Wraps intrinsics that do not access memory.
macro_rules! simd {
    ($($code:tt)*) => {
        // SAFETY: this kernel is used only if `is_available` returns true.
        unsafe { $($code)* }
    };
}
pub(super) use simd;

#[derive(Clone, Copy)]
pub struct Avx2(__m256i);

impl Kernel for Avx2 {
    const WIDTH: usize = 4;

    type Accumulator = Self;

    #[inline(always)]
    fn with_target_features<R>(work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        simd!(with_features(work))
    }

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self(simd!(_mm256_set1_epi64x(value as i64)))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(simd!(_mm256_and_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(simd!(_mm256_or_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(simd!(_mm256_xor_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(simd!(_mm256_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn shift_left(self, bits: u64) -> Self {
        Self(simd!(_mm256_sllv_epi64(self.0, Self::splat(bits).0)))
    }

    #[inline(always)]
    fn shift_right(self, bits: u64) -> Self {
        Self(simd!(_mm256_srlv_epi64(self.0, Self::splat(bits).0)))
    }

    #[inline(always)]
    fn times(self, factor: u64) -> Self {
        Self(simd!(_mm256_mul_epu32(self.0, Self::splat(factor).0)))
    }

    #[inline(always)]
    fn popcount(self) -> Self {
        // AVX2 cannot count bits directly. The count of each group of four bits is looked up in a
        // table, and the counts are then added up within each lane.
        const NIBBLES: u64 = 0x0f0f_0f0f_0f0f_0f0f;
        simd! {
            let counts = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
            let low = _mm256_shuffle_epi8(counts, self.mask(NIBBLES).0);
            let high = _mm256_shuffle_epi8(counts, self.shift_right(4).mask(NIBBLES).0);
            Self(_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256()))
        }
    }

    #[inline(always)]
    fn where_zero(self) -> Self {
        Self(simd!(_mm256_cmpeq_epi64(self.0, _mm256_setzero_si256())))
    }

    #[inline(always)]
    fn sum(self) -> u64 {
        self.lanes().into_iter().fold(0, u64::wrapping_add)
    }

    #[inline(always)]
    fn lane_numbers() -> Self {
        Self(zerocopy::transmute!([0u64, 1, 2, 3]))
    }

    #[inline(always)]
    fn store(self, to: &mut [u64]) {
        to[..4].copy_from_slice(&self.lanes());
    }

    #[inline(always)]
    fn store_low_16(self, to: &mut [u16]) {
        to[..4].copy_from_slice(&self.lanes().map(|lane| lane as u16));
    }

    #[inline(always)]
    fn flips(board: Board, mut moves: u64) -> (Self, Self, u64) {
        #[inline(always)]
        fn along(bits: Avx2, mover: u64, run: u64, step: u64) -> Avx2 {
            let (up, down) = runs_from(bits, Avx2::splat(run), step);
            // `up` and `down` are the unbroken lines of the opponent's discs on the two sides of
            // the move. A line is flipped only if the next square after it has a mover's disc.
            let closed_up = up.and(up.mask(mover >> step).where_zero().not());
            closed_up.or(down.and(down.mask(mover << step).where_zero().not()))
        }
        // Each lane takes the lowest set bit that remains in `moves`.
        let mut bits = [0; 4];
        for bit in &mut bits {
            *bit = moves & moves.wrapping_neg();
            moves ^= *bit;
        }
        let bits = Self(zerocopy::transmute!(bits));
        let inner = board.opponent & INNER_COLUMNS;
        let straight =
            along(bits, board.mover, inner, 1).or(along(bits, board.mover, board.opponent, 8));
        (
            bits,
            straight.or(along(bits, board.mover, inner, 7)).or(along(bits, board.mover, inner, 9)),
            moves,
        )
    }

    #[inline(always)]
    fn next_key(keys: &[u16; 16], min_key: u16) -> u16 {
        let [low, high]: [__m128i; 2] = zerocopy::transmute!(*keys);
        simd! {
            let min_keys = _mm_set1_epi16(min_key as i16);
            let least = _mm_minpos_epu16(_mm_min_epu16(_mm_sub_epi16(low, min_keys), _mm_sub_epi16(high, min_keys)));
            (_mm_cvtsi128_si32(least) as u16).wrapping_add(min_key)
        }
    }

    #[inline(always)]
    fn prefetch<T>(place: &T) {
        simd!(_mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()));
    }
}

impl Avx2 {
    #[inline(always)]
    fn lanes(self) -> [u64; 4] {
        zerocopy::transmute!(self.0)
    }
}

impl Accumulator for Avx2 {
    const ZERO: Self = Self(transmute!([0u64; 4]));

    #[inline(always)]
    fn widen(row: &[i8; HIDDEN_UNITS]) -> Self {
        Self(simd!(_mm256_cvtepi8_epi16(transmute!(*row))))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(simd!(_mm256_add_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn positive_part(self) -> Self {
        Self(simd!(_mm256_max_epi16(self.0, Self::ZERO.0)))
    }

    #[inline(always)]
    fn dot(self, weights: &[I16; HIDDEN_UNITS]) -> i32 {
        let pairs: [i32; 8] = transmute!(simd!(_mm256_madd_epi16(self.0, transmute!(*weights))));
        pairs.iter().sum()
    }
}
