//! A run's folder: its job, its versions, and `work/`, in which a person may edit.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use aireversi_tour::toolkit::{Diagnostic, Source, UNTRUSTED_MARK, lock, write_atomically};
use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::contract::Contract;
use crate::job::Job;
use crate::{Files, MAX_FILE_BYTES};

const FORMAT: u32 = 1;
const JOB_FILE: &str = "forge.json";
const LOCK_FILE: &str = ".lock";
/// What was last put into `work/`, to tell a person's edits by.
const PLACED_FILE: &str = ".placed.json";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    job: Job,
}

/// A folder that this process alone may write to.
pub struct Folder {
    pub path: PathBuf,
    pub job: Job,
    _lock: File,
}

impl Folder {
    /// Begins in a new or empty folder, or goes on with a job that may have other models and more rounds.
    pub fn begin(path: &Path, job: Job) -> anyhow::Result<Self> {
        let refuse = |why: &str| {
            Diagnostic::new(format!("{} {why}", path.display())).fix("name a new folder with --out")
        };
        fs::create_dir_all(path)
            .map_err(|error| refuse(&format!("cannot be a folder: {error}")))?;
        if path.join(JOB_FILE).exists() {
            let old = Self::job_of(path)?;
            if old.contract != job.contract || old.retries != job.retries || old.rounds > job.rounds
            {
                return Err(refuse(
                    "holds a job with another contract, other retries or more rounds",
                )
                .into());
            }
        } else if path
            .read_dir()?
            .flatten()
            .any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            return Err(refuse("is not empty, and holds no job").into());
        }
        let held = lock(&path.join(LOCK_FILE))?;
        let record = Record { format: FORMAT, job };
        write_atomically(&path.join(JOB_FILE), &serde_json::to_string_pretty(&record)?)?;
        Ok(Self { path: path.to_owned(), job: record.job, _lock: held })
    }

    pub fn reopen(path: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            job: Self::job_of(path)?,
            path: path.to_owned(),
            _lock: lock(&path.join(LOCK_FILE))?,
        })
    }

    pub fn job_of(path: &Path) -> Result<Job, Diagnostic> {
        let file = path.join(JOB_FILE);
        let unreadable = |why: &dyn std::fmt::Display| {
            let fix = "name a folder that `aireversi-forge run` wrote; `check` takes any other with --contract";
            Diagnostic::new(format!("cannot read {}: {why}", file.display())).fix(fix)
        };
        let text = fs::read(&file).map_err(|error| unreadable(&error))?;
        let Record { format, job } =
            serde_json::from_slice(&text).map_err(|error| unreadable(&error))?;
        let is_sound = job.workers.iter().all(|worker| worker.model.is_valid());
        match job.contract.flaw().or((!is_sound).then(|| "a model is damaged".into())) {
            _ if format != FORMAT => {
                Err(unreadable(&format!("it has format {format}")).fix("upgrade aireversi-forge"))
            }
            Some(flaw) => Err(unreadable(&flaw)),
            None => Ok(job),
        }
    }

    pub fn work_of(path: &Path) -> PathBuf {
        path.join("work")
    }

    /// Where a version's `versions`, `evidence` or `quarantine` are.
    pub fn place(&self, shelf: &str, version: u32) -> PathBuf {
        self.path.join(shelf).join(version.to_string())
    }

    /// The names of the files that a person has changed or removed, and the draft with those changes.
    pub fn edits(&self, draft: &Files) -> anyhow::Result<(Vec<String>, Files)> {
        let found = read_files(&Self::work_of(&self.path), &self.job.contract)?;
        let placed = self.placed();
        // A kill may have come between two files, so either may be the forge's own.
        let is_changed =
            |name: &&String| ![placed.get(*name), draft.get(*name)].contains(&found.get(*name));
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

    pub fn show(&self, draft: &Files) -> anyhow::Result<()> {
        write_files(&Self::work_of(&self.path), &self.job.contract, draft)?;
        write_atomically(&self.path.join(PLACED_FILE), &serde_json::to_string(draft)?)
    }

    fn placed(&self) -> Files {
        serde_json::from_slice(&fs::read(self.path.join(PLACED_FILE)).unwrap_or_default())
            .unwrap_or_default()
    }
}

/// Those of the contract's files that are there, however they were saved.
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

/// The mark comes first, so that the runner never meets this code without it.
pub fn write_files(folder: &Path, contract: &Contract, files: &Files) -> anyhow::Result<()> {
    let notice = "A model wrote the code in this folder. While this file is here, aireversi-tour runs it in a sandbox.\n";
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    write_atomically(&folder.join(UNTRUSTED_MARK), notice)?;
    let there = read_files(folder, contract)?;
    let mut new = files.iter().filter(|&(name, text)| there.get(name) != Some(text));
    new.try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}
