//! Reading the finished trials of a probe.

use std::path::{Path, PathBuf};

use super::lines::{Bookmark, Tail, read_lines};
use crate::arbiter::Trial;
use crate::plan::Probe;
use crate::schedule::{Errand, GameSet, Trials};

pub(super) const TRIALS_FILE: &str = "trials.jsonl";

/// Passes on each trial once, though several folders hold it, and returns their ids.
pub fn read_distinct_trials(
    folders: &[PathBuf],
    probe: &Probe,
    mut each: impl FnMut(Errand, Trial, Bookmark) -> anyhow::Result<()>,
) -> anyhow::Result<GameSet> {
    let mut seen = GameSet::default();
    for folder in folders {
        read_trials(folder, probe, |errand, trial, bookmark| {
            if seen.insert(trial.id) { each(errand, trial, bookmark) } else { Ok(()) }
        })?;
    }
    Ok(seen)
}

pub(super) fn read_trials(
    folder: &Path,
    probe: &Probe,
    mut each: impl FnMut(Errand, Trial, Bookmark) -> anyhow::Result<()>,
) -> anyhow::Result<Tail> {
    let (trials, game) = (Trials::of(probe), probe.game);
    let fix = "delete that line; `resume` then makes its trial again";
    read_lines(&folder.join(TRIALS_FILE), fix, |trial: Trial, bookmark| {
        let is_this = |errand: &Errand| {
            (&probe.players[errand.player].name, errand.task, errand.position)
                == (&trial.player, trial.task, trial.position)
                && trial.read.as_ref().is_none_or(|cells| game.parse_cells(cells) == trial.read)
        };
        match trials.errand(trial.id).filter(is_this) {
            Some(errand) => each(errand, trial, bookmark),
            None => Err(super::lines::Damage("it is no trial of this probe").into()),
        }
    })
}
