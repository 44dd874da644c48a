//! Chooses the positions of a probe: a number of sampled ones, or those of the user's own file.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use aireversi_games::{Game, Position};
use schemars::JsonSchema;
use serde::Deserialize;

use super::openings::OpeningFile;
use super::source::resolve;
use super::{JsonLines, Located, RowPosition};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{MAX_POSITIONS, Opening, sample};
use crate::text::counted;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`positions` must be a number, or the path of a file in quotes")]
pub enum PositionChoice {
    Count(#[schemars(range(min = 1, max = MAX_POSITIONS))] i64),
    File(String),
}

impl FromStr for PositionChoice {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(text.parse().map_or_else(|_| Self::File(text.to_owned()), Self::Count))
    }
}

impl Located<PositionChoice> {
    /// Returns the positions. The path of a file is relative to `folder`.
    pub(super) fn choose(
        &self,
        game: &'static dyn Game,
        folder: &Path,
        seed: u64,
    ) -> Result<Vec<Opening>, Diagnostics> {
        let max = game.info().position_count.unwrap_or(usize::MAX).min(MAX_POSITIONS);
        match &self.value {
            PositionChoice::File(path) => self.read(game, &resolve(folder, path)),
            &PositionChoice::Count(count) if (1..=max as i64).contains(&count) => {
                let positions = sample(game, seed).take(count as usize);
                Ok(positions.map(|(moves, _)| game.transcript(&moves).into()).collect())
            }
            PositionChoice::Count(_) => {
                let why = if max < MAX_POSITIONS { ", because the game has no more" } else { "" };
                let cause = format!("positions must be from 1 to {max}{why}");
                Err(self.location.diagnostic(cause).into())
            }
        }
    }

    /// Returns the position at the end of each entry in the file. A position that is there twice is
    /// asked once, because a second answer would be no new evidence.
    fn read(&self, game: &'static dyn Game, path: &Path) -> Result<Vec<Opening>, Diagnostics> {
        let mut positions = Vec::new();
        let mut seen = std::collections::HashSet::new();
        let mut repeats = 0;
        let add = |opening, end: &dyn Position| {
            if end.legal_moves().is_empty() {
                let fix =
                    "remove this game, or keep only its moves up to the position to ask about";
                return Err(("the game is over, so there is no move to ask for", fix));
            }
            if positions.len() == MAX_POSITIONS {
                return Err(("a probe takes at most 10,000 positions", "remove the rest"));
            }
            match seen.insert(end.to_string()) {
                true => positions.push(opening),
                false => repeats += 1,
            }
            Ok(())
        };
        let help =
            |error: Diagnostic| error.or_fix("give a number of positions, or the path of a file");
        if let Some(rows) = dataset_rows(path) {
            each_row(JsonLines::open(&rows, &self.location).map_err(help)?, game, add)?;
        } else if game.is_solo() {
            let cause = format!("the positions of {} can be read only from a dataset", game.name());
            return Err(self
                .location
                .diagnostic(cause)
                .fix("give their number, or a .jsonl file")
                .into());
        } else {
            OpeningFile::open(game, path, &self.location).map_err(help)?.each(game, None, add)?;
        }
        if positions.is_empty() {
            let cause = format!("{} holds no position", path.display());
            let fix = "write one position on each line, or the moves that lead to it";
            return Err(self.location.diagnostic(cause).fix(fix).into());
        }
        if repeats > 0 {
            tracing::info!(
                "left out {} of {}",
                counted(repeats, "repeated position"),
                path.display()
            );
        }
        Ok(positions)
    }
}

/// Returns the file of rows that `path` means, if it is such a file or the folder of a dataset.
fn dataset_rows(path: &Path) -> Option<PathBuf> {
    let has_ending = |ending| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    let test_split = ["test.jsonl", "test/metadata.jsonl"]
        .map(|name| path.join(name))
        .into_iter()
        .find(|it| it.is_file());
    test_split.or((has_ending("jsonl") || has_ending("ndjson")).then(|| path.to_owned()))
}

/// Calls `each` for the position in every row of a dataset. `each` can reject a position by
/// returning a cause and a fix.
fn each_row(
    mut rows: JsonLines,
    game: &'static dyn Game,
    mut each: impl FnMut(Opening, &dyn Position) -> Result<(), (&'static str, &'static str)>,
) -> Result<(), Diagnostic> {
    while let Some(row) = rows.read::<RowPosition>()? {
        let (own_game, position) = row.parse(game).map_err(|cause| rows.diagnostic(cause))?;
        if own_game.name() != game.name() {
            let cause =
                format!("this is a position of {}, not of {}", own_game.name(), game.name());
            return Err(rows.diagnostic(cause).fix(format!("add --game {}", own_game.name())));
        }
        each(Opening { start: Some(position.to_string()), transcript: String::new() }, &*position)
            .map_err(|(cause, fix)| rows.diagnostic(cause).fix(fix))?;
    }
    Ok(())
}
