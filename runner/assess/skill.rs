//! Says how good a player's moves are, once they are known to be better than random ones.

use serde::Serialize;

use super::move_quality::MoveQuality;
use crate::text::{Bilingual, tr};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skill {
    Good,
    VeryGood,
    NearBest,
}

impl Skill {
    /// Returns the highest level that the player has reached with statistical confidence. A move's
    /// loss is how far its score is below that of the best move. The upper confidence bound of the
    /// player's mean loss is compared with `choice.chance`, the mean loss of a random move.
    pub(super) fn of(choice: &MoveQuality) -> Option<Self> {
        let is_reached = |it: &Self| choice.max_loss_for_verdict <= it.max_loss() * choice.chance;
        [Self::NearBest, Self::VeryGood, Self::Good].into_iter().find(is_reached)
    }

    /// Returns the largest mean loss that this level allows, as a share of a random move's loss. If
    /// a random move loses 8 discs on average, a `Good` player loses at most 4.
    pub(super) fn max_loss(self) -> f64 {
        match self {
            Self::Good => 0.5,
            Self::VeryGood => 0.2,
            Self::NearBest => 0.1,
        }
    }

    /// Returns the words that follow "is shown to choose" in a verdict.
    pub(super) fn words(self) -> Bilingual {
        match self {
            Self::Good => tr!("well", "良い"),
            Self::VeryGood => tr!("very well", "とても良い"),
            Self::NearBest => {
                tr!("nearly as well as the engine that grades it", "採点エンジンに迫る")
            }
        }
    }
}
