//! Handles the signals that ask the runner to stop.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// Whether a SIGHUP has been received. Later ones are ignored, because closing a terminal often
/// sends two: one from the shell and one from the kernel. The second must not interrupt the writing
/// of the report.
static HAS_HUNG_UP: AtomicBool = AtomicBool::new(false);

/// Listens for Ctrl-C (SIGINT), SIGTERM, and the closing of the terminal (SIGHUP).
pub struct Interrupts([unix::Signal; 2], Option<unix::Signal>);

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let always =
            [unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?];
        let hangup = (!is_hangup_ignored()).then(|| unix::signal(SignalKind::hangup()));
        Ok(Self(always, hangup.transpose()?))
    }

    pub async fn next(&mut self) {
        let Self([interrupt, terminate], hangup) = self;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await }, if !HAS_HUNG_UP.load(Ordering::Relaxed) => {
                HAS_HUNG_UP.store(true, Ordering::Relaxed);
            }
        }
    }
}

/// Returns whether the runner was started with SIGHUP ignored, as `nohup` does.
#[allow(unsafe_code, reason = "no safe API reads the disposition of a signal")]
fn is_hangup_ignored() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with a null action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Returns whether a process was ended by a signal that suggests someone stopped it, rather than by
/// a crash.
pub fn was_stopped_externally(status: ExitStatus) -> bool {
    // A shell reports that its child died from a signal by exiting with 128 plus the signal number.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL]
        .iter()
        .any(|s| signal == Some(s.as_raw()))
}
