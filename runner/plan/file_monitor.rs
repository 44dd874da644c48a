//! Checks that the players' files still match their fingerprints, which hold the hashes that the
//! files had when the run began. This keeps a run from mixing two versions of a player.
//!
//! A player's program files must never change. Its data files, which are the other files that it
//! names or opens, are of two kinds: inputs such as weights, and outputs such as logs. Only outputs
//! may change. The system does not say which process changed a file, so the runner goes by the
//! warm-up, which is the test start of each player before the first game. A file that is written
//! then is an output. A file that is only read then is an input, unless its name contains the word
//! `cache`.
//!
//! Any other data file counts as an output if its name is not typical of an input, and one of these
//! happens while games are played:
//!
//! - It changes, and its name is typical of an output.
//! - It is only appended to.
//! - It is a folder that gains or loses files, as a scratch folder does. The files that it held at
//!   the start are still checked.
//!
//! After any other change, the player counts as a different version.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::PlayerSpec;
use super::file_hash::{hash, hash_prefix, hashes_agree};
use crate::process::FileStamp;

/// A file is likely to be written by the player if its name has one of these words.
const OUTPUT_WORDS: [&str; 9] =
    ["log", "logs", "out", "err", "trace", "debug", "cache", "stats", "history"];

/// A file is likely to affect how the player plays if its name has one of these words. They take
/// priority over `OUTPUT_WORDS`.
const INPUT_WORDS: [&str; 11] = [
    "book",
    "openings",
    "weights",
    "net",
    "eval",
    "model",
    "params",
    "config",
    "nets",
    "models",
    "checkpoints",
];

#[derive(Default)]
pub struct FileMonitor(Mutex<State>);

#[derive(Default)]
struct State {
    /// The latest hash of each file, with the stamp (size, inode and change time) that the file had
    /// then. A file is hashed again only after its stamp has changed.
    hashes: HashMap<PathBuf, (FileStamp, String)>,
    /// The size that each data file had when this process last found it to match its fingerprint.
    /// If the file changes, hashing only that many bytes shows whether it was merely appended to.
    verified_sizes: HashMap<PathBuf, u64>,
    /// The data files that a player is known to write. They are no longer checked.
    outputs: BTreeSet<PathBuf>,
    /// The canonical paths of the files that a player is known to read.
    inputs: BTreeSet<PathBuf>,
}

/// Changes whenever a file is written, even with the same bytes, as when a learning bot saves a
/// table to which it has added nothing.
#[derive(PartialEq)]
struct Version {
    hash: String,
    /// This is `None` for a folder, whose stamp also changes when a temporary file comes and goes.
    stamp: Option<FileStamp>,
}

#[derive(Debug, thiserror::Error)]
#[error("{player} is no longer the player that began this run: {change}")]
pub struct PlayerChanged {
    player: String,
    change: Change,
}

#[derive(Debug, thiserror::Error)]
enum Change {
    #[error("{} has changed", .0.display())]
    Contents(PathBuf),
    #[error(
        "{0} has changed. If the player itself writes it, list it under `writes` in a manifest for the player, and repeat the first command with --out"
    )]
    Data(PathBuf),
    #[error("{} cannot be read: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
}

impl State {
    fn hash(&mut self, file: &Path) -> io::Result<String> {
        let stamp = FileStamp::of(file)?;
        if self.hashes.get(file).is_none_or(|(old, _)| *old != stamp) {
            self.hashes.insert(file.to_owned(), (stamp, hash(file)?));
        }
        Ok(self.hashes[file].1.clone())
    }

    fn version(&mut self, path: &Path) -> Option<Version> {
        let hash = self.hash(path).ok()?;
        Some(Version { hash, stamp: path.is_file().then(|| self.hashes[path].0) })
    }

    /// Returns the file's stamp if the file has the `expected` hash, and an error otherwise.
    fn check(&mut self, file: &Path, expected: &str) -> Result<FileStamp, Change> {
        match self.hash(file) {
            Ok(found) if hashes_agree(&found, expected) => Ok(self.hashes[file].0),
            Ok(_) => Err(Change::Contents(file.to_owned())),
            Err(error) => Err(Change::Unreadable(file.to_owned(), error)),
        }
    }

    /// Checks one data file. If the file matched earlier in this process and now looks like an
    /// output, it passes the check, and counts as an output from then on.
    fn check_data(&mut self, file: &Path, expected: &str) -> Result<(), Change> {
        if self.outputs.contains(file) {
            return Ok(());
        }
        let checked = self.check(file, expected);
        let looks_like_output = |&old_size: &u64| {
            let is_input = file.canonicalize().is_ok_and(|real| self.inputs.contains(&real));
            let was_appended_to =
                || hash_prefix(file, old_size).is_ok_and(|it| hashes_agree(&it, expected));
            !name_has(file, &INPUT_WORDS)
                && (!is_input || name_has(file, &["cache"]))
                && (name_has(file, &OUTPUT_WORDS) || file.is_dir() || was_appended_to())
        };
        match checked {
            Ok(stamp) => _ = self.verified_sizes.insert(file.to_owned(), stamp.size()),
            Err(_) if self.verified_sizes.get(file).is_some_and(looks_like_output) => {
                self.outputs.insert(file.to_owned());
            }
            Err(Change::Contents(file)) => return Err(Change::Data(file)),
            Err(change) => return Err(change),
        }
        Ok(())
    }
}

