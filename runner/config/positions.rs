//! A file of Reversi positions for the engine's tools.

use std::path::Path;

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, NotationError, replay};

use super::{Source, content_lines};
use crate::mistake::{Mistake, Mistakes, Place};

const LARGEST_MIB: u64 = 64;

/// Each line is a position in OBF, or the moves that lead to one.
pub fn read(path: &Path) -> Result<Vec<ReversiPosition>, Mistakes> {
    let source = Source::read(path, LARGEST_MIB, &Place::default())?;
    let (mut positions, mut mistakes) = (Vec::new(), Mistakes::default());
    for line in content_lines(&source).filter(|line| !line.value.starts_with('%')) {
        let text = line.value.split(';').next().unwrap_or("");
        let position =
            if text.contains(|c: char| c.is_ascii_digit()) { after(text) } else { text.parse() };
        let fix = "write 64 squares of X, O and -, a space, and X or O to move; or the moves from the start";
        positions.extend(
            mistakes.note(position.map_err(|error| line.place.mistake(error.to_string()).fix(fix))),
        );
        if mistakes.is_full() {
            break;
        }
    }
    mistakes.check()?;
    if positions.is_empty() {
        return Err(Mistake::new(format!("{} holds no position", path.display())).into());
    }
    Ok(positions)
}

pub fn after(transcript: &str) -> Result<ReversiPosition, NotationError> {
    let mut position = ReversiPosition::START;
    replay(&mut position, &Reversi.parse_transcript(transcript)?).map(|()| position)
}
