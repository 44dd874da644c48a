//! The transposition table of the Reversi player's four lower levels of strength. It caches search
//! results by position, each as a lower and an upper bound on the score, and a best move.

use aireversi_games::reversi::{Board, Square};

use crate::evaluation::INFINITY;

const DEFAULT_INDEX_BITS: u32 = 19;

/// The depth of an entry that was searched to the end of the game.
pub const SOLVED: u32 = 64;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The full board, so that a hash collision cannot corrupt an exact score.
    board: Board,
    /// The number of the search that wrote the entry. Entries of earlier searches are ignored.
    generation: u16,
    lower: i16,
    upper: i16,
    depth: u8,
    best: u8,
}

/// The result of a table lookup.
#[derive(Clone, Copy, Default)]
pub struct TableHit {
    /// The score, if the stored bounds cause a cutoff in the requested window.
    pub score: Option<i32>,
    pub best: Option<Square>,
}

pub struct Table {
    /// Each hash index has a pair of entries. The first keeps the result of the deepest search, and
    /// the second keeps the most recent other result.
    pairs: Vec<[Entry; 2]>,
    index_bits: u32,
    generation: u16,
}

impl Default for Table {
    fn default() -> Self {
        Self::new(DEFAULT_INDEX_BITS)
    }
}

impl Table {
    /// Creates a table with `2^index_bits` pairs of entries.
    pub fn new(index_bits: u32) -> Self {
        Self { pairs: vec![Default::default(); 1 << index_bits], index_bits, generation: 0 }
    }

    /// Invalidates all entries, so that no search depends on an earlier one.
    pub fn clear(&mut self) {
        if self.generation == u16::MAX {
            *self = Self::new(self.index_bits);
        }
        self.generation += 1;
    }

    fn index(&self, board: Board) -> usize {
        let mixed = u128::from(board.mover ^ 0x9e37_79b9_7f4a_7c15)
            * u128::from(board.opponent ^ 0xc2b2_ae3d_27d4_eb4f);
        let folded = (mixed >> 64) as u64 ^ mixed as u64;
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.index_bits)) as usize
    }

    pub fn look_up(&self, board: Board, depth: u32, alpha: i32, beta: i32) -> TableHit {
        let pair = &self.pairs[self.index(board)];
        let Some(entry) = pair.iter().find(|e| e.board == board && e.generation == self.generation)
        else {
            return TableHit::default();
        };
        let lower = entry.lower.into();
        let upper = entry.upper.into();
        let score = match u32::from(entry.depth) >= depth {
            true if lower >= beta || lower == upper => Some(lower),
            true if upper <= alpha => Some(upper),
            _ => None,
        };
        TableHit { score, best: Some(Square::new(entry.best.into())) }
    }

    /// Stores the result of a search whose `window` was `(alpha, beta)`. A score at or below
    /// `alpha` is only an upper bound, and a score at or above `beta` is only a lower bound.
    pub fn store(
        &mut self,
        board: Board,
        depth: u32,
        alpha: i32,
        beta: i32,
        score: i32,
        best: Square,
    ) {
        let mut entry = Entry {
            board,
            generation: self.generation,
            lower: if score > alpha { score } else { -INFINITY } as i16,
            upper: if score < beta { score } else { INFINITY } as i16,
            depth: depth as u8,
            best: best.index() as u8,
        };
        let index = self.index(board);
        let [deepest, latest] = &mut self.pairs[index];
        let in_use = deepest.generation == entry.generation;
        if in_use && deepest.depth > entry.depth {
            *latest = entry;
            return;
        }
        if in_use && deepest.board != board {
            *latest = *deepest;
        } else if in_use && deepest.depth == entry.depth && depth == SOLVED {
            // Both results are true bounds on the same final score, so they can be combined.
            entry.lower = entry.lower.max(deepest.lower);
            entry.upper = entry.upper.min(deepest.upper);
        }
        *deepest = entry;
    }
}
