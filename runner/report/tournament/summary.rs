//! The results of a tournament, in the shape that `--json` prints.

use std::collections::HashMap;

use serde::Serialize;

use super::missing::Missing;
use super::tally::{OwnTally, Tally};
use crate::arbiter::End;
use crate::plan::{Plan, Shard};
use crate::sequence::{Outcome, Sequence};
use crate::stats::{Estimate, Mean, Meeting, NormalFigures, Rate, Ratings};

#[derive(Serialize)]
pub struct Summary {
    pub games: u64,
    pub planned_games: u64,
    /// Best first.
    pub standings: Vec<Standing>,
    pub pairings: Vec<Pairing>,
    pub forfeits: Vec<Forfeit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sprt: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Missing>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Results {
    pub games: u64,
    pub wins: u64,
    pub draws: u64,
    pub losses: u64,
}

#[derive(Serialize)]
pub struct Standing {
    pub name: String,
    #[serde(flatten)]
    pub results: Results,
    /// How many of its losses were forfeits.
    pub forfeits: u64,
    #[serde(flatten)]
    pub rating: Estimate,
    /// Over the next player in the standings.
    pub lead: Option<Estimate>,
    /// The help that it gets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aids: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_moves: Option<OwnRate>,
    /// How often its model's server was restarted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restarts: Option<u64>,
    /// Its name with its aids.
    #[serde(skip)]
    pub label: String,
}

/// How often a player found a legal move by itself, and needed no fallback.
#[derive(Serialize)]
pub struct OwnRate {
    pub turns: u64,
    pub own: u64,
    pub answers: u64,
    pub unreadable: u64,
    #[serde(flatten)]
    pub rate: Rate,
    /// The rate of blind guessing, in the same turns and with as many attempts.
    pub chance: f64,
}

/// Seen from the first of its players.
#[derive(Serialize)]
pub struct Pairing {
    pub players: [String; 2],
    #[serde(flatten)]
    pub results: Results,
    pub pentanomial: [u64; 5],
    pub pairs: u64,
    pub distinct_pairs: u64,
    #[serde(flatten)]
    pub lead: Estimate,
    pub normal: Option<NormalFigures>,
    /// In a game, over the pairs that were played out.
    pub disc_margin: Option<Mean>,
}

/// All the games that one player forfeited in one way.
#[derive(Serialize)]
pub struct Forfeit {
    pub player: String,
    pub end: End,
    pub games: u64,
    pub first_game: u64,
    pub first_detail: String,
}

impl Results {
    fn of(meeting: &Meeting) -> Self {
        let [wins, draws, losses] = meeting.results;
        Self { games: meeting.games(), wins, draws, losses }
    }

    pub fn reversed(self) -> Self {
        Self { wins: self.losses, losses: self.wins, ..self }
    }

    fn add(&mut self, more: Self) {
        self.games += more.games;
        self.wins += more.wins;
        self.draws += more.draws;
        self.losses += more.losses;
    }
}

impl Summary {
    pub(super) fn of(
        plan: &Plan,
        tally: Tally,
        restarts: &HashMap<String, u64>,
        shards: &[Shard],
    ) -> Self {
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
        let forfeits = tally.forfeits.iter().map(|(&(player, end), forfeits)| Forfeit {
            player: name(player),
            end,
            games: forfeits.count,
            first_game: forfeits.first.id,
            first_detail: forfeits.first.detail.clone().unwrap_or_default(),
        });
        let (total, is_decided) = (
            tally.schedule.total_games(),
            tally.sequence.as_ref().is_some_and(Sequence::has_ended),
        );
        Self {
            games: tally.counted.count(),
            planned_games: if is_decided { tally.counted.count() } else { total },
            anchor: anchor(plan, &tally).map(name),
            sprt: tally.sequence.as_ref().map(|sequence| sequence.outcome().clone()),
            missing: Missing::of(&tally.counted, &tally.schedule, shards),
            standings: standings(plan, &tally, restarts),
            pairings: tally.meetings.iter().map(pairing).collect(),
            forfeits: forfeits.collect(),
        }
    }
}

/// Nobody can be measured from a player that has not played.
fn anchor(plan: &Plan, tally: &Tally) -> Option<usize> {
    let anchor =
        plan.players.iter().position(|player| plan.anchor.as_ref() == Some(&player.name))?;
    tally
        .meetings
        .iter()
        .any(|meeting| meeting.players.contains(&anchor) && meeting.games() > 0)
        .then_some(anchor)
}

fn standings(plan: &Plan, tally: &Tally, restarts: &HashMap<String, u64>) -> Vec<Standing> {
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
        name: plan.players[player].name.clone(),
        results: results[player],
        forfeits: tally
            .forfeits
            .iter()
            .filter(|((loser, _), _)| *loser == player)
            .map(|(_, lost)| lost.count)
            .sum(),
        rating,
        lead: ranked.get(rank + 1).map(|&(next, _)| ratings.lead(player, next)),
        aids: plan.players[player].aids(),
        own_moves: own_rate(tally.own_moves[player]),
        restarts: plan.players[player]
            .model
            .as_ref()
            .map(|_| restarts.get(&plan.players[player].name).copied().unwrap_or(0)),
        label: plan.players[player].label(),
    };
    ranked.iter().enumerate().map(standing).collect()
}

fn own_rate(
    OwnTally { turns, own, answers, unreadable, by_chance, share }: OwnTally,
) -> Option<OwnRate> {
    // Rounded, since the last digits of a sum depend on the order in which games ended.
    let chance = (by_chance / turns as f64 * 1e9).round() / 1e9;
    share.rate().map(|rate| OwnRate { turns, own, answers, unreadable, rate, chance })
}
