//! Bradley-Terry ratings on the Elo scale, from one joint fit of all pairings.
//!
//! The fit finds the ratings under which the results are most probable. A pairing is two players
//! that meet, and a pair is two of their games with the same opening and the colours swapped.

use serde::Serialize;

use super::interval::lower_bound;
use super::likelihood::{PairScore, dot, maximise};
use super::{Confidence, Pairs};

const ELO_PER_LOG_ODDS: f64 = 400.0 / std::f64::consts::LN_10;

/// All games of one pairing.
pub struct PairResults {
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
    strengths: Vec<f64>,
    has_played: Vec<bool>,
    /// The results of the complete pairs, weighted by how much evidence they provide. The intervals
    /// are computed from these.
    evidence: Vec<PairScore>,
    confidence: Confidence,
}

impl Estimate {
    pub fn excludes_zero(&self) -> bool {
        self.elo_low.is_some_and(|low| low > 0.0) || self.elo_high.is_some_and(|high| high < 0.0)
    }
}

impl PairResults {
    pub fn games(&self) -> u64 {
        self.results.iter().sum()
    }

    /// Returns the first player's lead, estimated from this pairing's games only.
    pub fn lead(&self, confidence: Confidence) -> Estimate {
        Ratings::fit_indexed(2, [([0, 1], self)], confidence).lead(0, 1)
    }
}

impl Ratings {
    pub fn fit(players: usize, pair_results: &[PairResults], confidence: Confidence) -> Self {
        Self::fit_indexed(
            players,
            pair_results.iter().map(|pair_result| (pair_result.players, pair_result)),
            confidence,
        )
    }

    fn fit_indexed<'a>(
        count: usize,
        pair_results: impl IntoIterator<Item = ([usize; 2], &'a PairResults)>,
        confidence: Confidence,
    ) -> Self {
        let mut has_played = vec![false; count];
        let mut games = Vec::new();
        let mut evidence = Vec::new();
        for (players, pair_result) in
            pair_results.into_iter().filter(|(_, pair_result)| pair_result.games() > 0)
        {
            players.into_iter().for_each(|player| has_played[player] = true);
            let [wins, draws, losses] = pair_result.results.map(|count| count as f64);
            // One virtual draw keeps the ratings finite when a player won every game.
            let shared = (draws + 1.0) / 2.0;
            games.push(PairScore { players, points: [wins + shared, losses + shared] });
            if let Some((share, weight)) = pair_result.pairs.evidence() {
                evidence
                    .push(PairScore { players, points: [weight * share, weight * (1.0 - share)] });
            }
        }
        Self {
            strengths: maximise(&games, vec![0.0; count], None).strengths,
            has_played,
            evidence,
            confidence,
        }
    }

    /// Returns a player's rating relative to the mean of all players that have played.
    pub fn rating(&self, player: usize) -> Estimate {
        if !self.has_played[player] {
            return Estimate::default();
        }
        let rated = self.has_played.iter().filter(|&&played| played).count() as f64;
        let mut contrast: Vec<_> =
            self.has_played.iter().map(|&played| -f64::from(played) / rated).collect();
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
        let mut contrast = vec![0.0; self.strengths.len()];
        (contrast[player], contrast[other]) = (1.0, -1.0);
        self.estimate(&contrast)
    }

    /// Estimates a weighted sum of the ratings. `contrast` has one weight per player.
    fn estimate(&self, contrast: &[f64]) -> Estimate {
        let value = dot(contrast, &self.strengths);
        let reversed: Vec<_> = contrast.iter().map(|weight| -weight).collect();
        let low = lower_bound(&self.evidence, contrast, &self.strengths, self.confidence);
        let high = lower_bound(&self.evidence, &reversed, &self.strengths, self.confidence)
            .map(|bound| -bound);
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
