//! The watchdog is a process that outlives the runner (this program) just long enough to kill every
//! process group that the runner started. Linux's parent-death signal is not enough for that,
//! because it reaches only the runner's direct children.
//!
//! The watchdog keeps a list of groups, which it updates from `(guard number, group id)` messages
//! on a socket. The guard number identifies the `WatchdogGuard` that stands for the group. The
//! kernel closes the socket when the runner ends, even by `kill -9`, and the watchdog then kills
//! the groups on its list.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, Signal, getpid, kill_process_group};

/// This is sent in place of a group id, to remove the guard's group from the list.
const NO_GROUP: i32 = 0;

/// The socket to the watchdog, which is started on first use.
static WATCHDOG: LazyLock<io::Result<UnixStream>> =
    LazyLock::new(|| super::spawn_exclusively(start));

fn start() -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    // The watchdog has its own process group, so it survives a signal to the runner's group.
    Command::new(super::own_program())
        .args(["internal", "watchdog"])
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    Ok(ours)
}

/// Keeps one process group on the watchdog's list until it is dropped.
pub(super) struct WatchdogGuard {
    number: u32,
    watchdog: &'static UnixStream,
}

impl WatchdogGuard {
    pub fn new() -> io::Result<Self> {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        let failed = |error| io::Error::other(format!("cannot start the watchdog: {error}"));
        let watchdog = WATCHDOG.as_ref().map_err(failed)?;
        Ok(Self { number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed), watchdog })
    }

    /// Returns the function that a new group's leader calls to add itself to the list.
    pub fn registration(&self) -> impl Fn() -> io::Result<()> + use<> {
        let Self { number, watchdog } = *self;
        move || send(watchdog, number, getpid().as_raw_pid())
    }
}

impl Drop for WatchdogGuard {
    fn drop(&mut self) {
        // A failure means that the watchdog is gone, so there is nothing to remove.
        let _ = send(self.watchdog, self.number, NO_GROUP);
    }
}

fn send(mut watchdog: &UnixStream, guard_number: u32, group: i32) -> io::Result<()> {
    watchdog.write_all([guard_number.to_ne_bytes(), group.to_ne_bytes()].as_flattened())
}

/// Runs the watchdog process. It tracks the groups until the socket closes, and then kills them.
pub fn run_watchdog() {
    let mut groups = HashMap::new();
    let mut message = [[0; 4]; 2];
    while io::stdin().read_exact(message.as_flattened_mut()).is_ok() {
        let [guard_number, group] = message;
        // `NO_GROUP` is not a valid id, so it becomes `None`.
        match Pid::from_raw(i32::from_ne_bytes(group)) {
            Some(group) => groups.insert(guard_number, group),
            None => groups.remove(&guard_number),
        };
    }
    for group in groups.into_values() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}
