//! The evaluation's accumulator, which has one 16-bit sum per hidden unit.

use zerocopy::little_endian::I16;

use crate::patterns::UNITS;

pub trait Units: Copy {
    const ZERO: Self;

    fn widen(row: &[i8; UNITS]) -> Self;
    fn plus(self, other: Self) -> Self;
    fn positive_part(self) -> Self;
    fn dot(self, weights: &[I16; UNITS]) -> i32;
}

impl Units for [i16; UNITS] {
    const ZERO: Self = [0; UNITS];

    #[inline(always)]
    fn widen(row: &[i8; UNITS]) -> Self {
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
    fn dot(self, weights: &[I16; UNITS]) -> i32 {
        self.iter()
            .zip(weights)
            .map(|(&sum, weight)| i32::from(sum) * i32::from(weight.get()))
            .sum()
    }
}
