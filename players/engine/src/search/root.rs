//! Iterative deepening: the root position is searched several times, and each *iteration* is more
//! reliable than the last. Midgame searches of increasing depth come first. They are followed by
//! searches to the end of the game that prune less and less, until the last search is exact.
//!
//! The *final margin* is the lead in discs of the side to move (the *mover*) at the end of the
//! game. `DISC` is the score of a lead of one disc, and `empties` is the number of empty squares. A
//! *selective* search skips nodes that are probably irrelevant, and skips fewer at a higher
//! *confidence level*.

use aireversi_games::reversi::{Board, Square, squares};

use super::{Abort, INFINITY, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// A midgame iteration first searches a narrow "aspiration" window, which reaches this far to
/// either side of the score of the previous iteration.
const ASPIRATION_MARGIN: i32 = DISC;

/// The deepest midgame iteration ends this many plies before the end of the game. For example, with
/// 20 empty squares, depths 1 to 12 are searched, and then the searches to the end begin.
const SOLVE_GAP: u32 = 8;

/// For confidence levels 0 to 3, the minimum number of empty squares at which a selective
/// search to the end of the game is run. Such a search gives a good move if time runs out, and
/// improves the move ordering of the next. With fewer empty squares it costs more than it saves.
const SELECTIVE_MIN_EMPTIES: [u32; 4] = [19, 17, 22, 28];

/// The result of the last completed iteration.
#[derive(Clone, Copy)]
pub struct IterationResult {
    /// The best move so far. If an iteration found a better move before it was aborted, this is
    /// that move.
    pub best: Option<Square>,
    pub score: i32,
    pub search_depth: SearchDepth,
}

impl IterationResult {
    pub const NONE: Self =
        Self { best: None, score: 0, search_depth: SearchDepth { depth: 0, confidence_level: 0 } };
}

/// Returns the depth and confidence level of each iteration to run. An iteration gives the next one
/// a guess of the score, and leaves its best moves in the transposition table.
pub fn iterations(empties: u32, max_depth: Option<u32>) -> Vec<SearchDepth> {
    if let Some(max_depth) = max_depth.filter(|&max_depth| max_depth < empties) {
        return (1..=max_depth.max(1)).map(SearchDepth::selective).collect();
    }
    let midgame = (1..=empties.saturating_sub(SOLVE_GAP).max(1))
        .filter(|&depth| depth < empties)
        .map(SearchDepth::selective);
    let endgame = (0..)
        .zip(SELECTIVE_MIN_EMPTIES)
        .filter(|&(_, from)| empties >= from)
        .map(|(confidence_level, _)| SearchDepth { depth: empties, confidence_level });
    midgame.chain(endgame).chain([SearchDepth::full_width(empties)]).collect()
}

impl<K: Kernel> Searcher<'_, K> {
    /// Runs one iteration and updates `progress`. The side to move may have to pass.
    pub fn run_iteration(
        &mut self,
        board: Board,
        search_depth: SearchDepth,
        progress: &mut IterationResult,
    ) -> Result<(), Abort> {
        if progress.search_depth.depth > 0 && self.shared.is_past_soft_deadline() {
            return Err(Abort::OutOfBudget);
        }
        // If the mover must pass, the opponent's position is searched, and `sign` negates its
        // score.
        let (node, sign) = match (Node::of(board), Node::of(board.passed())) {
            (Node { moves: 0, .. }, Node { moves: 0, .. }) => {
                *progress = IterationResult {
                    best: None,
                    score: DISC * board.final_margin(),
                    search_depth: SearchDepth::full_width(board.empty().count_ones()),
                };
                return Ok(());
            }
            (Node { moves: 0, .. }, passed) => (passed, -1),
            (node, _) => (node, 1),
        };
        (self.root_empties, self.root_best) =
            (node.empties(), progress.best.or(squares(node.moves).next()));
        let guess = sign * progress.score;
        let selective_before = self.selective_results;
        let score = match search_depth.depth {
            0 => Ok(self.evaluate(node)),
            depth if depth < node.empties() => self.aspiration_search(node, guess, search_depth),
            _ => self.mtdf(node, guess, search_depth),
        };
        progress.best = self.root_best.filter(|_| sign == 1);
        progress.score = sign * score?;
        // `selective_results` counts the results that relied on selective pruning. If there was no
        // new one, the iteration is reported as full-width (not selective).
        progress.search_depth = if self.selective_results == selective_before {
            SearchDepth::full_width(search_depth.depth)
        } else {
            search_depth
        };
        Ok(())
    }

    /// Searches with a narrow window around the score `guess`. If the score falls outside the
    /// window, the window is widened on that side and the search is repeated.
    fn aspiration_search(
        &mut self,
        node: Node,
        guess: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Abort> {
        // The shallowest iterations are cheap, so their window covers every score.
        let mut width = if search_depth.depth < 4 { 2 * INFINITY } else { ASPIRATION_MARGIN };
        let mut alpha = guess - width;
        let mut beta = guess + width;
        loop {
            let score =
                self.search_root(node, alpha.max(-INFINITY), beta.min(INFINITY), search_depth)?;
            width *= 2;
            match score {
                _ if score <= alpha => alpha = score - width,
                _ if score >= beta => beta = score + width,
                _ => return Ok(score),
            }
        }
    }

    /// Finds the final margin by the MTD(f) method. Each null-window search tests whether the
    /// margin reaches a target, and so raises the lower bound or reduces the upper bound until the
    /// two meet.
    fn mtdf(&mut self, node: Node, guess: i32, search_depth: SearchDepth) -> Result<i32, Abort> {
        // `lower`, `upper` and `target` are in units of two discs, because every final margin is
        // even.
        let mut lower = -32;
        let mut upper = 32;
        let mut target = (guess + DISC).div_euclid(2 * DISC);
        let mut searches_done = 0;
        while lower < upper {
            target = target.clamp(lower + 1, upper);
            // `beta` is one disc below the target margin, so no margin can equal it.
            let beta = (2 * target - 1) * DISC;
            // The guess is usually close, so the target first moves in small steps. The steps
            // double after every second search, in case the guess was far off. But no step goes
            // past the middle of the remaining range.
            let stride = 1 << (searches_done / 2).min(4);
            if self.search_root(node, beta - 1, beta, search_depth)? >= beta {
                (lower, target) =
                    (target, (target + stride).min((target + upper + 1).div_euclid(2)));
            } else {
                (upper, target) =
                    (target - 1, (target - stride).max((lower + target + 1).div_euclid(2)));
            }
            searches_done += 1;
        }
        Ok(2 * lower * DISC)
    }

    fn search_root(
        &mut self,
        node: Node,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<i32, Abort> {
        loop {
            match self.search_interior(node, alpha, beta, search_depth) {
                // Another thread signals this when it has finished a node that this thread is
                // searching. At the root the signal is left over from an earlier search, so the
                // search is repeated. Passing 64 empty squares clears the signal of any node.
                Err(Abort::FinishedByOtherThread) => {
                    _ = self.shared.try_clear_abort(self.thread_id, 64)
                }
                outcome => return outcome,
            }
        }
    }

    /// Runs a non-selective search of `depth` plies, which must not reach the end of the game. Ties
    /// are broken by static evaluation and then by square, so that the result does not depend on
    /// search tuning.
    pub fn minimax(&mut self, board: Board, depth: u32) -> Result<IterationResult, Abort> {
        let mut static_eval = |square| {
            Ok((
                self.shallow_search(
                    Node::of(board.play_unchecked(square)),
                    -INFINITY,
                    INFINITY,
                    0,
                )?,
                square,
            ))
        };
        let mut moves =
            squares(board.moves()).map(&mut static_eval).collect::<Result<Vec<_>, Abort>>()?;
        moves.sort();
        let mut best = IterationResult {
            best: None,
            score: -INFINITY,
            search_depth: SearchDepth::full_width(depth),
        };
        for (_, square) in moves {
            let child = Node::of(board.play_unchecked(square));
            let score =
                -self.search(child, -INFINITY, -best.score, best.search_depth.one_ply_less())?;
            if score > best.score {
                (best.best, best.score) = (Some(square), score);
            }
        }
        Ok(best)
    }
}
