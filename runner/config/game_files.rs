//! Reads games, openings or positions from a file, in any format that Othello programs or people
//! write.

use std::path::Path;
use std::sync::Once;

use aireversi_games::reversi::ReversiPosition;
use aireversi_games::reversi::files::{self, Entry, FileError, FileGame, OtherFormat, wthor};

use super::Source;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::text::counted;

const MAX_FILE_MIB: u64 = 64;

pub struct GameFile {
    /// The file's name and text. The text is empty for a binary file.
    source: Source,
    /// The contents of a file in WTHOR (`.wtb`), the binary format of an Othello game database.
    binary: Option<Vec<u8>>,
    /// Ensures that the warning about skipped games is given only once.
    warned: Once,
}

impl GameFile {
    /// Reads the file. `named_at` is where the user wrote its path, for error messages.
    pub fn open(path: &Path, named_at: &Location) -> Result<Self, Diagnostic> {
        Self::open_up_to(MAX_FILE_MIB, path, named_at)
    }

    /// Works like `open`, with another limit on the size of the file.
    pub fn open_up_to(max_mib: u64, path: &Path, named_at: &Location) -> Result<Self, Diagnostic> {
        Self::decode(path, Source::read_bytes(path, max_mib, named_at)?, named_at)
    }

    /// Takes the contents of a file. Its `path` only tells the format, and is never opened.
    pub fn decode(path: &Path, bytes: Vec<u8>, named_at: &Location) -> Result<Self, Diagnostic> {
        let has_ending =
            |ending| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending));
        let name = path.display().to_string();
        if let Some(format) = OtherFormat::of_binary(&bytes) {
            let error = FileError::Unsupported(format);
            return Err(named_at
                .diagnostic(format!("cannot read {name}: {error}"))
                .fix(error.fix()));
        }
        if has_ending("wtb") {
            let source = Source::new(&name, "", Default::default());
            return Ok(Self { binary: Some(bytes), ..Self::of(source) });
        }
        if !["ggf", "pgn", "sgf"].into_iter().any(has_ending) {
            return Source::decode(&name, &bytes, Default::default()).map(Self::of);
        }
        // Old collections have player names in 8-bit encodings. Invalid UTF-8 is tolerated so that
        // their moves can still be read.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Ok(Self::of(Source::new(&name, &text, Default::default())))
    }

    pub fn of(source: Source) -> Self {
        Self { source, binary: None, warned: Once::new() }
    }

    pub fn name(&self) -> &str {
        &self.source.document.name
    }

    /// Calls `each` for every 8x8 game, truncated to `plies` moves, with its final position. `each`
    /// can reject a game by returning a cause and a fix.
    pub fn each(
        &self,
        plies: Option<usize>,
        mut each: impl FnMut(FileGame, ReversiPosition) -> Result<(), (&'static str, &'static str)>,
    ) -> Result<(), Diagnostics> {
        let entries: Box<dyn Iterator<Item = Entry>> = match &self.binary {
            None => files::read(&self.source.document.text),
            Some(bytes) => Box::new(wthor::read(bytes).map_err(|error| {
                Diagnostic::new(format!("{} is not a complete WTHOR file: {error}", self.name()))
                    .fix("download it again")
            })?),
        };
        let mut diagnostics = Diagnostics::default();
        let mut other_sizes = 0;
        for ((span, entry), number) in entries.zip(1..) {
            let diagnostic = |cause: &str, fix| match self.binary {
                Some(_) => Diagnostic::new(format!("in game {number} of {}, {cause}", self.name()))
                    .fix(fix),
                None => self.source.location(span.clone()).diagnostic(cause).fix(fix),
            };
            let played = entry.and_then(|entry| {
                // An entry of `None` is a game on a board of another size.
                let Some(mut entry) = entry else { return Ok(None) };
                entry.moves.truncate(plies.unwrap_or(usize::MAX));
                entry.end().map(|end| Some((entry, end)))
            });
            match played {
                Ok(None) => other_sizes += 1,
                Ok(Some((entry, end))) => {
                    _ = diagnostics
                        .record(each(entry, end).map_err(|(cause, fix)| diagnostic(cause, fix)))
                }
                Err(error) => diagnostics.push(diagnostic(&error.to_string(), error.fix())),
            }
            if diagnostics.is_full() {
                break;
            }
        }
        if other_sizes > 0 {
            let games = counted(other_sizes, "game");
            self.warned.call_once(|| {
                tracing::warn!("skipped {games} of {} for another board size than 8x8", self.name())
            });
        }
        diagnostics.check()
    }
}
