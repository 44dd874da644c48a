//! Constrained decoding. Each form ranges over every value of the answer, legal or not.

use aireversi_chat::{Chat, Completion};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Shape;
use crate::reply::is_strict;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Constraint {
    /// A JSON schema.
    Schema,
    /// A GBNF grammar, which only llama.cpp knows.
    Grammar,
    /// Any JSON object.
    Json,
    Off,
}

/// The JSON object that an answer must be.
pub(crate) struct Form {
    /// Each key, with the schema of its value and the name of its rule.
    pub fields: Vec<(String, Value, &'static str)>,
    /// In GBNF.
    pub rules: String,
}

impl Form {
    pub fn of_move(Shape { key, pattern }: &Shape) -> Self {
        let schema = json!({ "type": "string", "enum": pattern.values() });
        Self {
            fields: vec![(key.clone(), schema, "move")],
            rules: format!("move ::= {}", Self::quoted(&pattern.joined(" "))),
        }
    }

    /// The rule for a JSON string, from that for its contents.
    pub fn quoted(contents: &str) -> String {
        format!(r#""\"" {contents} "\"""#)
    }
}

impl Constraint {
    /// What is tried at start-up, best first.
    pub const CANDIDATES: [Self; 3] = [Self::Schema, Self::Grammar, Self::Json];

    pub fn word(self) -> &'static str {
        match self {
            Self::Schema => "schema",
            Self::Grammar => "grammar",
            Self::Json => "json",
            Self::Off => "off",
        }
    }

    /// The field of a request that asks for it.
    pub(crate) fn field(self, Form { fields, rules }: &Form) -> Option<(&'static str, Value)> {
        match self {
            Self::Schema => {
                let properties: Map<_, _> =
                    fields.iter().map(|(key, schema, _)| (key.clone(), schema.clone())).collect();
                let schema = json!({
                    "type": "object",
                    "properties": properties,
                    "required": Vec::from_iter(properties.keys()),
                    "additionalProperties": false,
                });
                let named = json!({ "name": "answer", "strict": true, "schema": schema });
                Some(("response_format", json!({ "type": "json_schema", "json_schema": named })))
            }
            Self::Grammar => {
                let field = |(key, _, rule): &(String, Value, &str)| {
                    format!("{} {rule}", json!(format!("{}:", json!(key))))
                };
                let object = Vec::from_iter(fields.iter().map(field)).join(r#" "," "#);
                Some(("grammar", json!(format!("root ::= \"{{\" {object} \"}}\"\n{rules}"))))
            }
            Self::Json => Some(("response_format", json!({ "type": "json_object" }))),
            Self::Off => None,
        }
    }

    /// A request that only a working constraint turns into an answer. Servers ignore some
    /// constraints without a word, so a 200 proves nothing.
    pub fn trial(self, shape: &Shape, temperature: Option<f64>, max_tokens: u32) -> Chat<'static> {
        // OpenAI allows `json_object` only if the words mention JSON.
        let text =
            if self == Self::Json { "In one short sentence, what is JSON?" } else { "Say hello." };
        Chat {
            image: None,
            text,
            temperature,
            max_tokens,
            constraint: self.field(&Form::of_move(shape)),
        }
    }

    pub fn passed(self, shape: &Shape, trial: &Completion) -> bool {
        match self {
            Self::Json => {
                serde_json::from_str::<Value>(&trial.content).is_ok_and(|reply| reply.is_object())
            }
            _ => is_strict(shape, &trial.content),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_range_over_all_64_squares() {
        let shape =
            Shape { key: "move".to_owned(), pattern: "[A-H][1-8]".to_owned().try_into().unwrap() };
        let (_, format) = Constraint::Schema.field(&Form::of_move(&shape)).unwrap();
        assert_eq!(
            format["json_schema"]["schema"]["properties"]["move"]["enum"].as_array().unwrap().len(),
            64
        );
        assert_eq!(
            Constraint::Grammar.field(&Form::of_move(&shape)).unwrap().1,
            [r#"root ::= "{" "\"move\":" move "}""#, r#"move ::= "\"" [A-H] [1-8] "\"""#]
                .join("\n")
        );
    }
}
