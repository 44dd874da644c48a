//! Generates the children of a node, which are the positions after each of its legal moves. SIMD
//! instructions compute several children at a time. The type parameter `K` is a SIMD vector of
//! `K::WIDTH` 64-bit lanes.

use aireversi_games::reversi::{Board, Square, X_SQUARES};

use crate::kernel::{self, Bitboard, Kernel};
use crate::stability::CORNERS;

/// A position in the search tree: a board, and the bitboard of its legal moves.
#[derive(Clone, Copy)]
pub struct Node {
    pub board: Board,
    pub moves: u64,
}

impl Node {
    #[inline(always)]
    pub fn of(board: Board) -> Self {
        Self { board, moves: board.moves() }
    }

    #[inline(always)]
    pub fn empties(self) -> u32 {
        self.board.empty().count_ones()
    }

    /// Returns the legal moves that the opponent would have if the mover passed.
    #[inline(always)]
    pub(crate) fn opponent_moves<K: Kernel>(self) -> u64 {
        let Board { mover, opponent } = self.board;
        K::Bitboard::legal_moves(K::Bitboard::new(opponent), K::Bitboard::new(mover))
    }

    /// Returns the move that led here from `parent`.
    #[inline(always)]
    pub fn move_from(self, parent: Board) -> Square {
        Square::new((parent.empty() ^ self.board.empty()).trailing_zeros() as usize)
    }
}

/// Several children of one node, with one child in each SIMD lane. In a child, `mover` is the side
/// that moves next, and `opponent` is the side that has just moved.
#[derive(Clone, Copy)]
pub(crate) struct Batch<K> {
    /// The bit of the move that led to the child, or zero in an unused lane.
    pub bit: K,
    pub mover: K,
    pub opponent: K,
}

impl<K: Kernel> Batch<K> {
    /// Removes up to `K::WIDTH` moves from `moves`, lowest square first, and plays them.
    #[inline(always)]
    pub fn take(board: Board, moves: &mut u64) -> Self {
        let (bit, flips, rest) = K::flips(board, *moves);
        *moves = rest;
        Self {
            bit,
            mover: K::splat(board.opponent).xor(flips),
            opponent: K::splat(board.mover).or(flips).or(bit),
        }
    }

    /// Returns the legal moves of the side to move in each child.
    #[inline(always)]
    pub fn moves(self) -> K {
        kernel::moves(self.mover, self.opponent)
    }

    /// Estimates how unpromising each child is. The cost is below 4096, and the child with the
    /// lowest cost is searched first. `moves` holds the legal replies in each child.
    ///
    /// A move that leaves few replies is usually good and has a small subtree, so replies add the
    /// most to the cost. This is known as fastest-first ordering. `isolated` holds the parent's
    /// empty squares that have no empty neighbour.
    #[inline(always)]
    pub fn order_cost(self, moves: K, isolated: u64) -> K {
        // A reply on a corner counts twice.
        let mut cost = moves.popcount().add(moves.mask(CORNERS).popcount()).shift_left(4);
        // A move costs a little more for each of these sets that it is not in. X-squares are the
        // diagonal neighbours of the corners.
        for better in [isolated, CORNERS, !X_SQUARES] {
            cost = cost.add(self.bit.mask(better).where_zero().mask(6));
        }
        cost
    }
}

/// A buffer for the children of one node, in the order of the squares that were played. Each field
/// is a separate array, so that a SIMD vector can be stored with one instruction.
#[repr(align(64))]
pub struct Children<const SIZE: usize> {
    pub movers: [u64; SIZE],
    pub opponents: [u64; SIZE],
    pub moves: [u64; SIZE],
}

impl<const SIZE: usize> Children<SIZE> {
    pub const EMPTY: Self = Self { movers: [0; SIZE], opponents: [0; SIZE], moves: [0; SIZE] };

    /// Stores a batch of children and their legal moves. Batch 0 fills the first `K::WIDTH` slots.
    #[inline(always)]
    pub(crate) fn store_batch<K: Kernel>(
        &mut self,
        batch_number: usize,
        batch: Batch<K>,
        moves: K,
    ) {
        let at = batch_number * K::WIDTH % SIZE;
        batch.mover.store(&mut self.movers[at..]);
        batch.opponent.store(&mut self.opponents[at..]);
        moves.store(&mut self.moves[at..]);
    }

    /// Returns the child in slot `index % SIZE`. Taking the remainder avoids a bounds check.
    #[inline(always)]
    pub fn child(&self, index: usize) -> Node {
        let index = index % SIZE;
        Node {
            board: Board { mover: self.movers[index], opponent: self.opponents[index] },
            moves: self.moves[index],
        }
    }
}