/// Returns whether one of the words is a part of the file's name, as `log` is of `bot-2.log`.
fn name_has(file: &Path, words: &[&str]) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).any(|part| words.contains(&part))
}

impl FileMonitor {
    pub(super) fn has_hash(&self, file: &Path, expected: &str) -> bool {
        self.0.lock().unwrap().check(file, expected).is_ok()
    }

    /// Checks the player's program files. Data files are not checked.
    pub fn check_program_files(&self, spec: &PlayerSpec) -> Result<(), PlayerChanged> {
        let changed = |change| PlayerChanged { player: spec.name.clone(), change };
        let mut state = self.0.lock().unwrap();
        let mut files = spec.fingerprint.program_files();
        files.try_for_each(|(file, hash)| state.check(file, hash).map(drop)).map_err(changed)
    }

    pub fn check_data(&self, spec: &PlayerSpec) -> Result<(), PlayerChanged> {
        let mut state = self.0.lock().unwrap();
        let mut files = spec.fingerprint.data_sha256.iter();
        let checked = files.try_for_each(|(file, hash)| state.check_data(file, hash));
        checked.map_err(|change| PlayerChanged { player: spec.name.clone(), change })
    }

    /// Hashes the player's data files, so that later checks need not read those that are unchanged.
    pub fn hash_data(&self, spec: &PlayerSpec) {
        let mut state = self.0.lock().unwrap();
        spec.fingerprint.data_sha256.keys().for_each(|file| _ = state.hash(file));
    }

    /// Notes that a player has read these files, and has not written them.
    pub fn add_inputs(&self, files: &BTreeSet<PathBuf>) {
        self.0.lock().unwrap().inputs.extend(files.iter().flat_map(|file| file.canonicalize()));
    }

    /// Returns a guard to hold while the player is warmed up. Data files that are written before
    /// the guard is dropped count as outputs of the player. So do those that its manifest lists
    /// under `writes`.
    pub fn watch_for_outputs<'a>(&'a self, spec: &'a PlayerSpec) -> OutputWatch<'a> {
        let data_sha256 = &spec.fingerprint.data_sha256;
        let is_declared = |file: &&PathBuf| spec.fingerprint.is_declared_output(file);
        self.0.lock().unwrap().outputs.extend(data_sha256.keys().filter(is_declared).cloned());
        let with_version = |file: &'a PathBuf| (&**file, self.0.lock().unwrap().version(file));
        OutputWatch { monitor: self, versions: data_sha256.keys().map(with_version).collect() }
    }

    /// Returns the data files that the players have been found to write.
    pub fn outputs(&self) -> BTreeSet<PathBuf> {
        self.0.lock().unwrap().outputs.clone()
    }
}

/// Remembers the versions of a player's data files. When it is dropped, it marks each file that has
/// been written as an output.
pub struct OutputWatch<'a> {
    monitor: &'a FileMonitor,
    versions: Vec<(&'a Path, Option<Version>)>,
}

impl Drop for OutputWatch<'_> {
    fn drop(&mut self) {
        let mut state = self.monitor.0.lock().unwrap();
        for (file, old_version) in &self.versions {
            if state.version(file) != *old_version {
                state.outputs.insert(file.to_path_buf());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;
    use crate::plan::TournamentSpec;

    #[test]
    fn a_file_that_is_replaced_by_an_older_one_is_hashed_again() {
        let folder = tempfile::tempdir().unwrap();
        let [file, rebuilt] = ["bot", "rebuilt"].map(|name| folder.path().join(name));
        fs::write(&file, "one").unwrap();
        let monitor = FileMonitor::default();
        let first = hash(&file).unwrap();
        assert!(monitor.has_hash(&file, &first));
        fs::write(&rebuilt, "two").unwrap();
        File::open(&rebuilt).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        fs::rename(rebuilt, &file).unwrap();
        assert!(!monitor.has_hash(&file, &first));
    }

    #[test]
    fn a_changed_file_is_an_output_only_if_the_time_and_its_name_fit() {
        let folder = tempfile::tempdir().unwrap();
        for (name, is_during_run, new_contents, is_output) in [
            ("moves.txt", true, "one, two", true),
            ("moves.txt", true, "two, one", false),
            ("moves.txt", false, "one, two", false),
            ("book.txt", true, "one, two", false),
            ("endgame_cache.bin", true, "other", true),
            ("weights.cache", true, "other", false),
        ] {
            let file = folder.path().join(name);
            fs::write(&file, "one").unwrap();
            let mut spec = TournamentSpec::example(2, 2).players.remove(0);
            spec.fingerprint.add_data(&file);
            let monitor = FileMonitor::default();
            if is_during_run {
                monitor.check_data(&spec).unwrap();
            }
            fs::write(&file, new_contents).unwrap();
            assert_eq!(monitor.check_data(&spec).is_ok(), is_output, "{name}");
            assert_eq!(monitor.outputs().contains(&file), is_output);
        }
    }
}
