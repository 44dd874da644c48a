//! A file of games, openings or positions, in any format that Othello programs write.

use std::path::Path;
use std::sync::Once;

use aireversi_games::reversi::ReversiPosition;
use aireversi_games::reversi::files::{self, Entry, Scoresheet, wthor};

use super::Source;
use crate::mistake::{Mistake, Mistakes, Place};
use crate::text::counted;

const LARGEST_MIB: u64 = 64;

pub struct GameFile {
    /// For a binary file, its text is empty.
    source: Source,
    binary: Option<Vec<u8>>,
    warned: Once,
}

impl GameFile {
    pub fn open(path: &Path, named_at: &Place) -> Result<Self, Mistake> {
        let has_ending =
            |ending| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        if !["wtb", "ggf", "pgn"].into_iter().any(has_ending) {
            return Source::read(path, LARGEST_MIB, named_at).map(Self::of);
        }
        let (bytes, name) =
            (Source::read_bytes(path, LARGEST_MIB, named_at)?, path.display().to_string());
        Ok(match has_ending("wtb") {
            true => Self {
                source: Source::new(&name, "", Default::default()),
                binary: Some(bytes),
                warned: Once::new(),
            },
            // Old collections have names in 8-bit encodings, which are no reason to refuse their moves.
            false => Self::of(Source::new(
                &name,
                &encoding_rs::UTF_8.decode(&bytes).0,
                Default::default(),
            )),
        })
    }

    pub fn of(source: Source) -> Self {
        Self { source, binary: None, warned: Once::new() }
    }

    pub fn name(&self) -> &str {
        &self.source.document.name
    }

    /// Passes on each 8x8 game, cut to `plies`, with the position that it ends in. `each` may
    /// object to a game, with a cause and a fix.
    pub fn each(
        &self,
        plies: Option<usize>,
        mut each: impl FnMut(Scoresheet, ReversiPosition) -> Result<(), (&'static str, &'static str)>,
    ) -> Result<(), Mistakes> {
        let entries: Box<dyn Iterator<Item = Entry>> = match &self.binary {
            None => files::read(&self.source.document.text),
            Some(bytes) => Box::new(wthor::read(bytes).map_err(|error| {
                Mistake::new(format!("{} is no whole WTHOR file: {error}", self.name()))
                    .fix("download it again")
            })?),
        };
        let (mut mistakes, mut other_sizes) = (Mistakes::default(), 0);
        for ((span, sheet), number) in entries.zip(1..) {
            let mistake = |cause: &str, fix| match self.binary {
                Some(_) => {
                    Mistake::new(format!("in game {number} of {}, {cause}", self.name())).fix(fix)
                }
                None => self.source.place(span.clone()).mistake(cause).fix(fix),
            };
            let played = sheet.and_then(|sheet| {
                let Some(mut sheet) = sheet else { return Ok(None) };
                sheet.moves.truncate(plies.unwrap_or(usize::MAX));
                sheet.end().map(|end| Some((sheet, end)))
            });
            match played {
                Ok(None) => other_sizes += 1,
                Ok(Some((sheet, end))) => {
                    _ = mistakes.note(each(sheet, end).map_err(|(cause, fix)| mistake(cause, fix)))
                }
                Err(error) => mistakes.push(mistake(&error.to_string(), "correct or remove it")),
            }
            if mistakes.is_full() {
                break;
            }
        }
        if other_sizes > 0 {
            let games = counted(other_sizes, "game");
            self.warned.call_once(|| {
                tracing::warn!("skipped {games} of {} for another board size than 8x8", self.name())
            });
        }
        mistakes.check()
    }
}
