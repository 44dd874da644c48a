//! The pruning that makes a search selective. Its main method is Multi-ProbCut: the score of a
//! shallow search predicts the score of a deep search, and if it is far enough outside the
//! alpha-beta window, the deep search is skipped. A midgame search also searches its late moves less
//! deeply, which is known as late-move reduction, and it ignores very small improvements.
//!
//! The constants were tuned on self-play positions, for the best moves within a fixed budget.

use super::{Abort, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// How far outside the window the shallow score must be in a midgame search. The unit is the
/// standard deviation of the prediction error.
const MIDGAME_MARGIN: f32 = 1.0;
/// The same margin for each confidence level of a search to the end of the game.
const ENDGAME_MARGINS: [f32; 4] = [0.6, 1.1, 1.75, 2.6];

/// A search to depth 1 is skipped if the static evaluation is this far outside the window.
const LAST_PLY_MARGIN: i32 = 3 * DISC;

/// The number of moves of a node that are always searched to the full depth.
const UNREDUCED_MOVES: usize = 3;
/// The number of plies by which the first search of each later move is shortened. It is even,
/// because a search favours the side that moves last.
const REDUCTION: u32 = 2;

/// Once a midgame node has a move inside its window, a later move must be better by more than this
/// to replace it. Proving a smaller difference takes long, and the evaluation cannot be trusted on it.
const MIN_IMPROVEMENT: i32 = 3 * DISC / 16;

/// Returns the standard deviation, in discs, of the difference between the scores of searches to
/// the depths `shallow` and `deep`. `empties` is the number of empty squares, so a search at least
/// that deep reaches the end of the game. The formula is only an estimate, and the margins that
/// multiply it were tuned to go with it.
#[inline(always)]
fn deviation(empties: u32, shallow: u32, deep: u32) -> f32 {
    let gap = (deep - shallow) as f32;
    let shallow = shallow as f32;
    if deep >= empties {
        return 9.4 / (1.0 + 0.14 * shallow);
    }
    let stage_factor = (1.0 + 64.0 / empties as f32).min(4.5);
    stage_factor * (0.45 + 0.56 * gap.sqrt()) / (1.0 + 0.125 * shallow)
}

impl<K: Kernel> Searcher<'_, K> {
    /// Tries to predict the result of a null-window search, which only tests whether the score
    /// reaches `beta`. Returns the bound that the search would very likely return, or `None` if the
    /// node has to be searched. In the midgame, the bound is as far from `beta` as the prediction
    /// allows, so that it also serves later searches with other windows.
    #[inline(always)]
    pub(super) fn probcut(
        &mut self,
        node: Node,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<Option<i32>, Abort> {
        let empties = node.empties();
        let deep = search_depth.depth;
        let confidence = match search_depth.confidence_level {
            SearchDepth::NO_PROBCUT => return Ok(None),
            _ if deep < empties => MIDGAME_MARGIN,
            level => ENDGAME_MARGINS[level as usize],
        };
        // The shallow depth is about half of the deep one, or a third in a search to the end of the
        // game. Both depths are even or both are odd, because a search favours the side that moves
        // last.
        let divisor = if deep < empties { 2 } else { 3 };
        let shallow = deep / divisor / 2 * 2 + deep % 2;
        let margin = (confidence * deviation(empties, shallow, deep) * DISC as f32) as i32;
        // The static evaluation decides whether to test for a score far above `beta` or far below
        // it. The test is skipped if its bound would be a win or loss by 64 discs or more.
        let static_eval = self.evaluate(node);
        if static_eval >= beta + margin / 4 && beta + margin < 64 * DISC {
            let bound = beta + margin;
            let score = self.shallow_search(node, bound - 1, bound, shallow)?;
            if score >= bound {
                return Ok(Some(if deep < empties { score - margin } else { beta }));
            }
        } else if static_eval < beta - margin / 4 && beta - margin > -64 * DISC {
            let bound = beta - margin;
            let score = self.shallow_search(node, bound - 1, bound, shallow)?;
            if score < bound {
                return Ok(Some(if deep < empties { score + margin } else { beta - 1 }));
            }
        }
        Ok(None)
    }

    /// Tries to predict the result of a null-window search to depth 1 from the static evaluation.
    /// Returns the predicted bound, or `None` if the node has to be searched.
    #[inline(always)]
    pub(super) fn prune_last_ply(
        &mut self,
        node: Node,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Option<i32> {
        if search_depth.confidence_level == SearchDepth::NO_PROBCUT {
            return None;
        }
        match self.evaluate(node) {
            score if score - LAST_PLY_MARGIN >= beta => Some(score - LAST_PLY_MARGIN),
            score if score + LAST_PLY_MARGIN < beta => Some(score + LAST_PLY_MARGIN),
            _ => None,
        }
    }

    /// Returns the score that a move must exceed to matter, if the best move so far scores `best`.
    #[inline(always)]
    pub(super) fn score_to_beat(
        &mut self,
        best: i32,
        alpha: i32,
        beta: i32,
        search_depth: SearchDepth,
    ) -> i32 {
        // Only a midgame search has a window that is wide enough for `best` to be inside it.
        if best > alpha && search_depth.confidence_level != SearchDepth::NO_PROBCUT {
            self.selective_results += 1;
            return (best + MIN_IMPROVEMENT).min(beta - 1);
        }
        alpha.max(best)
    }

    /// Tests with a reduced search whether the move to `child` fails low, if `moves_tried` others
    /// have been tried before it. Returns the move's score if it does, and otherwise `None`.
    /// `search_depth` is that of the parent.
    #[inline(always)]
    pub(super) fn prune_late_move(
        &mut self,
        child: Node,
        moves_tried: usize,
        alpha: i32,
        search_depth: SearchDepth,
    ) -> Result<Option<i32>, Abort> {
        let is_midgame = search_depth.one_ply_less().depth < child.empties();
        let is_selective = search_depth.confidence_level != SearchDepth::NO_PROBCUT;
        let depth = search_depth.depth.checked_sub(1 + REDUCTION);
        match depth {
            Some(depth) if is_midgame && is_selective && moves_tried >= UNREDUCED_MOVES => {
                let reduced = SearchDepth { depth, ..search_depth };
                let score = -self.search(child, -alpha - 1, -alpha, reduced)?;
                Ok((score <= alpha).then_some(score))
            }
            _ => Ok(None),
        }
    }
}
