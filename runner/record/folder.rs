//! Creates or reopens a run folder, which holds the settings and results of one tournament or probe
//! (a run that asks players about fixed positions). The settings are the run's *spec*, which is
//! saved as `run.json`. The folder is locked, so that only one runner process writes to it at a
//! time.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::atomic::is_temp_file;
use super::games::GAMES_FILE;
use super::incidents::INCIDENTS_FILE;
use super::migration::migrate;
use super::naming::create_run_folder;
use super::pictures::repair_pictures;
use super::recorder::{read_finished, read_journal};
use super::requests::REQUESTS_FILE;
use super::run_file::{RUN_FILE, read_run_spec, write_run_spec};
use super::trials::TRIALS_FILE;
use crate::arbiter::HelpCounts;
use crate::diagnostic::Diagnostic;
use crate::plan::{FileMonitor, PlayerSpec, RunSpec};
use crate::process::{TrackedPath, is_deleted};
use crate::text::shell_quote;

/// Locking is retried, because a runner that was just killed may hold its lock a little longer.
const LOCK_TRIES: u32 = 20;
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// A run folder that only this process may write to.
pub struct RunFolder {
    pub tracked_path: TrackedPath,
    pub run_spec: RunSpec,
    /// The open results file, which is `games.jsonl` or `trials.jsonl`. The lock on this file
    /// stands for a lock on the whole folder. The kernel releases it when the runner ends, even by
    /// a crash.
    pub(super) results: File,
    origin: Origin,
}

/// What was at the folder's path before this command ran. This decides how much
/// `discard_if_unplayed` may remove.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    NewFolder,
    EmptyFolder,
    EarlierRun,
}

fn results_path(folder: &Path, run_spec: &RunSpec) -> PathBuf {
    folder.join(match run_spec {
        RunSpec::Tournament(_) => GAMES_FILE,
        RunSpec::Probe(_) => TRIALS_FILE,
    })
}

impl RunFolder {
    fn new(
        path: &Path,
        mut run_spec: RunSpec,
        results: File,
        origin: Origin,
    ) -> anyhow::Result<Self> {
        run_spec.mark_unequal_clocks();
        if origin == Origin::EarlierRun {
            repair_pictures(path, &run_spec)?;
        }
        Ok(Self { tracked_path: TrackedPath::of_folder(path)?, run_spec, results, origin })
    }

    /// Starts a run in a new folder under `runs/`, with `label` in the folder's name.
    pub fn fresh(label: &str, run_spec: RunSpec) -> anyhow::Result<Self> {
        Ok(Self {
            origin: Origin::NewFolder,
            ..Self::create_or_resume(&create_run_folder(label)?, run_spec)?
        })
    }

    /// Starts a run in a new or empty folder, or resumes the folder's run if its spec is identical.
    pub fn create_or_resume(path: &Path, mut run_spec: RunSpec) -> anyhow::Result<Self> {
        let use_new_folder = "name a new folder with --out";
        let origin = if path.exists() { Origin::EmptyFolder } else { Origin::NewFolder };
        let unusable = |error| {
            Diagnostic::new(format!("cannot use {} as a folder: {error}", path.display()))
                .fix(use_new_folder)
        };
        fs::create_dir_all(path).map_err(unusable)?;
        if holds_other_files(path).map_err(unusable)? && !path.join(RUN_FILE).exists() {
            let cause = format!("{} is not empty, and holds no run", path.display());
            return Err(Diagnostic::new(cause).fix(use_new_folder).into());
        }
        // `run.json` is read twice. The first read shows which results file to lock. The second is
        // made under the lock, because another runner may have written the file in between.
        let recorded = || path.join(RUN_FILE).exists().then(|| read_run_spec(path)).transpose();
        let results = lock(&results_path(path, recorded()?.as_ref().unwrap_or(&run_spec)))?;
        let Some(recorded) = recorded()? else {
            write_run_spec(path, &run_spec)?;
            return Self::new(path, run_spec, results, origin);
        };
        let recorded = reconcile(path, migrate(path, recorded)?, &mut run_spec);
        // A shard is one of the parts into which a tournament is split for several machines.
        let other_shard = (recorded.shard() != run_spec.shard()).then(|| "its shard".to_owned());
        if let Some(difference) = recorded.difference(&run_spec).or(other_shard) {
            recorded.check_revisions()?;
            let shown = path.display();
            let noun = recorded.noun();
            let cause = format!("{shown} holds another {noun}, which differs in {difference}");
            let is_sharded = recorded.shard().or(run_spec.shard()).is_some();
            let monitor = FileMonitor::default();
            let has_changed =
                |it| monitor.check_program_files(it).and_then(|()| monitor.check_data(it)).is_err();
            let fix = match run_spec.difference_ignoring_growth(&recorded) {
                None if !is_sharded => format!(
                    "{use_new_folder}, or add --extend to keep its {}s and play the rest",
                    run_spec.unit()
                ),
                _ if recorded.players().iter().any(has_changed) => use_new_folder.to_owned(),
                _ => format!(
                    "{use_new_folder}, or finish the existing run with `aireversi-tour resume {}`",
                    shell_quote(path)
                ),
            };
            return Err(Diagnostic::new(cause).fix(fix).into());
        }
        Self::new(path, run_spec, results, Origin::EarlierRun)
    }

