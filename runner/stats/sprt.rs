//! The sequential probability ratio test (SPRT) on pairs of games, as used in chess engine testing.
//!
//! The test decides between two hypotheses: that the first player (the candidate) leads by `elo0`,
//! or by `elo1`. A pair is one opening played twice, with the colours swapped. A pentanomial holds
//! the numbers of pairs in which the candidate scored 0, ½, 1, 1½ and 2 points.

use std::f64::consts::{LN_10, SQRT_2};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mean::Moments;

/// The first player's share of the points in each kind of pair.
const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// Replaces a count of zero, as in fishtest and fastchess, so that every hypothesis can be fitted.
const PSEUDOCOUNT: f64 = 0.001;

/// The number of iterations of a fit in normalized Elo. Normalized Elo depends on the variance of
/// the distribution that is being fitted, so each iteration uses the variance from the previous
/// one.
const NORMALIZED_FIT_ITERATIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sprt {
    pub elo0: f64,
    pub elo1: f64,
    /// The probability of accepting a candidate whose true lead is `elo0`.
    pub alpha: f64,
    /// The probability of rejecting a candidate whose true lead is `elo1`.
    pub beta: f64,
    pub model: EloModel,
}

/// The scale on which `elo0` and `elo1` are measured.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum EloModel {
    #[default]
    Logistic,
    /// Normalized Elo (nElo): the lead relative to the standard deviation of the pair results
    Normalized,
}

impl Sprt {
    /// Returns the lower and upper bounds of the log-likelihood ratio. The candidate is rejected at
    /// the lower bound and accepted at the upper.
    pub fn bounds(&self) -> [f64; 2] {
        [(self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln()]
    }

    /// Returns the log-likelihood ratio of `elo1` to `elo0`. Each hypothesis uses the distribution
    /// of pair results that best fits the data.
    pub fn llr(&self, pentanomial: [u64; 5]) -> f64 {
        if pentanomial == [0; 5] {
            return 0.0;
        }
        let counts = positive_counts(pentanomial);
        let seen = shares(counts);
        let [null, alternative] = [self.elo0, self.elo1].map(|elo| self.model.fit(seen, elo));
        (0..5).map(|kind| counts[kind] * (alternative[kind] / null[kind]).ln()).sum()
    }

    /// Returns how strongly the results speak against a true lead of `elo`. This is the
    /// log-likelihood of the best-fitting lead minus that of `elo`.
    pub fn evidence_against(&self, elo: f64, pentanomial: [u64; 5]) -> f64 {
        let counts = positive_counts(pentanomial);
        let seen = shares(counts);
        let fitted = self.model.fit(seen, elo);
        (0..5).map(|kind| counts[kind] * (seen[kind] / fitted[kind]).ln()).sum()
    }
}

fn positive_counts(pentanomial: [u64; 5]) -> [f64; 5] {
    pentanomial.map(|count| (count as f64).max(PSEUDOCOUNT))
}

fn shares(counts: [f64; 5]) -> [f64; 5] {
    counts.map(|count| count / counts.iter().sum::<f64>())
}

impl EloModel {
    /// Returns the probabilities of the five pair results that best explain the `seen` shares,
    /// among those that give a lead of `elo`.
    fn fit(self, seen: [f64; 5], elo: f64) -> [f64; 5] {
        match self {
            Self::Logistic => {
                tilted(seen, SCORES.map(|score| score - 1.0 / (1.0 + 10f64.powf(-elo / 400.0))))
            }
            Self::Normalized => (0..NORMALIZED_FIT_ITERATIONS).fold([0.2; 5], |fitted, _| {
                let Moments { mean, variance } = moments(fitted);
                let lead = SQRT_2 * elo * LN_10 / 800.0 * variance.sqrt();
                tilted(
                    seen,
                    SCORES.map(|score| {
                        score - 0.5 - lead * (1.0 + (score - mean).powi(2) / variance) / 2.0
                    }),
                )
            }),
        }
    }
}

/// Returns the mean and the variance of a pair's score.
pub(super) fn moments(shares: [f64; 5]) -> Moments {
    let mean = (0..5).map(|kind| shares[kind] * SCORES[kind]).sum::<f64>();
    Moments {
        mean,
        variance: (0..5).map(|kind| shares[kind] * (SCORES[kind] - mean).powi(2)).sum(),
    }
}

/// Returns the probabilities of the five pair results that best explain the `seen` shares, among
/// those under which `excess` has a mean of zero. `excess` is how far each result lies above the
/// score that the hypothesis expects. The probabilities have the form `seen / (1 + by * excess)`,
/// where `by` is a Lagrange multiplier. It is found by bisection within the range that keeps them
/// all positive.
fn tilted(seen: [f64; 5], excess: [f64; 5]) -> [f64; 5] {
    let tilt =
        |by: f64| std::array::from_fn::<_, 5, _>(|kind| seen[kind] / (1.0 + by * excess[kind]));
    let mut low = -1.0 / excess.into_iter().fold(1e-9, f64::max);
    let mut high = -1.0 / excess.into_iter().fold(-1e-9, f64::min);
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        let mean: f64 = tilt(middle).iter().zip(excess).map(|(share, excess)| share * excess).sum();
        *if mean > 0.0 { &mut low } else { &mut high } = middle;
    }
    tilt((low + high) / 2.0)
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    fn test(elo1: f64, model: EloModel) -> Sprt {
        Sprt { elo0: 0.0, elo1, alpha: 0.05, beta: 0.05, model }
    }

