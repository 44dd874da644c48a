//! Multi-ProbCut: a node is pruned if a shallow search falls far enough outside the window.

use super::{Halt, SearchDepth, Searcher};
use crate::children::Node;
use crate::evaluation::DISC;
use crate::kernel::Kernel;

/// For each confidence level, the cut margin in standard deviations.
const CONFIDENCE: [f32; 4] = [1.0, 1.1, 1.7, 2.5];

/// Returns the standard deviation, in discs, of the difference between searches to depths `long`
/// and `short`. The curves are fitted to measurements on self-play positions.
#[inline(always)]
fn deviation(empties: u32, short: u32, long: u32) -> f32 {
    let gap = (long - short) as f32;
    let short = short as f32;
    if long >= empties {
        return 9.4 / (1.0 + 0.14 * short);
    }
    let by_stage = (1.0 + 64.0 / empties as f32).min(4.5);
    by_stage * (0.45 + 0.56 * gap.sqrt()) / (1.0 + 0.125 * short)
}

impl<K: Kernel> Searcher<'_, K> {
    /// Tries to cut a null-window search. Returns the bound that the search would very likely
    /// return, or `None` if the node has to be searched.
    #[inline(always)]
    pub(super) fn probcut(
        &mut self,
        node: Node,
        beta: i32,
        search_depth: SearchDepth,
    ) -> Result<Option<i32>, Halt> {
        let empties = node.empties();
        let long = search_depth.depth;
        let Some(confidence) = CONFIDENCE.get(search_depth.confidence_level as usize) else {
            return Ok(None);
        };
        // The shallow depth has the same parity, because a search favours the side that moves last.
        let short = long / if long < empties { 4 } else { 6 } * 2 + long % 2;
        let margin = (confidence * deviation(empties, short, long) * DISC as f32) as i32;
        // The static evaluation decides whether to try for a fail high or a fail low.
        let static_eval = self.evaluate(node);
        if static_eval >= beta + margin / 4 && beta + margin < 64 * DISC {
            let bound = beta + margin;
            if self.shallow_search(node, bound - 1, bound, short)? >= bound {
                return Ok(Some(beta));
            }
        } else if static_eval < beta - margin / 4 && beta - margin > -64 * DISC {
            let bound = beta - margin;
            if self.shallow_search(node, bound - 1, bound, short)? < bound {
                return Ok(Some(beta - 1));
            }
        }
        Ok(None)
    }
}
