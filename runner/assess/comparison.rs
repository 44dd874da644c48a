//! Compares the players of a probe in pairs, on the positions that both have answered.
//!
//! A probe is a run that asks each player about the same fixed positions. `InterimLooks` says how
//! often its results could have been seen, and so how strict the intervals must be.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BoardReading, Turn};
use crate::plan::{MODEL_KEY, PlayerSpec};
use crate::stats::{InterimLooks, Paired};
use crate::text::{Bilingual, tr};
use aireversi_games::Grade;

/// With this many players or fewer, every pair is compared.
const FEW_PLAYERS: usize = 4;

/// The required sample size is calculated for the observed difference, or for this one if the
/// observed one is smaller.
const MIN_DETECTABLE_DIFFERENCE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Whether the player found a legal move within its attempts.
    Own,
    /// Whether its first attempt was legal.
    FirstLegal,
    /// Whether its first reply was the requested JSON object and nothing else.
    Strict,
    /// The share of squares that it got right when it wrote down the board.
    Squares,
    /// Whether the player chose a best move. This is used for games in which legal moves are easy
    /// to find.
    Best,
    /// The quality of the player's own move, from 0 for the worst legal move to 1 for the best.
    Quality,
}

/// One player's scores, from 0 to 1, by measure and position.
#[derive(Default)]
pub struct Scores(BTreeMap<Measure, BTreeMap<usize, f64>>);

#[derive(Serialize)]
pub struct Comparison {
    pub players: [String; 2],
    /// The settings in which the two players differ.
    pub differ_in: Vec<String>,
    /// Whether the players use different models and also differ in how they were asked, so that a
    /// difference in score cannot be put down to the model.
    pub unfair: bool,
    pub measure: Measure,
    pub positions: usize,
    /// The first player's mean score minus the second's. Its interval, from `low` to `high`, is
    /// corrected for the number of comparisons.
    pub difference: f64,
    pub low: f64,
    pub high: f64,
    /// The sample size needed to decide which player scores higher. `None` if this sample already
    /// decides it.
    pub needed: Option<Needed>,
}

/// The number of positions needed to detect `difference` with a probability of 80%.
#[derive(Serialize)]
pub struct Needed {
    pub positions: u64,
    pub difference: f64,
    /// The number needed if this probe is extended, which makes its tests stricter.
    #[serde(skip)]
    pub positions_if_extended: u64,
}

impl Comparison {
    /// Returns whether the interval excludes 0, but not by enough for a verdict before the probe's
    /// end.
    pub fn is_too_early(&self) -> bool {
        self.needed.is_some() && !(self.low..=self.high).contains(&0.0)
    }

    /// Returns whether the difference is not significant, and its interval also rules out any
    /// difference large enough to matter.
    pub fn is_negligible(&self) -> bool {
        self.needed.as_ref().is_some_and(|needed| self.high.max(-self.low) < needed.difference)
    }
}

impl Measure {
    pub fn title(self) -> Bilingual {
        match self {
            Self::Own => tr!("Own move", "自力の着手"),
            Self::FirstLegal => tr!("Legal at once", "1 回目で合法手"),
            Self::Strict => tr!("Strict format", "形式の厳守"),
            Self::Squares => tr!("Board read", "盤面の読み取り"),
            Self::Best => tr!("Best move", "最善手"),
            Self::Quality => tr!("Quality of move", "手の質"),
        }
    }
}

impl Scores {
    pub fn add_turn(&mut self, position: usize, turn: &Turn) {
        self.add(Measure::Own, position, Some(turn.own.is_some().into()));
        self.add(Measure::FirstLegal, position, Some(turn.is_legal_at_once().into()));
        self.add(
            Measure::Strict,
            position,
            turn.answers.first().and_then(|answer| answer.strict).map(f64::from),
        );
    }

    /// Records whether the player chose a best move. A turn in which it found no legal move counts
    /// as a miss.
    pub fn add_best_move(&mut self, position: usize, turn: &Turn, grade: &Grade) {
        let loss = turn.own.and_then(|own| grade.loss(own.name()));
        self.add(Measure::Best, position, Some((loss == Some(0.0)).into()));
    }

    /// Records the quality of the player's move. Nothing is recorded if it found no move, or if all
    /// legal moves are equally good.
    pub fn add_quality(&mut self, position: usize, turn: &Turn, grade: &Grade) {
        let max_loss = grade.max_loss();
        let loss = turn.own.and_then(|own| grade.loss(own.name())).filter(|_| max_loss > 0.0);
        self.add(Measure::Quality, position, loss.map(|loss| 1.0 - loss / max_loss));
    }

    pub fn add_reading(&mut self, position: usize, board_reading: &BoardReading) {
        self.add(Measure::Squares, position, board_reading.accuracy());
    }

