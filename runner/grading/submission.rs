//! Reads and checks the lines of the input. Each is a *submission*: a position with one reply.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use aireversi_chat::{Completion, Finish};
use aireversi_games::{Game, Grade, Move, Position, View};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::PresentationFn;
use crate::config::{JsonLines, Presentation, RowPosition};
use crate::diagnostic::Diagnostics;
use crate::plan::Task;

pub struct Submission {
    pub line: u64,
    /// The user's own name for the line, which is copied to its result.
    pub id: Option<Value>,
    pub game: &'static dyn Game,
    pub position: Box<dyn Position>,
    pub task: Task,
    pub reply: Completion,
    pub presentation: Rc<Presentation>,
    /// The moves that the picture showed as numbered choices, if it did.
    pub choices: Option<Vec<Move>>,
    /// The scores of the legal moves, and the name of the grader that gave them.
    pub grade: Option<Grade>,
    pub grader: Option<String>,
}

/// A line as it is written. Other keys are ignored, so that a row of a dataset can be used whole.
#[derive(Deserialize)]
struct Line {
    id: Option<Value>,
    custom_id: Option<Value>,
    #[serde(flatten)]
    position: RowPosition,
    task: Option<Task>,
    #[serde(default, deserialize_with = "present")]
    reply: Option<Value>,
    finish_reason: Option<String>,
    stop_reason: Option<String>,
    legal_moves: Option<Vec<String>>,
    scores: Option<Vec<f64>>,
    grader: Option<String>,
    choices: Option<Vec<String>>,
    reply_format: Option<String>,
}

/// Reads a value as `Some` even if it is `null`, which is an empty reply and not a missing one.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// The game, whether there are numbered choices, and the line's own `reply_format`.
type PresentationKey = (&'static str, bool, Option<String>);

pub struct SubmissionReader<'a> {
    input: JsonLines,
    default_game: &'static dyn Game,
    presentation: PresentationFn<'a>,
    /// Loading a prompt takes much longer than grading a reply, so each is loaded once.
    presentations: HashMap<PresentationKey, Rc<Presentation>>,
}

impl<'a> SubmissionReader<'a> {
    pub fn new(
        input: JsonLines,
        default_game: &'static dyn Game,
        presentation: PresentationFn<'a>,
    ) -> Self {
        Self { input, default_game, presentation, presentations: HashMap::new() }
    }

    pub fn name(&self) -> &str {
        self.input.name()
    }