    #[test]
    fn if_every_game_is_won_each_pair_adds_the_log_ratio_of_the_two_expected_scores() {
        let chance = 1.0 / (1.0 + 10f64.powf(-10.0 / 400.0));
        let llr = test(10.0, EloModel::Logistic).llr([0, 0, 0, 0, 200]);
        assert!((llr - 200.0 * (chance / 0.5).ln()).abs() < 1e-3, "{llr}");
    }

    #[test]
    fn any_counts_give_a_finite_ratio_for_any_allowed_elo_hypotheses() {
        for model in [EloModel::Logistic, EloModel::Normalized] {
            for (code, elo1) in
                (0..1024).flat_map(|code| [0.1, 10.0, 200.0].map(|elo1| (code, elo1)))
            {
                // Each two bits of `code` pick the count for one of the five pair results.
                let counts =
                    std::array::from_fn(|kind| [0, 1, 30, 5_000_000][code >> (2 * kind) & 3]);
                let llr = Sprt { elo0: -elo1, ..test(elo1, model) }.llr(counts);
                assert!(llr.is_finite(), "{counts:?} {elo1} {model:?}");
            }
        }
    }

    /// The simulated pairs have few draws, as in Reversi.
    #[test]
    fn the_error_rates_are_close_to_alpha_and_beta() {
        const TESTS: usize = 1500;
        let mut rng = Rng::new(1, "sprt");
        for model in [EloModel::Logistic, EloModel::Normalized] {
            let sprt = test(60.0, model);
            let [lower, upper] = sprt.bounds();
            for (elo, is_error) in [
                (sprt.elo0, &(|llr| llr >= upper) as &dyn Fn(f64) -> bool),
                (sprt.elo1, &|llr| llr <= lower),
            ] {
                let truth = model.fit([0.19, 0.04, 0.54, 0.04, 0.19], elo);
                let mut known = std::collections::HashMap::new();
                let errors = (0..TESTS).filter(|_| {
                    let mut counts = [0; 5];
                    let mut llr = 0.0;
                    while lower < llr && llr < upper {
                        let mut left = rng.fraction();
                        counts[(0..4)
                            .find(|&kind| {
                                left -= truth[kind];
                                left < 0.0
                            })
                            .unwrap_or(4)] += 1;
                        llr = *known.entry(counts).or_insert_with(|| sprt.llr(counts));
                    }
                    is_error(llr)
                });
                let rate = errors.count() as f64 / TESTS as f64;
                println!("{model:?} at {elo} Elo: {:.1}% of {TESTS} tests err", 100.0 * rate);
                assert!((0.025..0.062).contains(&rate), "{model:?} at {elo}: {rate}");
            }
        }
    }
}
