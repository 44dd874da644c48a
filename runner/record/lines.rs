//! Reads and appends to JSON Lines files. The last line may be partial if the writer was killed.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::Diagnostic;
use crate::process::TrackedPath;

/// How a file of lines ends.
#[derive(Clone, Copy)]
pub enum Tail {
    Complete,
    /// The last line is valid, but has no line break.
    MissingLineBreak,
    /// The last line is partial. The complete lines take up this many bytes.
    PartialAfter(u64),
}

impl Tail {
    /// Repairs the end of the file, so that more lines can be appended.
    pub(super) fn repair(self, mut file: &File) -> io::Result<()> {
        match self {
            Self::Complete => Ok(()),
            Self::MissingLineBreak => file.write_all(b"\n"),
            Self::PartialAfter(length) => file.set_len(length),
        }
    }
}

/// The error for a line that is valid JSON but has invalid contents.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CorruptLine(pub &'static str);

/// The location of a line, so that it can be read again instead of being kept in memory.
#[derive(Clone)]
pub struct LineOffset {
    path: Arc<Path>,
    /// The advice to show if the line is damaged.
    fix: &'static str,
    number: u64,
    offset: u64,
}

impl LineOffset {
    /// Returns the folder that contains the line's file.
    pub fn folder(&self) -> &Path {
        self.path.parent().expect("a file is in a folder")
    }

    /// Reads the line again, and passes its value to `with`.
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
            .map_err(|error| self.with_location(error))
    }

    fn damaged(&self, why: impl std::fmt::Display) -> anyhow::Error {
        let why = why.to_string().replace("at line 1 column", "at column");
        Diagnostic::new(format!("{}:{} is damaged: {why}", self.path.display(), self.number))
            .fix(self.fix)
            .into()
    }

    /// Adds the file name and line number to a `CorruptLine` error.
    fn with_location(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<CorruptLine>() { self.damaged(error) } else { error }
    }
}

/// Returns the line without a byte order mark and without surrounding white space.
fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// Calls `each` for every line, and returns how the file ends. A missing file counts as empty.
/// `fix` is the advice to show for a damaged line.
pub(super) fn read_lines<T: DeserializeOwned>(
    path: &Path,
    fix: &'static str,
    mut each: impl FnMut(T, LineOffset) -> anyhow::Result<()>,
) -> anyhow::Result<Tail> {
    let read_error = || format!("cannot read {}", path.display());
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Tail::Complete),
        opened => BufReader::with_capacity(1 << 18, opened.with_context(read_error)?),
    };
    let mut line = Vec::new();
    let mut complete_bytes = 0;
    let shared_path = Arc::<Path>::from(path);
    for number in 1_u64.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).with_context(read_error)? == 0 {
            break;
        }
        let has_line_break = line.ends_with(b"\n");
        let line_offset =
            LineOffset { path: shared_path.clone(), fix, number, offset: complete_bytes };
        match serde_json::from_slice(content(&line)) {
            Ok(value) => each(value, line_offset.clone())
                .map_err(|error| line_offset.with_location(error))?,
            Err(_) if !has_line_break => return Ok(Tail::PartialAfter(complete_bytes)),
            Err(_) if content(&line).is_empty() => {}
            Err(error) => return Err(line_offset.damaged(error)),
        }
        if !has_line_break {
            return Ok(Tail::MissingLineBreak);
        }
        complete_bytes += line.len() as u64;
    }
    Ok(Tail::Complete)
}

/// A JSON Lines file in which every line is synced to disk, so that it survives a power cut. The
/// file is created when the first line is appended.
pub struct SyncedLines(TrackedPath);

impl SyncedLines {
    pub fn at(path: TrackedPath) -> Self {
        Self(path)
    }

    /// Calls `each` for every existing line, and repairs the end of the file for appending.
    pub fn read_and_repair<T: DeserializeOwned>(
        &self,
        fix: &'static str,
        mut each: impl FnMut(T),
    ) -> anyhow::Result<()> {
        let forward = |value, _| {
            each(value);
            Ok(())
        };
        match read_lines(&self.0.current(), fix, forward)? {
            Tail::Complete => Ok(()),
            tail => {
                self.open().and_then(|file| tail.repair(&file)).with_context(|| self.write_error())
            }
        }
    }

    pub fn append(&self, value: &impl Serialize) -> anyhow::Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        let append = || {
            let folder = self.0.create_parent()?.with_file_name("");
            let mut file = self.open()?;
            let length = file.metadata()?.len();
            // A failed write is undone, so that no partial line ends up in the middle of the file.
            file.write_all(line.as_bytes()).inspect_err(|_| _ = file.set_len(length))?;
            file.sync_data()?;
            // A new file survives a power cut only if its folder is synced too.
            if length == 0 { File::open(&folder)?.sync_all() } else { Ok(()) }
        };
        append().with_context(|| self.write_error())
    }

    /// Removes the last `count` lines.
    pub fn remove_last(&self, count: usize) -> anyhow::Result<()> {
        let truncate = || {
            let bytes = fs::read(self.0.current())?;
            let length = memchr::memrchr_iter(b'\n', &bytes).nth(count).map_or(0, |at| at + 1);
            let file = self.open()?;
            file.set_len(length as u64)?;
            file.sync_data()
        };
        truncate().with_context(|| self.write_error())
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(self.0.current())
    }

    fn open(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(self.0.current())
    }

    fn write_error(&self) -> String {
        format!("cannot write {}", self.0.current().display())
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
        let lines = SyncedLines::at(TrackedPath::of_folder(folder.path())?.join("lines.jsonl"));
        lines.read_and_repair("delete that line", |_: [u8; 1]| {})?;
        lines.append(&[9])?;
        Ok(fs::read_to_string(path)?)
    }

    #[test]
    fn a_file_that_was_cut_at_any_byte_keeps_its_complete_lines() {
        let contents = "[1]\n[2]\n";
        for length in 0..=contents.len() {
            // Each line has 4 bytes, and is also kept if it lacks only its line break.
            let kept = &contents[..(length + 1) / 4 * 4];
            assert_eq!(reopen_and_append(&contents[..length]).unwrap(), format!("{kept}[9]\n"));
        }
    }

    #[test]
    fn a_corrupt_line_in_the_middle_is_named_and_not_dropped() {
        let error = reopen_and_append("[1]\n[2\n[3]\n").unwrap_err();
        assert!(error.to_string().contains("lines.jsonl:2"), "{error}");
    }
}
