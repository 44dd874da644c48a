//! Move ordering.

use super::{Halt, SearchDepth, Searcher};
use crate::children::{Batch, Node, even_quadrants};
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// Quadrant parity is used for ordering only with fewer empty squares than this.
const PARITY_BELOW: u32 = 16;

/// A node whose static evaluation is this far below alpha is a likely all-node. Every move will
/// probably fail low, so ordering matters little.
const ALL_NODE_MARGIN: i32 = 14 * DISC;

/// The margins by which ordering searches widen the window. Above the widened window, a higher
/// score is no reason to prefer a move. Below it, an exact score is not worth the search.
const FAIL_HIGH_MARGIN: i32 = 12 * DISC;
const FAIL_LOW_MARGIN: i32 = 8 * DISC;

/// A key that is above the key of every move that has not been deferred.
const DEFERRED_KEY: i32 = 1 << 28;

/// A node's children, sorted lazily as the search takes them.
pub struct Queue {
    /// Each key has the cost in its high bits and the child's index in its low six bits. The
    /// smallest key is searched first.
    keys: [i32; 64],
    length: usize,
    deferred: i32,
}

impl Queue {
    #[inline(always)]
    fn push(&mut self, index: usize, cost: i32) {
        self.keys[self.length % 64] = cost * 64 + index as i32;
        self.length += 1;
    }

    /// Removes the best remaining child. Returns its index, and whether it may still be deferred.
    #[inline(always)]
    pub fn take(&mut self) -> Option<(usize, bool)> {
        self.length = self.length.checked_sub(1)?;
        let mut least = self.keys[self.length % 64];
        for key in &mut self.keys[..self.length % 64] {
            (least, *key) = (least.min(*key), least.max(*key));
        }
        Some(((least & 63) as usize, least < DEFERRED_KEY))
    }

    #[inline(always)]
    pub fn defer(&mut self, index: usize) {
        self.deferred += 1;
        self.push(index, DEFERRED_KEY / 64 + self.deferred);
    }
}

impl<K: Kernel> Searcher<'_, K> {
    /// Generates a node's children with their ordering costs, and returns their number.
    #[inline(always)]
    pub(super) fn generate_children(&mut self, node: Node) -> usize {
        let even =
            if node.empties() < PARITY_BELOW { even_quadrants(node.board.empty()) } else { 0 };
        let siblings = &mut self.children_by_empties[node.empties() as usize];
        let mut moves = node.moves;
        let mut number = 0;
        while moves != 0 {
            let batch = Batch::<K>::take(node.board, &mut moves);
            let replies = batch.moves();
            siblings.put(number, batch, replies);
            siblings.note(number, batch.order_cost(replies, even));
            number += 1;
        }
        node.moves.count_ones() as usize
    }

    /// Orders the children, except `tried`, by their ordering cost and the score of a shallow
    /// search.
    #[inline(always)]
    pub(super) fn order(
        &mut self,
        node: Node,
        count: usize,
        tried: Option<usize>,
        (alpha, beta): (i32, i32),
        search_depth: SearchDepth,
    ) -> Result<Queue, Halt> {
        let level = node.empties() as usize;
        // In an endgame search a small subtree matters more than the best move, so the score has
        // less weight.
        let (mut depth, weight) = match search_depth.depth >= node.empties() {
            true => (search_depth.depth.checked_sub(12).map(|spare| spare / 2), 6),
            false => (search_depth.depth.checked_sub(3).map(|spare| spare / 3), 32),
        };
        if count - usize::from(tried.is_some()) < 2 {
            depth = None;
        } else if depth.is_some() && self.evaluate(node) < alpha - ALL_NODE_MARGIN {
            depth = depth.and_then(|depth| depth.checked_sub(2));
        }
        let low = -beta - FAIL_HIGH_MARGIN;
        let high = -alpha + FAIL_LOW_MARGIN;
        let mut queue = Queue { keys: [0; 64], length: 0, deferred: 0 };
        for index in (0..count).filter(|&index| Some(index) != tried) {
            let child = self.children_by_empties[level].child(index);
            let order_cost = self.children_by_empties[level].notes[index % 64] as i32;
            let score = match depth {
                Some(depth) => self.shallow_search(child, low, high, depth)?.max(low),
                None => 0,
            };
            queue.push(index, order_cost * 8 + score * weight / 16);
        }
        Ok(queue)
    }

    /// Runs a shallow search for move ordering or ProbCut. Its own ProbCut cuts do not mark the
    /// calling search as selective.
    #[inline(always)]
    pub(super) fn shallow_search(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        depth: u32,
    ) -> Result<i32, Halt> {
        let before = (self.selective_results, self.in_shallow_search);
        self.in_shallow_search = true;
        let score = self.search(node, alpha, beta, SearchDepth::selective(depth));
        (self.selective_results, self.in_shallow_search) = before;
        score
    }
}
