//! Generates a node's child positions, several at a time with SIMD.

use aireversi_games::reversi::{Board, INNER_COLUMNS, Square, X_SQUARES};

use crate::kernel::{self, Kernel};
use crate::stability::CORNERS;

/// A board with its legal moves.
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

/// One child position per SIMD lane. Each is seen from its own side to move.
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

    #[inline(always)]
    pub fn moves(self) -> K {
        kernel::moves(self.mover, self.opponent)
    }

    /// Returns the legal moves of the side that is not to move in each child.
    #[inline(always)]
    pub fn opponent_moves(self) -> K {
        kernel::moves(self.opponent, self.mover)
    }

    /// Returns each child's move-ordering cost, which is below 4096. Lower costs are searched
    /// first. A move that leaves few replies is usually good and has a small subtree
    /// (fastest-first). The same holds for a move in a quadrant with an odd number of empty squares
    /// (parity).
    #[inline(always)]
    pub fn order_cost(self, moves: K, even_quadrants: u64) -> K {
        let inner = self.opponent.mask(INNER_COLUMNS);
        let beside = inner.up(1).or(inner.down(1));
        let row = beside.or(self.opponent);
        let frontier = beside.or(row.up(8)).or(row.down(8)).and(self.mover.or(self.opponent).not());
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
            order_cost = order_cost.add(squares.count().times(weight));
        }
        order_cost
    }
}

/// Returns a mask of the quadrants that have an even number of empty squares.
#[inline(always)]
pub fn even_quadrants(empty: u64) -> u64 {
    let parities = [1, 2, 8, 16].into_iter().fold(empty, |folded, shift| folded ^ folded >> shift);
    (!parities & 0x11_0000_0011) * 0x0f0f_0f0f
}

/// A buffer for the children of one node, in square order.
#[repr(align(64))]
pub struct Children<const SIZE: usize> {
    pub movers: [u64; SIZE],
    pub opponents: [u64; SIZE],
    pub moves: [u64; SIZE],
    /// One extra value per child. The caller stores either the ordering cost or the opponent's
    /// moves.
    pub notes: [u64; SIZE],
}

impl<const SIZE: usize> Children<SIZE> {
    pub const EMPTY: Self =
        Self { movers: [0; SIZE], opponents: [0; SIZE], moves: [0; SIZE], notes: [0; SIZE] };

    #[inline(always)]
    pub(crate) fn put<K: Kernel>(&mut self, batch_number: usize, batch: Batch<K>, moves: K) {
        let at = batch_number * K::WIDTH % SIZE;
        batch.mover.store(&mut self.movers[at..]);
        batch.opponent.store(&mut self.opponents[at..]);
        moves.store(&mut self.moves[at..]);
    }

    #[inline(always)]
    pub(crate) fn note<K: Kernel>(&mut self, batch_number: usize, notes: K) {
        notes.store(&mut self.notes[batch_number * K::WIDTH % SIZE..]);
    }

    #[inline(always)]
    pub fn child(&self, index: usize) -> Node {
        let index = index % SIZE;
        Node {
            board: Board { mover: self.movers[index], opponent: self.opponents[index] },
            moves: self.moves[index],
        }
    }
}
