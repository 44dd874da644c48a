//! The evaluator's score for each legal move of a position. Grades are computed once and cached in
//! the run folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use aireversi_games::Game;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::evaluators::evaluator;
use crate::terminal::progress_bar;
use aireversi_games::{Evaluator, Grade, Grader};

const GRADES_FILE: &str = "grades.jsonl";

/// Grades are saved in batches of this size, so that an interruption loses little work.
const BATCH: usize = 500;

#[derive(Serialize, Deserialize)]
struct Line {
    position: String,
    /// The revision of the evaluator that produced the grade.
    judge: [u32; 3],
    #[serde(flatten)]
    grade: Grade,
}

pub struct Grades {
    evaluator: &'static Evaluator,
    path: PathBuf,
    known: HashMap<String, Grade>,
}

impl Grades {
    /// Loads the grades cached in `folder`. The file is only a cache, so unreadable lines are
    /// skipped and their positions are graded again when needed.
    pub fn load(folder: &Path, game: &dyn Game) -> Self {
        let evaluator = &evaluator(game);
        let path = folder.join(GRADES_FILE);
        let text = fs::read(&path).unwrap_or_default();
        let lines = text
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let known = lines
            .filter(|line| line.judge == evaluator.revision)
            .map(|line| (line.position, line.grade));
        Self { evaluator, known: known.collect(), path }
    }

    pub fn get(&self, position: &str) -> Option<&Grade> {
        self.known.get(position)
    }

    /// Grades the positions that have no grade yet, using all cores.
    pub fn add(&mut self, positions: impl IntoIterator<Item = String>) {
        let mut missing =
            Vec::from_iter(positions.into_iter().filter(|it| !self.known.contains_key(it)));
        missing.sort();
        missing.dedup();
        let bar = progress_bar(0, missing.len() as u64, "grade", missing.len() > BATCH);
        for batch in missing.chunks(BATCH) {
            let line = |grader: &mut Grader, position: &String| {
                Some(Line {
                    grade: grader(position)?,
                    position: position.clone(),
                    judge: self.evaluator.revision,
                })
            };
            let lines: Vec<_> =
                batch.par_iter().map_init(self.evaluator.new_grader, line).flatten().collect();
            if let Err(error) = self.save(&lines) {
                tracing::debug!("cannot write {}: {error}", self.path.display());
            }
            self.known.extend(lines.into_iter().map(|line| (line.position, line.grade)));
            bar.inc(batch.len() as u64);
        }
    }

    /// Appends the lines in a single write, because `report` and the runner may use the file at the
    /// same time.
    fn save(&self, lines: &[Line]) -> std::io::Result<()> {
        let text: String =
            lines.iter().map(|line| format!("{}\n", serde_json::json!(line))).collect();
        File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes())
    }
}
