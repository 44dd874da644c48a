//! Checks paths in a run folder that may be untrusted, so that no symbolic link leads out of it.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::run_file::RUN_FILE;

fn is_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_symlink())
}

/// Returns whether the folder holds a run, and has no symbolic link at its top level,
/// in `journal/` or in `logs/`. There are too many pictures to check here, so `picture_path`
/// checks each on use.
fn is_run_without_links(folder: &Path) -> bool {
    let entries = ["", "journal", "logs"].map(|part| folder.join(part).read_dir());
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    let is_plain = |entry: DirEntry| entry.file_type().is_ok_and(|it| !it.is_symlink());
    folder.join(RUN_FILE).is_file() && entries.all(is_plain)
}

/// Returns the folder of the run that has the path `name` under `root`. Returns `None` if there is
/// no run, if the path could lead out of `root`, or if it or the run has a symbolic link.
pub fn run_under(root: &Path, name: &str) -> Option<PathBuf> {
    let mut folder = root.to_owned();
    for part in name.split('/') {
        folder.push(part);
        if matches!(part, "" | "." | "..") || is_link(&folder) {
            return None;
        }
    }
    is_run_without_links(&folder).then_some(folder)
}

/// Returns the name and the folder of each run under `root`, at any depth, that `run_under` accepts.
/// The folder of a run is not searched for more runs.
pub fn find_runs(root: &Path) -> Vec<(String, PathBuf)> {
    let entries = root.read_dir().into_iter().flatten().flatten();
    // The type of an entry is that of a link itself, so no link is followed.
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
    let names = Vec::from_iter(folders.filter_map(|entry| entry.file_name().into_string().ok()));
    let runs_in = |name: String| {
        let folder = root.join(&name);
        if folder.join(RUN_FILE).exists() {
            return Vec::from_iter(is_run_without_links(&folder).then_some((name, folder)));
        }
        find_runs(&folder).into_iter().map(|(rest, it)| (format!("{name}/{rest}"), it)).collect()
    };
    names.into_par_iter().flat_map_iter(runs_in).collect()
}

/// Returns the modification time of the folder's `run.json`.
pub fn written_at(folder: &Path) -> Option<Timestamp> {
    folder.join(RUN_FILE).metadata().ok()?.modified().ok()?.try_into().ok()
}

/// Returns the path of one of the run's pictures. Returns `None` if the name is not that of a
/// picture, the file is missing, or the path goes through a symbolic link.
pub fn picture_path(folder: &Path, name: &str) -> Option<PathBuf> {
    picture_location(folder, name).filter(|path| path.is_file())
}

/// Returns the path like `picture_path`, even if the file is missing.
pub(super) fn picture_location(folder: &Path, name: &str) -> Option<PathBuf> {
    let is_hash = |stem: &str| stem.bytes().all(|digit| digit.is_ascii_hexdigit());
    let images = folder.join("images");
    let name = Some(name).filter(|name| name.strip_suffix(".png").is_some_and(is_hash))?;
    Some(images.join(name)).filter(|path| !is_link(path) && !is_link(&images))
}
