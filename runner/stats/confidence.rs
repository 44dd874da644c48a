//! How strict intervals and verdicts must be, given how often a run's results could be looked at.
//!
//! A verdict says that one player is better than another. Each look at the results is another
//! chance to get a false verdict by luck. The look at the run's first planned end uses a plain 95%
//! interval, and so has a 5% chance of that. All other looks together may add 1%.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::text::{Bilingual, Noun, tr};

/// The probability of a false verdict that is allowed at the ends of all extensions together. An
/// extension makes a run larger with `--extend`. The first gets half of this, the second a quarter,
/// and so on.
const EXTENSIONS_ALPHA: f64 = 0.005;

/// The probability of a false verdict that is allowed for all looks at an unfinished run together,
/// however many there are.
const ANYTIME_ALPHA: f64 = 0.005;

/// Tunes the lead, in standard errors, that a verdict on an unfinished run needs. That threshold is
/// lowest after about 15 times this many rounds (see `InterimLooks::rounds`), and then rises very
/// slowly.
const ANYTIME_ROUNDS: f64 = 10.0;

/// A smaller probability would be lost to rounding when it is subtracted from 1.
const MIN_ALPHA: f64 = 1e-8;

/// The confidence level of a two-sided interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confidence {
    /// The probability that the interval does not contain the true value.
    pub(super) alpha: f64,
    /// The half-width of the interval, in standard errors.
    pub(super) z: f64,
}

/// The occasions on which the results of a run could have been seen, up to and including this one.
#[derive(Clone, Copy)]
pub struct InterimLooks {
    /// How often the run was made larger with `--extend`.
    pub extensions: usize,
    /// The number of openings, piece sequences or positions that have been played so far.
    pub rounds: f64,
    pub is_finished: bool,
}

/// The keys that an extended run adds to its JSON results.
#[derive(Serialize)]
pub struct Extended {
    extensions: usize,
    /// The confidence level of each interval, taken by itself.
    confidence: f64,
}

impl Confidence {
    /// A 95% interval.
    pub const PLAIN: Self = Self { alpha: 0.05, z: 1.959_963_984_540_054 };

    fn with_alpha(alpha: f64) -> Self {
        let alpha = alpha.max(MIN_ALPHA);
        Self { alpha, z: -Normal::standard().inverse_cdf(alpha / 2.0) }
    }

    /// Returns the level for one of several tests that divide `alpha` among them. For example, a
    /// `share` of 0.5 turns a 95% level into 97.5%.
    pub(super) fn share(self, share: f64) -> Self {
        Self::with_alpha(self.alpha * share)
    }

    /// Scales the significance level that a test would have at 95% confidence to this confidence.
    /// For example, 99% confidence turns a `plain` level of 0.01 into 0.002.
    pub fn significance_level(self, plain: f64) -> f64 {
        plain * (self.alpha / Self::PLAIN.alpha)
    }
}

impl InterimLooks {
    /// The only look at a run, at its planned end.
    pub const ONE: Self = Self { extensions: 0, rounds: 0.0, is_finished: true };

    /// Returns the level of the intervals that are shown. It is plain until the run is extended.
    pub fn for_intervals(self) -> Confidence {
        if self.extensions == 0 { Confidence::PLAIN } else { self.for_verdicts() }
    }

    /// Returns the level at which the interval of a difference must exclude 0 to give a verdict.
    pub fn for_verdicts(self) -> Confidence {
        // Looks at an unfinished run cannot be counted, because a viewer or `report` can take one
        // at any time. So `z` is Robbins's normal mixture boundary: a number of standard errors
        // that luck exceeds, at any moment of the run, with a probability of at most
        // `ANYTIME_ALPHA`.
        let size = self.rounds.max(1.0) / ANYTIME_ROUNDS;
        let z = ((1.0 + 1.0 / size) * (size.ln_1p() - 2.0 * ANYTIME_ALPHA.ln())).sqrt();
        let anytime = 2.0 * Normal::standard().cdf(-z);
        match self.extensions {
            _ if !self.is_finished => Confidence::with_alpha(anytime),
            0 => Confidence::PLAIN,
            count => Confidence::with_alpha(anytime.max(EXTENSIONS_ALPHA / (count as f64).exp2())),
        }
    }

    /// Returns the looks at the end of one more extension.
    pub fn after_extension(self) -> Self {
        Self { extensions: self.extensions + 1, is_finished: true, ..self }
    }

    /// Returns `None` if the run was never extended.
    pub fn extended(self) -> Option<Extended> {
        let confidence = 1.0 - self.for_intervals().alpha;
        (self.extensions > 0).then_some(Extended { extensions: self.extensions, confidence })
    }

    /// Explains why the intervals or the verdicts are stricter than usual, if they are.
    pub fn note(self) -> Option<Bilingual> {
        if self.extensions > 0 {
            Some(tr!(
                "The run was extended {}. Each look at the results gives luck another chance, so the intervals are {:.2} times their usual width.",
                "この実行は {}延長されました。結果を見るたびに偶然の差を拾う機会が増えるため、区間の幅を通常の {:.2} 倍にしています。",
                Noun::Time.counted(self.extensions as u64),
                self.for_intervals().z / Confidence::PLAIN.z
            ))
        } else {
            let note = tr!(
                "The run is unfinished. Each early look gives luck another chance, so a verdict needs more evidence now than it will at the end.",
                "この実行は未完了です。途中で結果を見るたびに偶然の差を拾う機会が増えるため、今の判定には終了時より強い証拠が必要です。"
            );
            (!self.is_finished).then_some(note)
        }
    }
}

#[cfg(test)]
mod tests;