    /// Extends the folder's run to `run_spec`, which may differ only by having more games,
    /// positions, players or tasks.
    pub fn extend(path: &Path, mut run_spec: RunSpec) -> anyhow::Result<Self> {
        let earlier = Self::reopen(path)?;
        earlier.run_spec.check_revisions()?;
        run_spec.continue_from(&earlier.run_spec);
        if earlier.run_spec.shard().or(run_spec.shard()).is_some() {
            let cause = "a shard cannot be extended, because adding games changes which shard plays each game";
            return Err(Diagnostic::new(cause).fix("begin a new run with more games").into());
        }
        if let Some(difference) = run_spec.difference_ignoring_growth(&earlier.run_spec) {
            let shown = path.display();
            let noun = earlier.run_spec.noun();
            let cause =
                format!("this does not extend the {noun} in {shown}: it differs in {difference}");
            return Err(Diagnostic::new(cause)
                .fix("add players, or raise `games` or `positions`, and keep all that the run has")
                .into());
        }
        if !run_spec.is_one_game()
            && let Some(help) = earlier.help_in_single_game()?.phrase()
        {
            let cause = format!("a game with {help} cannot become a part of a tournament");
            return Err(Diagnostic::new(cause).fix("name a new folder with --out").into());
        }
        write_run_spec(path, &run_spec)?;
        run_spec.mark_unequal_clocks();
        Ok(Self { run_spec, ..earlier })
    }

    /// Returns the help that was taken in the run's only game. Other runs allow none.
    fn help_in_single_game(&self) -> anyhow::Result<HelpCounts> {
        let mut help = HelpCounts::default();
        if self.run_spec.is_one_game() {
            help = HelpCounts::of(&read_journal(&self.path(), 0)?);
            read_finished(&self.path(), &self.run_spec, |game| help = game.help)?;
        }
        Ok(help)
    }

