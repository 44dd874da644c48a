//! The AVX-512 kernel: the search's vector operations for CPUs with AVX-512. It processes eight
//! moves at a time, and solves the last three empty squares in parallel. The methods are described
//! at the trait `Kernel`.
#![allow(unsafe_code, reason = "SIMD")]

use std::arch::x86_64::*;

use aireversi_games::reversi::Board;
use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

use super::avx2::{self, Avx2, simd};
use super::{INNER_COLUMNS, Kernel, Keys, Position, Vector};
use crate::children::Node;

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

/// One pair for each of four directions: the difference in bit index between neighbouring squares,
/// and a mask of the bits that are 1 to 7 such steps above bit 0. For a step of 8, these are bits
/// 8, 16 and so on up to 56.
const RAYS: [(u64, u64); 4] =
    [(1, 0xfe), (8, 0x0101_0101_0101_0100), (7, 0x0002_0408_1020_4080), (9, 0x8040_2010_0804_0200)];

/// The numbers 0 to 63. A `compress` instruction keeps the bytes that its mask selects, so it turns
/// a bitboard into a list of squares. For example, the mask `0b1010` gives 1 and 3.
const SQUARES: [u8; 64] = {
    let mut squares = [0; 64];
    let mut square = 0;
    while square < 64 {
        squares[square] = square as u8;
        square += 1;
    }
    squares
};

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Avx512(__m512i);

impl Kernel for Avx512 {
    const WIDTH: usize = 8;

    type Bitboard = Avx2;
    type Vector = Self;

