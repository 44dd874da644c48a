//! The AVX2 kernel: the search's vector operations for CPUs with AVX2. A vector has four 64-bit
//! lanes, so it processes four Reversi moves at a time. The methods are described at the traits
//! `Kernel` and `Vector`.
#![allow(unsafe_code, reason = "SIMD")]

use std::arch::x86_64::*;

use aireversi_games::reversi::{Board, FALLING_RAYS, RISING_RAYS, Square};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::{Bitboard, INNER_COLUMNS, Kernel, Keys, Vector};
use crate::children::Node;
use crate::stability::STEPS;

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

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Avx2(__m256i);

impl Kernel for Avx2 {
    const WIDTH: usize = 4;

    type Bitboard = Self;
    type Vector = Self;

    #[inline(always)]
    fn with_target_features<R>(node: Node, work: impl FnOnce(Node) -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_features<R>(board: Board, moves: u64, work: impl FnOnce(Node) -> R) -> R {
            work(Node { board, moves })
        }
        simd!(with_features(node.board, node.moves, work))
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
    fn shift_left_by(self, bits: Self) -> Self {
        Self(simd!(_mm256_sllv_epi64(self.0, bits.0)))
    }

    #[inline(always)]
    fn shift_right_by(self, bits: Self) -> Self {
        Self(simd!(_mm256_srlv_epi64(self.0, bits.0)))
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
    fn flips(board: Board, mut moves: u64) -> (Self, Self, u64) {
        let (mover, opponent) = (Self::splat(board.mover), Self::splat(board.opponent));
        let mut changes = [mover.0; 4];
        for change in &mut changes {
            // The square is 64 if no move is left.
            let rays = &RAYS[moves.trailing_zeros() as usize];
            moves &= moves.wrapping_sub(1);
            *change =
                Self::flips_by_direction(mover, opponent, rays).or(Self::from_lanes(rays.bit)).0;
        }
        // This forms the union of the lanes of each vector, and puts the four unions side by side.
        let [a, b, c, d] = changes;
        let changes = Self(simd! {{
            let ab = _mm256_or_si256(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            let cd = _mm256_or_si256(_mm256_unpacklo_epi64(c, d), _mm256_unpackhi_epi64(c, d));
            _mm256_or_si256(_mm256_blend_epi32::<0xf0>(ab, cd), _mm256_permute2x128_si256::<0x21>(ab, cd))
        }});
        (changes.and(opponent.not()), changes.and(opponent), moves)
    }

    #[inline(always)]
    fn next_key(keys: &Keys<Self>, min_key: u16) -> u16 {
        simd! {
            let moved = _mm256_sub_epi16(keys[0].0, _mm256_set1_epi16(min_key as i16));
            let [low, high]: [__m128i; 2] = zerocopy::transmute!(moved);
            let least = _mm_minpos_epu16(_mm_min_epu16(low, high));
            (_mm_cvtsi128_si32(least) as u16).wrapping_add(min_key)
        }
    }

    #[inline(always)]
    fn prefetch<T>(place: &T) {
        simd!(_mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()));
    }
}

/// The rays that lead away from a square, with one direction in each lane, and the square's bit in
/// every lane.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Rays {
    rising: [u64; 4],
    falling: [u64; 4],
    bit: [u64; 4],
}

static RAYS: [Rays; 65] = {
    let mut rays = [Rays { rising: [0; 4], falling: [0; 4], bit: [0; 4] }; _];
    let mut square = 0;
    while square < 64 {
        let (rising, falling) = (RISING_RAYS[square], FALLING_RAYS[square]);
        rays[square] = Rays { rising, falling, bit: [1 << square; 4] };
        square += 1;
    }
    rays
};

/// Every lane holds the same bitboard.
impl Bitboard for Avx2 {
    #[inline(always)]
    fn new(bits: u64) -> Self {
        Self::splat(bits)
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self.lanes()[0]
    }

    #[inline(always)]
    fn of_square(square: Square) -> Self {
        Self::from_lanes(RAYS[square.index() % 64].bit)
    }

