//! The operations that depend on the CPU. A *kernel* implements them for one instruction set:
//! AVX-512, AVX2, NEON or plain scalar code. The search is compiled once for each [`Kernel`], and
//! all kernels give the same moves, scores and node counts.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
mod neon;
mod scalar;
mod single;
#[cfg(test)]
mod tests;
mod vector;

use aireversi_games::reversi::{Board, INNER_COLUMNS};

use crate::children::Node;
use crate::search::last_squares::{self, Position};
pub use single::Bitboard;
pub use vector::{BLOCK_BYTES, PortableVector, Vector};

/// A SIMD vector of 64-bit lanes. Each lane usually holds a bitboard for a different move of the
/// same position, and most methods work on each lane separately.
///
/// The methods may use instructions that the CPU lacks. Therefore only [`Instructions::run`]
/// selects a kernel, and only a kernel that the CPU supports. Code that is generic over a kernel is
/// fast only if it is inlined into a call of [`Kernel::with_target_features`], which is why the
/// engine marks so many functions `#[inline(always)]`.
pub(crate) trait Kernel: Copy + 'static {
    /// The number of lanes.
    const WIDTH: usize;

    /// The type in which the kernel holds a bitboard while it works on a single board.
    type Bitboard: Bitboard;
    /// The vector with which the evaluation's neural network computes.
    type Vector: Vector;

    /// Runs `work` in a separate function that is compiled with this kernel's target features.
    /// The node is not captured by `work`, so that it is passed in registers.
    #[inline(always)]
    fn with_target_features<R>(node: Node, work: impl FnOnce(Node) -> R) -> R {
        #[inline(never)]
        fn separately<R>(board: Board, moves: u64, work: impl FnOnce(Node) -> R) -> R {
            work(Node { board, moves })
        }
        separately(node.board, node.moves, work)
    }

    /// Returns a vector with `value` in every lane.
    fn splat(value: u64) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn shift_left_by(self, bits: Self) -> Self;
    fn shift_right_by(self, bits: Self) -> Self;
    /// Counts the set bits in each lane.
    fn popcount(self) -> Self;
    /// Returns all ones in each lane that is zero, and zero in the other lanes.
    fn where_zero(self) -> Self;
    fn sum(self) -> u64;
    /// Returns a vector in which each lane holds its own index.
    fn lane_numbers() -> Self;
    fn store(self, to: &mut [u64]);

    /// Takes the lowest `WIDTH` set bits of the bitboard `moves`, and puts one move in each lane.
    /// Returns the bit of each move, the discs that each move flips, and the moves that are left
    /// over. In an unused lane, the bit of the move is zero.
    fn flips(board: Board, moves: u64) -> (Self, Self, u64);

    /// Returns the smallest of `keys` that is at least `min_key`. The endgame solver uses this to
    /// try its moves in the order of their keys. The wrapping subtraction turns all smaller keys
    /// into large numbers, so no branch is needed.
    #[inline(always)]
    fn next_key(keys: &Keys<Self>, min_key: u16) -> u16 {
        let mut words = [0; 4];
        for (vector, part) in keys.iter().zip(words.chunks_mut(Self::WIDTH)) {
            vector.store(part);
        }
        let keys: [u16; 16] = zerocopy::transmute!(words);
        let least = keys.iter().fold(u16::MAX, |least, key| least.min(key.wrapping_sub(min_key)));
        least.wrapping_add(min_key)
    }

    /// Solves a board with exactly three empty squares. Returns whether the side to move ends with
    /// a lead of more than `threshold` discs. `threshold` must be odd, so that no final lead can
    /// equal it.
    #[inline(always)]
    fn solve_last_three(position: Position<Self::Bitboard>, threshold: i32) -> bool {
        last_squares::solve_three(position, threshold)
    }

    #[inline(always)]
    fn prefetch<T>(_place: &T) {}

    #[inline(always)]
    fn shift_left(self, bits: u64) -> Self {
        self.shift_left_by(Self::splat(bits))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn shift_right(self, bits: u64) -> Self {
        self.shift_right_by(Self::splat(bits))
    }

    #[inline(always)]
    fn mask(self, bits: u64) -> Self {
        self.and(Self::splat(bits))
    }

    #[inline(always)]
    fn not(self) -> Self {
        self.xor(Self::splat(u64::MAX))
    }
}

/// The sort keys of up to 16 moves, with four keys of 16 bits in each lane. A kernel uses only as
/// many of these vectors as it needs.
pub(crate) type Keys<K> = [K; 4];

/// A computation that is generic over the kernel.
pub(crate) trait Task {
    type Output;

    fn run<K: Kernel>(self) -> Self::Output;
}

/// An instruction set that this CPU supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instructions(Set);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon,
    Scalar,
}

impl Instructions {
    /// Returns the supported instruction sets, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            avx512::is_available().then_some(Set::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::is_available().then_some(Set::Avx2),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Some(Set::Neon),
            Some(Set::Scalar),
        ];
        sets.into_iter().flatten().map(Self)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => "avx2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Set::Neon => "neon",
            Set::Scalar => "scalar",
        }
    }

    pub(crate) fn run<T: Task>(self, task: T) -> T::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => task.run::<avx512::Avx512>(),
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => task.run::<avx2::Avx2>(),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Set::Neon => task.run::<neon::Neon>(),
            Set::Scalar => task.run::<scalar::Scalar>(),
        }
    }
}

impl Default for Instructions {
    fn default() -> Self {
        Self::available().next().expect("the scalar kernel runs anywhere")
    }
}

/// Returns the squares just past each unbroken line of `run` (the opponent's discs) that starts next
/// to a square of `start`. `step` is the shift that moves one square along the line: 1 for rows, 8
/// for columns, and 7 or 9 for diagonals.
#[inline(always)]
fn ends_of_runs<K: Kernel>(start: K, run: K, step: K) -> K {
    let mut up = run.and(start.shift_left_by(step));
    let mut down = run.and(start.shift_right_by(step));
    up = up.or(run.and(up.shift_left_by(step)));
    down = down.or(run.and(down.shift_right_by(step)));
    // A line can have six discs to flip. The first two were found one at a time, and the other four
    // are found two at a time.
    let pairs_up = run.and(run.shift_left_by(step));
    let pairs_down = pairs_up.shift_right_by(step);
    for _ in 0..2 {
        up = up.or(pairs_up.and(up.shift_left_by(step.add(step))));
        down = down.or(pairs_down.and(down.shift_right_by(step.add(step))));
    }
    up.shift_left_by(step).or(down.shift_right_by(step))
}

/// Returns the legal moves in each lane.
#[inline(always)]
pub(crate) fn moves<K: Kernel>(mover: K, opponent: K) -> K {
    // Leaving out the discs in columns A and H stops a line from wrapping around the board.
    let inner = opponent.mask(INNER_COLUMNS);
    let mut ends = K::splat(0);
    for (run, step) in [(inner, 1), (inner, 7), (opponent, 8), (inner, 9)] {
        ends = ends.or(ends_of_runs(mover, run, K::splat(step)));
    }
    ends.and(mover.or(opponent).not())
}
