//! Exports a run's record (its saved games or answers) in formats that other tools read.

mod dataset;
mod games;
mod leaderboard;
mod spreadsheet;

use std::path::PathBuf;

pub use dataset::Dataset;
pub use games::{Notation, convert, write_games};
pub use leaderboard::leaderboard_csv;
pub use spreadsheet::{Rows, write_csv};

use crate::arbiter::{GameRecord, GameResult, Trial};
use crate::plan::{RunSpec, TournamentSpec};
use crate::record::{ReplayStep, read_distinct_games, read_distinct_trials};
use crate::schedule::Schedule;

/// Warns if games are missing from the record, so that a partial export is not mistaken for a
/// complete one. There is no warning for an SPRT or a rating run, which are meant to stop as soon
/// as their result is clear.
pub fn warn_if_incomplete(folders: &[PathBuf], plan: &TournamentSpec) -> anyhow::Result<()> {
    let seen = read_distinct_games(folders, plan, |_: GameResult, _| Ok(()))?;
    let total = Schedule::of(plan).total_games();
    if seen.count() < total && plan.sprt.is_none() && plan.rating.is_none() {
        tracing::warn!("the record has only {} of the {total} games", seen.count());
    }
    Ok(())
}

/// Calls `each` for every turn of every game, or for every trial, in the order of the record. A
/// trial is one question to one player in a probe, a run that asks about fixed positions instead of
/// playing games.
fn each_step(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    mut each: impl FnMut(&ReplayStep, Option<&Trial>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let read = match run_spec {
        RunSpec::Tournament(plan) => {
            let schedule = Schedule::of(plan);
            read_distinct_games(folders, plan, |game: GameRecord, _| {
                ReplayStep::each_of_game(plan, &schedule, &game, |it| each(it, None)).map(drop)
            })
        }
        RunSpec::Probe(probe) => read_distinct_trials(folders, probe, |_, trial, _| {
            ReplayStep::of_trial(probe, &trial, |it| each(it, Some(&trial)))?
        }),
    };
    read.map(drop)
}