    #[inline(always)]
    fn toggled(self, other: Self) -> Self {
        self.xor(other)
    }

    #[inline(always)]
    fn legal_moves(mover: Self, opponent: Self) -> u64 {
        let run = opponent.and(Self::from_lanes([INNER_COLUMNS, INNER_COLUMNS, !0, INNER_COLUMNS]));
        let ends = super::ends_of_runs(mover, run, Self::from_lanes(STEPS));
        ends.and(mover.or(opponent).not()).union().bits()
    }

    #[inline(always)]
    fn flipped(mover: Self, opponent: Self, square: Square) -> Self {
        Self::flips_by_direction(mover, opponent, &RAYS[square.index() % 64]).union()
    }
}

impl Avx2 {
    /// Returns the discs that a move flips, with those of one row, column or diagonal in each lane.
    #[inline(always)]
    fn flips_by_direction(mover: Self, opponent: Self, rays: &Rays) -> Self {
        // On a rising ray, a run of the opponent's discs stops at the lowest bit of `stops`.
        let ray = Self::from_lanes(rays.rising);
        let stops = ray.and(opponent.not());
        let before = stops.add(Self::splat(u64::MAX));
        let is_open = stops.and(mover).and(before.not()).where_zero();
        let up = before.and(ray.and(opponent)).and(is_open.not());

        // On a falling ray, the run is closed if the mover's highest disc is above every empty
        // square. `beyond` has that disc and all squares after it.
        let ray = Self::from_lanes(rays.falling);
        let own = ray.and(mover);
        let empty = ray.and(opponent.not()).xor(own);
        let is_closed = Self(simd!(_mm256_cmpgt_epi64(own.0, empty.0)));
        let mut beyond = own;
        for doublings in 0..3 {
            beyond =
                beyond.or(beyond.shift_right_by(Self::from_lanes(STEPS).shift_left(doublings)));
        }
        up.or(ray.and(is_closed).and(beyond.not()))
    }

    /// Returns the union of all lanes, in every lane.
    #[inline(always)]
    fn union(self) -> Self {
        let pairs = self.or(Self(simd!(_mm256_shuffle_epi32::<0b0100_1110>(self.0))));
        pairs.or(Self(simd!(_mm256_permute2x128_si256::<1>(pairs.0, pairs.0))))
    }

    #[inline(always)]
    fn from_lanes(lanes: [u64; 4]) -> Self {
        zerocopy::transmute!(lanes)
    }

    #[inline(always)]
    fn lanes(self) -> [u64; 4] {
        zerocopy::transmute!(self.0)
    }
}

impl Vector for Avx2 {
    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        Self(simd!(_mm256_set1_epi32(value)))
    }

    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        Self(simd!(_mm256_and_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn look_up_bytes(self, indices: Self) -> Self {
        Self(simd!(_mm256_shuffle_epi8(self.0, indices.0)))
    }

    #[inline(always)]
    fn min_u8(self, other: Self) -> Self {
        Self(simd!(_mm256_min_epu8(self.0, other.0)))
    }

    #[inline(always)]
    fn max_i8(self, other: Self) -> Self {
        Self(simd!(_mm256_max_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn saturating_add_i8(self, other: Self) -> Self {
        Self(simd!(_mm256_adds_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn add_i16(self, other: Self) -> Self {
        Self(simd!(_mm256_add_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn add_i32(self, other: Self) -> Self {
        Self(simd!(_mm256_add_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn multiply_i16(self, other: Self) -> Self {
        Self(simd!(_mm256_mullo_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn eighth_i16(self) -> Self {
        Self(simd!(_mm256_srai_epi16::<3>(self.0)))
    }

    #[inline(always)]
    fn dot_pairs_u8_i8(self, other: Self) -> Self {
        Self(simd!(_mm256_maddubs_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn dot_pairs_i16(self, other: Self) -> Self {
        Self(simd!(_mm256_madd_epi16(self.0, other.0)))
    }
}
