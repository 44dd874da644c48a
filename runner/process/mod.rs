//! The Unix-specific code: process groups, signals, file descriptors, the sandbox, and the watchdog
//! (a process that kills the runner's children if the runner dies).

mod awake;
mod drain;
mod file_watch;
mod group;
mod inspect;
mod sandbox;
mod signals;
mod tracked_path;
pub mod watchdog;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use awake::StayAwake;
pub use drain::{Drain, SharedLog};
pub use file_watch::FileWatch;
pub use group::Group;
pub use inspect::{CpuTimes, Idleness, idleness, is_runnable};
pub use sandbox::{UNTRUSTED_MARKER_FILE, confine, confine_browser, sandbox_unavailable_reason};
pub use signals::{Interrupts, was_stopped_externally};
pub use tracked_path::{TrackedPath, is_deleted};

/// Returns a path to the runner's own executable, which works even if a new build has replaced the
/// file.
pub fn own_program() -> PathBuf {
    std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into())
}

/// Calls `spawn`, which starts a child process, while no other thread is starting one.
///
/// macOS creates a pipe in one step, and marks it to be closed in children in a second. A child that
/// another thread starts between the two keeps the pipe open, so its reader never sees the end of
/// it. Linux does both in one step, and needs no lock.
pub fn spawn_exclusively<T>(spawn: impl FnOnce() -> T) -> T {
    static SPAWNING: Mutex<()> = Mutex::new(());
    let _guard = cfg!(not(target_os = "linux")).then(|| SPAWNING.lock());
    spawn()
}

/// Raises the limit on open files. Each running game holds dozens of descriptors, and many systems
/// allow only 1024 by default.
pub fn allow_many_open_files() {
    let limit = getrlimit(Resource::Nofile);
    // macOS refuses more than its `OPEN_MAX`, even if the hard limit allows it.
    let most = if cfg!(target_os = "macos") { 10_240 } else { 65_536 };
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(most);
    if limit.current.is_some_and(|current| current < wanted) {
        // A failure is ignored, because a later open reports a clear error if the limit is reached.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

pub fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

/// File metadata that changes whenever the file is written or replaced, even by a file with an
/// older modification time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStamp {
    device: u64,
    inode: u64,
    size: u64,
    /// The file's ctime, in seconds and nanoseconds. A program cannot set it back.
    changed: (i64, i64),
}

impl FileStamp {
    pub fn of(file: &Path) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Ok(Self { device: metadata.dev(), inode: metadata.ino(), size: metadata.size(), changed })
    }

    pub fn size(&self) -> u64 {
        self.size
    }
}

/// The original standard output, which `divert_stdout` does not affect.
pub static STDOUT: LazyLock<File> = LazyLock::new(|| {
    io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .expect("a new process has a descriptor to spare")
        .into()
});

/// Redirects standard output to standard error. Only [`STDOUT`] still writes to the original.
pub fn divert_stdout() -> io::Result<()> {
    LazyLock::force(&STDOUT);
    Ok(rustix::stdio::dup2_stdout(io::stderr())?)
}

/// Runs a command in its own process group, without the watchdog. The processes that it starts,
/// such as a restarted server, keep running after the runner exits, and do not receive the user's
/// Ctrl-C.
pub async fn run_detached(
    command: &mut tokio::process::Command,
) -> io::Result<std::process::ExitStatus> {
    spawn_exclusively(|| command.process_group(0).kill_on_drop(true).spawn())?.wait().await
}
