//! All that depends on Unix: process groups, the watchdog, signals, descriptors and the sandbox.

mod drain;
mod group;
mod sandbox;
mod signals;
pub mod watchdog;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub use drain::{Capture, Drain, blank_out};
pub use group::Group;
pub use sandbox::{UNTRUSTED_MARK, confine, confine_browser, sandbox_obstacle};
pub use signals::{Interrupts, ended_from_outside};

/// The runner's own program, even if a new build has since replaced its file.
pub fn own_program() -> PathBuf {
    std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or("/proc/self/exe".into())
}

/// Each game in play holds some dozens of descriptors, and many systems allow 1024 unless asked.
pub fn allow_many_open_files() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(65_536);
    if limit.current.is_some_and(|current| current < wanted) {
        // If this is refused, the error of a later open says all that there is to say.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

pub fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
}

/// Changes whenever a file is written or replaced, even by one with an older modification time.
#[derive(Clone, Copy, PartialEq)]
pub struct FileStamp {
    device: u64,
    inode: u64,
    size: u64,
    /// The time of its last change, in seconds and nanoseconds. No program can set this back.
    changed: (i64, i64),
}

impl FileStamp {
    pub fn of(file: &Path) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Ok(Self { device: metadata.dev(), inode: metadata.ino(), size: metadata.size(), changed })
    }
}

/// Standard output as it was at the start, whatever becomes of it.
pub static STDOUT: LazyLock<File> = LazyLock::new(|| {
    io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .expect("a new process has a descriptor to spare")
        .into()
});

/// From now on, what is printed other than to [`STDOUT`] goes to standard error.
pub fn divert_stdout() -> io::Result<()> {
    LazyLock::force(&STDOUT);
    Ok(rustix::stdio::dup2_stdout(io::stderr())?)
}

/// Runs a command whose descendants are not ours: they outlive the run, and its Ctrl-C too.
pub async fn run_apart(
    command: &mut tokio::process::Command,
) -> io::Result<std::process::ExitStatus> {
    command.process_group(0).kill_on_drop(true).status().await
}
