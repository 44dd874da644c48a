//! Confidence intervals for means, and for paired differences between two players on the same
//! positions.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Confidence;

/// The statistical power that sample sizes are planned for: the probability of detecting a real
/// difference.
const POWER: f64 = 0.8;

#[derive(Clone, Copy, Serialize)]
pub struct Mean {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub mean: f64,
    /// The mean squared deviation from the mean. It is divided by n, not by n - 1.
    pub variance: f64,
}

impl Mean {
    /// Returns the mean with its Student's t interval, or `None` for fewer than two values.
    pub fn of(values: &[f64], confidence: Confidence) -> Option<Self> {
        Self::of_moments(values.len() as f64, moments(values), confidence)
    }

    /// Cuts the interval off at 0, for a quantity that cannot be negative.
    pub fn at_least_zero(self) -> Self {
        Self { low: self.low.max(0.0), ..self }
    }

    /// Works like `of`, but takes the number of values and their moments.
    pub(super) fn of_moments(count: f64, moments: Moments, confidence: Confidence) -> Option<Self> {
        Self::with_alpha(count, moments, confidence.alpha)
    }

    fn with_alpha(count: f64, Moments { mean, variance }: Moments, alpha: f64) -> Option<Self> {
        let t_dist = StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| count >= 2.0)?;
        let half_width = t_dist.inverse_cdf(1.0 - alpha / 2.0) * (variance / (count - 1.0)).sqrt();
        Some(Self { mean, low: mean - half_width, high: mean + half_width })
    }
}

fn moments(values: &[f64]) -> Moments {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    Moments {
        mean,
        variance: values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count,
    }
}

/// One player's score minus another's, for each position. Each difference is from -1 to 1.
pub struct Paired<'a> {
    differences: &'a [f64],
    /// The probability that the interval does not contain the true difference.
    alpha: f64,
}

impl<'a> Paired<'a> {
    /// Divides the allowed probability of error by the number of `comparisons` (the Bonferroni
    /// correction), so that all their intervals hold simultaneously with this confidence.
    pub fn of(differences: &'a [f64], comparisons: usize, confidence: Confidence) -> Self {
        Self { differences, alpha: confidence.alpha / comparisons as f64 }
    }

    pub fn difference(&self) -> Mean {
        let moments = moments(self.differences);
        let mean = moments.mean;
        match Mean::with_alpha(self.differences.len() as f64, moments, self.alpha) {
            _ if self.is_binary() => {
                Mean { mean, low: -self.tango_bound(-1.0), high: self.tango_bound(1.0) }
            }
            Some(Mean { low, high, .. }) => Mean { mean, low: low.max(-1.0), high: high.min(1.0) },
            None => Mean { mean, low: -1.0, high: 1.0 },
        }
    }

    /// Returns the number of positions needed to detect a true difference of this size with
    /// probability `POWER`.
    pub fn needed_for(&self, difference: f64) -> u64 {
        // Binary outcomes whose means differ by this much have at least this variance.
        let min_variance = if self.is_binary() { difference * (1.0 - difference) } else { 0.0 };
        let variance = moments(self.differences).variance.max(min_variance);
        // This is the usual sample size formula for a paired test. The term `1 / difference` allows
        // for the continuity correction.
        let spread = self.critical_z() * (variance + difference.powi(2)).sqrt()
            + Normal::standard().inverse_cdf(POWER) * variance.sqrt();
        ((spread / difference).powi(2) + 1.0 / difference).ceil() as u64
    }

    /// Returns whether every difference is -1, 0 or 1, as it is for pass-or-fail scores.
    fn is_binary(&self) -> bool {
        self.differences.iter().all(|difference| difference.fract() == 0.0)
    }

    /// Returns the half-width of the interval, in standard errors.
    fn critical_z(&self) -> f64 {
        Normal::standard().inverse_cdf(1.0 - self.alpha / 2.0)
    }

    /// Returns the upper bound of the first player's lead if `side` is 1, and of the second's if it
    /// is -1. It bisects for the largest lead that Tango's score test, a test for paired
    /// pass-or-fail results, does not reject. As a continuity correction, the test moves the
    /// observed wins minus losses by 0.5 towards the tested lead. For a lead of 0, it is McNemar's
    /// test.
    fn tango_bound(&self, side: f64) -> f64 {
        let times = |of: f64| self.differences.iter().filter(|&&one| one == of).count() as f64;
        let count = self.differences.len() as f64;
        let critical_z = self.critical_z();
        let wins = times(side) / count;
        let losses = times(-side) / count;
        let mut low = wins - losses;
        let mut high = 1.0;
        for _ in 0..50 {
            let lead = (low + high) / 2.0;
            // This is the maximum-likelihood share of losses, given that lead.
            let linear = (2.0 - wins + losses) * lead - wins - losses;
            let lost = ((linear.powi(2) + 8.0 * losses * lead * (1.0 - lead)).max(0.0).sqrt()
                - linear)
                / 4.0;
            let deviation = ((2.0 * lost + lead * (1.0 - lead)).max(0.0) / count).sqrt();
            let is_plausible = lead - (wins - losses) - 0.5 / count <= critical_z * deviation;
            *if is_plausible { &mut low } else { &mut high } = lead;
        }
        high
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    const PLAIN: Confidence = Confidence::PLAIN;

    /// Draws `count` differences. Each is 1 with probability `win`, -1 with `loss`, and otherwise
    /// 0.
    fn draw(rng: &mut Rng, count: u64, [win, loss]: [f64; 2]) -> Vec<f64> {
        let one = |chance: f64| f64::from(chance < win) - f64::from(chance >= 1.0 - loss);
        (0..count).map(|_| one(rng.fraction())).collect()
    }

    #[test]
    fn students_interval_matches_the_table() {
        let Mean { mean, low, high } = Mean::of(&[1.0, 2.0, 3.0, 4.0, 5.0], PLAIN).unwrap();
        assert!(mean == 3.0 && (high - 4.9632).abs() < 1e-3 && (low - 1.0368).abs() < 1e-3);
        assert!(Mean::of(&[1.0], PLAIN).is_none() && Mean::of(&[], PLAIN).is_none());
    }

    #[test]
    fn the_intervals_of_many_comparisons_hold_together() {
        let mut rng = Rng::new(1, "coverage");
        for (count, comparisons) in [(10, 1), (30, 1), (100, 1), (30, 10), (100, 10)] {
            for chances in [[0.25, 0.25], [0.05, 0.05], [0.4, 0.05], [0.1, 0.0]] {
                let mut holds = || {
                    let found = Paired::of(&draw(&mut rng, count, chances), comparisons, PLAIN)
                        .difference();
                    (found.low..=found.high).contains(&(chances[0] - chances[1]))
                };
                let held = (0..2000).filter(|_| (0..comparisons).all(|_| holds())).count();
                assert!(held >= 1880, "{held} of 2000 for {count} × {comparisons} of {chances:?}");
            }
        }
    }

    #[test]
    fn the_positions_said_to_be_needed_are_enough_four_times_in_five() {
        let mut rng = Rng::new(1, "power");
        let chances = [0.3, 0.15];
        let needed = Paired::of(&draw(&mut rng, 5000, chances), 3, PLAIN).needed_for(0.15);
        let mut shows =
            || Paired::of(&draw(&mut rng, needed, chances), 3, PLAIN).difference().low > 0.0;
        let shown = (0..1000).filter(|_| shows()).count();
        assert!((750..=860).contains(&shown), "{shown} of 1000 with {needed}");
    }
}
