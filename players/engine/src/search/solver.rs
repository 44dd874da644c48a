//! A fast exact solver for positions with few empty squares, where a search to the end of the game
//! spends most of its time.
//!
//! The solver does not compute scores. It only answers whether the *final margin* is above a
//! *threshold*, in discs. The final margin is the lead of the side to move (the *mover*) at the end
//! of the game. The threshold is always odd and the margin is always even, so the two are never
//! equal.
//!
//! A `Kernel` is the code for one SIMD instruction set, and handles one move in each lane of a
//! vector.

use aireversi_games::reversi::{Board, squares};

use super::last_squares;
use crate::children::{Batch, Children, Node};
use crate::kernel::Kernel;
use crate::stability::{loses_by_stability, neighbours};
use crate::table::Key;

/// Log2 of the size of the solver's hash table, which is small enough for a core's private cache.
const HASH_BITS: u32 = 15;
/// The value of `HashEntry::best` if no best child is known.
const NO_CHILD: u8 = 16;

/// An entry of the solver's own hash table, which is separate from the shared transposition table.
#[derive(Clone, Copy, Default)]
struct HashEntry {
    /// A second hash of the board, which tells apart boards that share a slot.
    check: u64,
    /// The number of the search that wrote the entry. Entries of earlier searches are ignored.
    generation: u32,
    /// The lower bound on the final margin, in discs.
    lower: i8,
    /// The upper bound on the final margin, in discs.
    upper: i8,
    /// The index of the child that last caused a cutoff.
    best: u8,
}

/// The maximum number of empty squares that the solver handles.
pub const MAX_EMPTIES: u32 = 12;

/// One thread's solver. It is aligned to avoid false sharing of the node counter.
#[repr(align(128))]
pub struct Solver {
    pub nodes: u64,
    generation: u32,
    hash_table: Box<[HashEntry; 1 << HASH_BITS]>,
    children_by_empties: Box<[Children<16>; 16]>,
}

impl Solver {
    pub fn new() -> Self {
        let hash_table =
            vec![HashEntry::default(); 1 << HASH_BITS].try_into().ok().expect("it has that length");
        Self {
            nodes: 0,
            generation: 0,
            hash_table,
            children_by_empties: Box::new([const { Children::EMPTY }; 16]),
        }
    }

    pub fn reset(&mut self) {
        if self.generation == u32::MAX {
            *self = Self::new();
        }
        (self.nodes, self.generation) = (0, self.generation + 1);
    }

    /// Returns whether the mover's final margin is above `threshold`, which must be odd.
    #[inline(always)]
    pub(crate) fn margin_exceeds<K: Kernel>(&mut self, node: Node, threshold: i32) -> bool {
        if node.empties() < last_squares::EMPTIES {
            self.solve_plainly(node.board, threshold)
        } else {
            self.solve_or_pass::<K>(node, threshold)
        }
    }

    /// Solves a node with six or more empty squares, passing first if the mover has no legal move.
    #[inline(always)]
    fn solve_or_pass<K: Kernel>(&mut self, mut node: Node, mut threshold: i32) -> bool {
        if node.empties() == last_squares::EMPTIES {
            return K::with_target_features(
                node,
                #[inline(always)]
                move |node| last_squares::solve::<K>(node, threshold, &mut self.nodes),
            );
        }
        let passes = node.moves == 0;
        if passes {
            (node, threshold) = (Node::of(node.board.passed()), -threshold);
            if node.moves == 0 {
                return node.board.final_margin() < threshold;
            }
        }
        let exceeds = K::with_target_features(
            node,
            #[inline(always)]
            move |node| self.solve_hashed::<K>(node, threshold),
        );
        // After a pass, `exceeds` is the opponent's result, so it is inverted.
        exceeds != passes
    }

    /// Solves a node with seven or more empty squares, using the hash table.
    #[inline(always)]
    fn solve_hashed<K: Kernel>(&mut self, node: Node, threshold: i32) -> bool {
        let key = Key::of(node.board);
        let slot = (key.index >> (64 - HASH_BITS)) as usize;
        let mut entry = self.hash_table[slot];
        if entry.check != key.check || entry.generation != self.generation {
            entry = HashEntry {
                check: key.check,
                generation: self.generation,
                lower: -64,
                upper: 64,
                best: NO_CHILD,
            };
        } else if i32::from(entry.lower) > threshold || i32::from(entry.upper) < threshold {
            return i32::from(entry.lower) > threshold;
        }
        if loses_by_stability(node.board, node.empties(), threshold) {
            return false;
        }
        let winning_index = self.winning_child::<K>(node, threshold, entry.best);
        match winning_index {
            Some(best) => (entry.lower, entry.best) = (threshold as i8 + 1, best),
            None => entry.upper = threshold as i8 - 1,
        }
        self.hash_table[slot] = entry;
        winning_index.is_some()
    }

    /// Returns the index of a child that gives the mover a margin above `threshold`, or `None` if
    /// there is no such child. `hash_move` is the index of the child to try first.
    #[inline(always)]
    fn winning_child<K: Kernel>(
        &mut self,
        node: Node,
        threshold: i32,
        hash_move: u8,
    ) -> Option<u8> {
        self.nodes += 1;
        let empties = node.empties() as usize % 16;
        let isolated = !neighbours(node.board.empty());
        // Each child gets a sort key, with its `order_cost` (lower for a more promising move) in
        // the high bits and its index in the low four bits. The smallest key is searched first.
        let mut keys = [K::splat(u64::MAX); 4];
        let mut moves = node.moves;
        for batch_number in 0..16 / K::WIDTH {
            let batch = Batch::<K>::take(node.board, &mut moves);
            let replies = batch.moves();
            let indices = K::lane_numbers().add(K::splat((batch_number * K::WIDTH) as u64));
            self.children_by_empties[empties].store_batch(batch_number, batch, replies);
            let mut order_cost = batch.order_cost(replies, isolated);
            // The cost in the lane of the hash move is set to zero, so that this move comes first.
            if hash_move != NO_CHILD {
                order_cost =
                    order_cost.and(indices.xor(K::splat(hash_move.into())).where_zero().not());
            }
            // An unused lane gets the largest possible key, so that it is never searched.
            let key = order_cost.shift_left(4).or(indices).or(batch.bit.where_zero());
            // A lane holds the keys of four batches, so the earlier keys move up to make room.
            let vector = &mut keys[batch_number / 4];
            *vector = vector.shift_left(16).or(key.mask(0xffff));
            if moves == 0 {
                break;
            }
        }
        let mut min_key = 0;
        for _ in 0..node.moves.count_ones() {
            let key = K::next_key(&keys, min_key);
            if !self
                .solve_or_pass::<K>(self.children_by_empties[empties].child(key.into()), -threshold)
            {
                return Some(key as u8 % 16);
            }
            min_key = key + 1;
        }
        None
    }

    /// Solves a node with fewer than six empty squares. This is needed only if the whole search
    /// starts that close to the end.
    #[cold]
    fn solve_plainly(&mut self, board: Board, threshold: i32) -> bool {
        self.nodes += 1;
        match (board.moves(), board.passed().moves()) {
            (0, 0) => board.final_margin() > threshold,
            (0, _) => !self.solve_plainly(board.passed(), -threshold),
            (moves, _) => squares(moves)
                .any(|square| !self.solve_plainly(board.play_unchecked(square), -threshold)),
        }
    }
}
