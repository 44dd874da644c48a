//! What a game's judge makes of each move of a position. It is worked out once, and kept beside the record.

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

/// Grades are saved after so many, so that a stop loses few.
const BATCH: usize = 500;

#[derive(Serialize, Deserialize)]
struct Line {
    position: String,
    judge: [u32; 3],
    #[serde(flatten)]
    grade: Grade,
}

pub struct Grades {
    judge: &'static Evaluator,
    path: PathBuf,
    known: HashMap<String, Grade>,
}

impl Grades {
    /// The file is only a cache, so a line that cannot be read is worked out again.
    pub fn beside(folder: &Path, game: &dyn Game) -> Self {
        let judge = &evaluator(game);
        let path = folder.join(GRADES_FILE);
        let text = fs::read(&path).unwrap_or_default();
        let lines = text
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let known = lines
            .filter(|line| line.judge == judge.revision)
            .map(|line| (line.position, line.grade));
        Self { judge, known: known.collect(), path }
    }

    pub fn get(&self, position: &str) -> Option<&Grade> {
        self.known.get(position)
    }

    /// Grades those that have no grade yet, on every core.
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
                    judge: self.judge.revision,
                })
            };
            let lines: Vec<_> =
                batch.par_iter().map_init(self.judge.new_grader, line).flatten().collect();
            if let Err(error) = self.save(&lines) {
                tracing::debug!("cannot write {}: {error}", self.path.display());
            }
            self.known.extend(lines.into_iter().map(|line| (line.position, line.grade)));
            bar.inc(batch.len() as u64);
        }
    }

    /// In one write, since a report may run beside the runner.
    fn save(&self, lines: &[Line]) -> std::io::Result<()> {
        let text: String =
            lines.iter().map(|line| format!("{}\n", serde_json::json!(line))).collect();
        File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes())
    }
}
