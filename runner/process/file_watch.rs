//! Notices which files are read, through Linux's inotify. On other systems, no file is reported.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

/// Watches files and the entries of folders. It cannot tell which process uses them.
pub struct FileWatch {
    #[cfg(target_os = "linux")]
    inotify: std::os::fd::OwnedFd,
    /// The path of each watch descriptor.
    #[cfg(target_os = "linux")]
    paths: std::collections::HashMap<i32, PathBuf>,
}

#[cfg(target_os = "linux")]
impl FileWatch {
    /// Starts to watch the paths. If several paths lead to one folder, its files are reported under
    /// the first of those paths.
    pub fn start(wanted: Vec<PathBuf>) -> io::Result<Self> {
        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

        let inotify = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        let events = WatchFlags::CLOSE_NOWRITE | WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO;
        let mut paths = std::collections::HashMap::new();
        for path in wanted {
            match inotify::add_watch(&inotify, &path, events) {
                Ok(descriptor) => _ = paths.entry(descriptor).or_insert(path),
                Err(error @ rustix::io::Errno::NOSPC) => return Err(error.into()),
                // A missing or forbidden path is skipped, because no player can read it either.
                Err(_) => {}
            }
        }
        Ok(Self { inotify, paths })
    }

    /// Returns the files that were opened for reading and closed again, and were not written.
    pub fn finish(self) -> BTreeSet<PathBuf> {
        use std::os::unix::ffi::OsStrExt;

        use rustix::fs::inotify::{ReadFlags, Reader};

        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let mut events = Reader::new(&self.inotify, &mut buffer);
        let mut read = BTreeSet::new();
        let mut written = BTreeSet::new();
        while let Ok(event) = events.next() {
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                tracing::warn!(
                    "the players opened too many files to notice all; list their data under `files`"
                );
            }
            let Some(mut path) = self.paths.get(&event.wd()).cloned() else { continue };
            path.extend(event.file_name().map(|it| std::ffi::OsStr::from_bytes(it.to_bytes())));
            let is_read = event.events().contains(ReadFlags::CLOSE_NOWRITE);
            if is_read { &mut read } else { &mut written }.insert(path);
        }
        read.retain(|path| !written.contains(path) && path.is_file());
        read
    }
}

#[cfg(not(target_os = "linux"))]
impl FileWatch {
    pub fn start(_wanted: Vec<PathBuf>) -> io::Result<Self> {
        Ok(Self {})
    }

    pub fn finish(self) -> BTreeSet<PathBuf> {
        BTreeSet::new()
    }
}
