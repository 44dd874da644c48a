//! Generates the children of a node, which are the positions after each of its legal moves. SIMD
//! instructions compute several children at a time. The type parameter `K` is a SIMD vector of
//! `K::WIDTH` 64-bit lanes.

use aireversi_games::reversi::{Board, INNER_COLUMNS, Square, X_SQUARES};

use crate::kernel::{self, Kernel};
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

    /// Returns the legal moves of the side that is not to move in each child.
    #[inline(always)]
    pub fn opponent_moves(self) -> K {
        kernel::moves(self.opponent, self.mover)
    }

    /// Estimates how unpromising each child is. The cost is below 4096, and the child with the
    /// lowest cost is searched first. `moves` holds the legal replies in each child.
    ///
    /// A move that leaves few replies is usually good and has a small subtree, so replies add the
    /// most to the cost. This is known as fastest-first ordering. A move into a quadrant with an
    /// odd number of empty squares is also usually good, which is known as parity ordering.
    #[inline(always)]
    pub fn order_cost(self, moves: K, even_quadrants: u64) -> K {
        let inner = self.opponent.mask(INNER_COLUMNS);
        let beside = inner.shift_left(1).or(inner.shift_right(1));
        let row = beside.or(self.opponent);
        // The frontier is the set of empty squares next to the discs of the side that has just
        // moved. These squares may become legal replies later.
        let frontier = beside
            .or(row.shift_left(8))
            .or(row.shift_right(8))
            .and(self.mover.or(self.opponent).not());
        // Each term is a set of squares, and the cost of each square in the set. The first three
        // terms judge the replies, and the last three judge the square that was played. X-squares
        // are the diagonal neighbours of the corners.
        let terms = [
            (moves, 16),
            (moves.mask(CORNERS), 12),
            (frontier, 5),
            (self.bit.mask(even_quadrants), 6),
            (self.bit.mask(!CORNERS), 6),
            (self.bit.mask(X_SQUARES), 6),
        ];
        let mut order_cost = K::splat(0);
        for (squares, weight) in terms {
            order_cost = order_cost.add(squares.popcount().times(weight));
        }
        order_cost
    }
}

/// Returns the bitboard of all 4x4 quadrants that have an even number of empty squares.
#[inline(always)]
pub fn even_quadrants(empty: u64) -> u64 {
    // The XORs collect the parity of each quadrant in the quadrant's lowest bit (0, 4, 32 or 36).
    // The multiplication then copies that bit to all 16 squares of the quadrant.
    let parities = [1, 2, 8, 16].into_iter().fold(empty, |folded, shift| folded ^ folded >> shift);
    (!parities & 0x11_0000_0011) * 0x0f0f_0f0f
}

/// A buffer for the children of one node, in the order of the squares that were played. Each field
/// is a separate array, so that a SIMD vector can be stored with one instruction.
#[repr(align(64))]
pub struct Children<const SIZE: usize> {
    pub movers: [u64; SIZE],
    pub opponents: [u64; SIZE],
    pub moves: [u64; SIZE],
    /// One extra value per child. Move ordering stores the ordering cost here. The one-ply search
    /// stores the legal moves of the side that is not to move, which the evaluation needs.
    pub extras: [u64; SIZE],
}

impl<const SIZE: usize> Children<SIZE> {
    pub const EMPTY: Self =
        Self { movers: [0; SIZE], opponents: [0; SIZE], moves: [0; SIZE], extras: [0; SIZE] };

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

    #[inline(always)]
    pub(crate) fn store_extras<K: Kernel>(&mut self, batch_number: usize, extras: K) {
        extras.store(&mut self.extras[batch_number * K::WIDTH % SIZE..]);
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
