//! Computes the statistics of the games between two players by the normal approximation, as the
//! chess testing tools fastchess and fishtest do. Games are counted in pairs: one opening played
//! twice, with the colours swapped. All figures describe the first player.

use std::f64::consts::LN_10;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::Confidence;
use super::mean::Moments;
use super::sprt::moments;

/// A field is `None` where the approximation fails: when one player won every game, or all pairs
/// had the same result.
#[derive(Clone, Copy, Serialize)]
pub struct NormalFigures {
    /// The share of the points, from 0 to 1.
    pub score: f64,
    pub elo: Option<f64>,
    /// The half-width of the confidence interval of `elo`.
    pub elo_err95: Option<f64>,
    /// Normalized Elo: the lead relative to the standard deviation of the results.
    pub nelo: Option<f64>,
    pub nelo_err95: Option<f64>,
    /// The likelihood of superiority: the probability that the player is the stronger, from 0 to 1.
    pub los: Option<f64>,
}

impl NormalFigures {
    /// `pentanomial` holds the numbers of pairs in which the player scored 0, ½, 1, 1½ and 2
    /// points. Repeated pairs add no information, so the errors are computed from `independent`,
    /// the number of independent pairs that they are worth. Returns `None` if there are no pairs.
    pub fn of(pentanomial: [u64; 5], independent: f64, confidence: Confidence) -> Option<Self> {
        let pairs = Some(pentanomial.iter().sum::<u64>() as f64).filter(|&pairs| pairs > 0.0)?;
        let Moments { mean: score, variance } =
            moments(pentanomial.map(|count| count as f64 / pairs));
        let error = (variance / independent).sqrt();
        let elo = |score: f64| 400.0 * (score / (1.0 - score)).log10();
        let usable = |figure: f64| (variance > 0.0 && figure.is_finite()).then_some(figure);
        Some(Self {
            score,
            elo: Some(elo(score)).filter(|elo| elo.is_finite()),
            elo_err95: usable(
                (elo(score + confidence.z * error) - elo(score - confidence.z * error)) / 2.0,
            ),
            nelo: usable((score - 0.5) / (2.0 * variance).sqrt() * 800.0 / LN_10),
            nelo_err95: usable(confidence.z / (2.0 * independent).sqrt() * 800.0 / LN_10),
            los: usable((score - 0.5) / error).map(|lead| Normal::standard().cdf(lead)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_follow_from_the_mean_and_spread_of_the_pairs() {
        // These 16 pairs have a mean of 3/4 and a variance of 1/16, so the mean is four standard
        // errors above 1/2.
        let found = NormalFigures::of([0, 0, 8, 0, 8], 16.0, Confidence::PLAIN).unwrap();
        let near = |figure: Option<f64>, expected: f64| (figure.unwrap() - expected).abs() < 1e-3;
        assert!(
            near(found.elo, 190.8485)
                && near(found.nelo, 245.674)
                && near(found.nelo_err95, 120.378)
        );
        assert!((found.los.unwrap() - 0.999_968_33).abs() < 1e-7);
        for alike in [[0, 0, 0, 0, 20], [0, 0, 50, 0, 0]] {
            let found = NormalFigures::of(alike, 20.0, Confidence::PLAIN).unwrap();
            assert_eq!([found.elo_err95, found.nelo, found.los], [None; 3]);
        }
    }
}
