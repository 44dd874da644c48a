//! The limits on the nodes, time and depth of a search.

use std::time::Duration;

/// The limits of one search. The default is unlimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// The maximum number of positions to visit.
    pub nodes: Option<u64>,
    /// The hard time limit. The search is aborted when it is reached.
    pub time: Option<Duration>,
    /// The soft time limit. The current iteration of iterative deepening may run past this limit,
    /// but no new iteration starts, because it would be unlikely to finish.
    pub soft_time: Option<Duration>,
    /// The maximum depth in plies. An exact solve counts as a depth equal to the number of empty
    /// squares.
    pub depth: Option<u32>,
}

impl Budget {
    pub fn nodes(nodes: u64) -> Self {
        Self { nodes: Some(nodes), ..Self::default() }
    }

    pub fn depth(depth: u32) -> Self {
        Self { depth: Some(depth), ..Self::default() }
    }
}
