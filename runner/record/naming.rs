//! The folders under `runs/` that the runner names by itself.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;

use crate::diagnostic::Diagnostic;

pub const RUNS_FOLDER: &str = "runs";

/// How the name of a new folder begins.
const STAMP: &str = "%Y%m%d-%H%M%S%.3f";

/// A path under `runs/` that no other run has. The names sort by time.
pub fn fresh_path(label: &str) -> anyhow::Result<PathBuf> {
    let label: String =
        label.chars().take(50).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let cannot = |error| {
        Diagnostic::new(format!("cannot make a folder under runs/: {error}"))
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
