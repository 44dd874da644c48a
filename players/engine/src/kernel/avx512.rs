//! The AVX-512 kernel. It processes eight moves at a time, and solves the last three empty squares
//! in parallel.
#![allow(unsafe_code, reason = "SIMD")]

use std::arch::x86_64::*;

use aireversi_games::reversi::Board;
use zerocopy::transmute;

use super::avx2::{self, Avx2, simd};
use super::{INNER_COLUMNS, Kernel};
use crate::patterns::{Indices, LANES, MAX_PATTERN_SQUARES, PLACEMENTS};

pub fn is_available() -> bool {
    avx2::is_available()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512vpopcntdq")
}

/// Each direction's shift, with the seven squares that repeating the shift reaches from a1.
const RAYS: [(u64, u64); 4] =
    [(1, 0xfe), (8, 0x0101_0101_0101_0100), (7, 0x0002_0408_1020_4080), (9, 0x8040_2010_0804_0200)];

const SQUARES: [u8; 64] = {
    let mut squares = [0; 64];
    let mut square = 0;
    while square < 64 {
        squares[square] = square as u8;
        square += 1;
    }
    squares
};

/// Shuffle tables for computing pattern indices, indexed by digit pair and by group of 32
/// placements. Each entry holds the squares that give the two digits, and their multipliers. These
/// are 1 and 3, or 0 past the end of a pattern.
const DIGIT_PAIRS: [[[[u8; 64]; 2]; LANES / 32]; MAX_PATTERN_SQUARES / 2] = {
    let mut table = [[[[0; 64]; 2]; LANES / 32]; MAX_PATTERN_SQUARES / 2];
    let mut entry = 0;
    while entry < PLACEMENTS.len() * MAX_PATTERN_SQUARES {
        let placement = entry / MAX_PATTERN_SQUARES;
        let digit = entry % MAX_PATTERN_SQUARES;
        if digit < PLACEMENTS[placement].length {
            let byte = placement % 32 * 2 + digit % 2;
            table[digit / 2][placement / 32][0][byte] = PLACEMENTS[placement].squares[digit];
            table[digit / 2][placement / 32][1][byte] = [1, 3][digit % 2];
        }
        entry += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Avx512(__m512i);

impl Kernel for Avx512 {
    const WIDTH: usize = 8;

    type Units = Avx2;

    #[inline(always)]
    fn enter<R>(work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq")]
        #[target_feature(enable = "avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq")]
        fn with_features<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        simd!(with_features(work))
    }

    #[inline(always)]
    fn splat(value: u64) -> Self {
        Self(simd!(_mm512_set1_epi64(value as i64)))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(simd!(_mm512_and_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(simd!(_mm512_or_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(simd!(_mm512_xor_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(simd!(_mm512_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn up(self, bits: u64) -> Self {
        Self(simd!(_mm512_sllv_epi64(self.0, Self::splat(bits).0)))
    }

    #[inline(always)]
    fn down(self, bits: u64) -> Self {
        Self(simd!(_mm512_srlv_epi64(self.0, Self::splat(bits).0)))
    }

    #[inline(always)]
    fn times(self, factor: u64) -> Self {
        Self(simd!(_mm512_mul_epu32(self.0, Self::splat(factor).0)))
    }

    #[inline(always)]
    fn count(self) -> Self {
        Self(simd!(_mm512_popcnt_epi64(self.0)))
    }

    #[inline(always)]
    fn where_zero(self) -> Self {
        Self(simd!(_mm512_movm_epi64(_mm512_testn_epi64_mask(self.0, self.0))))
    }

    #[inline(always)]
    fn sum(self) -> u64 {
        simd!(_mm512_reduce_add_epi64(self.0)) as u64
    }

    #[inline(always)]
    fn lane_numbers() -> Self {
        Self(transmute!([0u64, 1, 2, 3, 4, 5, 6, 7]))
    }

    #[inline(always)]
    fn store(self, to: &mut [u64]) {
        let lanes: [u64; 8] = transmute!(self.0);
        to[..8].copy_from_slice(&lanes);
    }

    #[inline(always)]
    fn store_low_16(self, to: &mut [u16]) {
        let lanes: [u16; 8] = transmute!(simd!(_mm512_cvtepi64_epi16(self.0)));
        to[..8].copy_from_slice(&lanes);
    }

    #[inline(always)]
    fn flips(board: Board, moves: u64) -> (Self, Self, u64) {
        simd! {
            // Unused lanes get square 64. A shift by 64 gives zero, so they have no bit and no
            // rays.
            let packed = _mm512_mask_compress_epi8(_mm512_set1_epi8(64), moves, transmute!(SQUARES));
            let squares = Self(_mm512_cvtepu8_epi64(_mm512_castsi512_si128(packed)));
            let flips = Rays::from(squares).flips(Self::splat(board.mover), Self::splat(board.opponent));
            (squares.bit(), flips, _pdep_u64(!0xff, moves))
        }
    }

    #[inline(always)]
    fn next_key(keys: &[u16; 16], floor: u16) -> u16 {
        Avx2::next_key(keys, floor)
    }

    #[inline(always)]
    fn pattern_indices(board: Board) -> Indices {
        simd! {
            let own = _mm512_maskz_set1_epi8(board.mover, 1);
            let digits = _mm512_mask_set1_epi8(own, board.opponent, 2);
            let mut thirds = [_mm512_setzero_si512(); LANES / 32];
            for (number, pair) in DIGIT_PAIRS.iter().enumerate().rev() {
                for (third, (sums, &[squares, factors])) in thirds.iter_mut().zip(pair).enumerate() {
                    // The shapes are sorted by length, so the last placement of a group is its
                    // longest.
                    if PLACEMENTS[32 * third + 31].length > 2 * number {
                        let two_digits = _mm512_maddubs_epi16(_mm512_permutexvar_epi8(transmute!(squares), digits), transmute!(factors));
                        *sums = _mm512_add_epi16(_mm512_mullo_epi16(*sums, _mm512_set1_epi16(9)), two_digits);
                    }
                }
            }
            transmute!(thirds)
        }
    }

    /// Each of six lanes plays the three squares in one order. This avoids branching on which moves
    /// are legal, which is the main cost of such a small search.
    #[inline(always)]
    fn last_three(mut board: Board, mut threshold: i32) -> bool {
        /// ORs the mask bits of each pair of lanes that share their first move.
        #[inline(always)]
        fn either(lanes: u8) -> u8 {
            (lanes | lanes >> 1) & 0b01_0101
        }
        simd! {
                    let empty = _mm512_maskz_compress_epi8(board.empty(), transmute!(SQUARES));
                    let first = Self::pick(empty, [0, 0, 1, 1, 2, 2, 2, 2]);
                    let second = Self::pick(empty, [1, 2, 0, 2, 0, 1, 0, 1]);
                    let third = Self::pick(empty, [2, 1, 2, 0, 1, 0, 1, 0]);

                    let rays = Rays::from(first);
                    let mut flips = rays.flips(Self::splat(board.mover), Self::splat(board.opponent));
                    let passed = flips.nonzero() == 0;
                    if passed {
                        flips = rays.flips(Self::splat(board.opponent), Self::splat(board.mover));
                        if flips.nonzero() == 0 {
                            return board.final_margin() > threshold;
                        }
                        (board, threshold) = (board.passed(), -threshold);
                    }
                    let needed = Self::splat(((threshold + 65) / 2) as u64);
                    let own = Self::splat(board.mover).or(flips).or(first.bit());
        let other = Self::splat(board.opponent).xor(flips);

                    // The opponent replies. If it can play on neither square, the mover plays
                    // again.
                    let rays = Rays::from(second);
                    let reply = rays.flips(other, own);
        let again = rays.flips(own, other);
                    let replies = reply.or(Self(_mm512_shuffle_epi32::<0b0100_1110>(reply.0))).nonzero();
                    let own_then = Self::choose(replies, own.xor(reply), own.or(again).or(second.bit()));
                    let other_then = own_then.or(third.bit()).not();

                    let rays = Rays::from(third);
                    let gained = rays.flips(own_then, other_then);
        let lost = rays.flips(other_then, own_then);
                    let discs = own_then.count();
        let can_gain = gained.nonzero();
        let can_lose = lost.nonzero();
                    let fills = can_gain & (replies | !can_lose);
                    let unfilled = Self::choose(can_lose, own_then.xor(lost).count(), discs.add(discs.down(5)));
                    let wins = Self::choose(fills, own_then.or(gained).or(third.bit()).count(), unfilled).reaches(needed);

                    // If neither side can play the last two squares, the winner gets both. In a
                    // draw, each side gets one.
                    let discs = own.count();
                    let stuck = discs.add(discs.down(5)).add(discs.add(Self::splat(1)).down(5)).reaches(needed);
                    let reply = reply.nonzero();
        let again = again.nonzero();
                    let unanswered = either(again & wins) | (!either(again) & stuck);
                    let good = (replies & !either(reply & !wins)) | (!replies & unanswered);
                    (either(flips.nonzero()) & good != 0) != passed
                }
    }

    #[inline(always)]
    fn prefetch<T>(place: &T) {
        Avx2::prefetch(place);
    }
}

impl Avx512 {
    /// Returns a vector whose lane `i` holds byte `which[i]` of `bytes`.
    #[inline(always)]
    fn pick(bytes: __m512i, which: [u64; 8]) -> Self {
        Self(simd!(_mm512_maskz_permutexvar_epi8(0x0101_0101_0101_0101, transmute!(which), bytes)))
    }

    #[inline(always)]
    fn bit(self) -> Self {
        Self(simd!(_mm512_sllv_epi64(Self::splat(1).0, self.0)))
    }

    #[inline(always)]
    fn nonzero(self) -> u8 {
        simd!(_mm512_test_epi64_mask(self.0, self.0))
    }

    #[inline(always)]
    fn reaches(self, least: Self) -> u8 {
        simd!(_mm512_cmpge_epi64_mask(self.0, least.0))
    }

    #[inline(always)]
    fn choose(lanes: u8, there: Self, elsewhere: Self) -> Self {
        Self(simd!(_mm512_mask_blend_epi64(lanes, elsewhere.0, there.0)))
    }
}

/// The four rays towards h8 and the four towards a1, from each lane's square. The rays may wrap
/// around the side of the board, because the opponent's discs are masked instead.
struct Rays([(Avx512, Avx512); 4]);

impl Rays {
    #[inline(always)]
    fn from(squares: Avx512) -> Self {
        let mirrored = squares.xor(Avx512::splat(63));
        let mut rays = [(squares, squares); 4];
        for (pair, (_, ray)) in rays.iter_mut().zip(RAYS) {
            let rising = simd!(_mm512_sllv_epi64(Avx512::splat(ray).0, squares.0));
            let falling = simd!(_mm512_srlv_epi64(Avx512::splat(ray.reverse_bits()).0, mirrored.0));
            *pair = (Avx512(rising), Avx512(falling));
        }
        Self(rays)
    }

    #[inline(always)]
    fn flips(&self, mover: Avx512, opponent: Avx512) -> Avx512 {
        let inner = opponent.mask(INNER_COLUMNS);
        let nothing = Avx512::splat(0).0;
        let mut flips = [Avx512(nothing); 4];
        for (flips, (&(rising, falling), (step, _))) in
            flips.iter_mut().zip(self.0.iter().zip(RAYS))
        {
            let run = if step == 8 { opponent } else { inner };
            simd! {
                let stops = rising.and(run.not());
                let before = stops.add(Avx512::splat(u64::MAX));
                let closed = _mm512_test_epi64_mask(stops.and(before.not()).0, mover.0);
                let up = _mm512_maskz_ternarylogic_epi64::<0x80>(closed, before.0, rising.0, run.0);

                let stops = falling.and(run.not());
                let through = _mm512_srav_epi64(Avx512::splat(1 << 63).0, _mm512_lzcnt_epi64(stops.0));
                let closed = _mm512_test_epi64_mask(through, falling.and(mover).0);
                // In lanes where the mover's disc closes the ray, this computes
                // `up | (through & falling & run)`.
                flips.0 = _mm512_mask_ternarylogic_epi64::<0xf8>(up, closed, through, falling.and(run).0);
            }
        }
        flips[0].or(flips[1]).or(flips[2].or(flips[3]))
    }
}
