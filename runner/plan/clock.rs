//! The limits on one player's thinking time and search.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::HumanDuration;
use crate::text::{Bilingual, counted, tr};

/// A player's limits. Every limit that is set applies. At least one of `per_move`, `game` and
/// `deadline` is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    #[serde(rename = "move", default, skip_serializing_if = "Option::is_none")]
    pub per_move: Option<HumanDuration>,
    /// The total thinking time for all moves of a game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<HumanDuration>,
    /// The time that is added to the remaining game time after each move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub increment: Option<HumanDuration>,
    /// The number of positions that the player is told to search per move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    /// A time limit for each answer, which is not sent to the player. It keeps a player that is
    /// limited only by `nodes` from hanging the game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<HumanDuration>,
    /// How far the player may exceed a time limit before it loses. The player is not told this.
    pub margin: HumanDuration,
}

impl Clock {
    pub const DEFAULT: Self = Self {
        per_move: Some(HumanDuration(Duration::from_secs(1))),
        game: None,
        increment: None,
        nodes: None,
        deadline: None,
        margin: HumanDuration(Duration::from_millis(200)),
    };

    /// The default clock of a player whose own settings limit its search, such as a bundled player
    /// with a fixed depth. This clock has only a long deadline, in case the player hangs.
    pub const DEADLINE_ONLY: Self = Self {
        per_move: None,
        deadline: Some(HumanDuration(Duration::from_secs(600))),
        ..Self::DEFAULT
    };
}

/// Shows the limits that the player is told, such as `1m + 2s a game`.
impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.description().english().fmt(f)
    }
}

impl Clock {
    pub fn description(&self) -> Bilingual {
        let increment = self.increment.map(|time| format!(" + {time}")).unwrap_or_default();
        let limits = [
            self.per_move.map(|time| tr!("{time} a move", "1 手 {time}")),
            self.game.map(|time| tr!("{time}{increment} a game", "1 局 {time}{increment}")),
            self.nodes.map(|it| Bilingual::new(|| counted(it, "node"), || format!("{it} ノード"))),
        ];
        let limits = Bilingual::list(limits.iter().flatten());
        if limits.is_empty() { tr!("no clock", "時間制限なし") } else { limits }
    }
}
