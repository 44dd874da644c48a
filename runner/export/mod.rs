//! A record in the formats of other tools.

mod dataset;
mod games;
mod spreadsheet;

use std::path::PathBuf;

pub use dataset::write_dataset;
pub use games::{Notation, convert, write_games};
pub use spreadsheet::{Rows, write_csv};

use crate::arbiter::{GameRecord, GameResult, Trial};
use crate::plan::{Agenda, Plan};
use crate::record::{Moment, read_games, read_trials};
use crate::schedule::{GameSet, Schedule};

/// A short file must not pass for a whole one.
pub fn warn_if_incomplete(folders: &[PathBuf], plan: &Plan) -> anyhow::Result<()> {
    let (mut seen, total) = (GameSet::default(), Schedule::of(plan).total_games());
    for folder in folders {
        read_games(folder, plan, |game: GameResult, _| {
            seen.insert(game.id);
            Ok(())
        })?;
    }
    if seen.count() < total && plan.sprt.is_none() {
        tracing::warn!("the record has only {} of the {total} games", seen.count());
    }
    Ok(())
}

/// Passes on every turn of every game, or every trial, in the order of the record.
fn each_moment(
    folders: &[PathBuf],
    agenda: &Agenda,
    mut each: impl FnMut(&Moment, Option<&Trial>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut seen = GameSet::default();
    for folder in folders {
        match agenda {
            Agenda::Tournament(plan) => {
                let schedule = Schedule::of(plan);
                read_games(folder, plan, |game: GameRecord, _| match seen.insert(game.result.id) {
                    true => {
                        Moment::each_of_game((plan, &schedule), &game, |moment| each(moment, None))
                            .map(drop)
                    }
                    false => Ok(()),
                })?
            }
            Agenda::Probe(probe) => {
                read_trials(folder, probe, |_, trial, _| match seen.insert(trial.id) {
                    true => Moment::of_trial(probe, &trial, |moment| each(moment, Some(&trial)))?,
                    false => Ok(()),
                })?
            }
        };
    }
    Ok(())
}
