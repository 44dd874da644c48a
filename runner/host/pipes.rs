//! Exchanges lines with a player's process over its standard input and output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};

use crate::process::{Drain, Group, TrackedPath, was_stopped_externally};
use crate::secrets;

pub const MAX_LINE_BYTES: usize = 1 << 20;

/// How long to wait for a process to exit after it closes its output, or for its remaining output
/// after it exits.
const EXIT_GRACE: Duration = Duration::from_millis(200);

pub struct Pipes {
    group: Group,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    /// The line being read. It is stored here so that cancelling a read loses no data.
    unfinished: Vec<u8>,
    max_line_bytes: usize,
    /// Reads standard error in the background, and keeps its last lines.
    stderr: Drain,
    /// The end of standard error as it was when `close_input_to_flush` was called.
    stderr_before_close: Option<String>,
}

/// The reason why no more lines can be read.
pub enum PipeError {
    Exited(ExitStatus),
    ClosedOutput,
    LineTooLong,
    /// The process will write nothing until it gets more input.
    WaitsForInput,
}

impl Pipes {
    pub fn spawn(
        command: &mut Command,
        log: Option<TrackedPath>,
        max_line_bytes: usize,
    ) -> io::Result<Self> {
        let mut group = Group::spawn(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
        )?;
        let child = &mut group.leader;
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        let stderr = Drain::start(child.stderr.take().expect("it is piped"), log);
        Ok(Self {
            stdin: child.stdin.take(),
            group,
            stdout,
            unfinished: Vec::new(),
            max_line_bytes,
            stderr,
            stderr_before_close: None,
        })
    }

    /// Returns the id of the process, or `None` once it has ended.
    pub fn id(&self) -> Option<u32> {
        self.group.leader.id()
    }

    /// Writes lines to the process. Write errors are ignored, because the timeout or exit that
    /// follows gives a better error message.
    pub async fn send(&mut self, lines: &str) {
        if let Some(stdin) = &mut self.stdin {
            let _ = stdin.write_all(lines.as_bytes()).await;
        }
    }

    /// Passes each line of output to `read` until `read` returns a value.
    pub async fn listen<T>(
        &mut self,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, PipeError> {
        let Self { group, stdout, unfinished, max_line_bytes, .. } = self;
        let reading = async {
            loop {
                let room = max_line_bytes.saturating_add(1) as u64 - unfinished.len() as u64;
                let outcome = stdout.take(room).read_until(b'\n', unfinished).await;
                if unfinished.len() > *max_line_bytes {
                    return Err(PipeError::LineTooLong);
                }
                if outcome.is_err() || unfinished.is_empty() {
                    return Err(PipeError::ClosedOutput);
                }
                secrets::mask(unfinished);
                let found = read(
                    String::from_utf8_lossy(unfinished).trim_start_matches('\u{feff}').trim_end(),
                );
                unfinished.clear();
                match found {
                    Some(found) => return Ok(found),
                    // Yielding lets the caller enforce its time limit while the process floods its
                    // output.
                    None => tokio::task::consume_budget().await,
                }
            }
        };
        // A descendant may hold the pipe open, so an exit does not always cause an end of file.
        let exited = async {
            let _ = group.exit().await;
            sleep(EXIT_GRACE).await;
        };
        let outcome = tokio::select! {
            biased;
            outcome = reading => outcome,
            () = exited => Err(PipeError::ClosedOutput),
        };
        match outcome {
            Err(PipeError::ClosedOutput) => Err(self.explain_closed_output().await),
            outcome => outcome,
        }
    }

    async fn explain_closed_output(&mut self) -> PipeError {
        let Ok(Ok(status)) = timeout(EXIT_GRACE, self.group.exit()).await else {
            return PipeError::ClosedOutput;
        };
        if was_stopped_externally(status) {
            // A shutdown or a job scheduler signals every process at once. Waiting gives the runner
            // time to receive the signal too, so that the game stays unfinished instead of counting
            // as a loss for the player.
            sleep(EXIT_GRACE).await;
        }
        PipeError::Exited(status)
    }

    /// Returns the output that has been read since the last line break.
    pub fn unfinished_line(&self) -> String {
        String::from_utf8_lossy(&self.unfinished).into_owned()
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    /// Closes the process's input to make it flush its output. Anything that it writes to standard
    /// error afterwards is left out of the result of `end`, because it is a reaction to the closed
    /// input and not a fault of the player.
    pub fn close_input_to_flush(&mut self) {
        if self.group.leader.try_wait().is_ok_and(|status| status.is_none()) {
            self.stderr_before_close = Some(self.stderr.tail());
        }
        self.close_input();
    }

    /// Returns whether the process exits by itself within `time`.
    pub async fn exits_within(&mut self, time: Duration) -> bool {
        timeout(time, self.group.exit()).await.is_ok()
    }

    /// Kills the process, and returns the last lines of its standard error.
    pub async fn end(mut self) -> String {
        self.group.end().await;
        let stderr = self.stderr.finish().await;
        self.stderr_before_close.unwrap_or(stderr)
    }
}
