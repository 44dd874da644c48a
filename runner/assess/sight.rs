//! The sight test, which checks whether a player's answers fit the positions that it was shown
//! better than they fit control positions: similar positions that it was not shown. A blind player
//! with favourite moves does equally well in both.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use aireversi_games::{Game, Move, Status};
use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::turn::{MoveSet, PublicInfo, legal_moves};
use super::{Grades, RateVsChance, Turn, max_p_value_for_sight};
use crate::evaluators::evaluator;
use crate::plan::sample;
use crate::stats::{InterimLooks, Proportion};
use aireversi_games::Grade;

const MAX_CONTROLS: usize = 4000;
/// An answer is left out of the test if it has fewer control positions than this.
const MIN_CONTROLS: usize = 10;
/// The minimum sample size for the test of good moves. A smaller sample, such as a few short games,
/// would say little.
const MIN_TESTED_MOVES: usize = 10;
/// A move counts as good if it is in the best quarter of the legal moves.
const GOOD_MOVE_DIVISOR: usize = 4;

/// Control positions, which are similar to the positions that a player was shown.
pub struct ControlSet(Vec<Control>);

struct Control {
    /// The id of the game that the position comes from, or `None` if it was sampled.
    game: Option<u64>,
    public_info: PublicInfo,
    moves: Moves,
}

struct Moves {
    legal: MoveSet,
    /// The moves that a player is unlikely to find without seeing the board. In a game such as
    /// Reversi, where few moves are legal, these are the legal moves. In a game such as Tetris,
    /// they are the good moves.
    hits: MoveSet,
}

#[derive(Serialize)]
pub struct SightTest {
    /// The number of answers that could be tested.
    pub answers: u64,
    #[serde(flatten)]
    pub hits: Hits,
    /// The p-value: the probability that a blind player would do at least as well.
    pub p: f64,
    /// The test is significant if `p` is lower than this.
    #[serde(skip)]
    significance_level: f64,
}

/// The share of tested answers that were hits. Its `chance` is the share of hits that the same
/// answers get in the control positions.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hits {
    /// The share of legal moves among the answers that named a move not yet tried in that turn.
    Legal(RateVsChance),
    /// The share of good moves among the moves played.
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
    let least = scores.get(scores.len().saturating_sub(1) / GOOD_MOVE_DIVISOR);
    let good = grade.scores.iter().filter(|(_, score)| Some(*score) >= least);
    good.filter_map(|(name, _)| game.parse_move(name)).map(Move::index).collect()
}

impl ControlSet {
    /// Returns control positions that are sampled in the same way as the positions of a probe (a
    /// run that asks about fixed positions) with `probe_size` positions.
    pub fn of_probes(game: &'static dyn Game, probe_size: usize) -> Arc<Self> {
        static CACHE: Mutex<BTreeMap<(&str, usize), Arc<ControlSet>>> = Mutex::new(BTreeMap::new());
        // In a small game, a large sample runs out of early positions, and so has fuller boards
        // than a small probe. Fewer moves are legal on those boards, so a blind player would seem
        // to beat chance. The controls of such a game therefore come from many samples of the
        // probe's own size.
        let sample_size =
            if game.info().position_count.is_some() { probe_size } else { MAX_CONTROLS };
        let mut cache = CACHE.lock().unwrap();
        cache
            .entry((game.name(), sample_size))
            .or_insert_with(|| Self::draw(game, sample_size).into())
            .clone()
    }

    fn draw(game: &'static dyn Game, sample_size: usize) -> Self {
        let mut grader = None;
        // The seeds count down from the largest, so that they are unlikely to be a probe's own.
        let seeds = (0..=u64::MAX).rev().take(MAX_CONTROLS.div_ceil(sample_size));
        let controls = seeds.flat_map(|seed| sample(game, seed).take(sample_size)).filter_map(
            |(_, position)| {
                let Status::ToMove(seat) = position.status() else { return None };
                let moves = Moves::of(game, legal_moves(&*position), || {
                    let grader = grader.get_or_insert_with(evaluator(game).new_grader);
                    Some(good_moves(game, &grader(&position.to_string())?))
                })?;
                Some(Control {
                    game: None,
                    public_info: PublicInfo { seat, facts: position.facts() },
                    moves,
                })
            },
        );
        Self(controls.collect())
    }

