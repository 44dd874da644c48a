//! Requests and answers under a time limit, with one running instance of a player.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use clap::ValueEnum;
use tokio::process::Command;
use tokio::time::timeout;

use super::exchanges::Exchanges;
use super::library::Library;
use super::pipes::{Breakdown, LONGEST_LINE, Pipes};
use super::{Venue, stopwatch};
use crate::arbiter::{End, Fault};
use crate::plan::{Entrant, Program, Time};
use crate::process::{Keeping, own_program};
use crate::text::{indented, shortened};

/// For taking in a line that needs no answer, and for exiting when told to.
const COURTESY: Duration = Duration::from_secs(1);

/// How long a silent player is given to empty its buffers.
const LAST_WORDS: Duration = Duration::from_millis(300);

pub struct Conversation<'a> {
    name: &'a str,
    link: Link,
    pub exchanges: Exchanges,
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

impl<'a> Conversation<'a> {
    pub fn open(venue: &Venue, entrant: &'a Entrant) -> anyhow::Result<Self> {
        let name = &entrant.name;
        if let Some(change) = entrant.change(&venue.hashes) {
            bail!("{name} is no longer the player that began this run: {change}");
        }
        let link = Link::open(venue, entrant).with_context(|| format!("cannot start {name}"))?;
        Ok(Self { name, link, exchanges: Exchanges::default() })
    }

    /// Sends lines, and passes what comes back to `read` until that returns something.
    /// `awaited` names that answer, for the message if it does not come.
    pub async fn exchange<T>(
        &mut self,
        lines: &str,
        (awaited, limit): (&str, Option<Duration>),
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<(T, Duration), Fault> {
        let Self { name, link, exchanges } = self;
        if tracing::enabled!(tracing::Level::DEBUG) {
            lines.lines().for_each(|line| tracing::debug!("{name} > {}", shortened(line, 500)));
        }
        if !lines.is_empty() {
            exchanges.sent(lines);
        }
        let mut read = |line: &str| {
            tracing::debug!("{name} < {}", shortened(line, 500));
            exchanges.heard(line);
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
                let (started, mut found) = (Instant::now(), None);
                for line in lines.lines() {
                    library
                        .receive(line, &mut |reply| found = found.take().or_else(|| read(reply)));
                }
                let used = started.elapsed();
                let in_time = limit.is_none_or(|limit| used <= limit);
                (in_time.then(|| found.ok_or(Breakdown::ClosedOutput)), used)
            }
        };
        let (end, cause) = match outcome {
            Some(Ok(found)) => return Ok((found, used)),
            None => {
                (End::Timeout, format!("sent no {awaited} within {}", Time(limit.unwrap_or(used))))
            }
            Some(Err(Breakdown::Exited(status))) => {
                (End::Crash, format!("ended ({status}) before it sent {awaited}"))
            }
            Some(Err(Breakdown::ClosedOutput)) => {
                (End::Protocol, format!("stopped its output before it sent {awaited}"))
            }
            Some(Err(Breakdown::EndlessLine)) => {
                (End::Protocol, format!("sent a line of more than {} MiB", LONGEST_LINE >> 20))
            }
        };
        Err(Fault { end, cause, used })
    }

    /// Sends a line that needs no answer, and tells whether it was taken.
    pub async fn tell(&mut self, line: &str) -> bool {
        tracing::debug!("{} > {}", self.name, line.trim_end());
        self.exchanges.sent(line);
        match &mut self.link {
            Link::Process(pipes) => timeout(COURTESY, pipes.send(line)).await.is_ok(),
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
        let exited = pipes.exits_within(COURTESY).await;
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
        let (unfinished_line, mut last_words) = (pipes.unfinished_line(), Vec::new());
        pipes.provoke();
        let listening = pipes.listen(|line| {
            last_words.push(shortened(line, 200));
            (last_words.len() == 100).then_some(())
        });
        let _ = timeout(LAST_WORDS, listening).await;
        Undelivered { late_by: None, unfinished_line, last_words }
    }

    /// Kills the player, and returns its last exchanges and the end of its standard error.
    pub async fn abandon(self) -> String {
        let mut evidence = format!("last lines (> to the player, < from it):\n{}", self.exchanges);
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
    fn open(venue: &Venue, entrant: &Entrant) -> anyhow::Result<Self> {
        let mut command = Command::new(match &entrant.program {
            Program::Command(words) if !entrant.sandbox => words[0].clone().into(),
            _ => own_program(),
        });
        match &entrant.program {
            Program::Library { path, isolate: false } => {
                return Library::load(path).map(Self::InProcess);
            }
            Program::Library { path, isolate: true } => {
                command.args(["internal", "library"]).arg(path)
            }
            Program::Command(words) if entrant.sandbox => {
                command.args(["internal", "confine", "--"]).args(words)
            }
            Program::Command(words) => command.args(&words[1..]),
            Program::Builtin(builtin) => {
                let value = builtin.to_possible_value().expect("none is hidden");
                command.args(["internal", "player", value.get_name()])
            }
        };
        if let Some(cwd) = &entrant.cwd {
            command.current_dir(cwd);
        }
        let env = venue.pool.env();
        env.hide_keys(&mut command, entrant.model.as_ref());
        let keeping = Keeping {
            log: env.logs.as_ref().map(|logs| logs.join(format!("{}.log", entrant.name))),
            secret: entrant.model.as_ref().and_then(|model| model.client.secret()),
        };
        Pipes::spawn(&mut command, keeping).map(|pipes| Self::Process(pipes.into())).map_err(
            |error| {
                let program = command.as_std().get_program().display();
                anyhow::anyhow!("{program}: {error}")
            },
        )
    }
}
