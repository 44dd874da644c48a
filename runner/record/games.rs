//! Reading the finished games of a run.

use std::path::Path;

use super::lines::{Tail, read_lines};
use crate::arbiter::GameResult;
use crate::plan::Plan;
use crate::schedule::Schedule;

pub(super) const GAMES_FILE: &str = "games.jsonl";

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
