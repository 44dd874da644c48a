//! Builds the request fields for constrained decoding, in which the server forces the model's reply
//! into a given format. A constraint allows every well-formed answer, including illegal moves, so
//! it gives the model no hint about the position.

use aireversi_chat::{ChatRequest, Completion, schema_field};
use serde_json::{Map, Value, json};
use strum::{EnumString, IntoStaticStr};

use crate::reply::is_strict;
use crate::{AnswerSchema, Pattern};

/// A way of telling the server which format the reply must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Constraint {
    /// A JSON schema.
    Schema,
    /// A grammar in GBNF, the grammar format of llama.cpp. No other server supports it.
    Grammar,
    /// Any JSON object.
    Json,
    Off,
}

/// The JSON object that a reply must match.
pub(crate) struct JsonFormat {
    /// The fields of the object. Each has its key, the JSON schema of its value, and the name of
    /// the GBNF rule for its value.
    pub fields: Vec<(String, Value, String)>,
    /// The GBNF rules for the values.
    pub rules: String,
}

impl JsonFormat {
    pub fn of_move(answer_schema: &AnswerSchema) -> Self {
        let mut fields = Vec::new();
        let mut rules = Vec::new();
        for ((key, pattern), number) in answer_schema.fields.iter().zip(1..) {
            let kind = if let Pattern::Name(_) = pattern { "string" } else { "integer" };
            let schema = json!({ "type": kind, "enum": pattern.json_values() });
            fields.push((key.clone(), schema, format!("value{number}")));
            rules.push(format!("value{number} ::= {}", pattern.grammar()));
        }
        Self { fields, rules: rules.join("\n") }
    }

    /// Returns the GBNF for a JSON string, given the GBNF for its contents.
    pub fn quoted(contents: &str) -> String {
        format!(r#""\"" {contents} "\"""#)
    }
}

impl Constraint {
    /// The constraints that are tried at start-up, best first.
    pub const CANDIDATES: [Self; 3] = [Self::Schema, Self::Grammar, Self::Json];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the name and value of the request field that enables this constraint.
    pub(crate) fn field(
        self,
        JsonFormat { fields, rules }: &JsonFormat,
    ) -> Option<(&'static str, Value)> {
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
                Some(schema_field(&schema))
            }
            Self::Grammar => {
                let field = |(key, _, rule): &(String, Value, String)| {
                    format!("{} {rule}", json!(format!("{}:", json!(key))))
                };
                let object = Vec::from_iter(fields.iter().map(field)).join(r#" "," "#);
                Some(("grammar", json!(format!("root ::= \"{{\" {object} \"}}\"\n{rules}"))))
            }
            Self::Json => Some(("response_format", json!({ "type": "json_object" }))),
            Self::Off => None,
        }
    }

    /// Returns a test request whose reply has the required format only if the constraint works.
    /// Some servers silently ignore constraints, so HTTP 200 proves nothing.
    pub fn test_request(
        self,
        answer_schema: &AnswerSchema,
        base: &ChatRequest<'static>,
    ) -> ChatRequest<'static> {
        // OpenAI allows `json_object` only if the prompt mentions JSON.
        let text =
            if self == Self::Json { "In one short sentence, what is JSON?" } else { "Say hello." };
        ChatRequest {
            text,
            constraint: self.field(&JsonFormat::of_move(answer_schema)),
            ..base.clone()
        }
    }

    /// Returns whether the reply to [`Constraint::test_request`] has the format that this
    /// constraint requires.
    pub fn is_enforced(self, answer_schema: &AnswerSchema, reply: &Completion) -> bool {
        match self {
            Self::Json => serde_json::from_str::<Map<String, Value>>(reply.answer()).is_ok(),
            _ => is_strict(answer_schema, reply.answer()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_allow_all_64_squares() {
        let answer_schema = AnswerSchema::of(json!({ "move": "[A-H][1-8]" }));
        let (_, format) = Constraint::Schema.field(&JsonFormat::of_move(&answer_schema)).unwrap();
        assert_eq!(
            format["json_schema"]["schema"]["properties"]["move"]["enum"].as_array().unwrap().len(),
            64
        );
        assert_eq!(
            Constraint::Grammar.field(&JsonFormat::of_move(&answer_schema)).unwrap().1,
            [r#"root ::= "{" "\"move\":" value1 "}""#, r#"value1 ::= "\"" [A-H] [1-8] "\"""#]
                .join("\n")
        );
    }

    #[test]
    fn numbers_are_unquoted_and_fields_keep_their_order() {
        let json_format =
            JsonFormat::of_move(&AnswerSchema::of(json!({ "x": "0-2", "rot": "9-10" })));
        let (_, format) = Constraint::Schema.field(&json_format).unwrap();
        assert_eq!(
            format["json_schema"]["schema"]["properties"].to_string(),
            r#"{"x":{"type":"integer","enum":[0,1,2]},"rot":{"type":"integer","enum":[9,10]}}"#
        );
        let rules = [
            r#"root ::= "{" "\"x\":" value1 "," "\"rot\":" value2 "}""#,
            r#"value1 ::= "0" | "1" | "2""#,
            r#"value2 ::= "9" | "10""#,
        ];
        assert_eq!(Constraint::Grammar.field(&json_format).unwrap().1, rules.join("\n"));
    }
}
