//! Checks that the players' files still match their fingerprints, which hold the hashes that the
//! files had when the run began. This keeps a run from mixing two versions of a player.
//!
//! A player's program files must never change. Its data files, which are the other files that it
//! names, are of two kinds: inputs such as weights, and outputs such as logs. Only outputs may
//! change. A data file counts as an output if it changes during the warm-up (the test start of each
//! player before the first game), or if it is appended to while games are played. After any other
//! change, the player counts as a different version.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::file_hash::{hash, hash_prefix};
use super::{Fingerprint, PlayerSpec, Program};
use crate::process::FileStamp;

/// The minimum time between two checks of a player's data files by `poll_data`. Checking before
/// every game would be too slow, because a fast game can take less time than the check.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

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
    /// The time at which `poll_data` last checked each player, by the player's name.
    last_polls: HashMap<String, Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("{player} is no longer the player that began this run: {change}")]
pub struct PlayerChanged {
    player: String,
    change: Change,
}

#[derive(Debug, thiserror::Error)]
enum Change {
    #[error("it plays differently in this version of aireversi-tour")]
    Revision,
    #[error("{} has changed", .0.display())]
    Contents(PathBuf),
    #[error(
        "{0} has changed. If the player itself writes it, list it under `writes` in the player's manifest, and repeat the first command with --out"
    )]
    Data(PathBuf),
    #[error("{} cannot be read: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
}

impl State {
    /// Returns the file's stamp if the file has the `expected` hash, and an error otherwise.
    fn check(&mut self, file: &Path, expected: &str) -> Result<FileStamp, Change> {
        let unreadable = |error| Change::Unreadable(file.to_owned(), error);
        let stamp = FileStamp::of(file).map_err(unreadable)?;
        if self.hashes.get(file).is_none_or(|(old, _)| *old != stamp) {
            self.hashes.insert(file.to_owned(), (stamp, hash(file).map_err(unreadable)?));
        }
        let matches = self.hashes[file].1 == expected;
        matches.then_some(stamp).ok_or_else(|| Change::Contents(file.to_owned()))
    }

    /// Checks one data file. A file that has only been appended to since it last matched passes the
    /// check, and counts as an output from then on.
    fn check_data(&mut self, file: &Path, expected: &str) -> Result<(), Change> {
        if self.outputs.contains(file) {
            return Ok(());
        }
        let was_appended_to = |&size: &u64| hash_prefix(file, size).is_ok_and(|it| it == expected);
        match self.check(file, expected) {
            Ok(stamp) => _ = self.verified_sizes.insert(file.to_owned(), stamp.size()),
            Err(_) if self.verified_sizes.get(file).is_some_and(was_appended_to) => {
                self.outputs.insert(file.to_owned());
            }
            Err(Change::Contents(file)) => return Err(Change::Data(file)),
            Err(change) => return Err(change),
        }
        Ok(())
    }
}

impl FileMonitor {
    pub(super) fn has_hash(&self, file: &Path, expected: &str) -> bool {
        self.0.lock().unwrap().check(file, expected).is_ok()
    }

    /// Checks the player's program files, and the revision number of a player that is built into
    /// the runner. Data files are not checked.
    pub fn check_program(&self, spec: &PlayerSpec) -> Result<(), PlayerChanged> {
        let changed = |change| PlayerChanged { player: spec.name.clone(), change };
        if let Program::Builtin(builtin) = spec.program
            && builtin.revision() != spec.fingerprint.revision
        {
            return Err(changed(Change::Revision));
        }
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

    /// Checks the player's data files, unless they were checked within the last `POLL_INTERVAL`.
    /// This is called before each game, because a running player may read its files again.
    pub fn poll_data(&self, spec: &PlayerSpec) -> Result<(), PlayerChanged> {
        if spec.fingerprint.data_sha256.is_empty() {
            return Ok(());
        }
        let last_poll = self.0.lock().unwrap().last_polls.get(&spec.name).copied();
        if last_poll.is_none_or(|at| at.elapsed() > POLL_INTERVAL) {
            self.check_data(spec)?;
            self.0.lock().unwrap().last_polls.insert(spec.name.clone(), Instant::now());
        }
        Ok(())
    }

    /// Returns a guard to hold while the player is warmed up. Data files that change before the
    /// guard is dropped count as outputs of the player. So do those that its manifest lists under
    /// `writes`.
    pub fn watch_for_outputs<'a>(&'a self, spec: &'a PlayerSpec) -> OutputWatch<'a> {
        let Fingerprint { data_sha256, written, .. } = &spec.fingerprint;
        let is_declared = |file: &&PathBuf| written.iter().any(|it| file.starts_with(it));
        self.0.lock().unwrap().outputs.extend(data_sha256.keys().filter(is_declared).cloned());
        let stamped = |file: &'a PathBuf| (&**file, FileStamp::of(file).ok());
        OutputWatch { monitor: self, stamps: data_sha256.keys().map(stamped).collect() }
    }

    /// Returns the data files that the players have been found to write.
    pub fn outputs(&self) -> BTreeSet<PathBuf> {
        self.0.lock().unwrap().outputs.clone()
    }
}

/// Remembers the stamps of a player's data files. When it is dropped, it marks each file whose
/// stamp has changed as an output.
pub struct OutputWatch<'a> {
    monitor: &'a FileMonitor,
    stamps: Vec<(&'a Path, Option<FileStamp>)>,
}

impl Drop for OutputWatch<'_> {
    fn drop(&mut self) {
        let written = self.stamps.iter().filter(|(file, old)| FileStamp::of(file).ok() != *old);
        self.monitor.0.lock().unwrap().outputs.extend(written.map(|(file, _)| file.to_path_buf()));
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
    fn a_file_is_an_output_only_if_it_is_appended_to_after_the_monitor_checked_it() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("data");
        for (was_checked_first, new_contents, is_output) in
            [(true, "one, two", true), (true, "two, one", false), (false, "one, two", false)]
        {
            fs::write(&file, "one").unwrap();
            let mut spec = TournamentSpec::example(2, 2).players.remove(0);
            spec.fingerprint.add_data(&file);
            let monitor = FileMonitor::default();
            if was_checked_first {
                monitor.check_data(&spec).unwrap();
            }
            fs::write(&file, new_contents).unwrap();
            assert_eq!(monitor.check_data(&spec).is_ok(), is_output);
            assert_eq!(monitor.outputs().contains(&file), is_output);
        }
    }
}
