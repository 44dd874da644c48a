//! A path inside a folder, which stays correct if the folder is renamed or moved.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct TrackedPath {
    folder: Arc<OpenFolder>,
    relative: Option<PathBuf>,
}

struct OpenFolder {
    /// The open folder, through which the system can report its new path after a move.
    handle: File,
    last_path: Mutex<PathBuf>,
}

impl TrackedPath {
    pub fn of_folder(path: &Path) -> io::Result<Self> {
        let folder = OpenFolder { handle: File::open(path)?, last_path: path.to_owned().into() };
        Ok(Self { folder: folder.into(), relative: None })
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        let relative = self.relative.clone().unwrap_or_default().join(name);
        Self { folder: self.folder.clone(), relative: Some(relative) }
    }

    /// Returns the path as it is now. If the folder was deleted, this is the path that it last had.
    pub fn current(&self) -> PathBuf {
        let OpenFolder { handle, last_path } = &*self.folder;
        let id = |found: io::Result<fs::Metadata>| found.ok().map(|it| (it.dev(), it.ino()));
        let is_folder = |path: &PathBuf| id(path.metadata()) == id(handle.metadata());
        let mut path = last_path.lock().unwrap();
        if !is_folder(&path)
            && let Some(moved) = path_of(handle).filter(is_folder)
        {
            *path = moved;
        }
        self.relative.as_ref().map_or_else(|| path.clone(), |relative| path.join(relative))
    }

    /// Creates the subfolder that holds this file, and returns the file's current path. If the
    /// tracked folder has been deleted, it is not created again. Moving a folder to another disk
    /// copies and deletes it, and a new folder would then get only the later files of the run.
    pub fn create_parent(&self) -> io::Result<PathBuf> {
        let path = self.current();
        let is_in_subfolder = self.relative.as_ref().is_some_and(|it| it.iter().count() > 1);
        match is_in_subfolder.then(|| fs::create_dir(path.with_file_name(""))) {
            Some(Err(error)) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(path),
        }
    }
}

/// Returns whether an open file no longer has a name in any folder.
pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

#[cfg(not(target_vendor = "apple"))]
fn path_of(file: &File) -> Option<PathBuf> {
    fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file))).ok()
}

#[cfg(target_vendor = "apple")]
fn path_of(file: &File) -> Option<PathBuf> {
    Some(rustix::fs::getpath(file).ok()?.into_string().ok()?.into())
}
