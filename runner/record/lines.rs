//! Files of JSON lines, whose last line may have been cut short by a kill.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::Diagnostic;

/// How a file of lines ends.
#[derive(Clone, Copy)]
pub enum Tail {
    Whole,
    /// Its last line is sound, but has no line break.
    Unbroken,
    /// Only this many bytes are whole lines.
    TornAfter(u64),
}

impl Tail {
    /// Makes the file fit to be appended to.
    pub(super) fn mend(self, mut file: &File) -> io::Result<()> {
        match self {
            Self::Whole => Ok(()),
            Self::Unbroken => file.write_all(b"\n"),
            Self::TornAfter(length) => file.set_len(length),
        }
    }
}

/// What is wrong with a line that is sound JSON.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CorruptLine(pub &'static str);

/// Where a line is, so that it need not be kept.
#[derive(Clone)]
pub struct LineOffset {
    path: Arc<Path>,
    fix: &'static str,
    number: u64,
    offset: u64,
}

impl LineOffset {
    /// Of its file.
    pub fn folder(&self) -> &Path {
        self.path.parent().expect("a file is in a folder")
    }

    /// Reads the line again.
    pub fn read<T: DeserializeOwned, R>(
        &self,
        with: impl FnOnce(T) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        let mut line = Vec::new();
        let read = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.offset))?;
            BufReader::new(file).read_until(b'\n', &mut line)
        });
        read.with_context(|| format!("cannot read {}", self.path.display()))?;
        with(serde_json::from_slice(content(&line)).map_err(|error| self.damaged(error))?)
            .map_err(|error| self.placed(error))
    }

    fn damaged(&self, why: impl std::fmt::Display) -> anyhow::Error {
        let why = why.to_string().replace("at line 1 column", "at column");
        Diagnostic::new(format!("{}:{} is damaged: {why}", self.path.display(), self.number))
            .fix(self.fix)
            .into()
    }

    fn placed(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<CorruptLine>() { self.damaged(error) } else { error }
    }
}

fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// A file that does not exist has no lines. `fix` says what to do about a damaged one.
pub(super) fn read_lines<T: DeserializeOwned>(
    path: &Path,
    fix: &'static str,
    mut each: impl FnMut(T, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<Tail> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Tail::Whole),
        opened => BufReader::with_capacity(1 << 18, opened.with_context(unreadable)?),
    };
    let mut line = Vec::new();
    let mut whole_bytes = 0;
    let shared_path = Arc::<Path>::from(path);
    for number in 1_u64.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).with_context(unreadable)? == 0 {
            break;
        }
        let ended = line.ends_with(b"\n");
        let line_offset =
            LineOffset { path: shared_path.clone(), fix, number, offset: whole_bytes };
        match serde_json::from_slice(content(&line)) {
            Ok(value) => {
                each(value, line_offset.clone()).map_err(|error| line_offset.placed(error))?
            }
            Err(_) if !ended => return Ok(Tail::TornAfter(whole_bytes)),
            Err(_) if content(&line).is_empty() => {}
            Err(error) => return Err(line_offset.damaged(error)),
        }
        if !ended {
            return Ok(Tail::Unbroken);
        }
        whole_bytes += line.len() as u64;
    }
    Ok(Tail::Whole)
}

/// A file, made with its first line, in which each line would survive a power cut.
pub struct SyncedLines(PathBuf);

impl SyncedLines {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    /// Reads what is there, and makes the file fit to be appended to.
    pub fn recall<T: DeserializeOwned>(
        &self,
        fix: &'static str,
        mut each: impl FnMut(T),
    ) -> anyhow::Result<()> {
        let pass_on = |value, _| {
            each(value);
            Ok(())
        };
        match read_lines(&self.0, fix, pass_on)? {
            Tail::Whole => Ok(()),
            tail => {
                self.open().and_then(|file| tail.mend(&file)).with_context(|| self.unwritable())
            }
        }
    }

    pub fn append(&self, value: &impl Serialize) -> anyhow::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        let folder = self.0.with_file_name("");
        let append = || {
            fs::create_dir_all(&folder)?;
            let mut file = self.open()?;
            let length = file.metadata()?.len();
            // Half a line must not end up in the middle of the file.
            file.write_all(line.as_bytes()).inspect_err(|_| _ = file.set_len(length))?;
            file.sync_data()?;
            if length == 0 { File::open(&folder)?.sync_all() } else { Ok(()) }
        };
        append().with_context(|| self.unwritable())
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.0)
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(&self.0)
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}", self.0.display())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Opens a file with these contents, appends `[9]`, and returns what the file then holds.
    fn reopen_and_append(contents: &str) -> anyhow::Result<String> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("lines.jsonl");
        fs::write(&path, contents)?;
        let lines = SyncedLines::at(path.clone());
        lines.recall("delete that line", |_: [u8; 1]| {})?;
        lines.append(&[9])?;
        Ok(fs::read_to_string(path)?)
    }

    #[test]
    fn a_file_that_was_cut_at_any_byte_keeps_its_whole_lines() {
        let whole = "[1]\n[2]\n";
        for length in 0..=whole.len() {
            let kept = &whole[..(length + 1) / 4 * 4];
            assert_eq!(reopen_and_append(&whole[..length]).unwrap(), format!("{kept}[9]\n"));
        }
    }

    #[test]
    fn a_corrupt_line_in_the_middle_is_named_and_not_dropped() {
        let error = reopen_and_append("[1]\n[2\n[3]\n").unwrap_err();
        assert!(error.to_string().contains("lines.jsonl:2"), "{error}");
    }
}
