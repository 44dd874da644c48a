//! Counts the complete pairs of games in one pairing, and estimates how much evidence they provide.
//!
//! A pairing is two players that meet. A pair is one opening played twice, with the colours
//! swapped.

use std::collections::BTreeMap;

use aireversi_games::hash_of;

use super::mean::Moments;
use super::overlap::PairSample;
use super::sprt::moments;
use super::{Confidence, Mean, NormalFigures};

/// A few pairs may show too little variance by luck. The estimate therefore starts from this many
/// imaginary pairs that have the largest possible variance.
const PRIOR_PAIRS: f64 = 4.0;

/// A hash of the two games of a pair. Listing the two players the other way round negates it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PairId(i64);

pub struct Pairs {
    /// The number of pairs in which the first player scored 0, ½, 1, 1½ and 2 points.
    pub pentanomial: [u64; 5],
    /// How often each distinct pair of games was played. A hash map
    /// would need three times the memory while it grows.
    pub(super) plays: BTreeMap<PairId, u32>,
    /// The sum of the squares of `plays`.
    pub(super) squared_plays: u64,
    /// Some of the pairs, which show how much the games share their moves.
    pub sample: PairSample,
    /// The count, sum and sum of squares of the margins: the first player's leads in discs.
    margins: [f64; 3],
    /// The number of games that belong to no pair, and the first player's points in them.
    singles: [f64; 2],
}

/// What the pairs of a pairing say about its first player.
#[derive(Default)]
pub(super) struct Evidence {
    /// The player's share of the points.
    pub share: f64,
    /// The number of independent coin tosses that would estimate that share as precisely.
    pub tosses: f64,
}

impl PairId {
    /// `first` is the hash of the game in which the pairing's first player has the first colour
    /// (black in Reversi), and `second` is the hash of the other game.
    pub fn of([first, second]: [u64; 2]) -> Self {
        let games = (hash_of([first.min(second), first.max(second)]) >> 1) as i64;
        Self(if first <= second { games } else { -games })
    }

    /// Returns a hash of the two games that is the same whichever player is listed first.
    pub(super) fn games(self) -> u64 {
        self.0.unsigned_abs()
    }

    pub(super) fn sign(self) -> f64 {
        self.0.signum() as f64
    }
}

impl Pairs {
    /// Creates empty counts. `pairings` is the number of pairings in the tournament, and decides
    /// the size of `sample`.
    pub fn new(pairings: usize) -> Self {
        Self {
            pentanomial: [0; 5],
            plays: BTreeMap::new(),
            squared_plays: 0,
            sample: PairSample::new(pairings),
            margins: [0.0; 3],
            singles: [0.0; 2],
        }
    }

    /// Adds a pair in which the first player scored `half_points`, from 0 to 4.
    pub fn add(&mut self, half_points: usize, id: PairId) {
        self.pentanomial[half_points] += 1;
        let plays = self.plays.entry(id).or_default();
        self.squared_plays += 2 * u64::from(*plays) + 1;
        *plays += 1;
    }

    /// Adds a game that belongs to no pair, in which the first player scored `half_points`.
    pub fn add_single(&mut self, half_points: usize) {
        self.singles = [self.singles[0] + 1.0, self.singles[1] + half_points as f64 / 2.0];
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
        // The sample gives an estimate of how many moves the games share. Exact repeats are counted
        // among all pairs, and they limit the result to `count² / squared_plays` (Kish's effective
        // sample size), which does not change if every pair is repeated equally often.
        self.sample.effective_pairs(count, count.powi(2) / self.squared_plays.max(1) as f64)
    }

    pub fn normal_figures(&self, confidence: Confidence) -> Option<NormalFigures> {
        NormalFigures::of(self.pentanomial, self.effective(), confidence)
    }

    /// Adds the first player's lead in discs, averaged over the two games of a pair. Both games
    /// must have been played to the end.
    pub fn add_margin(&mut self, discs: f64) {
        self.margins =
            [self.margins[0] + 1.0, self.margins[1] + discs, self.margins[2] + discs * discs];
    }

    /// Returns the mean disc margin per game. Its interval is wider if the games share moves.
    pub fn margin(&self, confidence: Confidence) -> Option<Mean> {
        let [count, sum, squares] = self.margins;
        let independent = count * self.effective() / self.count() as f64;
        let mean = sum / count;
        let moments = Moments { mean, variance: (squares / count - mean.powi(2)).max(0.0) };
        Mean::of_moments(independent, moments, confidence)
    }

    pub(super) fn evidence(&self) -> Option<Evidence> {
        let [singles, points] = self.singles;
        if singles == 0.0 {
            return self.evidence_of_pairs();
        }
        // A single game varies at most as much as one coin toss.
        let Evidence { share, tosses } = self.evidence_of_pairs().unwrap_or_default();
        let all = tosses + singles;
        Some(Evidence { share: (share * tosses + points) / all, tosses: all })
    }

    fn evidence_of_pairs(&self) -> Option<Evidence> {
        let count = self.count() as f64;
        if count == 0.0 {
            return None;
        }
        let Moments { mean: share, variance } =
            moments(self.pentanomial.map(|pairs| pairs as f64 / count));
        let effective = self.effective();
        // The dispersion is the variance relative to that of a coin with the same mean. It is
        // estimated as a weighted mean of the observed value and of 1. `informative` is the weight
        // of the observed value: each pair after the first adds to it, but less in a one-sided
        // pairing.
        let informative = 4.0 * (effective - 1.0) * share * (1.0 - share);
        let dispersion = (4.0 * effective * variance + PRIOR_PAIRS) / (informative + PRIOR_PAIRS);
        Some(Evidence { share, tosses: effective / dispersion.min(1.0) })
    }
}
