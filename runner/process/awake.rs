//! Keeps a Mac awake during a run. It goes to sleep when nobody types, however busy it is, and a
//! night's run would stop with it.

use std::process::{Child, Command, Stdio};

use super::spawn_exclusively;

/// Prevents idle sleep until it is dropped. The display may still turn off, and closing the lid
/// still suspends the machine.
pub struct StayAwake(Child);

impl StayAwake {
    /// Returns `None` on a system that has no `caffeinate`.
    pub fn start() -> Option<Self> {
        let mut command = Command::new(which::which("caffeinate").ok()?);
        // With `-w`, it ends with this process, even if this process is killed.
        command.args(["-i", "-w", &std::process::id().to_string()]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        spawn_exclusively(|| command.spawn()).ok().map(Self)
    }
}

impl Drop for StayAwake {
    fn drop(&mut self) {
        // These calls fail only if the process has already ended.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
