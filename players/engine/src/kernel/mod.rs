//! The operations that depend on the CPU. A *kernel* implements them for one instruction set:
//! AVX-512, AVX2 or plain scalar code. The search is compiled once for each [`Kernel`], and all
//! kernels give the same moves, scores and node counts.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod scalar;
#[cfg(test)]
mod tests;
mod units;

use aireversi_games::reversi::{Board, INNER_COLUMNS};

pub use units::Accumulator;

use crate::patterns::{self, Indices};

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

    /// The vector in which the evaluation's neural network adds up its weights.
    type Accumulator: Accumulator;

    /// Runs `work` in a separate function that is compiled with this kernel's target features.
    fn with_target_features<R>(work: impl FnOnce() -> R) -> R;

    /// Returns a vector with `value` in every lane.
    fn splat(value: u64) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn shift_left(self, bits: u64) -> Self;
    fn shift_right(self, bits: u64) -> Self;
    /// Multiplies each lane by `factor`. Both must be below 2^32.
    fn times(self, factor: u64) -> Self;
    /// Counts the set bits in each lane.
    fn popcount(self) -> Self;
    /// Returns all ones in each lane that is zero, and zero in the other lanes.
    fn where_zero(self) -> Self;
    fn sum(self) -> u64;
    /// Returns a vector in which each lane holds its own index.
    fn lane_numbers() -> Self;
    fn store(self, to: &mut [u64]);
    /// Stores the lowest 16 bits of each lane.
    fn store_low_16(self, to: &mut [u16]);

    /// Takes the lowest `WIDTH` set bits of the bitboard `moves`, and puts one move in each lane.
    /// Returns the bit of each move, the discs that each move flips, and the moves that are left
    /// over. In an unused lane, the bit of the move is zero.
    fn flips(board: Board, moves: u64) -> (Self, Self, u64);

    /// Returns the smallest of `keys` that is at least `min_key`. The endgame solver uses this to
    /// try its moves in the order of their keys. The wrapping subtraction turns all smaller keys
    /// into large numbers, so no branch is needed.
    #[inline(always)]
    fn next_key(keys: &[u16; 16], min_key: u16) -> u16 {
        keys.iter()
            .fold(u16::MAX, |least, key| least.min(key.wrapping_sub(min_key)))
            .wrapping_add(min_key)
    }

    /// Returns the inputs of the evaluation: one number for the discs in each fixed group of
    /// squares.
    #[inline(always)]
    fn pattern_indices(board: Board) -> Indices {
        patterns::indices(board)
    }

    /// Solves a board with exactly three empty squares. Returns whether the side to move ends with
    /// a lead of more than `threshold` discs. `threshold` must be odd, so that no final lead can
    /// equal it.
    #[inline(always)]
    fn solve_last_three(board: Board, threshold: i32) -> bool {
        scalar::solve_last_three(board, threshold)
    }

    #[inline(always)]
    fn prefetch<T>(_place: &T) {}

    #[inline(always)]
    fn mask(self, bits: u64) -> Self {
        self.and(Self::splat(bits))
    }

    #[inline(always)]
    fn not(self) -> Self {
        self.xor(Self::splat(u64::MAX))
    }
}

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
            Set::Scalar => "scalar",
        }
    }

    pub(crate) fn run<T: Task>(self, task: T) -> T::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => task.run::<avx512::Avx512>(),
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => task.run::<avx2::Avx2>(),
            Set::Scalar => task.run::<scalar::Scalar>(),
        }
    }
}

impl Default for Instructions {
    fn default() -> Self {
        Self::available().next().expect("the scalar kernel runs anywhere")
    }
}

/// Returns the discs of `run` (the opponent's discs) that form an unbroken line starting next to a
/// square of `start`. `step` is the shift that moves one square along the line: 1 for rows, 8 for
/// columns, and 7 or 9 for diagonals. The first result is for the direction towards higher bits,
/// and the second for the opposite direction.
#[inline(always)]
fn runs_from<K: Kernel>(start: K, run: K, step: u64) -> (K, K) {
    let mut up = run.and(start.shift_left(step));
    let mut down = run.and(start.shift_right(step));
    up = up.or(run.and(up.shift_left(step)));
    down = down.or(run.and(down.shift_right(step)));
    // A line can have six discs to flip. The first two were found one at a time, and the other four
    // are found two at a time.
    let pairs_up = run.and(run.shift_left(step));
    let pairs_down = pairs_up.shift_right(step);
    for _ in 0..2 {
        up = up.or(pairs_up.and(up.shift_left(2 * step)));
        down = down.or(pairs_down.and(down.shift_right(2 * step)));
    }
    (up, down)
}

/// Returns the legal moves in each lane.
#[inline(always)]
pub(crate) fn moves<K: Kernel>(mover: K, opponent: K) -> K {
    #[inline(always)]
    fn along<K: Kernel>(mover: K, run: K, step: u64) -> K {
        let (up, down) = runs_from(mover, run, step);
        up.shift_left(step).or(down.shift_right(step))
    }
    // Leaving out the discs in columns A and H stops a line from wrapping around the board.
    let inner = opponent.mask(INNER_COLUMNS);
    let straight = along(mover, inner, 1).or(along(mover, opponent, 8));
    straight.or(along(mover, inner, 7)).or(along(mover, inner, 9)).and(mover.or(opponent).not())
}
