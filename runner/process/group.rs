//! A child and all its descendants, which end together.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::watchdog::WatchdogGuard;

/// A killed process can linger in a driver. It will not run again, so nothing waits longer.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

/// Dropping it kills the group. So does the end of the runner, however that comes.
pub struct Group {
    pub leader: Child,
    id: Pid,
    /// `None` once the group has been killed, after which its id may be another's.
    watchdog_guard: Option<WatchdogGuard>,
}

impl Group {
    /// On Linux the leader also dies with the calling thread, which must therefore outlive it.
    #[allow(unsafe_code, reason = "only the child itself can enrol before the runner might die")]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let watchdog_guard = WatchdogGuard::issue()?;
        let enrol = watchdog_guard.enrolment();
        let prepare = move || {
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            enrol()
        };
        // SAFETY: between fork and exec, `prepare` makes only system calls: no allocation, no lock.
        let leader = unsafe { command.process_group(0).pre_exec(prepare) }.spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id as i32)).expect("it is not yet reaped");
        Ok(Self { leader, id, watchdog_guard: Some(watchdog_guard) })
    }

    /// Waits for the leader to end by itself, and then kills what it left behind.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        let status = self.leader.wait().await;
        self.kill();
        status
    }

    /// Kills the group, and tells whether its leader is then gone.
    pub async fn end(&mut self) -> bool {
        self.kill();
        tokio::time::timeout(KILL_TIMEOUT, self.leader.wait()).await.is_ok()
    }

    /// Asks first, so that a wrapper can stop what it started elsewhere, such as in a container.
    pub async fn end_politely(&mut self, grace: Duration) -> bool {
        if self.watchdog_guard.is_some() && kill_process_group(self.id, Signal::TERM).is_ok() {
            let _ = tokio::time::timeout(grace, self.exit()).await;
        }
        self.end().await
    }

    fn kill(&mut self) {
        if let Some(_held_until_killed) = self.watchdog_guard.take() {
            // Each fails only if there is nobody left to kill. The leader may have changed group.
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
