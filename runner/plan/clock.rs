//! The limits on one player's thinking.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Time;

/// Every limit that is set binds, and at least one of `move`, `game` and `deadline` is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    #[serde(rename = "move", default, skip_serializing_if = "Option::is_none")]
    pub per_move: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub increment: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    /// A limit on each answer that the player is not told, so that a node budget cannot hang.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Time>,
    pub margin: Time,
}

impl Clock {
    pub const DEFAULT: Self = Self {
        per_move: Some(Time(Duration::from_secs(1))),
        game: None,
        increment: None,
        nodes: None,
        deadline: None,
        margin: Time(Duration::from_millis(200)),
    };
}
