//! Reads and writes the run folder of the forge, the tool in which models write a program.
//!
//! The folder holds the *job*, which names the models and the *contract* (the description of the
//! program and its checks). It also holds every version of the program. The files of the best
//! version are called the *draft*, and `work/` is a copy of them that a person may edit.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use aireversi_tour::toolkit::{Diagnostic, Source, UNTRUSTED_MARKER_FILE, lock, write_atomically};
use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::contract::Contract;
use crate::job::Job;
use crate::validation::why_invalid;
use crate::{Files, MAX_FILE_BYTES};

/// Format 2 added the stages that rewrite a file or its functions. Every folder of format 1 is also a
/// valid one of format 2.
const FORMAT_VERSION: u32 = 2;
const JOB_FILE: &str = "forge.json";
const LOCK_FILE: &str = ".lock";
/// A copy of the files that the forge last wrote to `work/`, used to detect a person's edits.
const LAST_WRITTEN_FILE: &str = ".placed.json";

/// The contents of `forge.json`.
#[derive(Serialize, Deserialize)]
struct SavedJob {
    format: u32,
    job: Job,
}

/// A run folder that is locked, so that no other forge process writes to it.
pub struct Folder {
    pub path: PathBuf,
    pub job: Job,
    _lock: File,
}

impl Folder {
    /// Starts a run in a new or empty folder, or continues the run that the folder already holds.
    /// When a run is continued, `job` may have different models and more rounds than before. Its
    /// contract and `retries` must be unchanged, because the run is continued by replaying its
    /// saved events, and different settings would lead to different events.
    pub fn create_or_resume(path: &Path, job: Job) -> anyhow::Result<Self> {
        let refuse = |why: &str| {
            Diagnostic::new(format!("{} {why}", path.display())).fix("name a new folder with --out")
        };
        fs::create_dir_all(path)
            .map_err(|error| refuse(&format!("cannot be created as a folder: {error}")))?;
        if path.join(JOB_FILE).exists() {
            let old = Self::read_job(path)?;
            if old.contract != job.contract {
                return Err(refuse("holds a run with a different contract or scripts").into());
            } else if old.retries != job.retries {
                return Err(refuse(&format!(
                    "holds a run with `retries = {}`, which cannot be changed",
                    old.retries
                ))
                .into());
            } else if old.rounds > job.rounds {
                return Err(refuse(&format!(
                    "holds a run with `rounds = {}`, which cannot be lowered",
                    old.rounds
                ))
                .into());
            }
        } else if path
            .read_dir()?
            .flatten()
            .any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            return Err(refuse("is not empty and is not a forge run folder").into());
        }
        Self::lock_and_save(path, job)
    }

    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        Self::lock_and_save(path, Self::read_job(path)?)
    }

    /// The job is saved in the current format, so that an older version refuses to continue the run.
    fn lock_and_save(path: &Path, job: Job) -> anyhow::Result<Self> {
        let lock_file = lock(&path.join(LOCK_FILE))?;
        let saved = SavedJob { format: FORMAT_VERSION, job };
        write_atomically(&path.join(JOB_FILE), &serde_json::to_string_pretty(&saved)?)?;
        Ok(Self { path: path.to_owned(), job: saved.job, _lock: lock_file })
    }

    /// Reads and validates the job that is saved in a run folder, without locking the folder.
    pub fn read_job(path: &Path) -> Result<Job, Diagnostic> {
        let file = path.join(JOB_FILE);
        let unreadable = |why: &dyn std::fmt::Display| {
            let fix = "name a folder that `aireversi-forge run` created; to `check` any other folder, add --contract";
            Diagnostic::new(format!("cannot read {}: {why}", file.display())).fix(fix)
        };
        let text = fs::read(&file).map_err(|error| unreadable(&error))?;
        let SavedJob { format, job } =
            serde_json::from_slice(&text).map_err(|error| unreadable(&error))?;
        let models_are_valid = job.workers.iter().all(|worker| worker.model.is_valid());
        match why_invalid(&job.contract)
            .map(|mistake| mistake.message)
            .or((!models_are_valid).then(|| "the settings of a model are invalid".into()))
        {
            _ if !(1..=FORMAT_VERSION).contains(&format) => {
                Err(unreadable(&format!("it has format {format}")).fix("upgrade aireversi-forge"))
            }
            Some(problem) => Err(unreadable(&problem)),
            None => Ok(job),
        }
    }

    /// Returns the path of `work/` in the run folder `path`.
    pub fn work_path(path: &Path) -> PathBuf {
        path.join("work")
    }

    /// Returns the path of a version's folder under `versions`, `evidence` or `quarantine`.
    pub fn version_path(&self, subfolder: &str, version: u32) -> PathBuf {
        self.path.join(subfolder).join(version.to_string())
    }

    /// Returns the names of the files that a person has changed or removed in `work/`, and the
    /// draft with those changes applied.
    pub fn manual_edits(&self, draft: &Files) -> anyhow::Result<(Vec<String>, Files)> {
        let found = read_files(&Self::work_path(&self.path), &self.job.contract)?;
        let last_written = self.last_written();
        // The forge may have been killed partway through updating `work/`. So a file counts as
        // edited only if it matches neither the last written copy nor the draft.
        let is_changed = |name: &&String| {
            ![last_written.get(*name), draft.get(*name)].contains(&found.get(*name))
        };
        let changed = Vec::from_iter(self.job.contract.files.keys().filter(is_changed).cloned());
        let mut files = draft.clone();
        for name in &changed {
            match found.get(name) {
                Some(text) => files.insert(name.clone(), text.clone()),
                None => files.shift_remove(name),
            };
        }
        Ok((changed, files))
    }

    pub fn write_work(&self, draft: &Files) -> anyhow::Result<()> {
        write_files(&Self::work_path(&self.path), &self.job.contract, draft)?;
        write_atomically(&self.path.join(LAST_WRITTEN_FILE), &serde_json::to_string(draft)?)
    }

    fn last_written(&self) -> Files {
        serde_json::from_slice(&fs::read(self.path.join(LAST_WRITTEN_FILE)).unwrap_or_default())
            .unwrap_or_default()
    }
}

/// Reads those of the contract's files that exist in `folder`. Line endings and byte order marks
/// are normalized, so re-saving a file in another editor does not count as an edit.
pub fn read_files(folder: &Path, contract: &Contract) -> Result<Files, Diagnostic> {
    let read = |name: &String| {
        let source = Source::read(&folder.join(name), 1, &Default::default())?;
        let text = source.document.text.replace("\r\n", "\n");
        if text.len() > MAX_FILE_BYTES {
            let cause = format!(
                "{} is larger than the limit of {} KiB",
                source.document.name,
                MAX_FILE_BYTES >> 10
            );
            return Err(Diagnostic::new(cause));
        }
        Ok((name.clone(), text))
    };
    contract.files.keys().filter(|name| folder.join(name).exists()).map(read).collect()
}

/// Writes into `folder` each file that is missing or different there. The file `UNTRUSTED`, which
/// makes `aireversi-tour` run the code in a sandbox, is written first so that the code is never
/// there without it.
pub fn write_files(folder: &Path, contract: &Contract, files: &Files) -> anyhow::Result<()> {
    let notice = "A model wrote the code in this folder. While this file is here, aireversi-tour runs it in a sandbox.\n";
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    write_atomically(&folder.join(UNTRUSTED_MARKER_FILE), notice)?;
    let existing = read_files(folder, contract)?;
    let mut new = files.iter().filter(|&(name, text)| existing.get(name) != Some(text));
    new.try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}