    #[inline(always)]
    fn with_target_features<R>(node: Node, work: impl FnOnce(Node) -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq")]
        #[target_feature(enable = "avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq")]
        fn with_features<R>(board: Board, moves: u64, work: impl FnOnce(Node) -> R) -> R {
            work(Node { board, moves })
        }
        simd!(with_features(node.board, node.moves, work))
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
    fn shift_left_by(self, bits: Self) -> Self {
        Self(simd!(_mm512_sllv_epi64(self.0, bits.0)))
    }

    #[inline(always)]
    fn shift_right_by(self, bits: Self) -> Self {
        Self(simd!(_mm512_srlv_epi64(self.0, bits.0)))
    }

    #[inline(always)]
    fn popcount(self) -> Self {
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
    fn flips(board: Board, moves: u64) -> (Self, Self, u64) {
        simd! {
            // Unused lanes get square 64. A shift by 64 gives zero, so they have no bit and no
            // rays.
            let packed = _mm512_mask_compress_epi8(_mm512_set1_epi8(64), moves, transmute!(SQUARES));
            let squares = Self(_mm512_cvtepu8_epi64(_mm512_castsi512_si128(packed)));
            let flips = Rays::from(squares).flips(Self::splat(board.mover), Self::splat(board.opponent));
            // The `pdep` removes the lowest eight moves, which have now been handled.
            (squares.bit(), flips, _pdep_u64(!0xff, moves))
        }
    }

    #[inline(always)]
    fn next_key(keys: &Keys<Self>, min_key: u16) -> u16 {
        // Sixteen keys fill only the low half of each lane.
        let packed: Avx2 = transmute!(simd!(_mm512_cvtepi64_epi32(keys[0].0)));
        Avx2::next_key(&[packed; _], min_key)
    }

    /// Returns whether the mover's final lead in discs is above `threshold`, on a board with three
    /// empty squares.
    ///
    /// The three squares can be played in six orders, and each of six lanes plays one order. This
    /// avoids branching on which moves are legal, which is the main cost of such a small search.
    /// Lanes 0 and 1 share their first move, as do lanes 2 and 3, and lanes 4 and 5. The results of
    /// lanes 6 and 7 are ignored.
    #[inline(always)]
    fn solve_last_three(position: Position<Avx2>, mut threshold: i32) -> bool {
        /// Takes a mask with one bit per lane. Sets the bit of the first lane of each pair if
        /// either lane's bit was set, and clears all other bits.
        #[inline(always)]
        fn any_in_pair(lanes: u8) -> u8 {
            (lanes | lanes >> 1) & 0b01_0101
        }
        let mut board = position.board();
        simd! {
            let empty = _mm512_maskz_compress_epi8(board.empty(), transmute!(SQUARES));
            let first = Self::pick(empty, [0, 0, 1, 1, 2, 2, 2, 2]);
            let second = Self::pick(empty, [1, 2, 0, 2, 0, 1, 0, 1]);
            let third = Self::pick(empty, [2, 1, 2, 0, 1, 0, 1, 0]);

            // The mover plays the first square. If it has no legal move, the sides swap roles, and
            // the answer is inverted at the end.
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
            // The mover "wins" a lane if it ends with at least this many discs.
            let needed = Self::splat(((threshold + 65) / 2) as u64);
            let own = Self::splat(board.mover).or(flips).or(first.bit());
            let other = Self::splat(board.opponent).xor(flips);

            // The opponent plays the second square. `replies` marks the pairs of lanes in which
            // the opponent has a legal move. In the other pairs, the mover plays again.
            let rays = Rays::from(second);
            let reply = rays.flips(other, own);
            let again = rays.flips(own, other);
            let replies = reply.or(Self(_mm512_shuffle_epi32::<0b0100_1110>(reply.0))).nonzero();
            let own_then = Self::choose(replies, own.xor(reply), own.or(again).or(second.bit()));
            let other_then = own_then.or(third.bit()).not();

            // The mover plays the third square in the lanes marked by `fills`. In the other lanes,
            // the opponent plays it if it can. If neither side can, the square goes to the side
            // with 32 or more discs, and `discs >> 5` is 1 exactly if that side is the mover.
            let rays = Rays::from(third);
            let gained = rays.flips(own_then, other_then);
            let lost = rays.flips(other_then, own_then);
            let discs = own_then.popcount();
            let can_gain = gained.nonzero();
            let can_lose = lost.nonzero();
            let fills = can_gain & (replies | !can_lose);
            let unfilled = Self::choose(can_lose, own_then.xor(lost).popcount(), discs.add(discs.shift_right(5)));
            let wins = Self::choose(fills, own_then.or(gained).or(third.bit()).popcount(), unfilled).at_least(needed);

            // `stuck` marks the lanes that the mover wins if neither side can play the last two
            // squares. The side with more discs then gets both squares. In a draw, each gets one.
            let discs = own.popcount();
            let stuck = discs.add(discs.shift_right(5)).add(discs.add(Self::splat(1)).shift_right(5)).at_least(needed);

            // A first move is good if the mover wins after every legal reply. If there is no reply,
            // the mover needs one winning second move, or else a win with both squares left empty.
            let reply = reply.nonzero();
            let again = again.nonzero();
            let unanswered = any_in_pair(again & wins) | (!any_in_pair(again) & stuck);
            let good = (replies & !any_in_pair(reply & !wins)) | (!replies & unanswered);
            (any_in_pair(flips.nonzero()) & good != 0) != passed
        }
    }

    #[inline(always)]
    fn prefetch<T>(place: &T) {
        Avx2::prefetch(place);
    }
}

impl Vector for Avx512 {
    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        Self(simd!(_mm512_set1_epi32(value)))
    }

    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        Self(simd!(_mm512_and_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn look_up_bytes(self, indices: Self) -> Self {
        Self(simd!(_mm512_shuffle_epi8(self.0, indices.0)))
    }

    #[inline(always)]
    fn min_u8(self, other: Self) -> Self {
        Self(simd!(_mm512_min_epu8(self.0, other.0)))
    }

    #[inline(always)]
    fn max_i8(self, other: Self) -> Self {
        Self(simd!(_mm512_max_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn saturating_add_i8(self, other: Self) -> Self {
        Self(simd!(_mm512_adds_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn add_i16(self, other: Self) -> Self {
        Self(simd!(_mm512_add_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn add_i32(self, other: Self) -> Self {
        Self(simd!(_mm512_add_epi32(self.0, other.0)))
    }

    #[inline(always)]
    fn multiply_i16(self, other: Self) -> Self {
        Self(simd!(_mm512_mullo_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn eighth_i16(self) -> Self {
        Self(simd!(_mm512_srai_epi16::<3>(self.0)))
    }

    #[inline(always)]
    fn dot_pairs_u8_i8(self, other: Self) -> Self {
        Self(simd!(_mm512_maddubs_epi16(self.0, other.0)))
    }

    #[inline(always)]
    fn dot_pairs_i16(self, other: Self) -> Self {
        Self(simd!(_mm512_madd_epi16(self.0, other.0)))
    }
}

impl Avx512 {
    /// Returns a vector whose lane `i` holds byte `which[i]` of `bytes`.
    #[inline(always)]
    fn pick(bytes: __m512i, which: [u64; 8]) -> Self {
        Self(simd!(_mm512_maskz_permutexvar_epi8(0x0101_0101_0101_0101, transmute!(which), bytes)))
    }

    /// Converts the square number in each lane to a bitboard.
    #[inline(always)]
    fn bit(self) -> Self {
        Self(simd!(_mm512_sllv_epi64(Self::splat(1).0, self.0)))
    }

    /// Returns a mask with one bit for each lane that is not zero.
    #[inline(always)]
    fn nonzero(self) -> u8 {
        simd!(_mm512_test_epi64_mask(self.0, self.0))
    }

    #[inline(always)]
    fn at_least(self, least: Self) -> u8 {
        simd!(_mm512_cmpge_epi64_mask(self.0, least.0))
    }

    /// Takes the lanes that are set in the mask `lanes` from `there`, and the rest from
    /// `elsewhere`.
    #[inline(always)]
    fn choose(lanes: u8, there: Self, elsewhere: Self) -> Self {
        Self(simd!(_mm512_mask_blend_epi64(lanes, elsewhere.0, there.0)))
    }
}

/// The lines of squares that lead away from each lane's square. Each of the four directions has a
/// ray towards higher bits and a ray towards lower bits. A ray may wrap around the side of the
/// board. That is harmless, because `flips` ignores the opponent's discs in columns A and H for
/// every direction that can wrap.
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

    /// Returns the discs that `mover` flips by playing each lane's square.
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
                // A run of the opponent's discs stops at the first square of the ray that is not in
                // `run`. The run is flipped if the mover has a disc there. On a rising ray that
                // square is the lowest bit of `stops`, which subtracting 1 finds.
                let stops = rising.and(run.not());
                let before = stops.add(Avx512::splat(u64::MAX));
                let closed = _mm512_test_epi64_mask(stops.and(before.not()).0, mover.0);
                let up = _mm512_maskz_ternarylogic_epi64::<0x80>(closed, before.0, rising.0, run.0);

                // On a falling ray it is the highest bit of `stops`. `through` has that bit and all
                // the bits above it.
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
