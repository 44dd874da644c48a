//! Claiming a folder for one runner.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;

use super::atomic::is_draft;
use super::games::GAMES_FILE;
use super::incidents::INCIDENTS_FILE;
use super::migration::migrate;
use super::naming::fresh_path;
use super::requests::REQUESTS_FILE;
use super::run_file::{RUN_FILE, read_run_spec, write_run_spec};
use super::trials::TRIALS_FILE;
use crate::diagnostic::Diagnostic;
use crate::plan::RunSpec;
use crate::text::shell_word;

/// A runner that was just killed may hold its lock for a moment more.
const LOCK_TRIES: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(25);

/// A folder that this process alone may write to.
pub struct RunFolder {
    pub path: PathBuf,
    pub run_spec: RunSpec,
    /// The file of its games or trials. Holds the lock, which the kernel frees however the runner ends.
    pub(super) results: File,
    origin: Origin,
}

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
    /// Begins a run in a new folder under `runs/`, with the `label` in its name.
    pub fn fresh(label: &str, run_spec: RunSpec) -> anyhow::Result<Self> {
        Ok(Self { origin: Origin::NewFolder, ..Self::begin(&fresh_path(label)?, run_spec)? })
    }

    /// Begins a run in a new or empty folder, or goes on with one of the identical plan.
    pub fn begin(path: &Path, run_spec: RunSpec) -> anyhow::Result<Self> {
        let elsewhere = "name a new folder with --out";
        let origin = if path.exists() { Origin::EmptyFolder } else { Origin::NewFolder };
        let unusable = |error| {
            Diagnostic::new(format!("cannot use {} as a folder: {error}", path.display()))
                .fix(elsewhere)
        };
        fs::create_dir_all(path).map_err(unusable)?;
        if holds_other_files(path).map_err(unusable)? && !path.join(RUN_FILE).exists() {
            let cause = format!("{} is not empty, and holds no run", path.display());
            return Err(Diagnostic::new(cause).fix(elsewhere).into());
        }
        let recorded = || path.join(RUN_FILE).exists().then(|| read_run_spec(path)).transpose();
        let results = lock(&results_path(path, recorded()?.as_ref().unwrap_or(&run_spec)))?;
        let Some(recorded) = recorded()? else {
            write_run_spec(path, &run_spec)?;
            return Ok(Self { path: path.to_owned(), run_spec, results, origin });
        };
        let recorded = migrate(path, recorded)?;
        let other_shard = (recorded.shard() != run_spec.shard()).then(|| "its shard".to_owned());
        if let Some(difference) = recorded.difference(&run_spec).or(other_shard) {
            let shown = path.display();
            let noun = recorded.noun();
            let cause = format!("{shown} holds another {noun}, which differs in {difference}");
            let is_sliced = recorded.shard().or(run_spec.shard()).is_some();
            let fix = match run_spec.difference_but_for_growth(&recorded) {
                None if !is_sliced => format!(
                    "{elsewhere}, or add --extend to keep its {}s and play the rest",
                    run_spec.unit()
                ),
                _ if recorded
                    .players()
                    .iter()
                    .any(|it| it.change(&Default::default()).is_some()) =>
                {
                    elsewhere.to_owned()
                }
                _ => format!(
                    "{elsewhere}, or finish that one with `aireversi-tour resume {}`",
                    shell_word(path)
                ),
            };
            return Err(Diagnostic::new(cause).fix(fix).into());
        }
        Ok(Self { path: path.to_owned(), run_spec, results, origin: Origin::EarlierRun })
    }

    /// Goes on with a run that is the beginning of this agenda.
    pub fn extend(path: &Path, run_spec: RunSpec) -> anyhow::Result<Self> {
        let earlier = Self::reopen(path)?;
        if earlier.run_spec.shard().or(run_spec.shard()).is_some() {
            let cause = "a shard cannot be extended, since more games are dealt out otherwise";
            return Err(Diagnostic::new(cause).fix("begin a new run with more games").into());
        }
        if let Some(difference) = run_spec.difference_but_for_growth(&earlier.run_spec) {
            let shown = path.display();
            let noun = earlier.run_spec.noun();
            let cause =
                format!("this does not extend the {noun} in {shown}: it differs in {difference}");
            return Err(Diagnostic::new(cause)
                .fix("change nothing but to raise `games` or `positions`")
                .into());
        }
        write_run_spec(path, &run_spec)?;
        Ok(Self { run_spec, ..earlier })
    }

    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        let run_spec = read_run_spec(path)?;
        let results = lock(&results_path(path, &run_spec))?;
        let run_spec = migrate(path, run_spec)?;
        Ok(Self { path: path.to_owned(), run_spec, results, origin: Origin::EarlierRun })
    }

    pub(super) fn results_path(&self) -> PathBuf {
        results_path(&self.path, &self.run_spec)
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join("logs")
    }

    /// Takes back a run that was refused before its first game, so that the mended one can have
    /// the folder. An earlier run is left as it is.
    pub fn withdraw(self) -> io::Result<()> {
        if self.origin != Origin::EarlierRun && self.results.metadata()?.len() == 0 {
            fs::remove_file(self.path.join(RUN_FILE))?;
            fs::remove_file(self.results_path())?;
            // The refusal has quoted what matters in these, if they exist.
            let _ = fs::remove_file(self.path.join(INCIDENTS_FILE));
            let _ = fs::remove_file(self.path.join(REQUESTS_FILE));
            let _ = fs::remove_dir_all(self.logs());
            if self.origin == Origin::NewFolder {
                fs::remove_dir(&self.path)?;
            }
        }
        Ok(())
    }
}

/// Whether it holds more than a runner leaves that was killed before it wrote its plan.
fn holds_other_files(folder: &Path) -> io::Result<bool> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let is_for_results = name == GAMES_FILE || name == TRIALS_FILE;
        if !is_draft(&name) && (!is_for_results || entry.metadata()?.len() > 0) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Claims the folder that this file is in, for as long as the file is open.
pub fn lock(path: &Path) -> anyhow::Result<File> {
    let folder = path.parent().unwrap_or(path);
    let opened = File::options().create(true).read(true).append(true).open(path);
    let file = opened.with_context(|| format!("cannot open {}", path.display()))?;
    for _ in 0..LOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            Err(TryLockError::Error(error)) => {
                return Err(error).context(format!("cannot lock {}", path.display()));
            }
        }
    }
    let fix = "wait for it, or stop it";
    Err(Diagnostic::new(format!("another runner is using {}", folder.display())).fix(fix).into())
}
