//! Measures whether a player really sees the board and plays well, or only appears to.
//! `docs/probe.md` describes the method.

mod comparison;
mod diagnosis;
mod expense;
mod grades;
mod habit;
mod headline;
mod listing;
mod move_quality;
mod playing;
mod reading;
mod sight;
mod skill;
mod turn;
mod verdict;

use serde::Serialize;

pub use comparison::{Comparison, Scores, compare};
pub use diagnosis::{Diagnosis, Evidence};
pub use expense::Expense;
pub use grades::{Grader, Grades};
pub use habit::ModalAnswer;
pub use headline::{Loss, PlaysLike};
pub use listing::{Listing, MoveList};
pub use move_quality::MoveQuality;
pub use playing::Playing;
pub use reading::{BoardReading, Reading};
pub use sight::{ControlSet, Hits};
pub use turn::{Turn, attempts, tokens_written};
pub use verdict::{OtherResults, Verdict};

use crate::stats::{InterimLooks, Rate};

/// The significance level of the tests of whether a player sees the board. A player counts as
/// seeing only if the probability that a blind player does as well is below this.
const SIGHT_ALPHA: f64 = 0.01;

/// Returns the p-value under which a player counts as seeing the board. It is stricter for an
/// unfinished or extended run, because its results are checked more than once, and each check could
/// be a false positive.
pub fn max_p_value_for_sight(looks: InterimLooks) -> f64 {
    looks.for_verdicts().significance_level(SIGHT_ALPHA)
}

/// A measured rate, and the rate that a blind player would be expected to reach.
#[derive(Clone, Copy, Serialize)]
pub struct RateVsChance {
    #[serde(flatten)]
    pub rate: Rate,
    pub chance: f64,
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests;
