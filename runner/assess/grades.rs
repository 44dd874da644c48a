//! Computes grades, and caches them in the run folder. The grade of a position holds a score for
//! each legal move, so that a player's move can be compared with the others. The scores come from
//! the game's evaluator, which for Reversi is a search by the bundled engine.
//!
//! A *grader* is one revision of an evaluator. The folder may hold grades of earlier graders, which
//! this version can read but not compute. Each report or export uses one grader: the earliest whose
//! saved grades cover all that it needs, or else the current one.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use aireversi_games::{Evaluator, Game, Grade, GradeFn};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use crate::evaluators::evaluator;
use crate::terminal::progress_bar;
use crate::text::{Bilingual, tr};

const GRADES_FILE: &str = "grades.jsonl";

/// Grades are saved in batches of this size, so that an interruption loses little work.
const BATCH: usize = 500;

/// [`Grades::of_batch`] stops adding to the cache once it holds this many positions of the current
/// grader. Every report reads the whole cache, and a large run has millions of positions.
const MAX_CACHED: usize = 100_000;

/// Identifies a grader by its [`Evaluator::revision`]. It is shown as `v3-d6-e14`, without the
/// numbers that do not apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grader(pub [u32; 3]);

impl fmt::Display for Grader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [version, depth, empties] = self.0;
        write!(f, "v{version}")?;
        let mut limits = [('d', depth), ('e', empties)].into_iter().filter(|&(_, it)| it > 0);
        limits.try_for_each(|(letter, limit)| write!(f, "-{letter}{limit}"))
    }
}

impl Serialize for Grader {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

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

/// The grades for one report or export. Pass every position that it needs to [`Self::require`],
/// which chooses the grader, and then to [`Self::add`] or [`Self::of_batch`].
pub struct Grades {
    evaluator: &'static Evaluator,
    /// The cache file. Games that are not in a run folder have none.
    path: Option<PathBuf>,
    /// The grades of the current grader.
    known: HashMap<String, Grade>,
    /// The grades of each earlier grader that has all positions required so far.
    earlier: BTreeMap<[u32; 3], HashMap<String, Grade>>,
    has_loaded_earlier: bool,
    /// Whether any grade has been asked for. From then on, the grader never changes.
    is_in_use: bool,
}

impl Grades {
    /// Loads the grades saved in the folders of one run. The current grader's are cached in the
    /// first folder alone, or only in memory if there is no folder. Unreadable lines are skipped.
    pub fn load(folders: &[impl AsRef<Path>], game: &dyn Game) -> Self {
        let evaluator = evaluator(game);
        let mut known = HashMap::new();
        let mut earlier = BTreeMap::<_, HashMap<_, _>>::new();
        for (index, folder) in folders.iter().enumerate() {
            let text = fs::read(folder.as_ref().join(GRADES_FILE)).unwrap_or_default();
            let lines = text.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
            for Line { position, revision, grade } in lines {
                if revision != evaluator.revision {
                    earlier.entry(revision).or_default().insert(position, grade);
                } else if index == 0 {
                    known.insert(position, grade);
                }
            }
        }
        let path = folders.first().map(|folder| folder.as_ref().join(GRADES_FILE));
        let has_loaded_earlier = !earlier.is_empty();
        Self { evaluator, path, known, earlier, has_loaded_earlier, is_in_use: false }
    }

    /// Rules out each earlier grader that lacks this position, which must have a legal move. Does
    /// nothing once grades are in use, so such a position may then stay without a grade.
    pub fn require(&mut self, position: &str) {
        if !self.is_in_use {
            self.earlier.retain(|_, grades| grades.contains_key(position));
        }
    }

    /// Rules out all earlier graders, for an output that also calls the evaluator directly.
    pub fn require_current(&mut self) {
        if !self.is_in_use {
            self.earlier.clear();
        }
    }

