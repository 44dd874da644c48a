//! Finds a player's most common answer. If answers have several fields, such as a rotation and a
//! column in Tetris, it also finds the most common value of each field.

use std::collections::BTreeSet;

use aireversi_games::{ActionSpace, Game, Rng, View};
use serde::Serialize;

use super::{RateVsChance, Turn, mean};
use crate::stats::{Confidence, Proportion};

/// The number of random guesses that are simulated to estimate how often a random guesser gives its
/// own most common answer.
const SIMULATED_GUESSES: usize = 50_000;
/// An answer or field counts as constant if it has the same value in at least this share of the
/// turns.
const MIN_CONSTANT_SHARE: f64 = 0.8;

/// The most common answer, counting only the first answer of each turn.
#[derive(Serialize)]
pub struct ModalAnswer {
    /// The field that was counted, or `None` if complete answers were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<&'static str>,
    pub answer: String,
    #[serde(flatten)]
    pub share: RateVsChance,
    pub constant: bool,
}

impl ModalAnswer {
    /// Returns the most common complete answer, such as `1,4`, as opposed to one of its fields.
    pub fn of_whole(
        game: &dyn Game,
        view: Option<&View>,
        turns: &[Turn],
        confidence: Confidence,
    ) -> Option<Self> {
        Self::of(&ActionSpace::all_answers(game, view), turns, confidence, |word| word)
    }

    pub fn of_fields(
        game: &dyn Game,
        view: Option<&View>,
        turns: &[Turn],
        confidence: Confidence,
    ) -> Vec<Self> {
        let words = ActionSpace::all_answers(game, view);
        let fields = ActionSpace::fields(game, view);
        let of_field = |(index, &field)| {
            let modal = Self::of(&words, turns, confidence, |word| {
                word.split(',').nth(index).unwrap_or("")
            })?;
            Some(Self { field: Some(field), ..modal })
        };
        fields.iter().enumerate().filter_map(of_field).collect()
    }

    /// Counts the `part` of each turn's first answer. `words` holds every possible answer.
    fn of(
        words: &[String],
        turns: &[Turn],
        confidence: Confidence,
        part: impl Fn(&str) -> &str,
    ) -> Option<Self> {
        let firsts = Vec::from_iter(
            turns.iter().map(|turn| Some(part(&turn.answers.first()?.action.as_ref()?.word))),
        );
        let values = BTreeSet::from_iter(words.iter().map(|word| part(word)));
        let count = |value| firsts.iter().filter(|&&first| first == Some(value)).count();
        let given = BTreeSet::from_iter(firsts.iter().copied().flatten());
        let most_common = given.into_iter().rev().max_by_key(|&value| count(value))?;
        let is_most_common =
            turns.iter().zip(&firsts).map(|(turn, &it)| (turn.game, it == Some(most_common)));
        let rate = Proportion::of(is_most_common).rate(confidence)?;
        let mut rng = Rng::new(0, "guesses");
        // Even a random guesser has a most common answer. Each item is that answer's share in one
        // simulated series of as many guesses as there are turns.
        let guessed = (0..SIMULATED_GUESSES.div_ceil(turns.len())).map(|_| {
            let mut counts = vec![0; values.len()];
            turns.iter().for_each(|_| counts[rng.below(values.len())] += 1);
            f64::from(counts.into_iter().fold(0, u32::max)) / turns.len() as f64
        });
        Some(Self {
            field: None,
            answer: most_common.to_owned(),
            share: RateVsChance { rate, chance: mean(guessed)? },
            constant: rate.rate >= MIN_CONSTANT_SHARE,
        })
    }
}
