//! The results of games between two players: ratings, pairings and an SPRT (a test that stops a
//! match as soon as its result is clear).
//!
//! A pairing is two players that meet, and all their games. A pair is two of those games, with the
//! same opening and the colours swapped.

mod tables;
mod tally;

use aireversi_games::Game;
use serde::Serialize;
pub use tally::{PairTally, Tally};

use super::summary::Entry;
use crate::plan::RatingGoal;
use crate::sprt::Outcome;
use crate::stats::{
    Confidence, Estimate, InterimLooks, Mean, NormalFigures, PairingResults, Ratings,
};

#[derive(Serialize)]
pub struct HeadToHead {
    /// The rating of the one player that the run rates against the ladder, if it is such a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    rating: Option<LadderRating>,
    /// The players, best first.
    standings: Vec<Standing>,
    pairings: Vec<Pairing>,
    /// The player whose rating is 0. Without one, the mean rating is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    anchor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sprt: Option<Outcome>,
    /// Whether the first pairing (in a match, the only one) shows that one of its players is
    /// stronger. This takes more evidence if the run is unfinished or was extended.
    #[serde(skip)]
    has_verdict: bool,
    /// The player that should have been the anchor, if it has no rating because all its moves were
    /// made for it at random.
    #[serde(skip)]
    unranked_anchor: Option<String>,
    #[serde(skip)]
    score_decimals: usize,
}

#[derive(Serialize)]
struct LadderRating {
    name: String,
    #[serde(flatten)]
    estimate: Estimate,
    /// Whether the interval is as narrow as the user asked.
    is_precise: bool,
    #[serde(skip)]
    is_out_of_range: bool,
    #[serde(skip)]
    precision: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Results {
    games: u64,
    wins: u64,
    draws: u64,
    losses: u64,
}

#[derive(Serialize)]
struct Standing {
    /// The index by which the pairings refer to the player.
    #[serde(skip)]
    player: usize,
    #[serde(flatten)]
    entry: Entry,
    #[serde(flatten)]
    results: Results,
    #[serde(flatten)]
    rating: Estimate,
    /// The lead over the next player in the standings.
    lead: Option<Estimate>,
    /// Whether the rating is that of the ladder, and does not come from these games.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    fixed: bool,
}

/// The results of one pairing, from the point of view of its first player.
#[derive(Serialize)]
struct Pairing {
    players: [String; 2],
    #[serde(flatten)]
    results: Results,
    /// The numbers of pairs in which the player scored 0, ½, 1, 1½ and 2 points.
    pentanomial: [u64; 5],
    pairs: u64,
    distinct_pairs: u64,
    /// The number of independent pairs that the pairs are worth. Pairs that share many moves count
    /// for less.
    effective_pairs: f64,
    #[serde(flatten)]
    lead: Estimate,
    /// The statistics by the normal approximation, as chess engine tools report them.
    normal: Option<NormalFigures>,
    /// The player's mean lead in discs per game, over the pairs that were played to the end.
    disc_margin: Option<Mean>,
}

impl Results {
    fn of(pairing_result: &PairingResults) -> Self {
        let [wins, draws, losses] = pairing_result.results;
        Self { games: pairing_result.games(), wins, draws, losses }
    }

    fn reversed(self) -> Self {
        Self { wins: self.losses, losses: self.wins, ..self }
    }

