//! How much a search may spend.

use std::time::Duration;

/// The limits of one search. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    pub nodes: Option<u64>,
    pub time: Option<Duration>,
    /// No further, deeper search is begun after this long, since it would hardly be finished.
    pub enough_time: Option<Duration>,
    /// The deepest search, in plies. Solving counts as a search of all the empty squares.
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
