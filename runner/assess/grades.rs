//! Computes grades, and caches them in the run folder. The grade of a position holds a score for
//! each legal move, so that a player's move can be compared with the others. The scores come from
//! the game's evaluator, which for Reversi is a search by the bundled engine.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use aireversi_games::Game;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::evaluators::evaluator;
use crate::terminal::progress_bar;
use aireversi_games::{Evaluator, Grade, GradeFn};

const GRADES_FILE: &str = "grades.jsonl";

/// Grades are saved in batches of this size, so that an interruption loses little work.
const BATCH: usize = 500;

/// [`Grades::of_batch`] stops adding to the cache once it holds this many positions. Every report
/// reads the whole cache, and a large run has millions of positions.
const MAX_CACHED: usize = 100_000;

/// One line of the cache file.
#[derive(Serialize, Deserialize)]
struct Line {
    position: String,
    /// The version and search limits of the evaluator that produced the grade.
    #[serde(rename = "judge")]
    revision: [u32; 3],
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
            .filter(|line| line.revision == evaluator.revision)
            .map(|line| (line.position, line.grade));
        Self { evaluator, known: known.collect(), path }
    }

    pub fn get(&self, position: &str) -> Option<&Grade> {
        self.known.get(position)
    }

    /// Grades the positions that have no grade yet, using all cores.
    pub fn add(&mut self, positions: impl IntoIterator<Item = String>) {
        let missing = self.missing(positions);
        let bar = progress_bar(0, missing.len() as u64, "grade", missing.len() > BATCH);
        for batch in missing.chunks(BATCH) {
            self.cache(self.compute(batch));
            bar.inc(batch.len() as u64);
        }
    }

    /// Returns the grade of each position, or `None` if it has no legal move. Unlike [`Self::add`],
    /// this may be used for any number of batches without filling the memory.
    pub fn of_batch(&mut self, positions: &[&str]) -> Vec<Option<Grade>> {
        let lines = self.compute(&self.missing(positions.iter().map(|&it| it.to_owned())));
        let new: HashMap<&str, &Grade> =
            lines.iter().map(|line| (line.position.as_str(), &line.grade)).collect();
        let grade = |position: &&str| new.get(position).copied().or(self.get(position)).cloned();
        let grades = positions.iter().map(grade).collect();
        if self.known.len() < MAX_CACHED {
            self.cache(lines);
        }
        grades
    }

    /// Returns the distinct positions that have no grade yet.
    fn missing(&self, positions: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut missing =
            Vec::from_iter(positions.into_iter().filter(|it| !self.known.contains_key(it)));
        missing.sort();
        missing.dedup();
        missing
    }

    fn compute(&self, positions: &[String]) -> Vec<Line> {
        let line = |grader: &mut GradeFn, position: &String| {
            Some(Line {
                grade: grader(position)?,
                position: position.clone(),
                revision: self.evaluator.revision,
            })
        };
        positions.par_iter().map_init(self.evaluator.new_grader, line).flatten().collect()
    }

    fn cache(&mut self, lines: Vec<Line>) {
        if let Err(error) = self.save(&lines) {
            tracing::debug!("cannot write {}: {error}", self.path.display());
        }
        self.known.extend(lines.into_iter().map(|line| (line.position, line.grade)));
    }

    /// Appends the lines in a single write, because the `report` command and a run in progress may
    /// use the file at the same time.
    fn save(&self, lines: &[Line]) -> std::io::Result<()> {
        let text: String =
            lines.iter().map(|line| format!("{}\n", serde_json::json!(line))).collect();
        File::options().create(true).append(true).open(&self.path)?.write_all(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::tictactoe::TicTacToe;

    use super::*;

    #[test]
    fn a_batch_is_graded_in_full_even_when_the_cache_has_no_room() {
        let folder = tempfile::tempdir().unwrap();
        let mut grades = Grades::load(folder.path(), &TicTacToe);
        let [cached, uncached] = ["XX-OO---- X", "XX-OO-X-- O"];
        let grade = grades.of_batch(&[cached]).remove(0).unwrap();
        grades.known.extend((0..MAX_CACHED).map(|number| (number.to_string(), grade.clone())));
        let batch = grades.of_batch(&[uncached, cached, uncached]);
        let best = Vec::from_iter(batch.iter().flatten().map(|grade| grade.best().0));
        assert_eq!(best, ["c2", "c1", "c2"]);
        let saved = Grades::load(folder.path(), &TicTacToe);
        assert!(saved.get(cached).is_some() && saved.get(uncached).is_none());
    }
}
