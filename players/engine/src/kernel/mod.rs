//! The CPU-specific operations. The search is compiled once for each [`Kernel`], and all kernels
//! give the same moves, scores and node counts.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod scalar;
#[cfg(test)]
mod tests;
mod units;

use aireversi_games::reversi::{Board, INNER_COLUMNS};

pub use units::Units;

use crate::patterns::{self, Indices};

/// A SIMD vector of bitboards, with one lane per move.
///
/// Its methods may use instructions that the CPU lacks. Therefore only [`Instructions::run`]
/// selects a kernel, after feature detection. Code that is generic over a kernel is fast only if it
/// is inlined into a call of [`Kernel::enter`].
pub(crate) trait Kernel: Copy + 'static {
    const WIDTH: usize;

    type Units: Units;

    /// Runs `work` in a separate function that is compiled with this kernel's target features.
    fn enter<R>(work: impl FnOnce() -> R) -> R;

    fn splat(value: u64) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn up(self, bits: u64) -> Self;
    fn down(self, bits: u64) -> Self;
    /// Multiplies each lane by `factor`. Both must be below 2^32.
    fn times(self, factor: u64) -> Self;
    fn count(self) -> Self;
    /// Returns all ones in each lane that is zero, and zero in the other lanes.
    fn where_zero(self) -> Self;
    fn sum(self) -> u64;
    /// Returns a vector in which each lane holds its own index.
    fn lane_numbers() -> Self;
    fn store(self, to: &mut [u64]);
    fn store_low_16(self, to: &mut [u16]);

    /// Takes the first `WIDTH` of `moves`. Returns their bits, the discs that each one flips, and
    /// the remaining moves. The bit of an unused lane is zero.
    fn flips(board: Board, moves: u64) -> (Self, Self, u64);

    /// Returns the smallest key that is at least `floor`.
    #[inline(always)]
    fn next_key(keys: &[u16; 16], floor: u16) -> u16 {
        keys.iter()
            .fold(u16::MAX, |least, key| least.min(key.wrapping_sub(floor)))
            .wrapping_add(floor)
    }

    #[inline(always)]
    fn pattern_indices(board: Board) -> Indices {
        patterns::indices(board)
    }

    /// Solves a board with exactly three empty squares. Returns whether the final margin is above
    /// `threshold`, which must be odd.
    #[inline(always)]
    fn last_three(board: Board, threshold: i32) -> bool {
        scalar::last_three(board, threshold)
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

/// Returns the discs of `run` that extend in an unbroken line from `start`. The first result
/// follows left shifts by `step`, and the second follows right shifts.
#[inline(always)]
fn runs_from<K: Kernel>(start: K, run: K, step: u64) -> (K, K) {
    let mut up = run.and(start.up(step));
    let mut down = run.and(start.down(step));
    up = up.or(run.and(up.up(step)));
    down = down.or(run.and(down.down(step)));
    let pairs_up = run.and(run.up(step));
    let pairs_down = pairs_up.down(step);
    for _ in 0..2 {
        up = up.or(pairs_up.and(up.up(2 * step)));
        down = down.or(pairs_down.and(down.down(2 * step)));
    }
    (up, down)
}

/// Returns the legal moves in each lane.
#[inline(always)]
pub(crate) fn moves<K: Kernel>(mover: K, opponent: K) -> K {
    #[inline(always)]
    fn along<K: Kernel>(mover: K, run: K, step: u64) -> K {
        let (up, down) = runs_from(mover, run, step);
        up.up(step).or(down.down(step))
    }
    let inner = opponent.mask(INNER_COLUMNS);
    let straight = along(mover, inner, 1).or(along(mover, opponent, 8));
    straight.or(along(mover, inner, 7)).or(along(mover, inner, 9)).and(mover.or(opponent).not())
}