    fn add(&mut self, more: Self) {
        self.games += more.games;
        self.wins += more.wins;
        self.draws += more.draws;
        self.losses += more.losses;
    }
}

impl Pairing {
    fn of(results: &PairingResults, entries: &[Entry], looks: InterimLooks) -> Self {
        let confidence = looks.for_intervals();
        let pairs = &results.pairs;
        Self {
            players: results.players.map(|player| entries[player].name.clone()),
            results: Results::of(results),
            pentanomial: pairs.pentanomial,
            pairs: pairs.count(),
            distinct_pairs: pairs.distinct(),
            effective_pairs: pairs.effective(),
            lead: results.lead(confidence),
            normal: pairs.normal_figures(confidence),
            disc_margin: pairs.margin(confidence),
        }
    }
}

impl HeadToHead {
    /// Builds the table of these ratings. `anchor` is the name of the player whose rating is to be 0.
    pub fn of(
        game: &dyn Game,
        pairings: &[PairingResults],
        entries: Vec<Entry>,
        ratings: &Ratings,
        anchor: Option<&str>,
        looks: InterimLooks,
    ) -> Self {
        // Ratings cannot be measured from a player that has not played.
        let has_played = |player: &usize| {
            pairings.iter().any(|it| it.players.contains(player) && it.games() > 0)
        };
        let wanted = entries.iter().position(|it| Some(&*it.name) == anchor).filter(has_played);
        let anchor = wanted.filter(|&anchor| !entries[anchor].unranked);
        let name = |player: usize| entries[player].name.clone();
        let rating = |player| {
            anchor.map_or_else(|| ratings.rating(player), |anchor| ratings.lead(player, anchor))
        };
        let mut table = Self {
            rating: None,
            has_verdict: pairings[0].lead(looks.for_verdicts()).excludes_zero(),
            score_decimals: game.info().score_decimals,
            pairings: pairings.iter().map(|it| Pairing::of(it, &entries, looks)).collect(),
            anchor: anchor.map(name),
            unranked_anchor: wanted.filter(|_| anchor.is_none()).map(name),
            sprt: None,
            standings: standings(pairings, entries, rating),
        };
        let standings = &mut table.standings;
        for standing in standings.iter_mut().filter(|_| anchor.is_none()) {
            standing.fixed = ratings.fixed_rating(standing.player).is_some();
        }
        for place in 1..standings.iter().filter(|it| !it.entry.unranked).count() {
            let [above, below] = [place - 1, place].map(|it| standings[it].player);
            // The games say nothing about the gap between two fixed ratings.
            let is_fixed = ratings.fixed_rating(above).and(ratings.fixed_rating(below)).is_some();
            standings[place - 1].lead = (!is_fixed).then(|| ratings.lead(above, below));
        }
        table
    }

    /// Rates the first player against the rungs of the ladder, whose ratings are fixed. The rungs
    /// that it has not met are left out.
    pub fn on_ladder(
        game: &dyn Game,
        pairings: &[PairingResults],
        entries: Vec<Entry>,
        goal: &RatingGoal,
    ) -> Self {
        let fixed = [None].into_iter().chain(goal.rung_ratings.iter().copied().map(Some));
        let ratings = Ratings::fit_on_scale(fixed.collect(), pairings, Confidence::PLAIN);
        let estimate = if entries[0].unranked { Estimate::default() } else { ratings.rating(0) };
        let rating = LadderRating {
            name: entries[0].name.clone(),
            estimate,
            is_precise: estimate.is_within(goal.precision),
            is_out_of_range: goal.is_out_of_range(&estimate),
            precision: goal.precision,
        };
        let mut table = Self::of(game, pairings, entries, &ratings, None, InterimLooks::ONE);
        table.pairings.retain(|it| it.results.games > 0);
        table.standings.retain(|it| !it.fixed || it.results.games > 0);
        table.standings.iter_mut().for_each(|it| it.lead = None);
        Self { rating: Some(rating), ..table }
    }

    pub fn entries(&self) -> Vec<&Entry> {
        self.standings.iter().map(|standing| &standing.entry).collect()
    }

    /// Returns each player's entry, rating and number of games, best first.
    pub fn ratings(&self) -> impl Iterator<Item = (&Entry, Estimate, u64)> {
        self.standings.iter().map(|it| (&it.entry, it.rating, it.results.games))
    }
}

/// Returns the players, best first. `rating` is given a player's index.
fn standings(
    pairings: &[PairingResults],
    entries: Vec<Entry>,
    rating: impl Fn(usize) -> Estimate,
) -> Vec<Standing> {
    let mut results = vec![Results::default(); entries.len()];
    for pairing in pairings {
        results[pairing.players[0]].add(Results::of(pairing));
        results[pairing.players[1]].add(Results::of(pairing).reversed());
    }
    let standing = |(player, entry): (usize, Entry)| {
        let rating = if entry.unranked { Estimate::default() } else { rating(player) };
        Standing { player, entry, results: results[player], rating, lead: None, fixed: false }
    };
    let mut standings = Vec::from_iter(entries.into_iter().enumerate().map(standing));
    let elo = |standing: &Standing| standing.rating.elo.unwrap_or(f64::NEG_INFINITY);
    standings
        .sort_by(|a, b| a.entry.unranked.cmp(&b.entry.unranked).then(elo(b).total_cmp(&elo(a))));
    standings
}

#[cfg(test)]
mod tests;
