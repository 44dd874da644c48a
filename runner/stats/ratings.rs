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
    /// The rating of each player whose rating was known in advance. It may be shorter than the list
    /// of players. The fit treats them all as one player, `zero`, with a handicap.
    fixed: Vec<Option<f64>>,
    /// The index in `strengths` of a rating of 0, if any rating is fixed.
    zero: Option<usize>,
    /// For each pairing, the score of its complete pairs, scaled to the number of independent coin
    /// tosses that would be as informative. The intervals are computed from these.
    evidence: Vec<PairingScore>,
    /// The pairs that several entries of `evidence` have in common.
    shared_pairs: SharedPairs,
    confidence: Confidence,
}

/// A pairing as it enters a fit.
struct FittedPairing<'a> {
    results: &'a PairingResults,
    /// The indices of its players in this fit.
    players: [usize; 2],
    /// See `PairingScore::handicap`.
    handicap: f64,
    /// The number of imaginary draws that are added to its games. They keep the ratings finite when
    /// a player won every game.
    virtual_draws: f64,
}

impl<'a> FittedPairing<'a> {
    fn between(players: [usize; 2], results: &'a PairingResults) -> Self {
        Self { results, players, handicap: 0.0, virtual_draws: 1.0 }
    }
}

impl Estimate {
    fn plus(self, shift: f64) -> Self {
        let [elo, elo_low, elo_high] =
            [self.elo, self.elo_low, self.elo_high].map(|it| Some(it? + shift));
        Self { elo, elo_low, elo_high }
    }

    /// Returns half the width of the interval, if it has both bounds.
    pub fn margin(&self) -> Option<f64> {
        Some((self.elo_high? - self.elo_low?) / 2.0)
    }

    pub fn is_within(&self, precision: f64) -> bool {
        self.margin().is_some_and(|margin| margin <= precision)
    }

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
        Ratings::fit_pairings(2, [FittedPairing::between([0, 1], self)], confidence).lead(0, 1)
    }
}

impl Ratings {
    pub fn fit(players: usize, pairing_results: &[PairingResults], confidence: Confidence) -> Self {
        let pairings = pairing_results.iter().map(|it| FittedPairing::between(it.players, it));
        Self::fit_pairings(players, pairings, confidence)
    }

    /// Works like `fit`, but holds the ratings in `fixed` as they are. It has one entry per player.
    pub fn fit_on_scale(
        fixed: Vec<Option<f64>>,
        pairing_results: &[PairingResults],
        confidence: Confidence,
    ) -> Self {
        let zero = fixed.iter().position(Option::is_some);
        let free_player = |it: &PairingResults| match it.players.map(|player| fixed[player]) {
            [None, Some(_)] => Some(it.players[0]),
            [Some(_), None] => Some(it.players[1]),
            _ => None,
        };
        let mut games_against_fixed = vec![0; fixed.len()];
        for results in pairing_results {
            free_player(results)
                .into_iter()
                .for_each(|it| games_against_fixed[it] += results.games());
        }
        let pairings = pairing_results.iter().map(|results| {
            let [first, second] = results.players.map(|player| fixed[player].unwrap_or(0.0));
            FittedPairing {
                results,
                players: results.players.map(|it| fixed[it].and(zero).unwrap_or(it)),
                handicap: (second - first) / ELO_PER_LOG_ODDS,
                // A player's pairings with fixed players share one draw. A whole draw against each
                // of the weak opponents that a strong player meets at first would lower its rating.
                virtual_draws: free_player(results)
                    .map_or(1.0, |it| results.games() as f64 / games_against_fixed[it] as f64),
            }
        });
        let pairings = pairings.filter(|it| it.players[0] != it.players[1]);
        let ratings = Self::fit_pairings(fixed.len(), pairings, confidence);
        Self { fixed, zero, ..ratings }
    }

    /// Returns the rating of player 0, given the ratings of all the others.
    pub fn against_rated(pairing_results: &[PairingResults], others: &[f64]) -> Estimate {
        let fixed = [None].into_iter().chain(others.iter().copied().map(Some)).collect();
        Self::fit_on_scale(fixed, pairing_results, Confidence::PLAIN).rating(0)
    }

    fn fit_pairings<'a>(
        count: usize,
        pairings: impl IntoIterator<Item = FittedPairing<'a>>,
        confidence: Confidence,
    ) -> Self {
        let mut has_played = vec![false; count];
        let mut games = Vec::new();
        let mut evidence = Vec::new();
        let mut pairs = Vec::new();
        for FittedPairing { results, players, handicap, virtual_draws } in
            pairings.into_iter().filter(|it| it.results.games() > 0)
        {
            players.into_iter().for_each(|player| has_played[player] = true);
            let [wins, draws, losses] = results.results.map(|count| count as f64);
            let shared = (draws + virtual_draws) / 2.0;
            games.push(PairingScore {
                players,
                points: [wins + shared, losses + shared],
                handicap,
            });
            if let Some(Evidence { share, tosses }) = results.pairs.evidence() {
                let points = [tosses * share, tosses * (1.0 - share)];
                evidence.push(PairingScore { players, points, handicap });
                pairs.push(&results.pairs);
            }
        }
        Self {
            strengths: maximise(&games, DVector::zeros(count), None).strengths,
            has_played,
            fixed: Vec::new(),
            zero: None,
            evidence,
            shared_pairs: SharedPairs::among(&pairs),
            confidence,
        }
    }

    /// Returns a player's rating on the scale of the fixed ratings. If there are none, it is relative
    /// to the mean of all players that have played.
    pub fn rating(&self, player: usize) -> Estimate {
        if let Some(zero) = self.zero {
            return self.lead(player, zero).plus(self.fixed_rating(zero).unwrap_or(0.0));
        }
        if !self.has_played[player] {
            return Estimate::default();
        }
        let rated = self.has_played.iter().filter(|&&played| played).count() as f64;
        let weights = self.has_played.iter().map(|&played| -f64::from(played) / rated);
        let mut contrast = DVector::from_vec(weights.collect());
        contrast[player] += 1.0;
        self.estimate(&contrast)
    }

    pub fn fixed_rating(&self, player: usize) -> Option<f64> {
        *self.fixed.get(player)?
    }

    pub fn lead(&self, player: usize, other: usize) -> Estimate {
        let [own, others] = [player, other].map(|it| self.fixed_rating(it));
        let fitted = self.fitted_lead(
            own.and(self.zero).unwrap_or(player),
            others.and(self.zero).unwrap_or(other),
        );
        fitted.plus(own.unwrap_or(0.0) - others.unwrap_or(0.0))
    }

    /// The arguments are indices in `strengths`.
    fn fitted_lead(&self, player: usize, other: usize) -> Estimate {
        let is_known = |it: usize| self.has_played[it] || Some(it) == self.zero;
        if !(is_known(player) && is_known(other)) {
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
