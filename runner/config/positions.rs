//! Reads the Reversi positions that the `engine` commands analyse, from a file or from a list of
//! moves.

use std::path::Path;

use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, NotationError, replay};

use super::GameFile;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};

/// Returns the position at the end of each entry in the file.
pub fn read(path: &Path) -> Result<Vec<ReversiPosition>, Diagnostics> {
    let mut positions = Vec::new();
    GameFile::open(path, &Location::default())?.each(None, |entry, end| {
        // An entry that lists no moves keeps the side to move that it names, even if that side must
        // pass.
        positions.push(if entry.moves.is_empty() { entry.start } else { end });
        Ok(())
    })?;
    if positions.is_empty() {
        return Err(Diagnostic::new(format!("{} holds no position", path.display())).into());
    }
    Ok(positions)
}

/// Returns the position that the moves in `transcript` lead to from the start position.
pub fn after(transcript: &str) -> Result<ReversiPosition, NotationError> {
    let mut position = ReversiPosition::START;
    replay(&mut position, &Reversi.parse_transcript(transcript)?).map(|()| position)
}
