//! The rules of Reversi for one board at a time. Near the end of the game, a position has too few
//! moves to fill a vector, so a kernel may use its lanes for the directions instead.

use aireversi_games::reversi::{Board, Square};

/// One bitboard, in the kind of register in which a kernel computes with it.
pub trait Bitboard: Copy {
    fn new(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// Returns the set that has only this square.
    fn of_square(square: Square) -> Self;
    /// Returns the squares that are in exactly one of the two sets.
    fn toggled(self, other: Self) -> Self;
    fn legal_moves(mover: Self, opponent: Self) -> u64;
    /// Returns the discs that a move on this empty square flips, which are none if it is illegal.
    fn flipped(mover: Self, opponent: Self, square: Square) -> Self;
}

impl Bitboard for u64 {
    #[inline(always)]
    fn new(bits: u64) -> Self {
        bits
    }

    #[inline(always)]
    fn bits(self) -> u64 {
        self
    }

    #[inline(always)]
    fn of_square(square: Square) -> Self {
        square.bit()
    }

    #[inline(always)]
    fn toggled(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn legal_moves(mover: Self, opponent: Self) -> u64 {
        Board { mover, opponent }.moves()
    }

    #[inline(always)]
    fn flipped(mover: Self, opponent: Self, square: Square) -> Self {
        Board { mover, opponent }.flips(square)
    }
}
