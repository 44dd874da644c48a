//! Exports the positions of a run's record (its saved games or answers) as a dataset.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::each_step;
use crate::arbiter::MoveSource;
use crate::assess::Grades;
use crate::dataset::{DatasetWriter, Example, Format, Questions, Split};
use crate::diagnostic::Diagnostic;
use crate::plan::{HeldOutSet, RunSpec};
use crate::record::ReplayStep;
use crate::terminal::notice;

/// This many positions are drawn in parallel.
const BATCH: usize = 1000;

/// The positions of a record that go into a dataset.
#[derive(Default)]
pub struct Dataset {
    positions: Vec<String>,
    /// The number of distinct positions that were left out because they are held out: reserved for
    /// testing models, and so kept out of training data.
    pub held_out_count: usize,
    /// Whether the record has more positions than were asked for.
    pub has_more: bool,
}

impl Dataset {
    /// Selects up to `max_positions` distinct positions in which a player was asked for a move.
    pub fn select(
        folders: &[PathBuf],
        run_spec: &RunSpec,
        max_positions: usize,
        held_out: &HeldOutSet,
    ) -> anyhow::Result<Self> {
        let mut dataset = Self::default();
        let mut seen = HashSet::new();
        each_step(folders, run_spec, |step, _| {
            if dataset.has_more || !is_players_turn(step) || !seen.insert(step.position.to_string())
            {
                return Ok(());
            }
            if held_out.contains(step.position) {
                dataset.held_out_count += 1;
            } else if dataset.picture_count() == max_positions {
                dataset.has_more = true;
            } else {
                dataset.positions.push(step.position.to_string());
            }
            Ok(())
        })?;
        if dataset.positions.is_empty() {
            let folder = folders[0].display();
            let diagnostic = match dataset.held_out_count {
                0 => Diagnostic::new(format!("{folder} holds no position yet"))
                    .fix("`resume` it first"),
                count => Diagnostic::new(format!(
                    "every position in {folder} ({count} in all) is held out, because `probe` tests players on it"
                ))
                .fix("export a run with other positions, such as `probe random --seed 2 --positions 2000`"),
            };
            return Err(diagnostic.into());
        }
        Ok(dataset)
    }

    pub fn picture_count(&self) -> usize {
        self.positions.len()
    }

    /// Writes the pictures and their metadata into `out`, which must be a new or empty folder.
    pub fn write(
        &self,
        folders: &[PathBuf],
        run_spec: &RunSpec,
        questions: &Questions,
        out: &Path,
    ) -> anyhow::Result<()> {
        DatasetWriter::check_folder(out)?;
        let mut grades = Grades::load(folders, run_spec.game());
        self.positions.iter().for_each(|position| grades.require(position));
        grades.add(self.positions.iter().cloned());
        grades.regrading_note().into_iter().for_each(notice);
        let total = self.positions.len();
        let mut writer =
            DatasetWriter::create(out, Format::Imagefolder, questions, grades.grader(), total)?;
        // The record is read again, because a position's text may lack something that its picture
        // shows, such as the order in which a Tetris picture numbers the possible moves.
        let mut unwritten = HashSet::<&str>::from_iter(self.positions.iter().map(String::as_str));
        let mut batch = Vec::new();
        each_step(folders, run_spec, |step, trial| {
            if !unwritten.is_empty()
                && is_players_turn(step)
                && let Some(text) = unwritten.take(step.position.to_string().as_str())
            {
                batch.push(Example {
                    position: dyn_clone::clone_box(step.position),
                    // A trial (one question about a fixed position) belongs to no saved game, so
                    // the number of its position is used instead.
                    game_number: trial.map_or(step.id, |trial| trial.position as u64),
                    grade: grades.get(text).context("a position has no grade")?.clone(),
                });
                if unwritten.is_empty() || batch.len() == BATCH {
                    writer.add(Split::Whole, &std::mem::take(&mut batch))?;
                }
            }
            Ok(())
        })?;
        writer.finish()
    }
}

/// Returns false for opening moves and forced passes, which the runner plays without asking.
fn is_players_turn(step: &ReplayStep) -> bool {
    !matches!(step.by, Some(MoveSource::Opening | MoveSource::Pass))
}
