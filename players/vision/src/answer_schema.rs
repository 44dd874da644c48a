//! Describes the JSON object that a model must answer with, and converts such an answer to a move.
//!
//! An *answer* has one value for each field of the object. At Reversi there is one field, as in
//! `{"move": "D3"}`. At Tetris there are two, as in `{"target_rot": 1, "target_x": 4}`, which
//! becomes the move `1,4`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::pattern::{ParsePatternError, Pattern};

/// The maximum number of different answers that a schema may allow. There is a limit because
/// `AnswerSchema::answers` lists them all.
const MAX_ANSWERS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
#[schemars(with = "Written")]
pub struct AnswerSchema {
    /// Each key with its allowed values, in the order in which the model writes them if its server
    /// enforces the format.
    pub fields: Vec<(String, Pattern)>,
    /// The template of the move, with `{key}` in place of each value.
    template: String,
}

// An `AnswerSchema` as it is written in a prompt file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `fields`")]
struct Written {
    /// The keys of the answer, each with its range of values, such as `[A-H][1-8]` or `0-9`.
    fields: Map<String, Value>,
    /// The template of the move, with `{key}` in place of each value. By default, the values are
    /// joined with commas.
    #[serde(rename = "move")]
    template: Option<String>,
}

impl AnswerSchema {
    /// Returns every possible answer, each as one value per field.
    pub fn answers(&self) -> Vec<Vec<String>> {
        self.fields.iter().fold(vec![Vec::new()], |starts, (_, pattern)| {
            let longer = |start: &Vec<String>| {
                Vec::from_iter(pattern.values().into_iter().map(|it| [start, &[it][..]].concat()))
            };
            starts.iter().flat_map(longer).collect()
        })
    }

    /// Returns the move that an answer stands for.
    pub fn move_of(&self, answer: &[String]) -> String {
        self.filled(&self.template, answer)
    }

    /// Converts a move back to the answer that produces it, with each value spelled as in the
    /// schema. If the schema allows no such answer, for example because a number is out of range,
    /// the values are taken from the text of the move.
    pub(crate) fn answer_for(&self, move_text: &str) -> Vec<String> {
        let part = |(key, _): &(String, Pattern)| {
            let mut parts = self.template.split(',').zip(move_text.split(','));
            parts
                .find(|(place, _)| *place == format!("{{{key}}}"))
                .map_or(move_text, |it| it.1)
                .to_owned()
        };
        self.exact_answer_for(move_text).unwrap_or_else(|| self.fields.iter().map(part).collect())
    }

    /// Returns the answer that produces a move, if the schema allows one.
    pub(crate) fn exact_answer_for(&self, move_text: &str) -> Option<Vec<String>> {
        self.answers().into_iter().find(|it| self.move_of(it).eq_ignore_ascii_case(move_text))
    }

    /// Replaces each `{key}` in `text` with the answer's value for that key.
    pub(crate) fn filled(&self, text: &str, answer: &[String]) -> String {
        let values = self.fields.iter().zip(answer);
        values.fold(text.to_owned(), |text, ((key, _), value)| {
            text.replace(&format!("{{{key}}}"), value)
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum SchemaError {
    #[error("the key {0:?} must consist of ASCII letters, digits and _")]
    Key(String),
    #[error(transparent)]
    Pattern(#[from] ParsePatternError),
    #[error("the fields must allow from 1 to {MAX_ANSWERS} answers")]
    AnswerCount,
}

impl TryFrom<Written> for AnswerSchema {
    type Error = SchemaError;

    fn try_from(Written { fields, template }: Written) -> Result<Self, SchemaError> {
        let field = |(key, values): (String, Value)| {
            if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(SchemaError::Key(key));
            }
            Ok((key, values.as_str().unwrap_or(&values.to_string()).parse()?))
        };
        let fields: Vec<(String, Pattern)> =
            fields.into_iter().map(field).collect::<Result<_, _>>()?;
        let count = fields.iter().map(|(_, pattern)| pattern.count()).reduce(usize::saturating_mul);
        if count.is_none_or(|count| count > MAX_ANSWERS) {
            return Err(SchemaError::AnswerCount);
        }
        let joined =
            || Vec::from_iter(fields.iter().map(|(key, _)| format!("{{{key}}}"))).join(",");
        Ok(Self { template: template.unwrap_or_else(joined), fields })
    }
}

impl From<AnswerSchema> for Written {
    fn from(AnswerSchema { fields, template }: AnswerSchema) -> Self {
        let fields = fields.into_iter().map(|(key, pattern)| (key, pattern.to_string().into()));
        Self { fields: fields.collect(), template: Some(template) }
    }
}

#[cfg(test)]
impl AnswerSchema {
    pub(crate) fn of(fields: Value) -> Self {
        serde_json::from_value(serde_json::json!({ "fields": fields })).unwrap()
    }
}
