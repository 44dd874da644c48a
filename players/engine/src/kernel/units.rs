//! The vector arithmetic on the hidden units of the neural network that evaluates a position. Each
//! kernel (the engine's code for one instruction set) chooses an implementation.

use zerocopy::little_endian::I16;

use crate::patterns::HIDDEN_UNITS;

/// A vector with one 16-bit sum for each hidden unit of the network.
pub trait Accumulator: Copy {
    const ZERO: Self;

    /// Converts a row of 8-bit weights to 16 bits.
    fn widen(row: &[i8; HIDDEN_UNITS]) -> Self;
    fn plus(self, other: Self) -> Self;
    /// Replaces each negative sum with zero (a ReLU).
    fn positive_part(self) -> Self;
    fn dot(self, weights: &[I16; HIDDEN_UNITS]) -> i32;
}

impl Accumulator for [i16; HIDDEN_UNITS] {
    const ZERO: Self = [0; HIDDEN_UNITS];

    #[inline(always)]
    fn widen(row: &[i8; HIDDEN_UNITS]) -> Self {
        row.map(i16::from)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        std::array::from_fn(|unit| self[unit] + other[unit])
    }

    #[inline(always)]
    fn positive_part(self) -> Self {
        self.map(|sum| sum.max(0))
    }

    #[inline(always)]
    fn dot(self, weights: &[I16; HIDDEN_UNITS]) -> i32 {
        self.iter()
            .zip(weights)
            .map(|(&sum, weight)| i32::from(sum) * i32::from(weight.get()))
            .sum()
    }
}
