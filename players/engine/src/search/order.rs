//! Decides in which order the moves of a node are searched. Alpha-beta search visits far fewer
//! nodes if a move that causes a cutoff comes first, and if that move has a small subtree.
//!
//! Each move gets a *cost*, and the cheapest is searched first. The cost starts from the mobility
//! that the move leaves to both sides, and in the midgame also from its square's `history`. In a
//! larger node, an *ordering search* then scores the moves, and a *bonus* for a good score is
//! subtracted. That search usually has depth 0, so it is just the static evaluation.
//!
//! The weights were fitted on self-play positions in which every move was solved, so that the size
//! of each subtree was known.

use aireversi_games::reversi::Board;

use super::queue::MoveQueue;
use super::{Abort, SearchDepth, Searcher};
use crate::children::{Batch, Node};
use crate::evaluation::DISC;
use crate::kernel::Kernel;
use crate::stability::{CORNERS, neighbours};

/// The cost of leaving the opponent 0, 1, 2, ... replies. The first few replies cost the most,
/// because each one multiplies the size of the subtree. Any further ones cost 135 each.
const REPLY_COSTS: [i32; 12] = [0, 440, 740, 980, 1185, 1370, 1545, 1705, 1860, 2005, 2150, 2285];

/// A midgame node of a lower depth than this has no ordering search.
const MIN_SCORED_DEPTH: u32 = 3;

/// How far above `beta` and below `alpha` an ordering search still measures a move's score. The
/// exact score of an even better or worse move is not worth the time to find it.
const FAIL_HIGH_MARGIN: i32 = 14 * DISC;
const FAIL_LOW_MARGIN: i32 = 5 * DISC;

/// Returns the cost of the move from `parent` to `child`, before any bonus. `next_moves` holds the
/// moves that its player would have if the opponent passed.
#[inline(always)]
fn mobility_cost(parent: Board, child: Node, next_moves: u64) -> i32 {
    let count = |squares: u64| squares.count_ones() as i32;
    let empty = child.board.empty();
    let replies = count(child.moves) as usize;
    // Empty squares beside a side's discs may become moves for the other side later.
    REPLY_COSTS[replies.min(REPLY_COSTS.len() - 1)]
        + 135 * replies.saturating_sub(REPLY_COSTS.len() - 1) as i32
        + 140 * count(child.moves & CORNERS)
        + 55 * count(neighbours(child.board.opponent) & empty)
        - 25 * count(neighbours(child.board.mover) & empty)
        - 28 * count(next_moves)
        - 80 * count(next_moves & !child.moves)
        - 105 * count((parent.empty() ^ empty) & CORNERS)
}

/// How a node uses an ordering search.
#[derive(Clone, Copy)]
struct Scoring {
    is_endgame: bool,
    /// The depth of the ordering search. Depth 0 is the static evaluation.
    depth: u32,
    /// Scoring is slow, so it stops at a move whose cost is too high for any likely bonus to put it
    /// first. A bonus counts as likely if it is at most this much above the highest so far.
    slack: i32,
}

impl Scoring {
    #[inline(always)]
    fn of(node: Node, search_depth: SearchDepth) -> Option<Self> {
        let depth = search_depth.depth;
        if depth < node.empties() {
            // The ordering search gets one ply deeper for every six plies of the node.
            let depth = depth.checked_sub(MIN_SCORED_DEPTH)? / 6;
            return Some(Self { is_endgame: false, depth, slack: 1200 });
        }
        // In a search to the end of the game, a shallow search orders the moves no better than the
        // static evaluation does. A larger subtree repays more evaluations, so the slack grows from
        // 350 at 13 empty squares.
        Some(Self { is_endgame: true, depth: 0, slack: 350 + 100 * (depth as i32 - 13) })
    }