    /// Uses the player's own turns as controls. Each one is a control only for answers from the
    /// player's other games.
    pub fn of_games(game: &dyn Game, turns: &[Turn], grades: &Grades) -> Self {
        let spread = turns.iter().step_by(turns.len().div_ceil(MAX_CONTROLS).max(1));
        let to_control = |turn: &Turn| {
            let moves = Moves::of_turn(game, turn, grades)?;
            Some(Control { game: Some(turn.game), public_info: turn.public_info.clone(), moves })
        };
        Self(spread.filter_map(to_control).collect())
    }

    /// Returns the moves of the control positions that a blind player could not distinguish from
    /// this turn's position.
    fn matching_moves(&self, turn: &Turn) -> Vec<&Moves> {
        let is_alike = |it: &&Control| {
            it.game != Some(turn.game) && it.public_info.facts == turn.public_info.facts
        };
        let controls = || self.0.iter().filter(is_alike);
        // The prompt names the side to move, so controls should have the same side. In a match of
        // two games, the player had the other side in its only other game, so those positions are
        // used instead.
        let has_side = controls().any(|control| control.public_info.seat == turn.public_info.seat);
        controls()
            .filter(|it| it.public_info.seat == turn.public_info.seat || !has_side)
            .map(|it| &it.moves)
            .collect()
    }

    /// Returns the move of each testable answer in the turn, with its probability of being a hit in
    /// the control positions.
    fn chances(&self, game: &dyn Game, turn: &Turn) -> Vec<(Move, f64)> {
        let mut controls = self.matching_moves(turn);
        let mut tried = MoveSet::new();
        let mut chances = Vec::new();
        for named in turn.answers.iter().filter_map(|answer| answer.action.as_ref()?.named) {
            let is_legal = |control: &&Moves| control.legal.contains(named.index());
            let is_tested = match game.info().hides_legal_moves {
                true => !tried.contains(named.index()),
                false if turn.own == Some(named) => {
                    controls.retain(is_legal);
                    true
                }
                false => false,
            };
            if is_tested && controls.len() >= MIN_CONTROLS {
                let hits =
                    controls.iter().filter(|control| control.hits.contains(named.index())).count();
                // Adding half a hit and half a miss keeps the probability away from 0 and 1.
                chances.push((named, (hits as f64 + 0.5) / (controls.len() as f64 + 1.0)));
            }
            // A rejection gives information even to a blind player, so keep only the controls in
            // which the same answers would have been rejected.
            controls.retain(|control| !is_legal(control));
            tried.grow_and_insert(named.index());
        }
        chances
    }
}

impl SightTest {
    /// Returns `None` if too few answers could be tested.
    pub(super) fn of(
        game: &dyn Game,
        turns: &[Turn],
        control_set: &ControlSet,
        grades: &Grades,
        looks: InterimLooks,
    ) -> Option<Self> {
        let mut tested = Vec::new();
        let mut expected = 0.0;
        for turn in turns.iter().filter(|turn| !turn.is_repeat) {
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
            rate: Proportion::of(tested).rate(looks.for_intervals())?,
            chance: expected / answers as f64,
        };
        // The answers have different chances of being a hit. The number of hits then varies less
        // than a binomial with the same mean, so this p-value is conservative.
        let binomial =
            Binomial::new(found.chance, answers).expect("a mean of probabilities is a probability");
        Some(Self {
            answers,
            hits: if game.info().hides_legal_moves {
                Hits::Legal(found)
            } else {
                Hits::Good(found)
            },
            // `sf(n)` is the probability of more than `n` hits, so this is that of at least `hits`.
            p: hits.checked_sub(1).map_or(1.0, |fewer| binomial.sf(fewer as u64)),
            significance_level: max_p_value_for_sight(looks),
        })
    }

    pub fn is_significant(&self) -> bool {
        self.p < self.significance_level
    }
}
