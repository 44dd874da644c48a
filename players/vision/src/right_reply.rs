//! Writes the reply that a question asks for, as an example to train a model on. Its spacing is that
//! of the examples in the bundled prompts, which the JSON schema of a request allows too.

use serde_json::json;

use crate::board_format::{COLOURS, MOVES};
use crate::{AnswerSchema, BoardFormat, BoardLayout, Pattern};

impl AnswerSchema {
    /// Returns the reply that gives this move, or `None` if the schema cannot express it.
    pub fn reply_for(&self, move_text: &str) -> Option<String> {
        let answer = self.exact_answer_for(move_text)?;
        Some(object(self.fields.iter().zip(answer).map(|((key, pattern), value)| match pattern {
            Pattern::Name(_) => (key.as_str(), json!(value).to_string()),
            Pattern::Number(_) => (key.as_str(), value),
        })))
    }
}

impl BoardFormat {
    /// Returns the reply that [`BoardFormat::read`] reads as `content`: the marks of all cells, or
    /// for `Moves`, the squares with spaces between them.
    pub fn reply_for(self, cells: &BoardLayout, content: &str) -> String {
        match self {
            Self::Lists => object(COLOURS.map(|(key, mark)| {
                let marked = cells.names().into_iter().zip(content.chars());
                (key, list(marked.filter(|it| it.1 == mark).map(|it| it.0)))
            })),
            Self::Grid => {
                let marks = Vec::from_iter(content.replace('-', ".").chars());
                object([("rows", list(marks.chunks(cells.columns.len()).map(String::from_iter)))])
            }
            Self::Moves => object([(MOVES, list(content.split(' ').map(str::to_uppercase)))]),
        }
    }
}

/// Writes a JSON object, whose values are already JSON.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members = members.into_iter().map(|(key, value)| format!("{}: {value}", json!(key)));
    format!("{{{}}}", Vec::from_iter(members).join(", "))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items.map(|item| json!(item).to_string())).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_is_written_with_the_keys_and_types_of_its_schema() {
        let square = AnswerSchema::of(json!({ "move": "[A-H][1-8]" }));
        assert_eq!(square.reply_for("d3").unwrap(), r#"{"move": "D3"}"#);
        let placement = AnswerSchema::of(json!({ "rot": "0-3", "x": "0-4" }));
        assert_eq!(placement.reply_for("1,4").unwrap(), r#"{"rot": 1, "x": 4}"#);
        assert_eq!(placement.reply_for("1,5"), None);
    }

    #[test]
    fn any_board_is_read_back_as_it_was_written() {
        let cells =
            BoardLayout { columns: "ABC".into(), rows: 3, are_named: true, marks: "XO".into() };
        let mut rng = fastrand::Rng::with_seed(1);
        for format in [BoardFormat::Lists, BoardFormat::Grid].repeat(100) {
            let board = String::from_iter((0..9).filter_map(|_| rng.choice(['X', 'O', '-'])));
            assert_eq!(format.read(&cells, &format.reply_for(&cells, &board)), Some(board));
        }
        assert_eq!(BoardFormat::Moves.reply_for(&cells, "b1 a3"), r#"{"moves": ["B1", "A3"]}"#);
    }
}
