//! Chooses the positions of a probe: a number of sampled ones, or those of the user's own file.

use std::path::Path;
use std::str::FromStr;

use aireversi_games::Game;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Located;
use super::openings::OpeningFile;
use super::source::resolve;
use crate::diagnostic::Diagnostics;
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
    fn read(&self, game: &dyn Game, path: &Path) -> Result<Vec<Opening>, Diagnostics> {
        if game.is_solo() {
            let cause = format!("the positions of {} cannot be read from a file", game.name());
            return Err(self.location.diagnostic(cause).fix("give their number").into());
        }
        let file = OpeningFile::open(game, path, &self.location)
            .map_err(|it| it.or_fix("give a number of positions, or the path of a file"))?;
        let mut positions = Vec::new();
        let mut seen = std::collections::HashSet::new();
        let mut repeats = 0;
        file.each(game, None, |opening, end| {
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
        })?;
        if positions.is_empty() {
            let cause = format!("{} holds no position", file.name());
            let fix = "write one position on each line, or the moves that lead to it";
            return Err(self.location.diagnostic(cause).fix(fix).into());
        }
        if repeats > 0 {
            tracing::info!("left out {} of {}", counted(repeats, "repeated position"), file.name());
        }
        Ok(positions)
    }
}
