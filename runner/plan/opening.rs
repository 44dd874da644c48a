//! How the games of one round begin.

use serde::{Deserialize, Serialize};

/// It is written as its moves, with any position and a `;` before them.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Opening {
    /// `None` for the game's own start.
    pub start: Option<String>,
    pub transcript: String,
}

impl From<String> for Opening {
    fn from(text: String) -> Self {
        match text.split_once(';') {
            Some((start, transcript)) => {
                Self { start: Some(start.to_owned()), transcript: transcript.to_owned() }
            }
            None => Self { start: None, transcript: text },
        }
    }
}

impl From<Opening> for String {
    fn from(Opening { start, transcript }: Opening) -> Self {
        start.map(|start| format!("{start};{transcript}")).unwrap_or(transcript)
    }
}