    /// Opens and locks the folder of an existing run, with the spec that is recorded in it.
    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        let run_spec = read_run_spec(path)?;
        let results = lock(&results_path(path, &run_spec))?;
        let run_spec = migrate(path, run_spec)?.relocated(path);
        Self::new(path, run_spec, results, Origin::EarlierRun)
    }

    /// Returns the folder's current path, which changes if the folder is renamed during the run.
    pub fn path(&self) -> PathBuf {
        self.tracked_path.current()
    }

    pub(super) fn results_path(&self) -> PathBuf {
        results_path(&self.path(), &self.run_spec)
    }

    pub fn logs(&self) -> TrackedPath {
        self.tracked_path.join("logs")
    }

    /// Updates `run.json` with the current fingerprints (file hashes) of `players`. `outputs` are
    /// the files that the players write themselves, such as logs. Their hashes are left out,
    /// because a run cannot be resumed once a file with a saved hash has changed.
    pub fn save_fingerprints(
        &self,
        players: &[PlayerSpec],
        outputs: &BTreeSet<PathBuf>,
    ) -> anyhow::Result<()> {
        let mut run_spec = self.run_spec.clone();
        let mut has_changed = !outputs.is_empty();
        for (saved, player) in run_spec.players_mut().iter_mut().zip(players) {
            has_changed |= saved.fingerprint.data_sha256 != player.fingerprint.data_sha256;
            saved.fingerprint.clone_from(&player.fingerprint);
            saved.fingerprint.data_sha256.retain(|file, _| !outputs.contains(file));
        }
        if !has_changed || self.was_deleted() {
            return Ok(());
        }
        write_run_spec(&self.path(), &run_spec)
    }

    pub fn was_deleted(&self) -> bool {
        is_deleted(&self.results)
    }

    /// Copies the results of a deleted run, which this process still has open, into a new folder
    /// under `runs/`. Returns the path of that folder.
    pub fn recover(&self) -> anyhow::Result<PathBuf> {
        let recovered = Self::fresh("recovered", self.run_spec.clone())?;
        (&self.results).rewind()?;
        io::copy(&mut &self.results, &mut &recovered.results)?;
        recovered.results.sync_data()?;
        Ok(recovered.path())
    }

    /// Removes the files of a run that failed its checks before the first game, so that the folder
    /// can be used again once the problem is fixed. A run that existed before this command is left
    /// unchanged.
    pub fn discard_if_unplayed(self) -> io::Result<()> {
        if self.origin != Origin::EarlierRun && self.results.metadata()?.len() == 0 {
            fs::remove_file(self.path().join(RUN_FILE))?;
            fs::remove_file(self.results_path())?;
            // These files may not exist. If they do, the error message has already quoted the
            // relevant parts.
            let _ = fs::remove_file(self.path().join(INCIDENTS_FILE));
            let _ = fs::remove_file(self.path().join(REQUESTS_FILE));
            let _ = fs::remove_dir_all(self.logs().current());
            if self.origin == Origin::NewFolder {
                fs::remove_dir(self.path())?;
            }
        }
        Ok(())
    }
}

/// Removes the harmless differences between the `recorded` spec of a run and the spec that was
/// built when the user `repeated` its command, so that the two can be compared.
///
/// The project may have been moved or copied in between, so the recorded paths are updated, and the
/// result is returned. `repeated` is changed in place: it takes over the recorded file hashes and
/// default clocks (see `RunSpec::continue_from`).
pub fn reconcile(folder: &Path, recorded: RunSpec, repeated: &mut RunSpec) -> RunSpec {
    let recorded = recorded.relocated(folder);
    repeated.continue_from(&recorded);
    recorded
}

/// Returns whether the folder contains anything besides temporary files and an empty results file.
/// A runner leaves those behind if it is killed before it writes `run.json`.
fn holds_other_files(folder: &Path) -> io::Result<bool> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let is_results_file = name == GAMES_FILE || name == TRIALS_FILE;
        if !is_temp_file(&name) && (!is_results_file || entry.metadata()?.len() > 0) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns whether a runner has locked the folder. The test takes the lock for an instant, which
/// does no harm, because `lock` tries again.
pub fn is_being_played(folder: &Path) -> bool {
    let mut files =
        [GAMES_FILE, TRIALS_FILE].into_iter().flat_map(|it| File::open(folder.join(it)));
    files.any(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Returns the size in bytes of the run's finished games or trials.
pub fn results_size(folder: &Path) -> u64 {
    [GAMES_FILE, TRIALS_FILE]
        .iter()
        .flat_map(|it| folder.join(it).metadata())
        .map(|it| it.len())
        .sum()
}

/// Opens and locks a file, to reserve its folder for this process while the file stays open.
pub fn lock(path: &Path) -> anyhow::Result<File> {
    let folder = path.parent().unwrap_or(path);
    let opened = File::options().create(true).read(true).append(true).open(path);
    let file = opened.with_context(|| format!("cannot open {}", path.display()))?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY_INTERVAL),
            Err(TryLockError::Error(error)) => {
                return Err(error).context(format!("cannot lock {}", path.display()));
            }
        }
    }
    let fix = "wait for it, or stop it";
    Err(Diagnostic::new(format!("another runner is using {}", folder.display())).fix(fix).into())
}
