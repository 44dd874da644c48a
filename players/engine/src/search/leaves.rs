//! The bottom of a search that does not reach the end of the game: the evaluation of a position,
//! and the search to depth 1. Neither uses the transposition table.

use super::{INFINITY, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::{DISC, MIN_EMPTIES};
use crate::kernel::Kernel;
use crate::patterns::Inputs;
use crate::table::Key;

/// Log2 of the number of entries in an [`EvaluationCache`].
const CACHE_BITS: u32 = 15;

/// One thread's recent evaluations. A search evaluates most positions several times: to order them,
/// to prune them, and again in its next iteration. An entry has a position's hash in its upper 48
/// bits, and the score in the rest. Entries stay valid from one search to the next.
pub struct EvaluationCache(Box<[u64; 1 << CACHE_BITS]>);

impl EvaluationCache {
    pub fn new() -> Self {
        Self(vec![0; 1 << CACHE_BITS].try_into().expect("it has that length"))
    }
}

impl<K: Kernel> Searcher<'_, K> {
    /// Returns the static evaluation of a node, or its exact score if the game is over or nearly
    /// over. If the mover must pass, the position after the pass is evaluated.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, node: Node) -> i32 {
        if node.empties() < MIN_EMPTIES {
            return self.solve_leaf(node);
        }
        // A cached evaluation counts as a node too, or the count would depend on earlier searches.
        self.solver.nodes += 1;
        let key = Key::of(node.board);
        let weights = self.weights;
        let entry = &mut self.evaluations.0[(key.index >> (64 - CACHE_BITS)) as usize];
        if (*entry ^ key.check) >> 16 != 0 {
            let score = K::with_target_features(
                node,
                #[inline(always)]
                move |node| {
                    let Node { board, moves } = node;
                    let (inputs, sign) = match [moves, node.opponent_moves::<K>()] {
                        [0, 0] => return DISC * board.final_margin(),
                        [0, moves] => (Inputs { board: board.passed(), moves: [moves, 0] }, -1),
                        moves => (Inputs { board, moves }, 1),
                    };
                    sign * weights.score::<K::Vector>(inputs)
                },
            );
            *entry = key.check & !0xffff | u64::from(score as u16);
        }
        (*entry as i16).into()
    }

    /// Finds the exact score by a binary search over the solver's thresholds, which are the odd
    /// numbers between the possible final margins.
    #[cold]
    fn solve_leaf(&mut self, node: Node) -> i32 {
        let thresholds: [i32; 64] = std::array::from_fn(|index| 2 * index as i32 - 63);
        let exceeded = thresholds.partition_point(|&it| self.solver.margin_exceeds::<K>(node, it));
        DISC * (2 * exceeded as i32 - 64)
    }

    /// Searches a node that has a legal move to depth 1.
    #[inline(always)]
    pub(super) fn search_one_ply(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> i32 {
        self.solver.nodes += 1;
        if alpha + 1 == beta
            && let Some(score) = self.prune_last_ply(node, beta, search_depth)
        {
            self.selective_results += 1;
            return score;
        }
        self.generate_children(node);
        let mut queue = self.order_without_search(node, None, false);
        let mut best = -INFINITY;
        while best < beta
            && let Some(next) = queue.take()
        {
            let child = self.children_by_empties[node.empties() as usize].child(next.index);
            best = best.max(-self.evaluate(child));
            self.history.record(node, child, best >= beta);
        }
        best
    }
}
