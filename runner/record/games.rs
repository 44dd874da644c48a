//! Reading files of JSON lines, whose last line may have been cut short by a kill.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use anyhow::Context;
use serde::de::DeserializeOwned;

use crate::arbiter::GameResult;
use crate::mistake::Mistake;
use crate::plan::Plan;
use crate::schedule::Schedule;

pub(super) const GAMES_FILE: &str = "games.jsonl";

/// How a file of lines ends.
#[derive(Clone, Copy)]
pub enum Tail {
    Whole,
    /// Its last line is sound, but has no line break.
    Unbroken,
    /// Only this many bytes are whole lines.
    TornAfter(u64),
}

impl Tail {
    /// Makes the file fit to be appended to.
    pub(super) fn mend(self, mut file: &File) -> io::Result<()> {
        match self {
            Self::Whole => Ok(()),
            Self::Unbroken => file.write_all(b"\n"),
            Self::TornAfter(length) => file.set_len(length),
        }
    }
}

/// Passes on each game of a folder, in bounded memory.
pub fn read_results(
    folder: &Path,
    plan: &Plan,
    mut each: impl FnMut(GameResult),
) -> anyhow::Result<Tail> {
    let schedule = Schedule::of(plan);
    let fix = "delete that line; `resume` then plays its game again";
    read_lines(&folder.join(GAMES_FILE), fix, |game: GameResult| {
        let planned = schedule.players_of(game.id).map(|player| &plan.players[player].name);
        let winner_played = game.winner.as_ref().is_none_or(|winner| game.players.contains(winner));
        if game.id >= schedule.total_games() || !game.players.iter().eq(planned) || !winner_played {
            return Err("it is no game of this tournament".to_owned());
        }
        each(game);
        Ok(())
    })
}

/// A file that does not exist has no lines. `fix` says what to do about a damaged one.
pub(super) fn read_lines<T: DeserializeOwned>(
    path: &Path,
    fix: &str,
    mut each: impl FnMut(T) -> Result<(), String>,
) -> anyhow::Result<Tail> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Tail::Whole),
        opened => BufReader::with_capacity(1 << 18, opened.with_context(unreadable)?),
    };
    let (mut line, mut whole_bytes) = (Vec::new(), 0);
    for number in 1_u64.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).with_context(unreadable)? == 0 {
            break;
        }
        let ended = line.ends_with(b"\n");
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let read = match serde_json::from_slice(text) {
            Ok(value) => each(value),
            Err(_) if !ended => return Ok(Tail::TornAfter(whole_bytes)),
            Err(_) if text.is_empty() => Ok(()),
            Err(error) => Err(error.to_string().replace("at line 1 column", "at column")),
        };
        read.map_err(|why| {
            Mistake::new(format!("{}:{number} is damaged: {why}", path.display())).fix(fix)
        })?;
        if !ended {
            return Ok(Tail::Unbroken);
        }
        whole_bytes += line.len() as u64;
    }
    Ok(Tail::Whole)
}
