//! Handles the signals that ask the runner to stop.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// Listens for Ctrl-C (SIGINT), SIGTERM, and the closing of the terminal (SIGHUP).
pub struct Interrupts([unix::Signal; 2], Option<unix::Signal>);

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let always =
            [unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?];
        // Under nohup the output is not a terminal, and handling SIGHUP would defeat the purpose of
        // nohup.
        let at_terminal = io::IsTerminal::is_terminal(&io::stderr());
        Ok(Self(always, at_terminal.then(|| unix::signal(SignalKind::hangup())).transpose()?))
    }

    pub async fn next(&mut self) {
        let Self([interrupt, terminate], hangup) = self;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
        }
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
