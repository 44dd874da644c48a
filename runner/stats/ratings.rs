//! Bradley-Terry ratings on the Elo scale, from one joint fit of all pairings.
//!
//! The fit finds the ratings under which the results are most probable. A pairing is two players
//! that meet, and a pair is two of their games with the same opening and the colours swapped.

use nalgebra::DVector;
use serde::Serialize;

use super::interval::lower_bound;
use super::likelihood::{PairingScore, influences, maximise};
use super::pairs::Evidence;
use super::shared_pairs::SharedPairs;
use super::{Confidence, Pairs};

const ELO_PER_LOG_ODDS: f64 = 400.0 / std::f64::consts::LN_10;

/// All games of one pairing.
pub struct PairingResults {
    pub players: [usize; 2],
    /// The first player's wins, draws and losses, including games whose pair is incomplete.
    pub results: [u64; 3],
    pub pairs: Pairs,
}

/// A rating or a rating difference, with its interval.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Estimate {
    /// `None` if no game has been played.
    pub elo: Option<f64>,
    /// `None` if the games do not determine a bound.
    pub elo_low: Option<f64>,
    pub elo_high: Option<f64>,
}

pub struct Ratings {
    /// Each player's rating, in natural log-odds.
    strengths: DVector<f64>,
    has_played: Vec<bool>,
    /// For each pairing, the score of its complete pairs, scaled to the number of independent coin
    /// tosses that would be as informative. The intervals are computed from these.
    evidence: Vec<PairingScore>,
    /// The pairs that several entries of `evidence` have in common.
    shared_pairs: SharedPairs,
    confidence: Confidence,
}

impl Estimate {
    pub fn excludes_zero(&self) -> bool {
        self.elo_low.is_some_and(|low| low > 0.0) || self.elo_high.is_some_and(|high| high < 0.0)
    }
}

impl PairingResults {
    pub fn games(&self) -> u64 {
        self.results.iter().sum()
    }

    /// Returns the first player's lead, estimated from this pairing's games only.
    pub fn lead(&self, confidence: Confidence) -> Estimate {
        Ratings::fit_indexed(2, [([0, 1], self)], confidence).lead(0, 1)
    }
}

impl Ratings {
    pub fn fit(players: usize, pairing_results: &[PairingResults], confidence: Confidence) -> Self {
        Self::fit_indexed(
            players,
            pairing_results.iter().map(|pairing| (pairing.players, pairing)),
            confidence,
        )
    }

    fn fit_indexed<'a>(
        count: usize,
        pairing_results: impl IntoIterator<Item = ([usize; 2], &'a PairingResults)>,
        confidence: Confidence,
    ) -> Self {
        let mut has_played = vec![false; count];
        let mut games = Vec::new();
        let mut evidence = Vec::new();
        let mut pairs = Vec::new();
        for (players, pairing) in
            pairing_results.into_iter().filter(|(_, pairing)| pairing.games() > 0)
        {
            players.into_iter().for_each(|player| has_played[player] = true);
            let [wins, draws, losses] = pairing.results.map(|count| count as f64);
            // Each pairing gets one extra, virtual draw, which keeps the ratings finite when a
            // player won every game.
            let shared = (draws + 1.0) / 2.0;
            games.push(PairingScore { players, points: [wins + shared, losses + shared] });
            if let Some(Evidence { share, tosses }) = pairing.pairs.evidence() {
                evidence.push(PairingScore {
                    players,
                    points: [tosses * share, tosses * (1.0 - share)],
                });
                pairs.push(&pairing.pairs);
            }
        }
        Self {
            strengths: maximise(&games, DVector::zeros(count), None).strengths,
            has_played,
            evidence,
            shared_pairs: SharedPairs::among(&pairs),
            confidence,
        }
    }

    /// Returns a player's rating relative to the mean of all players that have played.
    pub fn rating(&self, player: usize) -> Estimate {
        if !self.has_played[player] {
            return Estimate::default();
        }
        let rated = self.has_played.iter().filter(|&&played| played).count() as f64;
        let weights = self.has_played.iter().map(|&played| -f64::from(played) / rated);
        let mut contrast = DVector::from_vec(weights.collect());
        contrast[player] += 1.0;
        self.estimate(&contrast)
    }

    pub fn lead(&self, player: usize, other: usize) -> Estimate {
        if !(self.has_played[player] && self.has_played[other]) {
            return Estimate::default();
        }
        if player == other {
            return Estimate { elo: Some(0.0), elo_low: Some(0.0), elo_high: Some(0.0) };
        }
        let mut contrast = DVector::zeros(self.strengths.len());
        contrast[player] = 1.0;
        contrast[other] = -1.0;
        self.estimate(&contrast)
    }

    /// Estimates a weighted sum of the ratings. `contrast` has one weight per player.
    fn estimate(&self, contrast: &DVector<f64>) -> Estimate {
        let value = contrast.dot(&self.strengths);
        let design_effect =
            self.shared_pairs.design_effect(&influences(&self.evidence, &self.strengths, contrast));
        let reduced = |it: &PairingScore| PairingScore {
            points: it.points.map(|points| points / design_effect),
            ..*it
        };
        let evidence = Vec::from_iter(self.evidence.iter().map(reduced));
        let bound = |contrast| lower_bound(&evidence, contrast, &self.strengths, self.confidence);
        let reversed = -contrast;
        let low = bound(contrast);
        let high = bound(&reversed).map(|bound| -bound);
        // Further digits are numerical noise, and would separate players whose ratings are equal.
        // Adding 0.0 turns -0.0 into 0.0.
        let elo = |log_odds: f64| (log_odds * ELO_PER_LOG_ODDS * 1e6).round() / 1e6 + 0.0;
        // Virtual draws and incomplete pairs can put the rating outside its interval. The interval
        // is then widened to include it, which cannot make it miss the true value more often.
        Estimate {
            elo: Some(elo(value)),
            elo_low: low.map(|low| elo(low.min(value))),
            elo_high: high.map(|high| elo(high.max(value))),
        }
    }
}

#[cfg(test)]
mod tests;
