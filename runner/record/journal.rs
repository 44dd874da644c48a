//! The answers given so far in a game that is too costly to start again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::games::read_lines;
use crate::arbiter::Response;

pub struct Journal {
    folder: PathBuf,
    path: PathBuf,
}

impl Journal {
    pub fn of(run: &Path, game: u64) -> Self {
        let folder = run.join("journal");
        Self { path: folder.join(format!("{game}.jsonl")), folder }
    }

    pub fn recall(&self) -> anyhow::Result<Vec<Response>> {
        let mut saved = Vec::new();
        let fix = "delete that line and those after it; the game then goes on from there";
        let tail = read_lines(&self.path, fix, |response| {
            saved.push(response);
            Ok(())
        })?;
        if self.path.exists() {
            self.open().and_then(|file| tail.mend(&file)).with_context(|| self.unwritable())?;
        }
        Ok(saved)
    }

    /// Returns once the answer would survive a power cut.
    pub fn append(&self, response: &Response) -> anyhow::Result<()> {
        let line = serde_json::to_string(response)? + "\n";
        let append = || {
            let first = !self.path.exists();
            fs::create_dir_all(&self.folder)?;
            let mut file = self.open()?;
            file.write_all(line.as_bytes())?;
            file.sync_data()?;
            if first { File::open(&self.folder)?.sync_all() } else { Ok(()) }
        };
        append().with_context(|| self.unwritable())
    }

    /// For a game that is in the record, which holds all that the journal did.
    pub fn retire(&self) {
        // One that stays behind is never read again, and so does no harm.
        let _ = fs::remove_file(&self.path);
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(&self.path)
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
