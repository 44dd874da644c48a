//! Search limits.

use std::time::Duration;

/// The limits of one search. The default is unlimited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    pub nodes: Option<u64>,
    pub time: Option<Duration>,
    /// The soft time limit. No new iteration starts after it, since it would be unlikely to finish.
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
