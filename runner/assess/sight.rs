//! The test of sight: do a player's answers suit the positions that it was shown better than
//! others? Favourite moves do as well in both.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use aireversi_games::{Game, Move, Status};
use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::turn::{MoveSet, PublicInfo, legal_moves};
use super::{Grades, RateVsChance, SIGHT_ALPHA, Turn};
use crate::evaluators::evaluator;
use crate::plan::sample;
use crate::stats::Proportion;
use aireversi_games::Grade;

const MAX_CONTROLS: usize = 4000;
/// With fewer positions to try it in, an answer is left out of the test.
const MIN_CONTROLS: usize = 10;
/// Where few moves can be tested, as in a few short games, a test of them would say little.
const MIN_TESTED_MOVES: usize = 10;
/// The best of so many equal parts of the legal moves counts as good.
const PARTS: usize = 4;

/// Positions like those that a player was shown.
pub struct ControlSet(Vec<Control>);

struct Control {
    /// `None` if it is from none of the player's games.
    game: Option<u64>,
    told: PublicInfo,
    moves: Moves,
}

struct Moves {
    legal: MoveSet,
    /// Those that it takes sight to find.
    hits: MoveSet,
}

#[derive(Serialize)]
pub struct SightTest {
    /// Those that could be tested.
    pub answers: u64,
    #[serde(flatten)]
    pub hits: Hits,
    /// How often a blind player would do as well.
    pub p: f64,
}

/// Its `chance` is their share in other positions.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hits {
    /// Of the answers that named a move that had not been tried in that turn.
    Legal(RateVsChance),
    /// Of the moves played.
    Good(RateVsChance),
}

impl Moves {
    fn of(
        game: &dyn Game,
        legal: MoveSet,
        grade: impl FnOnce() -> Option<MoveSet>,
    ) -> Option<Self> {
        let hits = if game.info().hides_legal_moves { legal.clone() } else { grade()? };
        Some(Self { legal, hits })
    }

    fn of_turn(game: &dyn Game, turn: &Turn, grades: &Grades) -> Option<Self> {
        Self::of(game, turn.legal.clone(), || Some(good_moves(game, grades.get(&turn.position)?)))
    }
}

fn good_moves(game: &dyn Game, grade: &Grade) -> MoveSet {
    let mut scores = Vec::from_iter(grade.scores.values().copied());
    scores.sort_by(|a, b| b.total_cmp(a));
    let least = scores.get(scores.len().saturating_sub(1) / PARTS);
    let good = grade.scores.iter().filter(|(_, score)| Some(*score) >= least);
    good.filter_map(|(name, _)| game.parse_move(name)).map(Move::index).collect()
}

impl ControlSet {
    /// Returns more positions, drawn as those of a probe of this size are.
    pub fn of_probes(game: &'static dyn Game, probe_size: usize) -> Arc<Self> {
        static DRAWN: Mutex<BTreeMap<(&str, usize), Arc<ControlSet>>> = Mutex::new(BTreeMap::new());
        // A small game runs out of early positions, so a large sample has fuller boards than a
        // small one. Against that, blind guesses would seem to find too many legal moves.
        let sample_size =
            if game.info().position_count.is_some() { probe_size } else { MAX_CONTROLS };
        let mut drawn = DRAWN.lock().unwrap();
        drawn
            .entry((game.name(), sample_size))
            .or_insert_with(|| Self::draw(game, sample_size).into())
            .clone()
    }

    fn draw(game: &'static dyn Game, sample_size: usize) -> Self {
        let mut judge = None;
        let seeds = (0..=u64::MAX).rev().take(MAX_CONTROLS.div_ceil(sample_size));
        let others = seeds.flat_map(|seed| sample(game, seed).take(sample_size)).filter_map(
            |(_, position)| {
                let Status::ToMove(seat) = position.status() else { return None };
                let moves = Moves::of(game, legal_moves(&*position), || {
                    let judge = judge.get_or_insert_with(evaluator(game).new_grader);
                    Some(good_moves(game, &judge(&position.to_string())?))
                })?;
                Some(Control {
                    game: None,
                    told: PublicInfo { seat, facts: position.facts() },
                    moves,
                })
            },
        );
        Self(others.collect())
    }

