//! Says how good a player's moves are, once they are known to be better than random ones.

use serde::Serialize;

use super::choice::Choice;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skill {
    Good,
    VeryGood,
    NearBest,
}

impl Skill {
    /// Returns the highest level whose limit the player's loss is shown to be under.
    pub(super) fn of(choice: &Choice) -> Option<Self> {
        let is_reached = |it: &Self| choice.max_loss_for_verdict <= it.max_loss() * choice.chance;
        [Self::NearBest, Self::VeryGood, Self::Good].into_iter().find(is_reached)
    }

    /// Returns the most that a player of this level loses, as a share of what a random move loses.
    fn max_loss(self) -> f64 {
        match self {
            Self::Good => 0.5,
            Self::VeryGood => 0.2,
            Self::NearBest => 0.1,
        }
    }

    /// Returns the words that follow "chooses" in a verdict.
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Good => "well",
            Self::VeryGood => "very well",
            Self::NearBest => "nearly as well as the grader",
        }
    }
}
