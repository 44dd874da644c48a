//! Requests to stop.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// Ctrl-C, a polite kill, and the closing of the terminal.
pub struct Interrupts([unix::Signal; 2], Option<unix::Signal>);

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let always =
            [unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?];
        // Under nohup the output is no terminal, and a handler would undo nohup's very purpose.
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

/// Whether a process ended as if someone had stopped it, and not by a fault of its own.
pub fn ended_from_outside(status: ExitStatus) -> bool {
    // A shell reports its child's signal as 128 more.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL]
        .iter()
        .any(|s| signal == Some(s.as_raw()))
}