    /// Returns the bonus of a move whose score is `lead` above `beta`.
    #[inline(always)]
    fn bonus(self, lead: i32) -> i32 {
        if !self.is_endgame {
            return 400 * lead / DISC;
        }
        // The chance of a cutoff rises fastest just above `beta`. A higher score still helps,
        // because a clear win is quicker to prove.
        (55 * lead + 42 * lead.clamp(0, 6 * DISC) + 20 * lead.clamp(0, 20 * DISC)) / DISC
    }

    /// Returns the extra slack after a move with this `lead`. If the move is unlikely to cause a
    /// cutoff, it is worth looking further for one that does.
    #[inline(always)]
    fn extra_slack(self, lead: i32) -> i32 {
        if self.is_endgame { 40 * (4 * DISC - lead).clamp(0, 8 * DISC) / DISC } else { 0 }
    }
}

impl<K: Kernel> Searcher<'_, K> {
    /// Generates a node's children, and returns their number.
    #[inline(always)]
    pub(super) fn generate_children(&mut self, node: Node) -> usize {
        let siblings = &mut self.children_by_empties[node.empties() as usize];
        let mut moves = node.moves;
        let mut batch_number = 0;
        while moves != 0 {
            let batch = Batch::<K>::take(node.board, &mut moves);
            siblings.store_batch(batch_number, batch, batch.moves());
            batch_number += 1;
        }
        node.moves.count_ones() as usize
    }

    /// Returns a queue of the children that `generate_children` has stored, without any ordering
    /// search. `tried` is the index of a child to leave out because it has already been searched.
    /// A search to the end of the game does not use the history, which comes from midgame searches.
    #[inline(always)]
    pub(super) fn order_without_search(
        &self,
        node: Node,
        tried: Option<usize>,
        is_endgame: bool,
    ) -> MoveQueue {
        let siblings = &self.children_by_empties[node.empties() as usize];
        let mut queue = MoveQueue::EMPTY;
        for index in (0..node.moves.count_ones() as usize).filter(|&index| Some(index) != tried) {
            let child = siblings.child(index);
            let cost = mobility_cost(node.board, child, child.opponent_moves::<K>());
            queue.push(
                index,
                if is_endgame { cost } else { cost - self.history.bonus(node, child) },
            );
        }
        queue
    }

    /// Returns the same children as `order_without_search`, but also runs an ordering search if the
    /// node is large enough.
    #[inline(always)]
    pub(super) fn order(
        &mut self,
        node: Node,
        tried: Option<usize>,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<MoveQueue, Abort> {
        let mut unscored =
            self.order_without_search(node, tried, search_depth.depth >= node.empties());
        let Some(scoring) = Scoring::of(node, search_depth).filter(|_| unscored.len() > 1) else {
            return Ok(unscored);
        };
        // The children are scored from the opponent's point of view, so the window is negated.
        let low = -beta - FAIL_HIGH_MARGIN;
        let high = -alpha + FAIL_LOW_MARGIN;
        let mut queue = MoveQueue::EMPTY;
        let mut least_cost = i32::MAX;
        // The highest bonus that a move can be expected to have, judging by those scored so far.
        let mut top_bonus = i32::MIN;
        while let Some(next) = unscored.take() {
            // The first move is always scored, which gives both variables their real values.
            if queue.len() > 0 && next.cost - top_bonus - scoring.slack > least_cost {
                queue.push(next.index, next.cost - top_bonus);
                continue;
            }
            let child = self.children_by_empties[node.empties() as usize].child(next.index);
            let lead = -self.shallow_search(child, low, high, scoring.depth)? - beta;
            let bonus = scoring.bonus(lead);
            top_bonus = top_bonus.max(bonus + scoring.extra_slack(lead));
            least_cost = least_cost.min(next.cost - bonus);
            queue.push(next.index, next.cost - bonus);
        }
        Ok(queue)
    }

    /// Runs a shallow selective search, for move ordering or for ProbCut (the pruning that makes a
    /// search selective). `selective_results`, the count of results that relied on pruning, is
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
