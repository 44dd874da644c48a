//! A child process and all its descendants, which are killed together.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::spawn_exclusively;
use super::watchdog::WatchdogGuard;

/// How long to wait for a killed process to exit. A process that is blocked in a device driver may
/// take longer, but it will never run its own code again.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

/// A process group. It is killed when this is dropped, and when the runner ends for any reason.
pub struct Group {
    pub leader: Child,
    id: Pid,
    /// Keeps the group registered with the watchdog, a process that kills it if the runner dies.
    /// This is `None` once the group has been killed. The group must not be signalled after that,
    /// because the system may reuse its id.
    watchdog_guard: Option<WatchdogGuard>,
}

impl Group {
    /// Starts the command in a new process group. On Linux the leader is also killed when the
    /// calling thread ends, so that thread must outlive it.
    #[allow(unsafe_code, reason = "the child must register itself, in case the runner dies")]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let watchdog_guard = WatchdogGuard::new()?;
        let register = watchdog_guard.registration();
        let prepare = move || {
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            register()
        };
        // SAFETY: between fork and exec, `prepare` only makes system calls. It does not allocate or
        // lock.
        let command = unsafe { command.process_group(0).pre_exec(prepare) };
        let leader = spawn_exclusively(|| command.spawn())?;
        let id = leader.id().and_then(|id| Pid::from_raw(id as i32)).expect("it is not yet reaped");
        Ok(Self { leader, id, watchdog_guard: Some(watchdog_guard) })
    }

    /// Waits for the leader to exit by itself, and then kills the rest of the group.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        let status = self.leader.wait().await;
        self.kill();
        status
    }

    /// Kills the group, and returns whether the leader exited within `KILL_TIMEOUT`.
    pub async fn end(&mut self) -> bool {
        self.kill();
        tokio::time::timeout(KILL_TIMEOUT, self.leader.wait()).await.is_ok()
    }

    /// Sends SIGTERM and waits up to `grace` before killing the group. This gives a wrapper script
    /// time to stop what it started outside the group, such as a container. Returns whether the
    /// leader exited.
    pub async fn terminate_gracefully(&mut self, grace: Duration) -> bool {
        if self.watchdog_guard.is_some() && kill_process_group(self.id, Signal::TERM).is_ok() {
            let _ = tokio::time::timeout(grace, self.exit()).await;
        }
        self.end().await
    }

    fn kill(&mut self) {
        if let Some(_held_until_killed) = self.watchdog_guard.take() {
            // These calls fail only if no process is left to kill. The leader is killed separately,
            // because it may have moved to another group.
            let _ = kill_process_group(self.id, Signal::KILL);
            let _ = self.leader.start_kill();
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
