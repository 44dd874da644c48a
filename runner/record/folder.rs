//! Claiming a folder for one runner, and its `run.json`.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::games::GAMES_FILE;
use super::incidents::INCIDENTS_FILE;
use super::trials::TRIALS_FILE;
use crate::mistake::Mistake;
use crate::plan::{Agenda, Plan, Probe, Shard};
use crate::text::shell_word;

pub const RUNS_FOLDER: &str = "runs";

/// How the name of a new folder begins.
const STAMP: &str = "%Y%m%d-%H%M%S%.3f";

const FORMAT: u32 = 1;
pub(super) const RUN_FILE: &str = "run.json";
const RUN_FILE_DRAFT: &str = "run.json.new";

/// A runner that was just killed may hold its lock for a moment more.
const LOCK_TRIES: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(25);

#[derive(Serialize, Deserialize)]
struct RunFile {
    format: u32,
    /// The version of aireversi-tour that began the run.
    version: String,
    started: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    tournament: Option<Plan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probe: Option<Probe>,
}

/// A folder that this process alone may write to.
pub struct RunFolder {
    pub path: PathBuf,
    pub agenda: Agenda,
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

/// A path under `runs/` that no other run has. The names sort by time.
pub fn fresh_path(label: &str) -> anyhow::Result<PathBuf> {
    let label: String =
        label.chars().take(50).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let cannot = |error| {
        Mistake::new(format!("cannot make a folder under runs/: {error}"))
            .fix("name another with --out")
    };
    fs::create_dir_all(RUNS_FOLDER).map_err(cannot)?;
    loop {
        let path =
            Path::new(RUNS_FOLDER).join(format!("{}-{label}", Timestamp::now().strftime(STAMP)));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            made => return Ok(made.map(|()| path).map_err(cannot)?),
        }
    }
}

pub(super) fn is_fresh_name(name: &str) -> bool {
    let stamp = name
        .match_indices('-')
        .nth(1)
        .map(|(end, _)| &name[..end])
        .filter(|stamp| stamp.contains('.'));
    stamp.is_some_and(|stamp| jiff::civil::DateTime::strptime(STAMP, stamp).is_ok())
}

pub fn read_agenda(folder: &Path) -> Result<Agenda, Mistake> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Mistake> {
        let file = File::open(path).map_err(|error| {
            let fix = "name a folder that `run`, `match`, `play` or `probe` wrote; by default they are under runs/. For shards, name them all, as DIR/*/";
            Mistake::new(format!("cannot read {}: {error}", path.display())).fix(fix)
        })?;
        serde_json::from_reader(BufReader::new(file)).map_err(|error| damaged(path, error))
    }
    let path = folder.join(RUN_FILE);
    let Versioned { format } = read(&path)?;
    if format != FORMAT {
        let cause = format!(
            "{} has format {format}, and this version reads format {FORMAT}",
            path.display()
        );
        return Err(Mistake::new(cause).fix("upgrade aireversi-tour"));
    }
    let RunFile { tournament, probe, .. } = read(&path)?;
    let agenda = tournament.map(Agenda::Tournament).or(probe.map(Agenda::Probe));
    let agenda = agenda.ok_or_else(|| damaged(&path, "it has no `tournament` and no `probe`"))?;
    agenda.flaw().map_or(Ok(agenda), |flaw| Err(damaged(&path, flaw)))
}

/// The one tournament or probe that all these folders are of, and the shards among them.
pub fn read_common_agenda(folders: &[PathBuf]) -> Result<(Agenda, Vec<Shard>), Mistake> {
    let (agenda, mut shards) = (read_agenda(&folders[0])?, Vec::new());
    shards.extend(agenda.shard());
    for folder in &folders[1..] {
        let other = read_agenda(folder)?;
        if let Some(difference) = agenda.difference(&other) {
            let (first, other, noun) = (folders[0].display(), folder.display(), agenda.noun());
            let cause =
                format!("{first} and {other} hold different {noun}s: they differ in {difference}");
            return Err(Mistake::new(cause).fix("name each by itself"));
        }
        shards.extend(other.shard());
    }
    Ok((agenda, shards))
}

