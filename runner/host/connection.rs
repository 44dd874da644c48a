//! Requests and answers under a time limit, with one running instance of a player.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::ValueEnum;
use tokio::process::Command;
use tokio::time::timeout;

use super::io_log::IoLog;
use super::library::Library;
use super::pipes::{MAX_LINE_BYTES, PipeError, Pipes};
use super::{HostContext, stopwatch};
use crate::arbiter::{PlayerFault, Termination};
use crate::plan::{HumanDuration, PlayerSpec, Program};
use crate::process::{Capture, own_program};
use crate::text::{indented, shortened};

/// For taking in a line that needs no answer, and for exiting when told to.
const QUIT_GRACE: Duration = Duration::from_secs(1);

/// How long a silent player is given to empty its buffers.
const STDERR_GRACE: Duration = Duration::from_millis(300);

pub struct Connection<'a> {
    name: &'a str,
    link: Link,
    pub io_log: IoLog,
}

enum Link {
    Process(Box<Pipes>),
    InProcess(Library),
}

/// What a player that ran out of time had written but not delivered.
#[derive(Default)]
pub struct Undelivered {
    /// How long past its limit an answer came by itself.
    pub late_by: Option<Duration>,
    pub unfinished_line: String,
    /// The lines that came once its input was closed.
    pub last_words: Vec<String>,
}

impl<'a> Connection<'a> {
    pub fn open(context: &HostContext, spec: &'a PlayerSpec) -> anyhow::Result<Self> {
        let name = &spec.name;
        if let Some(change) = spec.change(&context.hashes) {
            bail!("{name} is no longer the player that began this run: {change}");
        }
        let link = Link::open(context, spec).with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, link, io_log: IoLog::default() })
    }

    /// Sends lines, and passes what comes back to `read` until that returns something.
    /// `awaited` names that answer, for the message if it does not come.
    pub async fn exchange<T>(
        &mut self,
        lines: &str,
        (awaited, limit): (&str, Option<Duration>),
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<(T, Duration), PlayerFault> {
        let Self { name, link, io_log } = self;
        if tracing::enabled!(tracing::Level::DEBUG) {
            lines.lines().for_each(|line| tracing::debug!("{name} > {}", shortened(line, 500)));
        }
        if !lines.is_empty() {
            io_log.sent(lines);
        }
        let mut read = |line: &str| {
            tracing::debug!("{name} < {}", shortened(line, 500));
            io_log.heard(line);
            read(line)
        };
        let (outcome, used) = match link {
            Link::Process(pipes) => {
                let talking = async {
                    pipes.send(lines).await;
                    pipes.listen(read).await
                };
                stopwatch::within(limit, talking).await
            }
            Link::InProcess(library) => {
                let started = Instant::now();
                let mut found = None;
                for line in lines.lines() {
                    library
                        .receive(line, &mut |reply| found = found.take().or_else(|| read(reply)));
                }
                let used = started.elapsed();
                let in_time = limit.is_none_or(|limit| used <= limit);
                (in_time.then(|| found.ok_or(PipeError::ClosedOutput)), used)
            }
        };
        let (end, cause) = match outcome {
            Some(Ok(found)) => return Ok((found, used)),
            None => (
                Termination::Timeout,
                format!("sent no {awaited} within {}", HumanDuration(limit.unwrap_or(used))),
            ),
            Some(Err(PipeError::Exited(status))) => {
                (Termination::Crash, format!("ended ({status}) before it sent {awaited}"))
            }
            Some(Err(PipeError::ClosedOutput)) => {
                (Termination::Protocol, format!("stopped its output before it sent {awaited}"))
            }
            Some(Err(PipeError::EndlessLine)) => (
                Termination::Protocol,
                format!("sent a line of more than {} MiB", MAX_LINE_BYTES >> 20),
            ),
        };
        Err(PlayerFault { end, cause, used })
    }

    /// Sends a line that needs no answer, and tells whether it was taken.
    pub async fn tell(&mut self, line: &str) -> bool {
        tracing::debug!("{} > {}", self.name, line.trim_end());
        self.io_log.sent(line);
        match &mut self.link {
            Link::Process(pipes) => timeout(QUIT_GRACE, pipes.send(line)).await.is_ok(),
            Link::InProcess(library) => {
                library.receive(line.trim_end(), &mut |_| {});
                true
            }
        }
    }

    /// Says farewell, and tells whether the player then ended by itself.
    pub async fn close(mut self, farewell: &str) -> bool {
        self.tell(farewell).await;
        let Link::Process(mut pipes) = self.link else { return true };
        pipes.close_input();
        let exited = pipes.exits_within(QUIT_GRACE).await;
        pipes.end().await;
        exited
    }

    /// Waits `patience` more for an answer, and then ends the player's input, at which most
    /// programs empty their buffers.
    pub async fn shake_out(
        &mut self,
        patience: Duration,
        is_answer: fn(&str) -> bool,
    ) -> Undelivered {
        let Link::Process(pipes) = &mut self.link else { return Undelivered::default() };
        let started = Instant::now();
        if !patience.is_zero()
            && matches!(
                timeout(patience, pipes.listen(|line| is_answer(line).then_some(()))).await,
                Ok(Ok(()))
            )
        {
            return Undelivered { late_by: Some(started.elapsed()), ..Undelivered::default() };
        }
        let unfinished_line = pipes.unfinished_line();
        let mut last_words = Vec::new();
        pipes.provoke();
        let listening = pipes.listen(|line| {
            last_words.push(shortened(line, 200));
            (last_words.len() == 100).then_some(())
        });
        let _ = timeout(STDERR_GRACE, listening).await;
        Undelivered { late_by: None, unfinished_line, last_words }
    }

    /// Kills the player, and returns its last exchanges and the end of its standard error.
    pub async fn abandon(self) -> String {
        let mut evidence = format!("last lines (> to the player, < from it):\n{}", self.io_log);
        match self.link {
            Link::InProcess(library) => library.abandon(),
            Link::Process(pipes) => match pipes.end().await.as_str() {
                "" => {}
                stderr => evidence += &format!("standard error:\n{}\n", indented(stderr)),
            },
        }
        evidence
    }
}

impl Link {
    fn open(context: &HostContext, spec: &PlayerSpec) -> anyhow::Result<Self> {
        let mut command = Command::new(match &spec.program {
            Program::Command(words) if !spec.sandbox => words[0].clone().into(),
            _ => own_program(),
        });
        match &spec.program {
            Program::Library { path, isolate: false } => {
                return Library::load(path).map(Self::InProcess);
            }
            Program::Library { path, isolate: true } => {
                command.args(["internal", "library"]).arg(path)
            }
            Program::Command(words) if spec.sandbox => {
                command.args(["internal", "confine", "--"]).args(words)
            }
            Program::Command(words) => command.args(&words[1..]),
            Program::Builtin(builtin) => {
                let value = builtin.to_possible_value().expect("none is hidden");
                command.args(["internal", "player", value.get_name()])
            }
        };
        if let Some(cwd) = &spec.cwd {
            command.current_dir(cwd);
        }
        let env = context.pool.env();
        env.hide_keys(&mut command, spec.model.as_ref());
        let capture = Capture {
            log: env.logs.as_ref().map(|logs| logs.join(format!("{}.log", spec.name))),
            secret: spec.model.as_ref().and_then(|model| model.client.secret()),
        };
        Pipes::spawn(&mut command, capture).map(|pipes| Self::Process(pipes.into())).map_err(
            |error| {
                let program = command.as_std().get_program().display();
                anyhow::anyhow!("{program}: {error}")
            },
        )
    }
}
