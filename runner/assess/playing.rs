//! Measures how often a player finds a legal move, compared with random guessing in the same turns.

use std::collections::BTreeMap;

use aireversi_games::{Game, View};
use serde::Serialize;

use super::sight::SightTest;
use super::{ControlSet, Grades, ModalAnswer, MoveQuality, RateVsChance, Turn, mean};
use crate::arbiter::chance_of_missing;
use crate::stats::{InterimLooks, Proportion, Rate};

#[derive(Serialize)]
pub struct Playing {
    pub turns: usize,
    /// The number of answers that the player may give in one turn.
    pub attempts: u32,
    /// The share of all answers that were the requested JSON object and nothing else. `None` if the
    /// player does not report this.
    pub strict: Option<Rate>,
    /// The share of turns in which the first answer was legal.
    pub first_legal: RateVsChance,
    /// The share of turns in which the player found a legal move at any attempt.
    pub own: RateVsChance,
    /// The mean number of attempts used per turn. `seconds` and `tokens` are also means per turn.
    pub questions: f64,
    /// The mean number of attempts per turn that a player who guesses at random would use.
    pub questions_by_chance: f64,
    pub seconds: f64,
    pub tokens: Option<f64>,
    pub answers: usize,
    /// The number of answers that named no move.
    pub unreadable: usize,
    /// The share of answers that named a move. `None` if there are no answers.
    #[serde(skip)]
    pub readable: Option<Rate>,
    /// The reasons why answers were rejected, most common first.
    pub rejections: Vec<Rejections>,
    /// The answer that the player most often gives first.
    pub favourite: Option<ModalAnswer>,
    /// The most common value of each field, if the game's answers have fields.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<ModalAnswer>,
    /// The test of whether the answers fit the position shown better than other positions.
    pub sight: Option<SightTest>,
    /// The quality of the legal moves that the player found.
    pub choice: Option<MoveQuality>,
}

/// The answers that were rejected for one reason. `rate` is their share of all the player's
/// answers, and `chance` is the same share for a player who guesses at random.
#[derive(Serialize)]
pub struct Rejections {
    pub reason: &'static str,
    pub answers: usize,
    pub rate: f64,
    pub chance: f64,
}

impl Playing {
    /// Returns `None` if there are no turns. The turns of each game must be consecutive.
    pub fn of(
        game: &dyn Game,
        turns: &[Turn],
        view: Option<&View>,
        attempts: u32,
        control_set: &ControlSet,
        grades: &Grades,
        looks: InterimLooks,
    ) -> Option<Self> {
        let confidence = looks.for_intervals();
        let miss_chance = |turn: &Turn, guesses| {
            chance_of_missing(turn.answer_counts.0, turn.answer_counts.1, guesses)
        };
        let per_turn = |value: &dyn Fn(&Turn) -> f64| mean(turns.iter().map(value));
        let found = |counts: &dyn Fn(&Turn) -> bool, guesses| {
            let rate = Proportion::of(turns.iter().map(|turn| (turn.game, counts(turn))))
                .rate(confidence)?;
            Some(RateVsChance { rate, chance: per_turn(&|turn| 1.0 - miss_chance(turn, guesses))? })
        };
        let answers =
            || turns.iter().flat_map(|turn| turn.answers.iter().map(|answer| (turn.game, answer)));
        // A guesser is asked once more whenever all its guesses so far have missed.
        let questions_by_chance =
            per_turn(&|turn| (0..attempts as usize).map(|asked| miss_chance(turn, asked)).sum())?;

        // For each reason, this holds the number of the player's rejected answers, and the number
        // expected of a guesser. A guesser's misses are spread evenly over the illegal answers.
        let mut reasons = BTreeMap::<_, (usize, f64)>::new();
        for turn in turns {
            let misses: f64 = (1..=attempts as usize).map(|asked| miss_chance(turn, asked)).sum();
            for &(reason, moves) in &turn.illegal_reasons {
                reasons.entry(reason).or_default().1 +=
                    misses * moves as f64 / (turn.answer_counts.0 - turn.answer_counts.1) as f64;
            }
        }
        answers()
            .filter_map(|(_, answer)| answer.rejection)
            .for_each(|reason| reasons.entry(reason).or_default().0 += 1);
        let rejections = reasons.into_iter().map(|(reason, (count, by_chance))| Rejections {
            reason,
            answers: count,
            rate: count as f64 / answers().count().max(1) as f64,
            chance: by_chance / (questions_by_chance * turns.len() as f64),
        });
        let mut rejections: Vec<_> = rejections.collect();
        rejections.sort_by_key(|rejections| std::cmp::Reverse(rejections.answers));

        let tokens = answers().filter_map(|(_, answer)| answer.tokens).reduce(u64::saturating_add);
        Some(Self {
            turns: turns.len(),
            attempts,
            strict: Proportion::of(
                answers().filter_map(|(game, answer)| Some((game, answer.strict?))),
            )
            .rate(confidence),
            first_legal: found(&Turn::is_legal_at_once, 1)?,
            own: found(&|turn| turn.own.is_some(), attempts as usize)?,
            questions: per_turn(&|turn| turn.answers.len() as f64)?,
            questions_by_chance,
            seconds: per_turn(&|turn| turn.ms as f64 / 1000.0)?,
            tokens: tokens.map(|tokens| tokens as f64 / turns.len() as f64),
            answers: answers().count(),
            unreadable: answers().filter(|(_, answer)| answer.action.is_none()).count(),
            readable: Proportion::of(answers().map(|(game, it)| (game, it.action.is_some())))
                .rate(confidence),
            rejections,
            favourite: ModalAnswer::of_whole(game, view, turns, confidence),
            fields: ModalAnswer::of_fields(game, view, turns, confidence),
            sight: SightTest::of(game, turns, control_set, grades, looks),
            choice: MoveQuality::of(game, turns, grades, looks),
        })
    }

    pub fn depends_on_position(&self) -> bool {
        self.sight.as_ref().is_some_and(SightTest::is_significant)
    }
}
