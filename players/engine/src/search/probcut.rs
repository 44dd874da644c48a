//! Multi-ProbCut, the pruning method that makes a search selective. The score of a shallow search
//! predicts the score of a deep search. If the shallow score is far enough outside the alpha-beta
//! window, the deep search is skipped.

use super::{Abort, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// For each confidence level of a search, how far outside the window the shallow score must be. The
/// unit is the standard deviation of the prediction error. The level is the index, and a level past
/// the end of the array prunes nothing.
const MARGIN_IN_DEVIATIONS: [f32; 4] = [1.0, 1.1, 1.7, 2.5];

/// Returns the standard deviation, in discs, of the difference between the scores of searches to
/// the depths `shallow` and `deep`. `empties` is the number of empty squares, so a search at least
/// that deep reaches the end of the game. The constants were fitted to measurements on self-play
/// positions.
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
    /// node has to be searched.
    #[inline(always)]
    pub(super) fn probcut(
        &mut self,
        node: Node,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<Option<i32>, Abort> {
        let empties = node.empties();
        let deep = search_depth.depth;
        let Some(confidence) = MARGIN_IN_DEVIATIONS.get(search_depth.confidence_level as usize)
        else {
            return Ok(None);
        };
        // The shallow depth is about half of the deep one, or a third in a search to the end of the
        // game. Both depths are even or both are odd, because a search favours the side that moves
        // last.
        let shallow = deep / if deep < empties { 4 } else { 6 } * 2 + deep % 2;
        let margin = (confidence * deviation(empties, shallow, deep) * DISC as f32) as i32;
        // The static evaluation decides whether to test for a score far above `beta` or far below
        // it. The test is skipped if its bound would be a win or loss by 64 discs or more.
        let static_eval = self.evaluate(node);
        if static_eval >= beta + margin / 4 && beta + margin < 64 * DISC {
            let bound = beta + margin;
            if self.shallow_search(node, bound - 1, bound, shallow)? >= bound {
                return Ok(Some(beta));
            }
        } else if static_eval < beta - margin / 4 && beta - margin > -64 * DISC {
            let bound = beta - margin;
            if self.shallow_search(node, bound - 1, bound, shallow)? < bound {
                return Ok(Some(beta - 1));
            }
        }
        Ok(None)
    }
}
