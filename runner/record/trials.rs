//! Reads the finished trials of a probe (a run that asks players about fixed positions). A trial is
//! one task, such as finding a move or writing down the board, given to one player in one position.

use std::path::{Path, PathBuf};

use super::lines::{LineOffset, Tail, read_lines};
use crate::arbiter::Trial;
use crate::plan::ProbeSpec;
use crate::schedule::{IdSet, TrialKey, Trials};

pub(super) const TRIALS_FILE: &str = "trials.jsonl";

/// Calls `each` once per trial, even if several folders hold the trial, and returns the ids.
pub fn read_distinct_trials(
    folders: &[PathBuf],
    probe: &ProbeSpec,
    mut each: impl FnMut(TrialKey, Trial, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<IdSet> {
    let mut seen = IdSet::default();
    for folder in folders {
        read_trials(folder, probe, |trial_key, trial, line_offset| {
            if seen.insert(trial.id) { each(trial_key, trial, line_offset) } else { Ok(()) }
        })?;
    }
    Ok(seen)
}

pub(super) fn read_trials(
    folder: &Path,
    probe: &ProbeSpec,
    mut each: impl FnMut(TrialKey, Trial, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<Tail> {
    let trials = Trials::of(probe);
    let game = probe.game;
    let fix = "delete that line; `resume` then runs its trial again";
    read_lines(&folder.join(TRIALS_FILE), fix, |trial: Trial, line_offset| {
        // The line must name the player, task and position that the probe assigns to its id. If it
        // holds a board that the player wrote down (`read`), that board must be complete and in the
        // standard notation.
        let matches_trial = |trial_key: &TrialKey| {
            (&probe.players[trial_key.player].name, trial_key.task, trial_key.position)
                == (&trial.player, trial.task, trial.position)
                && trial.read.as_ref().is_none_or(|cells| game.parse_cells(cells) == trial.read)
        };
        match trials.trial_key(trial.id).filter(matches_trial) {
            Some(trial_key) => each(trial_key, trial, line_offset),
            None => Err(super::lines::CorruptLine("it is not a trial of this probe").into()),
        }
    })
}