    /// Waits for a line, and adds it to `batch` together with all that have arrived with it.
    /// Returns `false` at the end of the input.
    pub fn read_batch(&mut self, batch: &mut Vec<Submission>) -> Result<bool, Diagnostics> {
        while let Some(line) = self.input.read()? {
            batch.push(self.submission(line)?);
            if !self.input.has_buffered_line() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn submission(&mut self, line: Line) -> Result<Submission, Diagnostics> {
        let written = line.reply.ok_or_else(|| {
            self.input
                .diagnostic("there is no `reply`")
                .fix("add the model's text to the row of its question, under the key `reply`")
        })?;
        let (game, position) =
            line.position.parse(self.default_game).map_err(|it| self.input.diagnostic(it))?;
        let presentation = self.presentation(game, line.choices.is_some(), line.reply_format)?;
        let invalid = |cause: &str| self.input.diagnostic(cause);
        let legal_move = |name: &String| game.parse_move(name).filter(|&it| position.is_legal(it));
        let choices = match line.choices {
            None if presentation.has_choices() => {
                return Err(invalid(
                    "the player answers with a number, and there are no `choices`",
                )
                .fix("copy `choices` from the dataset's row")
                .into());
            }
            None => None,
            Some(names) => {
                let moves: Option<_> = names.iter().map(legal_move).collect();
                Some(moves.ok_or_else(|| invalid("`choices` has a move that is not legal"))?)
            }
        };
        let grade = line.scores.map(|scores| {
            given_grade(&*position, line.legal_moves.iter().flatten().map(legal_move), &scores).ok_or_else(|| {
                invalid("`legal_moves` and `scores` must give one score for each legal move of the position")
                    .fix("remove `scores` to have the moves scored here")
            })
        });
        let task = line.task.unwrap_or(Task::Play);
        if task == Task::Legal && !game.info().has_named_cells {
            return Err(invalid(&format!("{} has no task `legal`", game.name())).into());
        }
        let content = text_of(&written).ok_or_else(|| {
            invalid("`reply` must be a string, a chat message, or a list of messages that ends with the model's")
        })?;
        let mut reply = Completion { content, ..Completion::default() };
        // Anthropic's API has the reason inside the message.
        let reason = line.finish_reason.or(line.stop_reason);
        let reason = reason.as_deref().or(written["stop_reason"].as_str());
        reply.metadata.finish = reason.map_or(Finish::Stop, Finish::of_reason);
        // A reply that was cut off before any text spent its tokens on thoughts.
        reply.metadata.thinking = reply.metadata.finish.is_cut_off();
        Ok(Submission {
            line: self.input.line_number(),
            id: line.custom_id.or(line.id),
            game,
            task,
            reply,
            presentation,
            choices,
            grade: grade.transpose()?,
            grader: line.grader,
            position,
        })
    }

    fn presentation(
        &mut self,
        game: &'static dyn Game,
        has_choices: bool,
        reply_format: Option<String>,
    ) -> Result<Rc<Presentation>, Diagnostics> {
        let entry = match self.presentations.entry((game.name(), has_choices, reply_format)) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(entry) => entry,
        };
        let mut presentation = (self.presentation)(game)?;
        if has_choices && !presentation.has_choices() {
            presentation = Presentation::with_view(game, View { choices: true, ..View::DEFAULT });
        }
        if let (_, _, Some(text)) = entry.key() {
            presentation.reply_format = serde_json::from_str(text).map_err(|error| {
                self.input
                    .diagnostic(format!("`reply_format` is not valid: {error}"))
                    .fix("copy it unchanged from the dataset's row")
            })?;
        }
        Ok(entry.insert(Rc::new(presentation)).clone())
    }
}

/// Pairs the moves with their scores. Returns `None` unless each legal move has exactly one.
fn given_grade(
    position: &dyn Position,
    moves: impl Iterator<Item = Option<Move>>,
    scores: &[f64],
) -> Option<Grade> {
    let names: Vec<_> = moves.map(|it| Some(it?.name().to_owned())).collect::<Option<_>>()?;
    let counts = [names.len(), scores.len(), position.legal_moves().len()];
    let grade =
        Grade { scores: names.into_iter().zip(scores.iter().copied()).collect(), exact: false };
    (counts == [grade.scores.len(); 3]).then_some(grade)
}

/// Returns the text of a reply: a string, a chat message, or a list of messages. A message's content
/// is a string, a list of parts, or `null`.
fn text_of(reply: &Value) -> Option<String> {
    match reply {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if items.iter().any(|item| item.get("content").is_some()) => {
            text_of(items.last()?)
        }
        Value::Array(parts) => {
            let texts =
                parts.iter().filter(|part| part["type"] == "text" || part["type"] == "output_text");
            let is_part = |part: &Value| part["type"].is_string();
            parts
                .iter()
                .all(is_part)
                .then(|| texts.filter_map(|part| part["text"].as_str()).collect())
        }
        Value::Object(message) if message.get("role").is_none_or(|role| role == "assistant") => {
            text_of(message.get("content")?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_is_text_in_any_of_its_usual_forms_and_never_the_users_message() {
        let parts = json!([{ "type": "thinking", "text": "A1" }, { "type": "text", "text": "D3" }]);
        let question = json!({ "role": "user", "content": "A1" });
        let message = json!({ "role": "assistant", "content": parts });
        for reply in [
            json!("D3"),
            json!({ "content": [{ "type": "output_text", "text": "D3" }] }),
            json!([question, message]),
            parts,
        ] {
            assert_eq!(text_of(&reply).as_deref(), Some("D3"), "{reply}");
        }
        for reply in [json!([question]), json!(3), json!({ "move": "D3" }), json!(["D3"])] {
            assert_eq!(text_of(&reply), None, "{reply}");
        }
    }
}
