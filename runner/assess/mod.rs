//! Whether a player sees and plays, or only seems to. `docs/probe.md` gives the method.

mod choice;
mod comparison;
mod grades;
mod habit;
mod playing;
mod reading;
mod sight;
mod turn;
mod verdict;

use serde::Serialize;

pub use choice::Choice;
pub use comparison::{Comparison, Scores, compare};
pub use grades::Grades;
pub use habit::ModalAnswer;
pub use playing::Playing;
pub use reading::{BoardReading, Reading};
pub use sight::{ControlSet, Hits};
pub use turn::{Turn, attempts, tokens_written};
pub use verdict::{Controls, Verdict};

use crate::stats::Rate;

/// A player is credited with sight only if a blind one would do as well less often than this.
const SIGHT_ALPHA: f64 = 0.01;

/// A rate, and what it would be without sight.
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
