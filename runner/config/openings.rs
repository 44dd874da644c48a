//! Reads, validates and orders the openings of a tournament.

use std::collections::HashSet;
use std::path::Path;

use aireversi_games::reversi::files::FileGame;
use aireversi_games::reversi::{Reversi, ReversiPosition};
use aireversi_games::{Game, Position, Rng, Status, replay};

use super::source::resolve;
use super::{GameFile, Located, Source};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Opening, PlayerSpec, Protocol};
use crate::text::counted;

const MAX_FILE_MIB: u64 = 16;

/// The user's choice of openings.
pub struct Book {
    /// `balanced` for the bundled openings, which favour neither side; `start` for the start
    /// position alone; or the path of a file.
    pub name: Located<String>,
    /// How many moves of each opening are played. `None` means all of them.
    pub plies: Option<u32>,
    pub shuffle: bool,
}

impl Book {
    pub fn named(name: &str) -> Self {
        Self { name: Located::unlocated(name.to_owned()), plies: None, shuffle: true }
    }

    /// Returns whether the book is `balanced` or `start`, with no `plies` limit.
    pub fn is_default(&self) -> bool {
        matches!(&*self.name.value, "balanced" | "start") && self.plies.is_none()
    }

    /// Returns one opening for each of the `rounds`, or all the openings if there are fewer. In a
    /// round, each pair of opponents plays one opening twice, with the colours swapped.
    pub fn choose(
        &self,
        game: &dyn Game,
        folder: &Path,
        seed: u64,
        rounds: u64,
    ) -> Result<Vec<Opening>, Diagnostics> {
        let file = match (self.name.value.as_str(), game.assets().openings) {
            ("start", _) | ("balanced", None) => return Ok(vec![Opening::default()]),
            ("balanced", Some(text)) => {
                OpeningFile::Lines(Source::new("balanced", text, folder.to_owned()))
            }
            (path, _) => OpeningFile::open(game, &resolve(folder, path), &self.name.location)
                .map_err(|it| it.or_fix(r#"give "balanced", "start" or the path of a file"#))?,
        };
        let mut openings = Vec::new();
        let mut reached = HashSet::new();
        let mut games = 0;
        let is_truncated = self.plies.is_some();
        file.each(game, self.plies.map(|plies| plies as usize), |opening, end| {
            games += 1;
            let is_over = matches!(end.status(), Status::Over { .. });
            if is_over && !is_truncated {
                let fix = "remove this game; or, to use only the first moves of each game, set plies = 8 or --plies 8";
                return Err(("the game is over before the players have moved", fix));
            }
            // Many games in a collection start with the same moves. So if the games are truncated,
            // a game is skipped if an earlier one has reached the same position.
            if !is_over && (!is_truncated || reached.insert(end.to_string())) {
                openings.push(opening);
            }
            Ok(())
        })?;
        if openings.is_empty() {
            let cause = format!("{} holds no opening", file.name());
            let fix = if games > 0 {
                "lower the plies, since every game is over by then"
            } else {
                "write the moves of one opening on each line"
            };
            return Err(self.name.location.diagnostic(cause).fix(fix).into());
        }
        if is_truncated {
            tracing::info!(
                "the {} of {} give {}",
                counted(games, "game"),
                file.name(),
                counted(openings.len() as u64, "different opening")
            );
        }
        if self.shuffle {
            Rng::new(seed, "openings").shuffle(&mut openings);
        }
        openings.truncate(rounds as usize);
        Ok(openings)
    }
}

/// Fails if an opening has its own start position and a player uses GTP (the Go Text Protocol). That
/// protocol has no command to set up a position. `named_at` is where the user named the openings.
pub fn check_start_positions(
    players: &[PlayerSpec],
    openings: &[Opening],
    named_at: &Location,
) -> Result<(), Diagnostic> {
    let has_position = openings.iter().any(|opening| opening.start.is_some());
    let Some(player) = players.iter().find(|it| has_position && it.protocol == Protocol::Gtp)
    else {
        return Ok(());
    };
    let name = &player.name;
    let cause =
        format!("a game starts from a position, and {name} speaks GTP, which cannot set one");
    let fix = "give the moves from the start position instead, or use the NBoard protocol";
    Err(named_at.diagnostic(cause).fix(fix))
}

pub enum OpeningFile {
    /// One of the formats that Othello programs write.
    Othello(GameFile),
    /// One transcript on each line, with comments after `#`.
    Lines(Source),
}

impl OpeningFile {
    pub fn open(game: &dyn Game, path: &Path, named_at: &Location) -> Result<Self, Diagnostic> {
        match game.name() == Reversi.name() {
            true => GameFile::open(path, named_at).map(Self::Othello),
            false => Source::read(path, MAX_FILE_MIB, named_at).map(Self::Lines),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Othello(file) => file.name(),
            Self::Lines(source) => &source.document.name,
        }
    }

    /// Calls `each` for every game, truncated to `plies` moves, and for the resulting position.
    /// `each` can reject a game by returning a cause and a fix.
    pub fn each(
        &self,
        game: &dyn Game,
        plies: Option<usize>,
        mut each: impl FnMut(Opening, &dyn Position) -> Result<(), (&'static str, &'static str)>,
    ) -> Result<(), Diagnostics> {
        let source = match self {
            Self::Othello(file) => {
                return file.each(plies, |FileGame { start, moves, .. }, end| {
                    let start = (start != ReversiPosition::START).then(|| start.to_string());
                    each(Opening { start, transcript: game.transcript(&moves) }, &end)
                });
            }
            Self::Lines(source) => source,
        };
        let mut offset = 0;
        for line in source.document.text.split_inclusive(['\n', '\r']) {
            let transcript = line.split('#').next().unwrap_or("").trim_end();
            let location = source.location(offset..offset + transcript.len());
            offset += line.len();
            if transcript.is_empty() {
                continue;
            }
            let mut moves = game
                .parse_transcript(transcript)
                .map_err(|it| location.diagnostic(it.to_string()))?;
            moves.truncate(plies.unwrap_or(usize::MAX));
            let mut end = game.start(0);
            replay(&mut *end, &moves).map_err(|it| location.diagnostic(it.to_string()))?;
            each(game.transcript(&moves).into(), &*end)
                .map_err(|(cause, fix)| location.diagnostic(cause).fix(fix))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundled_openings_are_many_and_distinct_under_symmetry() {
        let all = Book::named("balanced").choose(&Reversi, Path::new(""), 1, u64::MAX).unwrap();
        let boards = all.iter().map(|opening| {
            let mut position = ReversiPosition::START;
            replay(&mut position, &Reversi.parse_transcript(&opening.transcript).unwrap()).unwrap();
            position.board().canonical()
        });
        assert_eq!(boards.collect::<HashSet<_>>().len(), all.len());
        assert!(all.len() >= 2000);
    }
}