fn results_path(folder: &Path, agenda: &Agenda) -> PathBuf {
    folder.join(match agenda {
        Agenda::Tournament(_) => GAMES_FILE,
        Agenda::Probe(_) => TRIALS_FILE,
    })
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Mistake {
    Mistake::new(format!("{} is damaged: {why}", path.display()))
        .fix("restore it as the runner wrote it")
}

impl RunFolder {
    /// Begins a run in a new or empty folder, or goes on with one of the identical plan.
    pub fn begin(path: &Path, agenda: Agenda, made_for_it: bool) -> anyhow::Result<Self> {
        let elsewhere = "name a new folder with --out";
        let origin =
            if made_for_it || !path.exists() { Origin::NewFolder } else { Origin::EmptyFolder };
        let unusable = |error| {
            Mistake::new(format!("cannot use {} as a folder: {error}", path.display()))
                .fix(elsewhere)
        };
        fs::create_dir_all(path).map_err(unusable)?;
        if holds_other_files(path).map_err(unusable)? && !path.join(RUN_FILE).exists() {
            let cause = format!("{} is not empty, and holds no run", path.display());
            return Err(Mistake::new(cause).fix(elsewhere).into());
        }
        let recorded = || path.join(RUN_FILE).exists().then(|| read_agenda(path)).transpose();
        let results = lock(&results_path(path, recorded()?.as_ref().unwrap_or(&agenda)))?;
        let Some(recorded) = recorded()? else {
            let folder = Self { path: path.to_owned(), agenda, results, origin };
            folder
                .write_plan()
                .with_context(|| format!("cannot write {}", path.join(RUN_FILE).display()))?;
            return Ok(folder);
        };
        let other_shard = (recorded.shard() != agenda.shard()).then(|| "its shard".to_owned());
        if let Some(difference) = recorded.difference(&agenda).or(other_shard) {
            let (shown, noun) = (path.display(), recorded.noun());
            let cause = format!("{shown} holds another {noun}, which differs in {difference}");
            let fix = format!(
                "{elsewhere}, or finish that one with `aireversi-tour resume {}`",
                shell_word(path)
            );
            return Err(Mistake::new(cause).fix(fix).into());
        }
        Ok(Self { path: path.to_owned(), agenda, results, origin: Origin::EarlierRun })
    }

    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        let agenda = read_agenda(path)?;
        let results = lock(&results_path(path, &agenda))?;
        Ok(Self { path: path.to_owned(), agenda, results, origin: Origin::EarlierRun })
    }

    pub(super) fn results_path(&self) -> PathBuf {
        results_path(&self.path, &self.agenda)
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
            let _ = fs::remove_dir_all(self.logs());
            if self.origin == Origin::NewFolder {
                fs::remove_dir(&self.path)?;
            }
        }
        Ok(())
    }

    /// The file appears whole or not at all.
    fn write_plan(&self) -> io::Result<()> {
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let (tournament, probe) = match self.agenda.clone() {
            Agenda::Tournament(plan) => (Some(plan), None),
            Agenda::Probe(probe) => (None, Some(probe)),
        };
        let run = RunFile { format: FORMAT, version, started: Timestamp::now(), tournament, probe };
        let mut draft = File::create(self.path.join(RUN_FILE_DRAFT))?;
        draft.write_all((serde_json::to_string_pretty(&run)? + "\n").as_bytes())?;
        draft.sync_all()?;
        fs::rename(self.path.join(RUN_FILE_DRAFT), self.path.join(RUN_FILE))?;
        File::open(&self.path)?.sync_all()
    }
}

/// Whether it holds more than a runner leaves that was killed before it wrote its plan.
fn holds_other_files(folder: &Path) -> io::Result<bool> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let is_for_results = name == GAMES_FILE || name == TRIALS_FILE;
        if name != RUN_FILE_DRAFT && (!is_for_results || entry.metadata()?.len() > 0) {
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
    Err(Mistake::new(format!("another runner is using {}", folder.display())).fix(fix).into())
}
