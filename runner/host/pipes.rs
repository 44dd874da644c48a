//! A player's process, as lines in and lines out.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};

use crate::process::{Capture, Drain, Group, blank_out, ended_from_outside};

pub const MAX_LINE_BYTES: usize = 1 << 20;

/// How long a process that has stopped talking may take to exit, or one that has exited to be read.
const EXIT_GRACE: Duration = Duration::from_millis(200);

pub struct Pipes {
    group: Group,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    /// The line being read. It lives here so that a read can be given up and nothing be lost.
    unfinished: Vec<u8>,
    stderr: Drain,
    stderr_before_provocation: Option<String>,
    /// Empty unless the player has a key.
    secret: String,
}

/// Why no more lines can come.
pub enum PipeError {
    Exited(ExitStatus),
    ClosedOutput,
    EndlessLine,
}

impl Pipes {
    pub fn spawn(command: &mut Command, capture: Capture) -> io::Result<Self> {
        let mut group = Group::spawn(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
        )?;
        let child = &mut group.leader;
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        let secret = capture.secret.clone().unwrap_or_default();
        let stderr = Drain::start(child.stderr.take().expect("it is piped"), capture);
        Ok(Self {
            stdin: child.stdin.take(),
            group,
            stdout,
            unfinished: Vec::new(),
            stderr,
            stderr_before_provocation: None,
            secret,
        })
    }

    /// A process that no longer reads is found out by its silence or its exit, which say more.
    pub async fn send(&mut self, lines: &str) {
        if let Some(stdin) = &mut self.stdin {
            let _ = stdin.write_all(lines.as_bytes()).await;
        }
    }

    /// Passes lines to `read` until it returns something.
    pub async fn listen<T>(
        &mut self,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<T, PipeError> {
        let Self { group, stdout, unfinished, secret, .. } = self;
        let reading = async {
            loop {
                let room = (MAX_LINE_BYTES + 1 - unfinished.len()) as u64;
                let outcome = stdout.take(room).read_until(b'\n', unfinished).await;
                if unfinished.len() > MAX_LINE_BYTES {
                    return Err(PipeError::EndlessLine);
                }
                if outcome.is_err() || unfinished.is_empty() {
                    return Err(PipeError::ClosedOutput);
                }
                blank_out(unfinished, secret);
                let found = read(
                    String::from_utf8_lossy(unfinished).trim_start_matches('\u{feff}').trim_end(),
                );
                unfinished.clear();
                match found {
                    Some(found) => return Ok(found),
                    // Lets the stopwatch tick during a flood.
                    None => tokio::task::consume_budget().await,
                }
            }
        };
        // A descendant may hold the pipe open, so an exit does not always show as its end.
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
            Err(PipeError::ClosedOutput) => Err(self.cause_of_silence().await),
            outcome => outcome,
        }
    }

    async fn cause_of_silence(&mut self) -> PipeError {
        let Ok(Ok(status)) = timeout(EXIT_GRACE, self.group.exit()).await else {
            return PipeError::ClosedOutput;
        };
        if ended_from_outside(status) {
            // A shutdown or a job scheduler signals every process at once. If this was one, the
            // runner's own signal now arrives, and the game stays unfinished instead of lost.
            sleep(EXIT_GRACE).await;
        }
        PipeError::Exited(status)
    }

    /// The start of a line that has no line break yet.
    pub fn unfinished_line(&self) -> String {
        String::from_utf8_lossy(&self.unfinished).into_owned()
    }

    pub fn close_input(&mut self) {
        self.stdin = None;
    }

    /// Closes its input to see what it does. What that makes it complain of is not its fault.
    pub fn provoke(&mut self) {
        if self.group.leader.try_wait().is_ok_and(|status| status.is_none()) {
            self.stderr_before_provocation = Some(self.stderr.tail());
        }
        self.close_input();
    }

    /// Whether the process ends by itself within the time.
    pub async fn exits_within(&mut self, time: Duration) -> bool {
        timeout(time, self.group.exit()).await.is_ok()
    }

    /// Kills the process, and returns the end of its standard error.
    pub async fn end(mut self) -> String {
        self.group.end().await;
        let stderr = self.stderr.finish().await;
        self.stderr_before_provocation.unwrap_or(stderr)
    }
}
