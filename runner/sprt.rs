//! The state of a running sequential probability ratio test (SPRT). Pairs of games are counted
//! strictly in schedule order, because the pairs that finish first are a biased sample. As a
//! result, the outcome is the same at any concurrency.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use crate::arbiter::GameResult;
use crate::plan::TournamentSpec;
use crate::stats::{EloModel, Sprt};
use crate::text::counted;

/// After the openings have wrapped around, the test stops when this many pairs in a row repeat
/// earlier pairs, because no new games can be expected.
const MAX_REPEATS_IN_A_ROW: u64 = 20;

pub struct SprtState {
    outcome: Outcome,
    /// The index of the first pair that has not been counted yet.
    next: u64,
    /// Finished games that wait for their pair to be counted, by game id. Each entry holds the
    /// first player's half points and a hash of the game.
    pending: HashMap<u64, (usize, u64)>,
    seen: HashSet<u64>,
    repeats_in_a_row: u64,
    openings: u64,
    max_pairs: u64,
}

#[derive(Clone, Serialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// The reason why the test ended, or `None` while it is running.
    pub ended_by: Option<Ending>,
    pub llr: f64,
    pub lower: f64,
    pub upper: f64,
    #[serde(flatten)]
    pub test: Sprt,
    /// The number of pairs in which the first player scored 0, 0.5, 1, 1.5 and 2 points. Repeated
    /// pairs are left out.
    pub pentanomial: [u64; 5],
    pub repeated_pairs: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accepted,
    Rejected,
    Inconclusive,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Bound,
    Openings,
    Games,
}

impl SprtState {
    /// Returns the initial state, or `None` if the tournament is not an SPRT.
    pub fn of(plan: &TournamentSpec) -> Option<Self> {
        let test = plan.sprt?;
        let [lower, upper] = test.bounds();
        let verdict = Verdict::Inconclusive;
        Some(Self {
            outcome: Outcome {
                verdict,
                ended_by: None,
                llr: 0.0,
                lower,
                upper,
                test,
                pentanomial: [0; 5],
                repeated_pairs: 0,
            },
            next: 0,
            pending: HashMap::new(),
            seen: HashSet::new(),
            repeats_in_a_row: 0,
            openings: plan.openings.len() as u64,
            max_pairs: plan.games / 2,
        })
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn has_ended(&self) -> bool {
        self.outcome.ended_by.is_some()
    }

    pub fn add(&mut self, game: &GameResult) {
        if game.id >= 2 * self.next && !self.has_ended() {
            self.pending.entry(game.id).or_insert_with(|| game.half_points_and_hash());
        }
        while !self.has_ended()
            && [0, 1].iter().all(|half| self.pending.contains_key(&(2 * self.next + half)))
        {
            let [first, second] =
                [0, 1].map(|half| self.pending.remove(&(2 * self.next + half)).unwrap_or_default());
            self.next += 1;
            self.count_pair(first.0 + second.0, first.1 ^ second.1);
        }
    }

    fn count_pair(&mut self, half_points: usize, pair_hash: u64) {
        let outcome = &mut self.outcome;
        if self.seen.insert(pair_hash) {
            outcome.pentanomial[half_points] += 1;
            (outcome.llr, self.repeats_in_a_row) = (outcome.test.llr(outcome.pentanomial), 0);
        } else {
            outcome.repeated_pairs += 1;
            self.repeats_in_a_row += u64::from(self.next > self.openings);
        }
        (outcome.verdict, outcome.ended_by) = match outcome.llr {
            llr if llr >= outcome.upper => (Verdict::Accepted, Some(Ending::Bound)),
            llr if llr <= outcome.lower => (Verdict::Rejected, Some(Ending::Bound)),
            _ if self.repeats_in_a_row == MAX_REPEATS_IN_A_ROW => {
                (Verdict::Inconclusive, Some(Ending::Openings))
            }
            _ => (Verdict::Inconclusive, (self.next == self.max_pairs).then_some(Ending::Games)),
        };
    }
}

impl Outcome {
    pub fn standing(&self) -> String {
        format!("LLR {:.2} ({:.2} to {:.2})", self.llr, self.lower, self.upper)
    }
}

/// Scripts depend on the first two words of this text.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Sprt { elo0, elo1, model, .. } = self.test;
        let unit = if model == EloModel::Logistic { "Elo" } else { "nElo" };
        let (verdict, why) = match (self.verdict, self.ended_by) {
            (Verdict::Accepted, _) => ("accepted", format!("a lead of {elo1} {unit} fits the games better than one of {elo0}")),
            (Verdict::Rejected, _) => ("rejected", format!("a lead of {elo0} {unit} fits the games better than one of {elo1}")),
            (_, Some(Ending::Openings)) => ("inconclusive", "the openings are used up, and the players only repeat their games; for Reversi, the `openings` command makes more".to_owned()),
            (_, Some(_)) => ("inconclusive", "it reached its limit of games; to go on, repeat its command with more games, --out and --extend".to_owned()),
            (_, None) => ("unfinished", "it has no verdict yet".to_owned()),
        };
        write!(
            f,
            "SPRT {verdict}: {why}. {} after {}.",
            self.standing(),
            counted(self.pentanomial.iter().sum(), "pair")
        )
    }
}
