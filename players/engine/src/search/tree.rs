//! The recursive alpha-beta search, to a fixed depth or to the end of the game. It is a
//! principal-variation search: the first move of a node is searched with the full window, and each
//! other move is first tested with a null window to see whether it is any better.
//!
//! The *window* is the range of scores from `alpha` to `beta`. A *null window* has
//! `beta == alpha + 1`, and a search *fails high* if its score reaches `beta`. The *final margin*
//! is the lead in discs of the side to move (the *mover*) at the end of the game. `DISC` is the
//! score of a lead of one disc. *ProbCut* skips a node if a shallow search predicts its result, and
//! a *full-width* search does not use it.

use aireversi_games::reversi::Square;

use super::solver;
use super::{Abort, INFINITY, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;
use crate::stability::loses_by_stability;
use crate::table::{Entry, Key};

/// The minimum depth of a midgame node that several threads may search together. A node of this
/// size takes about 0.1 ms.
const MIN_SHARED_DEPTH: u32 = 6;
/// The same minimum for a search to the end of the game, as a number of empty squares.
const MIN_SHARED_EMPTIES: u32 = 14;

/// The minimum depth at which an enhanced transposition cutoff (ETC) is tried. At lower depths,
/// looking up every child in the table costs more time than it saves.
const MIN_ETC_DEPTH: u32 = 5;
/// The same minimum for a search to the end of the game. The solver does not use the table, so the
/// children of a smaller node are never in it.
const MIN_ETC_EMPTIES: u32 = solver::MAX_EMPTIES + 2;

/// The best of the moves that a node has tried so far.
struct Best {
    score: i32,
    /// The move, if one has beaten `alpha`.
    square: Option<Square>,
}

impl Best {
    /// Takes in the upper bound of a move that was not good enough. The bound is the node's result
    /// only as long as no move has beaten `alpha`.
    #[inline(always)]
    fn add_fail_low(&mut self, bound: i32) {
        if self.square.is_none() {
            self.score = self.score.max(bound);
        }
    }
}

/// Converts the score `beta` to the threshold of the endgame solver, which is the number of discs
/// that the final margin must exceed to fail high. The threshold is odd and final margins are even,
/// so none can equal it. For example, a `beta` of `4 * DISC` gives 3.
#[inline(always)]
fn threshold(beta: i32) -> i32 {
    2 * (beta - 1).div_euclid(2 * DISC) + 1
}

/// Returns an ID by which threads recognize that they are searching the same position with the same
/// `beta` and the same `search_depth` (which includes how much ProbCut may prune).
#[inline(always)]
fn search_id(key: Key, beta: i32, search_depth: SearchDepth) -> u64 {
    key.check ^ (beta as u64) << 16 ^ u64::from(search_depth.quality())
}

impl<K: Kernel> Searcher<'_, K> {
    /// Returns the score of a node, or a bound on it if it is outside the window. A search to the
    /// end of the game must use a null window.
    #[inline(always)]
    pub(super) fn search(
        &mut self,
        mut node: Node,
        mut alpha: i32,
        mut beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Abort> {
        if search_depth.depth >= node.empties() && node.empties() <= self.max_solver_empties {
            let threshold = threshold(beta);
            return Ok(DISC
                * if self.solver.margin_exceeds::<K>(node, threshold) {
                    threshold + 1
                } else {
                    threshold - 1
                });
        }
        let mut sign = 1;
        if node.moves == 0 {
            (node, alpha, beta, sign) = (Node::of(node.board.passed()), -beta, -alpha, -1);
            if node.moves == 0 {
                return Ok(-DISC * node.board.final_margin());
            }
        }
        let score = match search_depth.depth {
            0 => self.evaluate(node),
            1 => K::with_target_features(
                node,
                #[inline(always)]
                move |node| self.search_one_ply(node, alpha, beta, search_depth),
            ),
            _ => self.search_interior(node, alpha, beta, search_depth)?,
        };
        Ok(sign * score)
    }

    /// Searches a node that has a legal move. This wraps `search_node`, and tells the other threads
    /// about the node if it is large enough for them to help.
    #[inline(always)]
    pub(super) fn search_interior(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Abort> {
        K::with_target_features(
            node,
            #[inline(always)]
            move |node| {
                let key = Key::of(node.board);
                let empties = node.empties();
                let is_shared = self.is_shared(empties, search_depth);
                let node_id = search_id(key, beta, search_depth);
                loop {
                    if is_shared {
                        self.shared.enter(self.thread_id, empties, node_id);
                    }
                    let outcome = self.search_node(node, key, alpha, beta, search_depth);
                    if is_shared {
                        self.shared.leave(self.thread_id, empties, node_id, outcome.is_ok());
                    }
                    // If another thread finished this node first, the retry finds its result in the
                    // table.
                    if !(is_shared
                        && outcome == Err(Abort::FinishedByOtherThread)
                        && self.shared.try_clear_abort(self.thread_id, empties))
                    {
                        return outcome;
                    }
                }
            },
        )
    }

    /// Returns whether several threads may search a node of this size together.
    #[inline(always)]
    fn is_shared(&self, empties: u32, search_depth: SearchDepth) -> bool {
        let is_large = search_depth.depth
            >= if search_depth.depth < empties { MIN_SHARED_DEPTH } else { MIN_SHARED_EMPTIES };
        self.shared.is_parallel() && !self.in_shallow_search && is_large
    }

    /// Searches the moves of a node, and stores the result in the transposition table.
    #[inline(always)]
    fn search_node(
        &mut self,
        node: Node,
        key: Key,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Abort> {
        let empties = node.empties();
        let selective_before = self.selective_results;
        let is_root = empties == self.root_empties && !self.in_shallow_search;
        let is_endgame = search_depth.depth >= empties;
        self.count_node(empties)?;

        // 1. Return at once if the transposition table, or the number of stable discs (which can
        // never be flipped), already decides the result. The "hash move" is the best move that the
        // table has for this position.
        let entry = self.table.look_up(key);
        // A midgame search stores the move with the best score, which is often not the move that is
        // quickest to solve. So a search to the end ignores such moves.
        let mut hash_move = entry
            .filter(|entry| !is_endgame || is_root || entry.quality / 8 >= empties)
            .and_then(|entry| entry.best)
            .filter(|square| node.moves & square.bit() != 0);
        if let Some(score) =
            entry.and_then(|entry| self.table_cutoff(entry, alpha, beta, search_depth))
        {
            if is_root && score > alpha {
                self.root_best = hash_move.or(self.root_best);
            }
            return Ok(score);
        }
        if is_endgame && loses_by_stability(node.board, empties, threshold(beta)) {
            return Ok(DISC * (threshold(beta) - 1));
        }

        // 2. Try ProbCut.
        if is_root {
            hash_move = self.root_best.or(hash_move);
        } else if alpha + 1 == beta
            && let Some(score) = self.probcut(node, beta, search_depth)?
        {
            self.selective_results += 1;
            return Ok(score);
        }

        // 3. Try an enhanced transposition cutoff: the table may show that a move fails high.
        let count = self.generate_children(node);
        let mut best = Best { score: -INFINITY, square: None };
        if search_depth.depth >= if is_endgame { MIN_ETC_EMPTIES } else { MIN_ETC_DEPTH } {
            best = self.enhanced_cutoff(node, count, beta, search_depth).unwrap_or(best);
        }

        // 4. Search the hash move. It usually causes a cutoff, and then the other moves do not have
        // to be ordered. From here on, `hash_move` is the index of the child instead of a square.
        // That index is the number of legal moves on lower squares.
        let hash_move =
            hash_move.map(|square| (node.moves & (square.bit() - 1)).count_ones() as usize);
        if let Some(index) = hash_move.filter(|_| best.score < beta) {
            self.try_child(node, index, alpha, beta, search_depth, &mut best)?;
        }

        // 5. Search the other moves. Those that another thread is searching are deferred to the
        // end.
        if best.score < beta {
            let mut queue = self.order(node, hash_move, alpha, beta, search_depth)?;
            let mut moves_tried = usize::from(hash_move.is_some());
            let shares_children = self.is_shared(empties - 1, search_depth.one_ply_less());
            while best.score < beta
                && let Some(next) = queue.take()
            {
                let index = next.index;
                let child = self.children_by_empties[empties as usize].child(index);
                let to_beat = self.score_to_beat(best.score, alpha, beta, search_depth);
                // The first move is never deferred: `best.score` is `-INFINITY` until it is done.
                if shares_children && !next.was_deferred() && best.score > -INFINITY {
                    let node_id =
                        search_id(Key::of(child.board), -to_beat, search_depth.one_ply_less());
                    if self.shared.is_busy_with(empties - 1, node_id) {
                        queue.defer(index);
                        continue;
                    }
                }
                if let Some(score) =
                    self.prune_late_move(child, moves_tried, to_beat, search_depth)?
                {
                    self.selective_results += 1;
                    self.history.record(node, child, false);
                    best.add_fail_low(score);
                } else {
                    self.try_child(node, index, to_beat, beta, search_depth, &mut best)?;
                }
                moves_tried += 1;
            }
        }

        let Best { score, square } = best;
        if is_root {
            self.root_best = square.or(self.root_best);
        }
        // A result that did not rely on ProbCut is stored as a full-width result, so that more
        // searches can reuse it.
        let quality = if self.selective_results == selective_before {
            SearchDepth::full_width(search_depth.depth)
        } else {
            search_depth
        }
        .quality();
        let lower = if score > alpha { score } else { -INFINITY };
        let upper = if score < beta { score } else { INFINITY };
        self.table.store(key, Entry { lower, upper, quality, best: square });
        Ok(score)
    }

    /// Searches one child, and makes it `best` if it scores more than `alpha`. Every move after the
    /// first gets a null window, and is searched again with the full window only if it fails high.
    #[inline(always)]
    fn try_child(
        &mut self,
        node: Node,
        index: usize,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
        best: &mut Best,
    ) -> Result<(), Abort> {
        let child = self.children_by_empties[node.empties() as usize].child(index);
        let mut window_top = if best.score == -INFINITY { beta } else { alpha + 1 };
        loop {
            let score = -self.search(child, -window_top, -alpha, search_depth.one_ply_less())?;
            let square = Some(child.move_from(node.board));
            // The root's best move is saved at once, in case the iteration runs out of time.
            if score > alpha && node.empties() == self.root_empties && !self.in_shallow_search {
                self.root_best = square;
            }
            if score < window_top || score >= beta {
                match score > alpha {
                    true => *best = Best { score, square },
                    false => best.add_fail_low(score),
                }
                if search_depth.depth < node.empties() {
                    self.history.record(node, child, score >= beta);
                }
                return Ok(());
            }
            window_top = beta;
        }
    }

    /// Returns the score from a table entry if the entry makes a search unnecessary. Its quality
    /// (the depth and reliability of its search) must be high enough, and its bounds must be exact
    /// or lie outside the window.
    #[inline(always)]
    fn table_cutoff(
        &mut self,
        entry: Entry,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Option<i32> {
        if entry.quality < search_depth.quality()
            || !(entry.lower >= beta || entry.upper <= alpha || entry.lower == entry.upper)
        {
            return None;
        }
        // `selective_results` counts the results that relied on ProbCut. `quality % 8` says how
        // much ProbCut could prune in the search that wrote the entry.
        self.selective_results += u64::from(entry.quality % 8 != SearchDepth::NO_PROBCUT);
        Some(if entry.lower >= beta { entry.lower } else { entry.upper })
    }

    /// Looks up every child in the table, and returns a move that is already known to fail high.
    #[inline(always)]
    fn enhanced_cutoff(
        &mut self,
        node: Node,
        count: usize,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Option<Best> {
        let empties = node.empties() as usize;
        for index in 0..count {
            self.table.prefetch::<K>(Key::of(self.children_by_empties[empties].child(index).board));
        }
        for index in 0..count {
            let child = self.children_by_empties[empties].child(index);
            if let Some(entry) =
                self.table.look_up(Key::of(child.board)).filter(|entry| entry.upper <= -beta)
                && let Some(score) =
                    self.table_cutoff(entry, -beta, -beta + 1, search_depth.one_ply_less())
            {
                return Some(Best { score: -score, square: Some(child.move_from(node.board)) });
            }
        }
        None
    }
}
