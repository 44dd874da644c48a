//! Checks paths in a run folder that may be untrusted, so that no symbolic link leads out of it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::run_file::RUN_FILE;

fn is_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_symlink())
}

/// Returns whether the folder holds a run, is not a symbolic link, and has no such link at its top
/// level, in `journal/` or in `logs/`. There are too many pictures to check here, so `picture_path`
/// checks each on use.
pub fn is_run_without_links(folder: &Path) -> bool {
    let entries = ["", "journal", "logs"].map(|part| folder.join(part).read_dir());
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    folder.join(RUN_FILE).is_file() && !is_link(folder) && !entries.any(|it| is_link(&it.path()))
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
