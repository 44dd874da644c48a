//! Squares, and sets of squares as 64-bit bitboards.

use std::fmt;

use crate::Move;

const NAMES: &str = "a1b1c1d1e1f1g1h1a2b2c2d2e2f2g2h2a3b3c3d3e3f3g3h3a4b4c4d4e4f4g4h4\
                     a5b5c5d5e5f5g5h5a6b6c6d6e6f6g6h6a7b7c7d7e7f7g7h7a8b8c8d8e8f8g8h8";

/// One of the 64 squares, numbered a1, b1 … h8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Square(u8);

impl Square {
    /// Returns the square with this index, modulo 64.
    #[inline]
    pub const fn new(index: usize) -> Self {
        Self((index % 64) as u8)
    }

    /// Parses a name such as `d3` or `D3`.
    pub fn parse(text: &str) -> Option<Self> {
        let &[column, row] = text.as_bytes() else { return None };
        let column = column.to_ascii_lowercase().wrapping_sub(b'a');
        let row = row.wrapping_sub(b'1');
        (column < 8 && row < 8).then(|| Self(row * 8 + column))
    }

    /// Returns the square's index. The modulo lets the compiler drop bounds checks on arrays of 64.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % 64
    }

    /// Returns the bitboard that contains only this square.
    #[inline]
    pub const fn bit(self) -> u64 {
        1 << self.index()
    }

    /// Returns the name in lower case.
    pub fn name(self) -> &'static str {
        &NAMES[self.index() * 2..][..2]
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl From<Square> for Move {
    fn from(square: Square) -> Self {
        Self { code: square.0.into(), name: square.name() }
    }
}

/// Iterates over the squares of a bitboard, from a1 to h8.
#[inline]
pub fn squares(mut set: u64) -> impl Iterator<Item = Square> {
    std::iter::from_fn(move || {
        (set != 0).then(|| {
            let square = Square(set.trailing_zeros() as u8);
            set &= set - 1;
            square
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for square in squares(u64::MAX) {
            assert_eq!(Square::parse(&square.name().to_uppercase()), Some(square));
        }
    }

    #[test]
    fn nothing_off_the_board_is_a_square() {
        for text in ["", "a", "a0", "a9", "i1", "3d", "d33", "é"] {
            assert_eq!(Square::parse(text), None, "{text}");
        }
    }
}