    /// Returns whether the grades are an earlier grader's, so that none can be added.
    pub fn is_earlier(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn grader(&self) -> Grader {
        Grader(*self.earlier.keys().next().unwrap_or(&self.evaluator.revision))
    }

    /// Returns the grader, if any grade has been asked for.
    pub fn grader_in_use(&self) -> Option<Grader> {
        self.is_in_use.then(|| self.grader())
    }

    /// Returns the sentence that tells the user that the saved grades were passed over, if they
    /// were.
    pub fn regrading_note(&self) -> Option<Bilingual> {
        (self.is_in_use && self.has_loaded_earlier && !self.is_earlier()).then(|| {
            tr!("The grades that an earlier grader saved with this run do not cover all these \
                 positions, so all are graded by the current grader, {}, and figures may differ \
                 from earlier ones.", "以前の採点器が保存した採点は一部の局面にしかないため、すべてを現在の採点器 {} で採点しました。数値が以前と異なる場合があります。",
                self.grader()
            )
        })
    }

    pub fn get(&self, position: &str) -> Option<&Grade> {
        self.earlier.values().next().unwrap_or(&self.known).get(position)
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
        let missing = self.missing(positions.iter().map(|&it| it.to_owned()));
        let lines = self.compute(&missing);
        let new: HashMap<&str, &Grade> =
            lines.iter().map(|line| (line.position.as_str(), &line.grade)).collect();
        let grade = |position: &&str| new.get(position).copied().or(self.get(position)).cloned();
        let grades = positions.iter().map(grade).collect();
        if self.known.len() < MAX_CACHED && !lines.is_empty() {
            self.cache(lines);
        }
        grades
    }

    /// Notes that these grades are in use, and returns the distinct positions that the current
    /// grader has to grade.
    fn missing(&mut self, positions: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut missing = Vec::from_iter(positions);
        self.is_in_use |= !missing.is_empty();
        missing.retain(|it| !self.is_earlier() && !self.known.contains_key(it));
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
        if let Some(path) = &self.path
            && let Err(error) = Self::save(path, &lines)
        {
            tracing::debug!("cannot write {}: {error}", path.display());
        }
        self.known.extend(lines.into_iter().map(|line| (line.position, line.grade)));
    }

    /// Appends the lines in a single write, because the `report` command and a run in progress may
    /// use the file at the same time.
    fn save(path: &Path, lines: &[Line]) -> std::io::Result<()> {
        let text: String =
            lines.iter().map(|line| format!("{}\n", serde_json::json!(line))).collect();
        File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::tictactoe::TicTacToe;

    use super::*;

    #[test]
    fn a_batch_is_graded_in_full_even_when_the_cache_has_no_room() {
        let folder = tempfile::tempdir().unwrap();
        let mut grades = Grades::load(&[&folder], &TicTacToe);
        let [cached, uncached] = ["XX-OO---- X", "XX-OO-X-- O"];
        let grade = grades.of_batch(&[cached]).remove(0).unwrap();
        grades.known.extend((0..MAX_CACHED).map(|number| (number.to_string(), grade.clone())));
        let batch = grades.of_batch(&[uncached, cached, uncached]);
        let best = Vec::from_iter(batch.iter().flatten().map(|grade| grade.best().0));
        assert_eq!(best, ["c2", "c1", "c2"]);
        let saved = Grades::load(&[&folder], &TicTacToe);
        assert!(saved.get(cached).is_some() && saved.get(uncached).is_none());
    }

    const POSITIONS: [&str; 2] = ["XX-OO---- X", "XX-OO-X-- O"];

    /// Returns a folder with made-up grades, each for a grader's revision and a position.
    fn folder_with(saved: &[([u32; 3], &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let line = |&(revision, position): &([u32; 3], &str)| {
            let grade = Grade { scores: [("made up".to_owned(), 0.0)].into(), exact: false };
            Line { position: position.to_owned(), revision, grade }
        };
        Grades::load(&[&folder], &TicTacToe).cache(saved.iter().map(line).collect());
        folder
    }

    /// Returns the grader that an output with these positions gets, and their best moves.
    fn graded(folders: &[&tempfile::TempDir], positions: &[&str]) -> (String, String) {
        let mut grades = Grades::load(folders, &TicTacToe);
        positions.iter().for_each(|position| grades.require(position));
        let batch = grades.of_batch(positions);
        assert_eq!(grades.regrading_note().is_some(), !grades.is_earlier());
        let best = Vec::from_iter(batch.iter().flatten().map(|grade| grade.best().0));
        (grades.grader().to_string(), best.join(", "))
    }

    #[test]
    fn an_output_gets_the_earliest_grader_that_covers_it_or_else_only_the_current_one() {
        let [first, second] = POSITIONS;
        let folder = folder_with(&[([0, 2, 9], first), ([0, 3, 0], first), ([0, 4, 0], second)]);
        assert_eq!(graded(&[&folder], &POSITIONS), ("v1".into(), "c1, c2".into()));
        assert_eq!(graded(&[&folder], &[first]), ("v0-d2-e9".into(), "made up".into()));
        assert_eq!(graded(&[&folder], &[second]), ("v0-d4".into(), "made up".into()));
        let shard = folder_with(&[([0, 3, 0], second)]);
        let merged = graded(&[&folder, &shard], &POSITIONS);
        assert_eq!(merged, ("v0-d3".into(), "made up, made up".into()));
    }

    #[test]
    fn the_grader_never_changes_once_its_grades_are_in_use() {
        let [saved, other] = POSITIONS;
        let folder = folder_with(&[([0, 0, 0], saved)]);
        let mut grades = Grades::load(&[&folder], &TicTacToe);
        grades.add([saved.to_owned()]);
        grades.require(other);
        grades.require_current();
        grades.add([other.to_owned()]);
        assert_eq!(grades.grader_in_use(), Some(Grader([0, 0, 0])));
        assert!(grades.get(saved).is_some() && grades.get(other).is_none());
    }
}
