//! The words that go with the picture, and the shape of the answer.

use std::collections::BTreeMap;

use aireversi_protocol::{Reason, Rejection};
use serde::{Deserialize, Serialize};

use crate::Pattern;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    /// May hold `{side}`.
    pub question: String,
    /// Follows the question after a failed attempt. Holds `{rejections}`.
    pub retry: String,
    /// The prompt's own words for the sides.
    pub sides: BTreeMap<String, String>,
    pub reasons: Reasons,
    pub answer: Shape,
    /// Comes before the question, for a model that gets the board as text. Holds `{board}`.
    pub board: String,
    pub reading: Readings,
}

/// The questions that ask a model to write down the board that it sees.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Readings {
    pub lists: String,
    pub grid: String,
}

/// How each rejection is told. They may hold `{move}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reasons {
    pub illegal: String,
    pub repeated: String,
    pub unreadable: String,
}

/// An answer is a JSON object with one key, whose value is the move.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    pub key: String,
    pub pattern: Pattern,
}

impl Prompt {
    /// Names every earlier rejection of the turn, and never a candidate.
    pub fn text(&self, side: &str, rejected: &[Rejection]) -> String {
        let question =
            self.question.trim().replace("{side}", self.sides.get(side).map_or(side, |word| word));
        if rejected.is_empty() {
            return question;
        }
        let told = |Rejection { attempted, reason }: &Rejection| {
            let words = match reason {
                Reason::Illegal => &self.reasons.illegal,
                Reason::Repeated => &self.reasons.repeated,
                Reason::Unreadable => &self.reasons.unreadable,
            };
            let as_asked_for = self
                .answer
                .pattern
                .values()
                .into_iter()
                .find(|value| value.eq_ignore_ascii_case(attempted));
            words.replace("{move}", as_asked_for.as_ref().unwrap_or(attempted))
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
