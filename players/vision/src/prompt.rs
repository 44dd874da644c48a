//! The words that go with the picture, and the shape of the answer.

use std::collections::BTreeMap;

use aireversi_protocol::{Reason, Rejection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AnswerSchema, Cells};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    /// May hold `{side}`, and `{KEY}` for each fact of the game.
    pub question: String,
    /// Follows the question after a failed attempt. Holds `{rejections}`.
    pub retry: String,
    /// The prompt's own words for the sides.
    #[serde(default)]
    pub sides: BTreeMap<String, String>,
    pub reasons: Reasons,
    pub answer: AnswerSchema,
    /// Comes before the question, for a model that gets the board as text. Holds `{board}`.
    pub board: String,
    pub reading: Readings,
    /// It comes from the game, and no file has it.
    #[serde(default)]
    pub cells: Cells,
}

/// The questions that ask a model to write down the board that it sees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Readings {
    /// `None` for a game whose cells have no names.
    pub lists: Option<String>,
    pub grid: String,
}

/// How each rejection is told. They may hold `{move}`, and `{KEY}` for each field of the answer.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reasons {
    /// For a move that the rules forbid.
    pub illegal: String,
    /// For one that was rejected before.
    pub repeated: String,
    /// For a reply with no move.
    pub unreadable: String,
}

impl Prompt {
    /// Names every earlier rejection of the turn, and never a candidate.
    pub fn text(&self, side: &str, facts: &[(String, String)], rejected: &[Rejection]) -> String {
        let question = facts.iter().fold(
            self.question.trim().replace("{side}", self.sides.get(side).map_or(side, |word| word)),
            |text, (key, value)| text.replace(&format!("{{{key}}}"), value),
        );
        if rejected.is_empty() {
            return question;
        }
        let told = |Rejection { attempted, reason }: &Rejection| {
            let words = match reason {
                Reason::Illegal => &self.reasons.illegal,
                Reason::Repeated => &self.reasons.repeated,
                Reason::Unreadable => &self.reasons.unreadable,
            };
            let given = self.answer.answer_for(attempted);
            self.answer.filled(words, &given).replace("{move}", &self.answer.move_of(&given))
        };
        let rejections = rejected.iter().map(told).collect::<Vec<_>>().join(" ");
        format!("{question}\n{}", self.retry.trim().replace("{rejections}", &rejections))
    }
}

/// The first `{word}` in a template that is not among `known`.
pub fn unknown_placeholder<'a>(template: &'a str, known: &[&str]) -> Option<&'a str> {
    let words = template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_word =
        |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    words.filter(is_word).find(|word| !known.contains(word))
}
