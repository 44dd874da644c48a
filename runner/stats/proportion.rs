//! Estimates the share of turns that are successes, such as those in which a player found a legal
//! move. The interval accounts for the correlation between turns of the same game.

use serde::Serialize;

use super::Confidence;

/// Sums over games, where a game has `n` turns and `k` of them are successes. For example, `nk` is
/// the sum of `n * k`. `games` counts the games that have at least one turn.
#[derive(Clone, Copy, Default)]
pub struct Proportion {
    games: f64,
    n: f64,
    k: f64,
    nn: f64,
    nk: f64,
    kk: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Rate {
    pub rate: f64,
    pub rate_low: f64,
    pub rate_high: f64,
}

impl Proportion {
    /// Takes each turn's game id and whether the turn is a success. The turns of each game must be
    /// consecutive.
    pub fn of(turns: impl IntoIterator<Item = (u64, bool)>) -> Self {
        let mut share = Self::default();
        for game in Vec::from_iter(turns).chunk_by(|a, b| a.0 == b.0) {
            share.add(game.iter().filter(|(_, counts)| *counts).count() as u32, game.len() as u32);
        }
        share
    }

    /// Adds a game with this many `turns`, of which `success_count` are successes.
    pub fn add(&mut self, success_count: u32, turns: u32) {
        let k = f64::from(success_count);
        let n = f64::from(turns);
        *self = Self {
            games: self.games + n.min(1.0),
            n: self.n + n,
            k: self.k + k,
            nn: self.nn + n * n,
            nk: self.nk + n * k,
            kk: self.kk + k * k,
        };
    }

    /// Returns the rate with its Wilson interval, or `None` if there are no turns. If the games
    /// differ more than chance would explain, the effective number of turns is reduced.
    pub fn rate(&self, confidence: Confidence) -> Option<Rate> {
        let rate = (self.n > 0.0).then(|| self.k / self.n)?;
        // The design effect is the variance of the number of successes as estimated from the games,
        // divided by the variance that independent turns would have.
        let between_games = (self.kk - 2.0 * rate * self.nk + rate * rate * self.nn) * self.games
            / (self.games - 1.0);
        let design_effect = between_games / (self.n * rate * (1.0 - rate));
        let turns = self.n / if design_effect.is_finite() { design_effect.max(1.0) } else { 1.0 };
        // This is Wilson's formula, which pulls the centre of the interval towards 1/2.
        let pull = confidence.z * confidence.z / turns;
        let half_width = (pull * rate * (1.0 - rate) + pull * pull / 4.0).sqrt();
        let bound = |sign: f64| (rate + pull / 2.0 + sign * half_width) / (1.0 + pull);
        Some(Rate {
            rate,
            rate_low: bound(-1.0).clamp(0.0, rate),
            rate_high: bound(1.0).clamp(rate, 1.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(games: &[(u32, u32)]) -> [i64; 2] {
        let mut share = Proportion::default();
        games.iter().for_each(|&(success_count, turns)| share.add(success_count, turns));
        let rate = share.rate(Confidence::PLAIN).unwrap();
        [rate.rate_low, rate.rate_high].map(|bound| (bound * 1000.0).round() as i64)
    }

    #[test]
    fn games_with_equal_rates_give_wilsons_interval() {
        assert_eq!(interval(&[(5, 10); 10]), [404, 596]);
        assert_eq!(interval(&[(10, 10)]), [722, 1000]);
    }

    #[test]
    fn games_of_only_successes_or_only_failures_count_as_about_one_turn_each() {
        assert_eq!(interval(&[[(10, 10), (0, 10)]; 5].concat()), [227, 773]);
    }
}
