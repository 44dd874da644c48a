//! Exports training data: a picture of each position, with its board as text and its legal moves.
//! The files are in the imagefolder layout of Hugging Face's `datasets` library. The positions come
//! from a run's record (its saved games or answers), and the moves come with grades: an engine's
//! scores for all legal moves.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use aireversi_games::{Game, Move, Picture, View};
use anyhow::Context;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::each_step;
use crate::arbiter::{MoveSource, Trial};
use crate::assess::Grades;
use crate::diagnostic::Diagnostic;
use crate::plan::{HeldOutSet, RunSpec};
use crate::record::ReplayStep;
use crate::terminal::{notice, progress_bar};

const METADATA_FILE: &str = "metadata.jsonl";

/// This many pictures are encoded in parallel. At the largest picture size, each needs 38 MB of
/// memory.
const BATCH: usize = 16;

/// A dataset of more pictures than this shows a progress bar.
const MAX_PICTURES_WITHOUT_PROGRESS: usize = 500;

/// The positions of a record that go into a dataset.
#[derive(Default)]
pub struct Dataset {
    examples: Vec<Example>,
    /// The number of distinct positions that were left out because they are held out: reserved for
    /// testing models, and so kept out of training data.
    pub held_out_count: usize,
    /// Whether the record has more positions than were asked for.
    pub has_more: bool,
}

struct Example {
    position: String,
    /// The example's line of the metadata file, without the grades.
    metadata: Value,
}

impl Dataset {
    /// Selects up to `max_positions` distinct positions in which a player was asked for a move.
    pub fn select(
        folders: &[PathBuf],
        run_spec: &RunSpec,
        view: &View,
        max_positions: usize,
        held_out: &HeldOutSet,
    ) -> anyhow::Result<Self> {
        let mut dataset = Self::default();
        let mut seen = HashSet::new();
        each_step(folders, run_spec, |step, trial| {
            if dataset.has_more || !is_players_turn(step) || !seen.insert(step.position.to_string())
            {
                return Ok(());
            }
            if held_out.contains(step.position) {
                dataset.held_out_count += 1;
            } else if dataset.picture_count() == max_positions {
                dataset.has_more = true;
            } else {
                let index = dataset.picture_count();
                dataset.examples.push(Example::of(run_spec.game(), step, trial, view, index));
            }
            Ok(())
        })?;
        if dataset.examples.is_empty() {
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
        self.examples.len()
    }

    /// Writes the pictures and their metadata into `out`, which must be a new or empty folder.
    pub fn write(
        &self,
        folders: &[PathBuf],
        run_spec: &RunSpec,
        view: &View,
        out: &Path,
    ) -> anyhow::Result<()> {
        if out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Diagnostic::new(format!("{} is not empty", out.display()))
                .fix("name a new folder with --out")
                .into());
        }
        fs::create_dir_all(out).with_context(|| format!("cannot write {}", out.display()))?;
        // Grading takes longest, so it comes first. An interruption then leaves the folder empty.
        let mut grades = Grades::load(folders, run_spec.game());
        self.examples.iter().for_each(|example| grades.require(&example.position));
        grades.add(self.examples.iter().map(|example| example.position.clone()));
        grades.regrading_note().into_iter().for_each(notice);
        let lines = self.examples.iter().map(|example| example.line(&grades));
        let metadata = lines.collect::<anyhow::Result<String>>()?;
        self.write_pictures(folders, run_spec, view, out)?;
        write_file(&out.join(METADATA_FILE), metadata.as_bytes())
    }

    /// Reads the record again to draw the pictures, because a position's text may lack something
    /// that its picture shows, such as the order in which a Tetris picture numbers the possible
    /// moves.
    fn write_pictures(
        &self,
        folders: &[PathBuf],
        run_spec: &RunSpec,
        view: &View,
        out: &Path,
    ) -> anyhow::Result<()> {
        let mut undrawn: HashMap<&str, usize> =
            self.examples.iter().map(|example| example.position.as_str()).zip(0..).collect();
        let is_long = undrawn.len() > MAX_PICTURES_WITHOUT_PROGRESS;
        let bar = progress_bar(0, undrawn.len() as u64, "picture", is_long);
        let mut batch: Vec<(usize, Picture)> = Vec::new();
        each_step(folders, run_spec, |step, _| {
            if !undrawn.is_empty()
                && is_players_turn(step)
                && let Some(index) = undrawn.remove(step.position.to_string().as_str())
            {
                batch.push((index, step.position.picture(view)));
                bar.inc(1);
                if undrawn.is_empty() || batch.len() == BATCH {
                    batch.par_drain(..).try_for_each(|(index, picture)| {
                        write_file(&out.join(file_name(index)), &picture.png())
                    })?;
                }
            }
            Ok(())
        })
    }
}

impl Example {
    fn of(
        game: &dyn Game,
        step: &ReplayStep,
        trial: Option<&Trial>,
        view: &View,
        index: usize,
    ) -> Self {
        let names = |moves: Vec<Move>| Vec::from_iter(moves.into_iter().map(Move::name));
        let position = step.position.to_string();
        let mut metadata = json!({
            "file_name": file_name(index),
            "board": game.parse_cells(&position),
            "side": game.sides()[step.seat],
            "legal_moves": names(step.position.legal_moves()),
            // A trial (one question about a fixed position) belongs to no saved game, so the number
            // of its position is used instead.
            "game": trial.map_or(step.id, |trial| trial.position as u64),
        });
        for (&key, value) in game.info().facts.iter().zip(step.position.facts()) {
            metadata[key] = json!(value);
        }
        if view.choices {
            metadata["choices"] = json!(names(step.position.choices()));
        }
        Self { position, metadata }
    }

    /// Returns the example's complete line of the metadata file.
    fn line(&self, grades: &Grades) -> anyhow::Result<String> {
        let grade = grades.get(&self.position).context("a position has no grade")?;
        let legal = self.metadata["legal_moves"].as_array().into_iter().flatten();
        let scores = legal.filter_map(Value::as_str).map(|name| grade.scores.get(name));
        let mut line = self.metadata.clone();
        line["scores"] = json!(Vec::from_iter(scores));
        line["best_move"] = json!(grade.best().0);
        line["exact"] = json!(grade.exact);
        line["grader"] = json!(grades.grader());
        Ok(format!("{line}\n"))
    }
}

/// Returns false for opening moves and forced passes, which the runner plays without asking.
fn is_players_turn(step: &ReplayStep) -> bool {
    !matches!(step.by, Some(MoveSource::Opening | MoveSource::Pass))
}

fn file_name(index: usize) -> String {
    format!("{index:07}.png")
}

fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
