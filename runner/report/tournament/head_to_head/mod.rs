//! The results of games between two players: ratings, pairings and an SPRT.

mod tables;
mod tally;

use serde::Serialize;
pub use tally::Tally;

use super::summary::Entry;
use crate::plan::TournamentSpec;
use crate::sprt::Outcome;
use crate::stats::{Estimate, Mean, NormalFigures, PairResults, Ratings};

#[derive(Serialize)]
pub struct HeadToHead {
    /// The players, best first.
    standings: Vec<Standing>,
    pairings: Vec<Pairing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anchor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sprt: Option<Outcome>,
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
    pentanomial: [u64; 5],
    pairs: u64,
    distinct_pairs: u64,
    #[serde(flatten)]
    lead: Estimate,
    normal: Option<NormalFigures>,
    /// The mean disc margin per game, over the pairs that were played to the end.
    disc_margin: Option<Mean>,
}

impl Results {
    fn of(pair_result: &PairResults) -> Self {
        let [wins, draws, losses] = pair_result.results;
        Self { games: pair_result.games(), wins, draws, losses }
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
    pub fn of(plan: &TournamentSpec, tally: &Tally, entry: impl Fn(usize) -> Entry) -> Self {
        let name = |player: usize| plan.players[player].name.clone();
        let pairing = |pair_result: &PairResults| Pairing {
            players: pair_result.players.map(name),
            results: Results::of(pair_result),
            pentanomial: pair_result.pairs.pentanomial,
            pairs: pair_result.pairs.count(),
            distinct_pairs: pair_result.pairs.distinct(),
            lead: pair_result.lead(),
            normal: pair_result.pairs.normal_figures(),
            disc_margin: pair_result.pairs.margin(),
        };
        Self {
            standings: standings(plan, tally, entry),
            pairings: tally.pair_results.iter().map(pairing).collect(),
            anchor: anchor(plan, tally).map(name),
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
    let has_played = |pair_result: &PairResults| {
        pair_result.players.contains(&anchor) && pair_result.games() > 0
    };
    tally.pair_results.iter().any(has_played).then_some(anchor)
}

fn standings(
    plan: &TournamentSpec,
    tally: &Tally,
    entry: impl Fn(usize) -> Entry,
) -> Vec<Standing> {
    let count = plan.players.len();
    let mut results = vec![Results::default(); count];
    for pair_result in &tally.pair_results {
        results[pair_result.players[0]].add(Results::of(pair_result));
        results[pair_result.players[1]].add(Results::of(pair_result).reversed());
    }
    let ratings = Ratings::fit(count, &tally.pair_results);
    let anchor = anchor(plan, tally);
    let rating = |player| {
        anchor.map_or_else(|| ratings.rating(player), |anchor| ratings.lead(player, anchor))
    };
    let mut ranked: Vec<_> = (0..count).map(|player| (player, rating(player))).collect();
    let elo = |rating: &Estimate| rating.elo.unwrap_or(f64::NEG_INFINITY);
    ranked.sort_by(|(_, a), (_, b)| elo(b).total_cmp(&elo(a)));
    let standing = |(rank, &(player, rating)): (usize, &(usize, Estimate))| Standing {
        entry: entry(player),
        results: results[player],
        rating,
        lead: ranked.get(rank + 1).map(|&(next, _)| ratings.lead(player, next)),
    };
    ranked.iter().enumerate().map(standing).collect()
}
