//! An opening: the start position and the first moves, which are made before any player is asked.

use aireversi_games::{Game, NotationError, Position};
use serde::{Deserialize, Serialize};

/// An opening is serialized as its transcript, or as `POSITION;TRANSCRIPT` if it has its own start
/// position.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Opening {
    /// The position to start from, or `None` for the game's normal start position.
    pub start: Option<String>,
    /// The moves, written as text, such as `f5d6`.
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

/// Returns the position before an opening's moves. `start` is the opening's own start position.
pub fn first_position(
    game: &dyn Game,
    start: Option<&str>,
    seed: u64,
) -> Result<Box<dyn Position>, NotationError> {
    start.map_or_else(|| Ok(game.start(seed)), |start| game.parse_position(start))
}
