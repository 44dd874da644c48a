//! Reads the finished games of a run, one at a time.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::lines::{CorruptLine, LineOffset, Tail, read_lines};
use crate::arbiter::GameResult;
use crate::plan::TournamentSpec;
use crate::schedule::{IdSet, Schedule};

pub(super) const GAMES_FILE: &str = "games.jsonl";

/// Calls `each` for every game in a folder, and returns whether the file's last line is complete.
/// `Game` is either a full `GameRecord` or only a `GameResult`, which is much faster to read.
pub fn read_games<Game: DeserializeOwned + AsRef<GameResult>>(
    folder: &Path,
    plan: &TournamentSpec,
    mut each: impl FnMut(Game, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<Tail> {
    let schedule = Schedule::of(plan);
    let fix = "delete that line; `resume` then plays its game again";
    read_lines(&folder.join(GAMES_FILE), fix, |read: Game, line_offset| {
        let game = read.as_ref();
        let planned = schedule.players_of(game.id).map(|player| &plan.players[player].name);
        let winner_played = game.winner().is_none_or(|winner| game.players.contains(winner));
        let has_all_metrics =
            plan.game.info().metrics.iter().all(|it| game.metric(it.name).is_some());
        // `own` counts the turns in which the player found a legal move itself, so that no random
        // move had to be played for it. It cannot exceed the number of turns, just as the
        // unreadable answers cannot exceed all answers.
        let has_valid_counts = game
            .own_moves
            .iter()
            .flatten()
            .all(|it| it.own <= it.turns && it.unreadable <= it.answers);
        if game.id >= schedule.total_games()
            || !game.players.iter().eq(planned)
            || !winner_played
            || !has_all_metrics
            || !has_valid_counts
        {
            return Err(CorruptLine("it is not a game of this tournament").into());
        }
        each(read, line_offset)
    })
}

/// Calls `each` once per game, even if several folders hold the game, and returns the ids.
pub fn read_distinct_games<Game: DeserializeOwned + AsRef<GameResult>>(
    folders: &[PathBuf],
    plan: &TournamentSpec,
    mut each: impl FnMut(Game, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<IdSet> {
    let mut seen = IdSet::default();
    for folder in folders {
        read_games(folder, plan, |game: Game, line_offset| {
            if seen.insert(game.as_ref().id) { each(game, line_offset) } else { Ok(()) }
        })?;
    }
    Ok(seen)
}

/// Returns the size of `games.jsonl` in bytes, which changes whenever a game is added.
pub fn games_file_size(folder: &Path) -> u64 {
    folder.join(GAMES_FILE).metadata().map_or(0, |file| file.len())
}