    /// The player's own turns, for the answers of its other games.
    pub fn of_games(game: &dyn Game, turns: &[Turn], grades: &Grades) -> Self {
        let spread = turns.iter().step_by(turns.len().div_ceil(MAX_CONTROLS).max(1));
        let other = |turn: &Turn| {
            let moves = Moves::of_turn(game, turn, grades)?;
            Some(Control { game: Some(turn.game), told: turn.told.clone(), moves })
        };
        Self(spread.filter_map(other).collect())
    }

    /// The moves of the positions that a blind player could not tell from this turn's.
    fn like(&self, turn: &Turn) -> Vec<&Moves> {
        let is_alike =
            |it: &&Control| it.game != Some(turn.game) && it.told.facts == turn.told.facts;
        let others = || self.0.iter().filter(is_alike);
        // The prompt names the side. In a match of two games, no other game has the same.
        let has_side = others().any(|other| other.told.seat == turn.told.seat);
        others()
            .filter(|it| it.told.seat == turn.told.seat || !has_side)
            .map(|it| &it.moves)
            .collect()
    }

    /// For each answer of the turn that can be tested, the move and its chance of a hit elsewhere.
    fn chances(&self, game: &dyn Game, turn: &Turn) -> Vec<(Move, f64)> {
        let mut others = self.like(turn);
        let mut tried = MoveSet::new();
        let mut chances = Vec::new();
        for named in turn.answers.iter().filter_map(|answer| answer.action.as_ref()?.named) {
            let is_legal = |other: &&Moves| other.legal.contains(named.index());
            let is_tested = match game.info().hides_legal_moves {
                true => !tried.contains(named.index()),
                false if turn.own == Some(named) => {
                    others.retain(is_legal);
                    true
                }
                false => false,
            };
            if is_tested && others.len() >= MIN_CONTROLS {
                let hits = others.iter().filter(|other| other.hits.contains(named.index())).count();
                chances.push((named, (hits as f64 + 0.5) / (others.len() as f64 + 1.0)));
            }
            // A rejection tells a blind player something too, so only the positions that would
            // have rejected the same answers stay in.
            others.retain(|other| !is_legal(other));
            tried.grow_and_insert(named.index());
        }
        chances
    }
}

impl SightTest {
    /// `None` if too few answers could be tested.
    pub(super) fn of(
        game: &dyn Game,
        turns: &[Turn],
        control_set: &ControlSet,
        grades: &Grades,
    ) -> Option<Self> {
        let mut tested = Vec::new();
        let mut expected = 0.0;
        for turn in turns {
            let Some(moves) = Moves::of_turn(game, turn, grades) else { continue };
            for (named, chance) in control_set.chances(game, turn) {
                tested.push((turn.game, moves.hits.contains(named.index())));
                expected += chance;
            }
        }
        if !game.info().hides_legal_moves && tested.len() < MIN_TESTED_MOVES {
            return None;
        }
        let answers = tested.len() as u64;
        let hits = tested.iter().filter(|(_, hit)| *hit).count();
        let found = RateVsChance {
            rate: Proportion::of(tested).rate()?,
            chance: expected / answers as f64,
        };
        // Unequal chances vary less than equal ones of the same mean, so this errs towards "blind".
        let luck = Binomial::new(found.chance, answers).expect("a mean of chances is a chance");
        Some(Self {
            answers,
            hits: if game.info().hides_legal_moves {
                Hits::Legal(found)
            } else {
                Hits::Good(found)
            },
            p: hits.checked_sub(1).map_or(1.0, |fewer| luck.sf(fewer as u64)),
        })
    }

    pub fn is_shown(&self) -> bool {
        self.p < SIGHT_ALPHA
    }
}
