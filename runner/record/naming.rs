//! Names the folders that the runner creates under `runs/`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;

use crate::diagnostic::Diagnostic;

pub const RUNS_FOLDER: &str = "runs";

/// The format of the timestamp that starts the name of a new folder.
const TIMESTAMP_FORMAT: &str = "%Y%m%d-%H%M%S%.3f";

/// Creates a folder with a unique name under `runs/`, and returns its path. The names sort by time.
pub fn create_run_folder(label: &str) -> anyhow::Result<PathBuf> {
    let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let label: String = Vec::from_iter(words).join("-").chars().take(50).collect();
    let create_error = |error| {
        Diagnostic::new(format!("cannot make a folder under runs/: {error}"))
            .fix("name another folder with --out")
    };
    fs::create_dir_all(RUNS_FOLDER).map_err(create_error)?;
    loop {
        let path = Path::new(RUNS_FOLDER)
            .join(format!("{}-{label}", Timestamp::now().strftime(TIMESTAMP_FORMAT)));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            created => return Ok(created.map(|()| path).map_err(create_error)?),
        }
    }
}

/// Returns whether a folder's name starts with a timestamp, as the names from `create_run_folder`
/// do.
pub(super) fn is_generated_name(name: &str) -> bool {
    // The timestamp contains one hyphen, so it ends at the name's second hyphen.
    let stamp = name
        .match_indices('-')
        .nth(1)
        .map(|(end, _)| &name[..end])
        .filter(|stamp| stamp.contains('.'));
    stamp.is_some_and(|stamp| jiff::civil::DateTime::strptime(TIMESTAMP_FORMAT, stamp).is_ok())
}
