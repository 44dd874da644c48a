//! The results of games between two players: ratings, pairings and an SPRT.

mod sheets;
mod tally;

use serde::Serialize;
pub use tally::Tally;

use super::summary::Entry;
use crate::plan::Plan;
use crate::sequence::Outcome;
use crate::stats::{Estimate, Mean, Meeting, NormalFigures, Ratings};

#[derive(Serialize)]
pub struct Duels {
    /// Best first.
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
    /// Over the next player in the standings.
    lead: Option<Estimate>,
}

/// Seen from the first of its players.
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
    /// In a game, over the pairs that were played out.
    disc_margin: Option<Mean>,
}

impl Results {
    fn of(meeting: &Meeting) -> Self {
        let [wins, draws, losses] = meeting.results;
        Self { games: meeting.games(), wins, draws, losses }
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

impl Duels {
    pub fn of(plan: &Plan, tally: &Tally, entry: impl Fn(usize) -> Entry) -> Self {
        let name = |player: usize| plan.players[player].name.clone();
        let pairing = |meeting: &Meeting| Pairing {
            players: meeting.players.map(name),
            results: Results::of(meeting),
            pentanomial: meeting.pairs.pentanomial,
            pairs: meeting.pairs.count(),
            distinct_pairs: meeting.pairs.distinct(),
            lead: meeting.lead(),
            normal: meeting.pairs.normal_figures(),
            disc_margin: meeting.pairs.margin(),
        };
        Self {
            standings: standings(plan, tally, entry),
            pairings: tally.meetings.iter().map(pairing).collect(),
            anchor: anchor(plan, tally).map(name),
            sprt: tally.sequence.as_ref().map(|sequence| sequence.outcome().clone()),
        }
    }

    pub fn entries(&self) -> Vec<&Entry> {
        self.standings.iter().map(|standing| &standing.entry).collect()
    }
}

/// Nobody can be measured from a player that has not played.
fn anchor(plan: &Plan, tally: &Tally) -> Option<usize> {
    let anchor =
        plan.players.iter().position(|player| plan.anchor.as_ref() == Some(&player.name))?;
    let has_played = |meeting: &Meeting| meeting.players.contains(&anchor) && meeting.games() > 0;
    tally.meetings.iter().any(has_played).then_some(anchor)
}

fn standings(plan: &Plan, tally: &Tally, entry: impl Fn(usize) -> Entry) -> Vec<Standing> {
    let count = plan.players.len();
    let mut results = vec![Results::default(); count];
    for meeting in &tally.meetings {
        results[meeting.players[0]].add(Results::of(meeting));
        results[meeting.players[1]].add(Results::of(meeting).reversed());
    }
    let ratings = Ratings::fit(count, &tally.meetings);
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
