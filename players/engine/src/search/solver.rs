//! The endgame solver for the last empty squares, optimized for speed. It does only null-window
//! searches, and orders moves fastest-first.

use aireversi_games::reversi::{Board, squares};

use crate::children::{Batch, Children, Node, even_quadrants};
use crate::kernel::Kernel;
use crate::stability::stable_discs;
use crate::table::Key;

/// Log2 of the size of the solver's hash table, which is small enough for a core's private cache.
const MEMO_BITS: u32 = 14;
const NO_CHILD: u8 = 16;

/// The stability cutoff is tried only if the opponent has this many more discs than would have to
/// be stable.
const STABILITY_MARGIN: i32 = 9;

#[derive(Clone, Copy, Default)]
struct Memo {
    check: u64,
    search: u32,
    lower: i8,
    upper: i8,
    /// The index of the child that last caused a cutoff.
    best: u8,
}

/// The maximum number of empty squares that the solver handles.
pub const MAX_EMPTIES: u32 = 11;

/// One thread's solver. It is aligned to avoid false sharing of the node counter.
#[repr(align(128))]
pub struct Solver {
    pub nodes: u64,
    search: u32,
    memos: Box<[Memo; 1 << MEMO_BITS]>,
    children_by_empties: Box<[Children<16>; 16]>,
}

/// Tries a stability cutoff. Returns the upper bound on the mover's final margin that follows from
/// the opponent's stable discs, if that bound is below `threshold`.
#[inline(always)]
pub fn stable_ceiling(board: Board, threshold: i32) -> Option<i32> {
    let ceiling = |lost: u64| 64 - 2 * lost.count_ones() as i32;
    if ceiling(board.opponent) + 2 * STABILITY_MARGIN > threshold {
        return None;
    }
    Some(ceiling(stable_discs(board.opponent, board.empty())))
        .filter(|&ceiling| ceiling < threshold)
}

impl Solver {
    pub fn new() -> Self {
        let memos =
            vec![Memo::default(); 1 << MEMO_BITS].try_into().ok().expect("it has that length");
        Self {
            nodes: 0,
            search: 0,
            memos,
            children_by_empties: Box::new([const { Children::EMPTY }; 16]),
        }
    }

    pub fn reset(&mut self) {
        if self.search == u32::MAX {
            *self = Self::new();
        }
        (self.nodes, self.search) = (0, self.search + 1);
    }

    /// Returns whether the mover's final margin is above `threshold`, which must be odd.
    #[inline(always)]
    pub(crate) fn beats<K: Kernel>(&mut self, node: Node, threshold: i32) -> bool {
        if node.empties() < 4 {
            self.solve_under_four(node.board, threshold)
        } else {
            self.solve_or_pass::<K>(node, threshold)
        }
    }

    #[inline(always)]
    fn solve_or_pass<K: Kernel>(&mut self, mut node: Node, mut threshold: i32) -> bool {
        let passes = node.moves == 0;
        if passes {
            (node, threshold) = (Node::of(node.board.passed()), -threshold);
            if node.moves == 0 {
                return node.board.final_margin() < threshold;
            }
        }
        let beats = match node.empties() {
            4 => K::enter(
                #[inline(always)]
                move || self.solve_four::<K>(node, threshold),
            ),
            _ => K::enter(
                #[inline(always)]
                move || self.solve_hashed::<K>(node, threshold),
            ),
        };
        beats != passes
    }

    /// Solves a node with five or more empty squares, using the hash table.
    #[inline(always)]
    fn solve_hashed<K: Kernel>(&mut self, node: Node, threshold: i32) -> bool {
        let key = Key::of(node.board);
        let place = (key.place >> (64 - MEMO_BITS)) as usize;
        let mut memo = self.memos[place];
        if memo.check != key.check || memo.search != self.search {
            memo = Memo {
                check: key.check,
                search: self.search,
                lower: -64,
                upper: 64,
                best: NO_CHILD,
            };
        } else if i32::from(memo.lower) > threshold || i32::from(memo.upper) < threshold {
            return i32::from(memo.lower) > threshold;
        }
        if stable_ceiling(node.board, threshold).is_some() {
            return false;
        }
        let winner = self.winning_child::<K>(node, threshold, memo.best);
        match winner {
            Some(best) => (memo.lower, memo.best) = (threshold as i8 + 1, best),
            None => memo.upper = threshold as i8 - 1,
        }
        self.memos[place] = memo;
        winner.is_some()
    }

    #[inline(always)]
    fn winning_child<K: Kernel>(
        &mut self,
        node: Node,
        threshold: i32,
        hash_move: u8,
    ) -> Option<u8> {
        self.nodes += 1;
        let level = node.empties() as usize % 16;
        let even = even_quadrants(node.board.empty());
        // A key has the ordering cost in its high bits and the child's index in its low four bits.
        // The smallest key is searched first.
        let mut keys = [u16::MAX; 16];
        let mut moves = node.moves;
        for number in 0..16 / K::WIDTH {
            let batch = Batch::<K>::take(node.board, &mut moves);
            let replies = batch.moves();
            let children = K::lane_numbers().add(K::splat((number * K::WIDTH) as u64));
            self.children_by_empties[level].put(number, batch, replies);
            let mut order_cost = batch.order_cost(replies, even);
            if hash_move != NO_CHILD {
                order_cost =
                    order_cost.and(children.xor(K::splat(hash_move.into())).where_zero().not());
            }
            order_cost
                .up(4)
                .or(children)
                .or(batch.bit.where_zero())
                .store_low_16(&mut keys[number * K::WIDTH..]);
            if moves == 0 {
                break;
            }
        }
        let mut floor = 0;
        for _ in 0..node.moves.count_ones() {
            let key = K::next_key(&keys, floor);
            if !self
                .solve_or_pass::<K>(self.children_by_empties[level].child(key.into()), -threshold)
            {
                return Some(key as u8 % 16);
            }
            floor = key + 1;
        }
        None
    }

    /// Solves a node with four empty squares. Moves are ordered only by parity, odd quadrants
    /// first.
    #[inline(always)]
    fn solve_four<K: Kernel>(&mut self, node: Node, threshold: i32) -> bool {
        self.nodes += 1;
        if stable_ceiling(node.board, threshold).is_some() {
            return false;
        }
        let mut moves = node.moves;
        for number in 0..4usize.div_ceil(K::WIDTH) {
            let batch = Batch::<K>::take(node.board, &mut moves);
            self.children_by_empties[4].put(number, batch, batch.bit);
            if moves == 0 {
                break;
            }
        }
        let even = even_quadrants(node.board.empty());
        let mut left = node.moves;
        while left != 0 {
            let preferred = std::hint::select_unpredictable(left & !even != 0, left & !even, left);
            let bit = preferred & preferred.wrapping_neg();
            self.nodes += 1;
            if !K::last_three(
                self.children_by_empties[4]
                    .child((node.moves & (bit - 1)).count_ones() as usize)
                    .board,
                -threshold,
            ) {
                return true;
            }
            left ^= bit;
        }
        false
    }

    /// Solves a node with fewer than four empty squares. Only a search that starts there needs
    /// this.
    #[cold]
    fn solve_under_four(&mut self, board: Board, threshold: i32) -> bool {
        self.nodes += 1;
        match (board.moves(), board.passed().moves()) {
            (0, 0) => board.final_margin() > threshold,
            (0, _) => !self.solve_under_four(board.passed(), -threshold),
            (moves, _) => squares(moves)
                .any(|square| !self.solve_under_four(board.play_unchecked(square), -threshold)),
        }
    }
}
