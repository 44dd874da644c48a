//! Looking into a run folder that may have come from anyone, without being led out of it by a link.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::run_file::RUN_FILE;

fn is_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_symlink())
}

/// Whether it holds a run, with no link among the files that are opened by name. Pictures are
/// too many, and are looked at one by one.
pub fn holds_own_run(folder: &Path) -> bool {
    let entries = ["", "journal", "logs"].map(|part| folder.join(part).read_dir());
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    folder.join(RUN_FILE).is_file() && !is_link(folder) && !entries.any(|it| is_link(&it.path()))
}

pub fn written_at(folder: &Path) -> Option<Timestamp> {
    folder.join(RUN_FILE).metadata().ok()?.modified().ok()?.try_into().ok()
}

/// `None` unless it is a picture of that run's own.
pub fn picture_path(folder: &Path, name: &str) -> Option<PathBuf> {
    let is_hash = |stem: &str| stem.bytes().all(|digit| digit.is_ascii_hexdigit());
    let images = folder.join("images");
    let name = Some(name).filter(|name| name.strip_suffix(".png").is_some_and(is_hash))?;
    Some(images.join(name)).filter(|path| path.is_file() && !is_link(path) && !is_link(&images))
}