    /// Returns whether this player finds a legal move, or a best move, significantly more often
    /// than `other`.
    pub fn beats(&self, other: &Self, looks: InterimLooks) -> bool {
        let mut by_measure = self.differences_from(other);
        by_measure.retain(|(measure, _)| {
            matches!(measure, Measure::Own | Measure::FirstLegal | Measure::Best)
        });
        by_measure.iter().any(|(_, differences)| {
            Paired::of(differences, by_measure.len().max(2), looks.for_verdicts()).difference().low
                > 0.0
        })
    }

    fn turns(&self) -> u64 {
        self.0.get(&Measure::Own).map_or(0, BTreeMap::len) as u64
    }

    fn add(&mut self, measure: Measure, position: usize, score: Option<f64>) {
        self.0.entry(measure).or_default().extend(score.map(|score| (position, score)));
    }

    /// Returns this player's scores minus those of `other`, by measure and position. A measure in
    /// which they never differ is omitted, unless it is the main measure: `Best` if that was
    /// scored, and otherwise `Own`.
    fn differences_from(&self, other: &Self) -> Vec<(Measure, Vec<f64>)> {
        let by_measure = self.0.iter().filter_map(|(&measure, own)| {
            let theirs = other.0.get(&measure)?;
            let differences =
                own.iter().filter_map(|(position, score)| Some(score - theirs.get(position)?));
            Some((measure, Vec::from_iter(differences)))
        });
        let main = if self.0.contains_key(&Measure::Best) { Measure::Best } else { Measure::Own };
        let is_informative = |(measure, differences): &(Measure, Vec<f64>)| {
            differences.iter().any(|&difference| difference != 0.0 || *measure == main)
        };
        by_measure.filter(is_informative).collect()
    }
}

pub fn compare(players: &[PlayerSpec], scores: &[Scores], looks: InterimLooks) -> Vec<Comparison> {
    let rows = pairs(players).into_iter().flat_map(|[a, b]| {
        scores[a].differences_from(&scores[b]).into_iter().map(move |one| ([a, b], one))
    });
    let rows: Vec<_> = rows.collect();
    let comparison = |&([a, b], (measure, ref differences)): &([usize; 2], (Measure, Vec<f64>))| {
        let paired = |confidence| Paired::of(differences, rows.len(), confidence);
        let estimate = paired(looks.for_intervals()).difference();
        let for_verdict = paired(looks.for_verdicts()).difference();
        let difference = estimate.mean.abs().max(MIN_DETECTABLE_DIFFERENCE);
        // A position may yield no score for this measure. If only half of the positions asked gave
        // one, for example, the required number of positions is doubled.
        let asked = scores[a].turns().min(scores[b].turns());
        let given = differences.len() as u64;
        let positions = |looks: InterimLooks| {
            // At least one more position is needed than the probe already has.
            let needed = paired(looks.for_intervals()).needed_for(difference);
            needed.max(given + 1) * asked.max(given) / given
        };
        let needed = Needed {
            positions: positions(looks),
            difference,
            positions_if_extended: positions(looks.after_extension()),
        };
        Comparison {
            players: [a, b].map(|player| players[player].name.clone()),
            differ_in: players[a].differences(&players[b]),
            unfair: !players[a].unfair_differences(&players[b]).is_empty(),
            measure,
            positions: differences.len(),
            difference: estimate.mean,
            low: estimate.low,
            high: estimate.high,
            needed: (for_verdict.low..=for_verdict.high).contains(&0.0).then_some(needed),
        }
    };
    rows.iter().map(comparison).collect()
}

/// Chooses the pairs of players to compare. Every comparison widens all the intervals, so with many
/// players not all pairs are compared. A player is then compared with the earlier variants of its
/// model that differ in at most one setting, and with the first other model that has the same
/// settings. If there are none, it is compared with the first player that uses its model, or else
/// with the first player of all.
fn pairs(players: &[PlayerSpec]) -> Vec<[usize; 2]> {
    let partners = |later: usize| {
        let differences = Vec::from_iter(
            players[..later].iter().map(|earlier| players[later].differences(earlier)),
        );
        let first_alike = differences.iter().position(|keys| *keys == [MODEL_KEY]);
        let is_near = |&earlier: &usize| match &differences[earlier][..] {
            _ if players.len() <= FEW_PLAYERS => true,
            [key] if key == MODEL_KEY => first_alike == Some(earlier),
            keys => keys.len() <= 1,
        };
        let mut partners: Vec<_> = (0..later).filter(is_near).collect();
        if partners.is_empty() {
            partners.push(
                differences
                    .iter()
                    .position(|keys| keys.iter().all(|key| key != MODEL_KEY))
                    .unwrap_or(0),
            );
        }
        partners.into_iter().map(move |earlier| [later, earlier])
    };
    (1..players.len()).flat_map(partners).collect()
}
