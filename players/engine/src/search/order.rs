//! Decides in which order the moves of a node are searched. Alpha-beta search visits far fewer
//! nodes if the best move comes first.
//!
//! A move *fails high* if its score is at least `beta`, and *fails low* if it is at most `alpha`.
//! An *ordering search* is a shallow search whose scores only rank the moves. A child's *ordering
//! cost* is a cheaper estimate, which is low if the move leaves few replies. `DISC` is the score of
//! a lead of one disc.

use super::{Abort, SearchDepth, Searcher};
use crate::children::{Batch, Node, even_quadrants};
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// Moves into quadrants with an odd number of empty squares are preferred only if the board has
/// fewer empty squares than this.
const PARITY_EMPTIES_LIMIT: u32 = 16;

/// If the static evaluation of a node is this far below alpha, all of its moves will probably fail
/// low and have to be searched (an "all-node"). Their order then matters little, so the ordering
/// search is made shallower or skipped.
const ALL_NODE_MARGIN: i32 = 14 * DISC;

/// How far above beta an ordering search still measures a move's score. A move that is even better
/// is almost certain to fail high, so its exact score does not matter.
const FAIL_HIGH_MARGIN: i32 = 12 * DISC;
/// How far below alpha an ordering search still measures a move's score. The exact score of an even
/// worse move is not worth the time to find it.
const FAIL_LOW_MARGIN: i32 = 8 * DISC;

/// The keys of deferred moves start here, above the keys of all other moves. A move is deferred,
/// which means put at the end of the queue, if another thread is already searching it.
const DEFERRED_KEY: i32 = 1 << 28;

/// A priority queue of a node's children. It is not sorted in advance, because a cutoff often ends
/// the search after the first few children.
pub struct MoveQueue {
    /// Each key is `cost * 64 + index`, where `index` identifies the child. The smallest key is
    /// searched first.
    keys: [i32; 64],
    length: usize,
    /// The number of moves that have been deferred.
    deferred: i32,
}

impl MoveQueue {
    #[inline(always)]
    fn push(&mut self, index: usize, cost: i32) {
        self.keys[self.length % 64] = cost * 64 + index as i32;
        self.length += 1;
    }

    /// Removes the best remaining child. Returns the child's index, and whether the child may be
    /// deferred. A child is deferred at most once.
    #[inline(always)]
    pub fn take(&mut self) -> Option<(usize, bool)> {
        self.length = self.length.checked_sub(1)?;
        // `least` starts as the last key, and is swapped with each smaller key. It ends as the
        // smallest key, and all the others remain in the array.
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
        let even = if node.empties() < PARITY_EMPTIES_LIMIT {
            even_quadrants(node.board.empty())
        } else {
            0
        };
        let siblings = &mut self.children_by_empties[node.empties() as usize];
        let mut moves = node.moves;
        let mut batch_number = 0;
        while moves != 0 {
            let batch = Batch::<K>::take(node.board, &mut moves);
            let replies = batch.moves();
            siblings.store_batch(batch_number, batch, replies);
            siblings.store_extras(batch_number, batch.order_cost(replies, even));
            batch_number += 1;
        }
        node.moves.count_ones() as usize
    }

    /// Returns a queue of the `count` children that `generate_children` has stored. `tried` is the
    /// index of a child to leave out because it has already been searched. The children are ranked
    /// by their ordering cost and, if the node is deep enough, by the score of a shallow search.
    #[inline(always)]
    pub(super) fn order(
        &mut self,
        node: Node,
        count: usize,
        tried: Option<usize>,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<MoveQueue, Abort> {
        let empties = node.empties() as usize;
        // `depth` is the depth of the shallow search, or `None` if there is to be none. In a search
        // to the end of the game, a small subtree matters more than a good score, so the score has
        // less weight. The shallow search is used from a `search_depth` of 12 in a search to the
        // end, and from 3 in any other search.
        let (mut depth, score_weight) = match search_depth.depth >= node.empties() {
            true => (search_depth.depth.checked_sub(12).map(|extra_depth| extra_depth / 2), 6),
            false => (search_depth.depth.checked_sub(3).map(|extra_depth| extra_depth / 3), 32),
        };
        if count - usize::from(tried.is_some()) < 2 {
            depth = None;
        } else if depth.is_some() && self.evaluate(node) < alpha - ALL_NODE_MARGIN {
            depth = depth.and_then(|depth| depth.checked_sub(2));
        }
        // The children are scored from the opponent's point of view, so the window is negated and a
        // lower score means a better move.
        let low = -beta - FAIL_HIGH_MARGIN;
        let high = -alpha + FAIL_LOW_MARGIN;
        let mut queue = MoveQueue { keys: [0; 64], length: 0, deferred: 0 };
        for index in (0..count).filter(|&index| Some(index) != tried) {
            let child = self.children_by_empties[empties].child(index);
            let order_cost = self.children_by_empties[empties].extras[index % 64] as i32;
            let score = match depth {
                Some(depth) => self.shallow_search(child, low, high, depth)?.max(low),
                None => 0,
            };
            queue.push(index, order_cost * 8 + score * score_weight / 16);
        }
        Ok(queue)
    }

    /// Runs a shallow selective search, for move ordering or for ProbCut (the pruning that makes a
    /// search selective). `selective_results`, the count of results that relied on ProbCut, is
    /// restored afterwards, because ordering moves by a selective search does not make the result
    /// of the calling search any less reliable.
    #[inline(always)]
    pub(super) fn shallow_search(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        depth: u32,
    ) -> Result<i32, Abort> {
        let before = (self.selective_results, self.in_shallow_search);
        self.in_shallow_search = true;
        let score = self.search(node, alpha, beta, SearchDepth::selective(depth));
        (self.selective_results, self.in_shallow_search) = before;
        score
    }
}
