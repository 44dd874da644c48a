//! Counts the complete pairs of games in one pairing, and estimates how much evidence they provide.
//!
//! A pairing is two players that meet. A pair is one opening played twice, with the colours
//! swapped.

use std::collections::BTreeMap;

use super::overlap::PairSample;
use super::sprt::moments;
use super::{Confidence, Mean, NormalFigures};

/// The weight, in pairs, of the prior assumption that the variance between pairs is the largest
/// possible.
const PRIOR_PAIRS: f64 = 4.0;

pub struct Pairs {
    /// The number of pairs in which the first player scored 0, ½, 1, 1½ and 2 points.
    pub pentanomial: [u64; 5],
    /// How often each distinct pair of games was played, keyed by a hash of its moves and results.
    /// A hash map would need three times the memory while it grows.
    plays: BTreeMap<u64, u32>,
    /// The sum of the squares of `plays`.
    squared_plays: u64,
    /// Some of the pairs, which show how much the games share their moves.
    pub sample: PairSample,
    /// The count, sum and sum of squares of the margins: the first player's leads in discs.
    margins: [f64; 3],
}

impl Pairs {
    /// Creates the counts for one of a tournament's `pairings`.
    pub fn new(pairings: usize) -> Self {
        Self {
            pentanomial: [0; 5],
            plays: BTreeMap::new(),
            squared_plays: 0,
            sample: PairSample::new(pairings),
            margins: [0.0; 3],
        }
    }

    /// Adds a pair in which the first player scored `half_points`, from 0 to 4. `identity` is a
    /// hash that is equal for identical pairs.
    pub fn add(&mut self, half_points: usize, identity: u64) {
        self.pentanomial[half_points] += 1;
        let plays = self.plays.entry(identity).or_default();
        self.squared_plays += 2 * u64::from(*plays) + 1;
        *plays += 1;
    }

    pub fn count(&self) -> u64 {
        self.pentanomial.iter().sum()
    }

    pub fn distinct(&self) -> u64 {
        self.plays.len() as u64
    }

    /// Returns the number of independent pairs that these pairs are worth.
    pub fn effective(&self) -> f64 {
        let count = self.count() as f64;
        // Exact repeats are known for all pairs, not only for the sample. They limit the result to
        // `count² / squared_plays` (Kish's effective sample size), which does not change if every pair is
        // repeated equally often.
        self.sample.effective_pairs(count, count.powi(2) / self.squared_plays.max(1) as f64)
    }

    pub fn normal_figures(&self, confidence: Confidence) -> Option<NormalFigures> {
        NormalFigures::of(self.pentanomial, self.effective(), confidence)
    }

    /// Adds the first player's mean lead in discs over a pair whose games were both played to the
    /// end.
    pub fn add_margin(&mut self, discs: f64) {
        self.margins =
            [self.margins[0] + 1.0, self.margins[1] + discs, self.margins[2] + discs * discs];
    }

    /// Returns the mean disc margin per game. Its interval accounts for shared moves.
    pub fn margin(&self, confidence: Confidence) -> Option<Mean> {
        let [count, sum, squares] = self.margins;
        let independent = count * self.effective() / self.count() as f64;
        Mean::of_moments(
            independent,
            (sum / count, (squares / count - (sum / count).powi(2)).max(0.0)),
            confidence,
        )
    }

    /// Returns the first player's share of the points, and the number of independent coin tosses
    /// that would estimate that share as precisely as these pairs do.
    pub(super) fn evidence(&self) -> Option<(f64, f64)> {
        let count = self.count() as f64;
        if count == 0.0 {
            return None;
        }
        let (share, variance) = moments(self.pentanomial.map(|pairs| pairs as f64 / count));
        let effective = self.effective();
        // The dispersion is the variance relative to that of a coin with the same mean. It is
        // estimated as a weighted mean of the observed value and of 1. `informative` is the weight
        // of the observed value: each pair after the first adds to it, but less in a one-sided
        // pairing.
        let informative = 4.0 * (effective - 1.0) * share * (1.0 - share);
        let dispersion = (4.0 * effective * variance + PRIOR_PAIRS) / (informative + PRIOR_PAIRS);
        Some((share, effective / dispersion.min(1.0)))
    }
}
