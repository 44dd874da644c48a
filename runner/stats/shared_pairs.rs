//! Finds identical pairs of games in different pairings, so that the ratings do not count them as
//! independent evidence. They occur if one player without randomness is entered under several
//! names: an opponent then plays the same games against each copy.
//!
//! A pairing is two players that meet. A pair is one opening played twice, with the colours
//! swapped.

use super::Pairs;
use super::overlap::MIN_DESIGN_EFFECT;

pub struct SharedPairs {
    /// For each pair that several pairings have played, its occurrences in them.
    groups: Vec<Vec<Occurrence>>,
}

#[derive(Clone, Copy)]
struct Occurrence {
    /// A hash of the two games, whichever player is listed first.
    games: u64,
    pairing: usize,
    /// The correlation between the pair's result and the pairing's total score. Two occurrences
    /// have opposite signs if the first player of one pairing made the moves that the second player
    /// made in the other.
    correlation: f64,
}

impl SharedPairs {
    pub fn among(pairings: &[&Pairs]) -> Self {
        let mut occurrences = Vec::new();
        // A run with only one pairing is skipped. It has no other pairing to share pairs with, and
        // may have a million games.
        for (pairing, pairs) in pairings.iter().enumerate().filter(|_| pairings.len() > 1) {
            let deviation = (pairs.squared_plays as f64).sqrt();
            occurrences.extend(pairs.plays.iter().map(|(id, &plays)| Occurrence {
                games: id.games(),
                pairing,
                correlation: id.sign() * f64::from(plays) / deviation,
            }));
        }
        occurrences.sort_unstable_by_key(|it| (it.games, it.pairing));
        let groups = occurrences.chunk_by(|a, b| a.games == b.games);
        let shared = groups.filter(|group| group[0].pairing != group[group.len() - 1].pairing);
        Self { groups: shared.map(Vec::from).collect() }
    }

    /// Returns the factor by which the shared pairs multiply the variance of an estimate.
    /// `influences` says how far the estimate moves if a pairing's score rises by one standard
    /// deviation.
    pub fn design_effect(&self, influences: &[f64]) -> f64 {
        let covariance = |group: &Vec<Occurrence>| {
            let parts = group.iter().map(|it| it.correlation * influences[it.pairing]);
            parts.clone().sum::<f64>().powi(2) - parts.map(|part| part * part).sum::<f64>()
        };
        let variance: f64 = influences.iter().map(|influence| influence * influence).sum();
        let effect = 1.0 + self.groups.iter().map(covariance).sum::<f64>() / variance;
        if effect > MIN_DESIGN_EFFECT { effect } else { 1.0 }
    }
}
