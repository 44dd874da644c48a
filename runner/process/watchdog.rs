//! A process that outlives the runner just long enough to kill every group that it started.
//!
//! A parent-death signal would miss grandchildren. The watchdog reads `(ticket, group)` messages
//! from a socket, which the kernel closes when the runner ends, even by `kill -9`.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, Signal, getpid, kill_process_group};

/// In place of a group: the ticket's group is gone.
const WITHDRAWN: i32 = 0;

static WATCHDOG: LazyLock<io::Result<UnixStream>> = LazyLock::new(|| {
    let (ours, theirs) = UnixStream::pair()?;
    // In a group of its own, it survives a signal to the runner's.
    Command::new(super::own_program())
        .args(["internal", "watchdog"])
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()?;
    Ok(ours)
});

/// One group's place on the watchdog's list, until this is dropped.
pub(super) struct WatchdogGuard {
    number: u32,
    watchdog: &'static UnixStream,
}

impl WatchdogGuard {
    pub fn issue() -> io::Result<Self> {
        static ISSUED: AtomicU32 = AtomicU32::new(0);
        let failed = |error| io::Error::other(format!("cannot start the watchdog: {error}"));
        let watchdog = WATCHDOG.as_ref().map_err(failed)?;
        Ok(Self { number: ISSUED.fetch_add(1, Ordering::Relaxed), watchdog })
    }

    /// What a new group's leader calls to put itself on the list.
    pub fn enrolment(&self) -> impl Fn() -> io::Result<()> + use<> {
        let Self { number, watchdog } = *self;
        move || send(watchdog, number, getpid().as_raw_pid())
    }
}

impl Drop for WatchdogGuard {
    fn drop(&mut self) {
        // A watchdog that is gone has no list to be taken off.
        let _ = send(self.watchdog, self.number, WITHDRAWN);
    }
}

fn send(mut watchdog: &UnixStream, watchdog_guard: u32, group: i32) -> io::Result<()> {
    watchdog.write_all([watchdog_guard.to_ne_bytes(), group.to_ne_bytes()].as_flattened())
}

/// The watchdog's whole life.
pub fn keep_watch() {
    let mut groups = HashMap::new();
    let mut message = [[0; 4]; 2];
    while io::stdin().read_exact(message.as_flattened_mut()).is_ok() {
        let [watchdog_guard, group] = message;
        match Pid::from_raw(i32::from_ne_bytes(group)) {
            Some(group) => groups.insert(watchdog_guard, group),
            None => groups.remove(&watchdog_guard),
        };
    }
    for group in groups.into_values() {
        let _ = kill_process_group(group, Signal::KILL);
    }
}
