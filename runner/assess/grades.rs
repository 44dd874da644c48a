//! What the engine makes of each move of a position. It is worked out once, and kept beside the record.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use aireversi_engine::{Budget, Engine};
use aireversi_games::reversi::ReversiPosition;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::terminal::progress_bar;

const GRADES_FILE: &str = "grades.jsonl";

/// Grades are saved after so many, so that a stop loses few.
const BATCH: usize = 500;

#[derive(Serialize, Deserialize)]
pub struct Grade {
    /// Each legal move's expected final margin in discs, for the side that plays it.
    pub scores: BTreeMap<String, f64>,
    pub exact: bool,
}

#[derive(Serialize, Deserialize)]
struct Line {
    position: String,
    /// The engine's revision and limits, so that no report mixes two judges.
    judge: [u32; 3],
    #[serde(flatten)]
    grade: Grade,
}

pub struct Grades {
    path: PathBuf,
    known: HashMap<String, Grade>,
}

impl Grade {
    /// In plies.
    pub const DEPTH: u32 = 6;
    /// In empty squares.
    pub const EXACT_FROM: u32 = 14;
    const JUDGE: [u32; 3] = [aireversi_search::REVISION, Self::DEPTH, Self::EXACT_FROM];

    fn of(engine: &mut Engine, position: &str) -> Option<Self> {
        let board = position.parse::<ReversiPosition>().ok()?.board();
        let exact = board.empty().count_ones() <= Self::EXACT_FROM;
        let moves = engine
            .analyse(board, if exact { Budget::default() } else { Budget::depth(Self::DEPTH) });
        let scores = moves
            .iter()
            .map(|one| (one.square.name().to_owned(), (one.score * 100.0).round() / 100.0));
        (!moves.is_empty()).then(|| Self { scores: scores.collect(), exact })
    }

    /// The first of the best moves, and its score.
    pub fn best(&self) -> (&str, f64) {
        let best = self.scores.iter().rev().max_by(|a, b| a.1.total_cmp(b.1));
        best.map_or(("", 0.0), |(name, &score)| (name, score))
    }

    /// The discs that a move gives away.
    pub fn loss(&self, played: &str) -> Option<f64> {
        Some(self.best().1 - self.scores.get(played)?)
    }

    /// The mean loss of the legal moves.
    pub fn random_loss(&self) -> f64 {
        super::mean(self.scores.keys().filter_map(|name| self.loss(name))).unwrap_or(0.0)
    }
}

impl Grades {
    /// The file is only a cache, so a line that cannot be read is worked out again.
    pub fn beside(folder: &Path) -> Self {
        let path = folder.join(GRADES_FILE);
        let text = fs::read(&path).unwrap_or_default();
        let lines = text
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let known =
            lines.filter(|line| line.judge == Grade::JUDGE).map(|line| (line.position, line.grade));
        Self { known: known.collect(), path }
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
            let line = |engine: &mut Engine, position: &String| {
                Some(Line {
                    grade: Grade::of(engine, position)?,
                    position: position.clone(),
                    judge: Grade::JUDGE,
                })
            };
            let lines: Vec<_> =
                batch.par_iter().map_init(Engine::default, line).flatten().collect();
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
