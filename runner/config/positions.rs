//! A file of Reversi positions for the engine's tools.

use std::path::Path;

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, NotationError, replay};

use super::GameFile;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// The position at the end of each of its entries.
pub fn read(path: &Path) -> Result<Vec<ReversiPosition>, Diagnostics> {
    let mut positions = Vec::new();
    GameFile::open(path, &Location::default())?.each(None, |sheet, end| {
        // A problem is scored for the side that it names, even if that has to pass.
        positions.push(if sheet.moves.is_empty() { sheet.start } else { end });
        Ok(())
    })?;
    if positions.is_empty() {
        return Err(Diagnostic::new(format!("{} holds no position", path.display())).into());
    }
    Ok(positions)
}

pub fn after(transcript: &str) -> Result<ReversiPosition, NotationError> {
    let mut position = ReversiPosition::START;
    replay(&mut position, &Reversi.parse_transcript(transcript)?).map(|()| position)
}
