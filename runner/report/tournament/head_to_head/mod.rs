//! The results of games between two players: ratings, pairings and an SPRT (a test that stops a
//! match as soon as its result is clear).
//!
//! A pairing is two players that meet, and all their games. A pair is two of those games, with the
//! same opening and the colours swapped.

mod tables;
mod tally;

use serde::Serialize;
pub use tally::Tally;

use super::summary::Entry;
use crate::plan::TournamentSpec;
use crate::sprt::Outcome;
use crate::stats::{Estimate, InterimLooks, Mean, NormalFigures, PairingResults, Ratings};

#[derive(Serialize)]
pub struct HeadToHead {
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

#[derive(Clone, Copy, Default, Serialize)]
struct Results {
    games: u64,
    wins: u64,
    draws: u64,
    losses: u64,
}

#[derive(Serialize)]
struct Standing {
    /// The player's index in the tournament.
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

impl HeadToHead {
    pub fn of(
        plan: &TournamentSpec,
        tally: &Tally,
        entries: Vec<Entry>,
        looks: InterimLooks,
    ) -> Self {
        let confidence = looks.for_intervals();
        let name = |player: usize| plan.players[player].name.clone();
        let pairing = |pairing_result: &PairingResults| Pairing {
            players: pairing_result.players.map(name),
            results: Results::of(pairing_result),
            pentanomial: pairing_result.pairs.pentanomial,
            pairs: pairing_result.pairs.count(),
            distinct_pairs: pairing_result.pairs.distinct(),
            effective_pairs: pairing_result.pairs.effective(),
            lead: pairing_result.lead(confidence),
            normal: pairing_result.pairs.normal_figures(confidence),
            disc_margin: pairing_result.pairs.margin(confidence),
        };
        let ratings = Ratings::fit(plan.players.len(), &tally.pairing_results, confidence);
        let wanted_anchor = anchor(plan, tally);
        let anchor = wanted_anchor.filter(|&anchor| !entries[anchor].unranked);
        Self {
            standings: standings(tally, entries, &ratings, anchor),
            has_verdict: tally.pairing_results[0].lead(looks.for_verdicts()).excludes_zero(),
            score_decimals: plan.game.info().score_decimals,
            pairings: tally.pairing_results.iter().map(pairing).collect(),
            anchor: anchor.map(name),
            unranked_anchor: wanted_anchor.filter(|_| anchor.is_none()).map(name),
            sprt: tally.sprt_state.as_ref().map(|sprt_state| sprt_state.outcome().clone()),
        }
    }

    pub fn entries(&self) -> Vec<&Entry> {
        self.standings.iter().map(|standing| &standing.entry).collect()
    }
}

/// Returns the index of the anchor player. Returns `None` if there is no anchor or it has not
/// played, because ratings cannot then be measured from it.
fn anchor(plan: &TournamentSpec, tally: &Tally) -> Option<usize> {
    let anchor =
        plan.players.iter().position(|player| plan.anchor.as_ref() == Some(&player.name))?;
    let has_played = |pairing_result: &PairingResults| {
        pairing_result.players.contains(&anchor) && pairing_result.games() > 0
    };
    tally.pairing_results.iter().any(has_played).then_some(anchor)
}

fn standings(
    tally: &Tally,
    entries: Vec<Entry>,
    ratings: &Ratings,
    anchor: Option<usize>,
) -> Vec<Standing> {
    let mut results = vec![Results::default(); entries.len()];
    for pairing_result in &tally.pairing_results {
        results[pairing_result.players[0]].add(Results::of(pairing_result));
        results[pairing_result.players[1]].add(Results::of(pairing_result).reversed());
    }
    let rating = |player| {
        anchor.map_or_else(|| ratings.rating(player), |anchor| ratings.lead(player, anchor))
    };
    let standing = |(player, entry): (usize, Entry)| {
        let rating = if entry.unranked { Estimate::default() } else { rating(player) };
        Standing { player, entry, results: results[player], rating, lead: None }
    };
    let mut standings = Vec::from_iter(entries.into_iter().enumerate().map(standing));
    let elo = |standing: &Standing| standing.rating.elo.unwrap_or(f64::NEG_INFINITY);
    standings
        .sort_by(|a, b| a.entry.unranked.cmp(&b.entry.unranked).then(elo(b).total_cmp(&elo(a))));
    for place in 1..standings.iter().filter(|it| !it.entry.unranked).count() {
        let lead = ratings.lead(standings[place - 1].player, standings[place].player);
        standings[place - 1].lead = Some(lead);
    }
    standings
}

#[cfg(test)]
mod tests;
