//! One step of a replay. `page/viewer/types.d.ts` declares the same structure for the viewer.

use std::path::Path;

use aireversi_games::{Game, Position};
use serde::Serialize;
use serde_json::{Value, json};

use crate::arbiter::MoveSource;
use crate::assess::attempts;
use crate::record::ReplayStep;
use crate::text::printable;

/// A position, and the turn that was played in it.
#[derive(Default, Serialize)]
pub struct Frame {
    pub position: String,
    /// The number of a probe's position, counted from 1. A replay lacks the unfinished ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<usize>,
    score: Vec<u32>,
    /// The side to move. This is `None` at the end of a game.
    pub side: Option<&'static str>,
    player: String,
    #[serde(rename = "move")]
    played: Option<&'static str>,
    /// Where the move came from, such as the player or the opening.
    by: Option<MoveSource>,
    ms: Option<u64>,
    /// The file name of the picture that the player was shown.
    pub picture: Option<String>,
    /// Every answer that the player gave in this turn, including the rejected ones.
    pub attempts: Vec<Value>,
    /// The player's transcription of the board, if it was asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<String>,
    /// The moves that the player listed as legal, if it was asked for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed: Option<Vec<String>>,
}

impl Frame {
    pub fn of(game: &dyn Game, step: &ReplayStep) -> Self {
        let file_name = |image: &String| Some(Path::new(image).file_name()?.to_str()?.to_owned());
        Self {
            position: step.position.to_string(),
            number: None,
            score: step.position.score(),
            side: Some(game.sides()[step.seat]),
            player: step.player.label(),
            played: step.played.map(|played| played.name()),
            by: step.by,
            ms: step.log.ms,
            picture: step.log.image.as_ref().and_then(file_name),
            attempts: attempts(step)
                .iter()
                .map(|attempt| escape_for_display(json!(attempt)))
                .collect(),
            read: None,
            listed: None,
        }
    }

    /// Returns the position, unless it has no legal move to grade.
    pub fn position_to_grade(&self) -> Option<&str> {
        (self.side.is_some() && self.by != Some(MoveSource::Pass)).then_some(&self.position)
    }

    pub fn last(position: &dyn Position) -> Self {
        Self { position: position.to_string(), score: position.score(), ..Self::default() }
    }
}

/// Escapes every character in the value's strings that could hide or reorder text.
pub fn escape_for_display(value: Value) -> Value {
    match value {
        Value::String(text) => printable(&text.replace("\r\n", "\n")).into(),
        Value::Array(items) => items.into_iter().map(escape_for_display).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (printable(&key), escape_for_display(value)))
            .collect(),
        other => other,
    }
}
