//! The complete pairs of games of one pairing, and how much evidence they amount to.

use std::collections::HashMap;

use super::sprt::moments;
use super::{Mean, NormalFigures};

/// The spread between pairs is taken to be the largest possible, until it has been seen in
/// about this many pairs to be less.
const PRIOR_PAIRS: f64 = 4.0;

#[derive(Default)]
pub struct Pairs {
    /// How many pairs gave the first player 0, ½, 1, 1½ and 2 points.
    pub pentanomial: [u64; 5],
    /// How often each distinct pair of games was played, by a hash of its moves and results.
    plays: HashMap<u64, u32>,
    /// Their number, sum and sum of squares.
    margins: [f64; 3],
}

impl Pairs {
    pub fn add(&mut self, half_points: usize, identity: u64) {
        self.pentanomial[half_points] += 1;
        *self.plays.entry(identity).or_default() += 1;
    }

    pub fn count(&self) -> u64 {
        self.pentanomial.iter().sum()
    }

    pub fn distinct(&self) -> u64 {
        self.plays.len() as u64
    }

    /// Kish's effective size: playing every pair ten times over leaves it as it was.
    fn effective(&self) -> f64 {
        let squares: u64 = self.plays.values().map(|&plays| u64::from(plays).pow(2)).sum();
        (self.count() as f64).powi(2) / squares as f64
    }

    pub fn normal_figures(&self) -> Option<NormalFigures> {
        NormalFigures::of(self.pentanomial, self.effective())
    }

    /// Adds the first player's mean lead in discs, in a pair that was played out.
    pub fn add_margin(&mut self, discs: f64) {
        self.margins =
            [self.margins[0] + 1.0, self.margins[1] + discs, self.margins[2] + discs * discs];
    }

    /// For a game. Its interval allows for repeats.
    pub fn margin(&self) -> Option<Mean> {
        let [count, sum, squares] = self.margins;
        let independent = count * self.effective() / self.count() as f64;
        Mean::of_moments(
            independent,
            (sum / count, (squares / count - (sum / count).powi(2)).max(0.0)),
        )
    }

    /// The first player's share of the points, and the number of independent coin tosses that
    /// would pin that share down as well as these pairs do.
    pub(super) fn evidence(&self) -> Option<(f64, f64)> {
        let count = self.count() as f64;
        if count == 0.0 {
            return None;
        }
        let (share, variance) = moments(self.pentanomial.map(|pairs| pairs as f64 / count));
        let effective = self.effective();
        // The variance as a fraction of a coin's with the same mean. Each pair after the first
        // tells of it, and less so the more one-sided the pairing is.
        let informative = 4.0 * (effective - 1.0) * share * (1.0 - share);
        let dispersion = (4.0 * effective * variance + PRIOR_PAIRS) / (informative + PRIOR_PAIRS);
        Some((share, effective / dispersion.min(1.0)))
    }
}
