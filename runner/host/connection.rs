//! Exchanges requests and answers with one running instance of a player, under a time limit.

use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::ValueEnum;
use tokio::process::Command;
use tokio::time::timeout;

use super::io_log::IoLog;
use super::library::Library;
use super::overload::{CpuMeter, CpuShare};
use super::pipes::{MAX_LINE_BYTES, PipeError, Pipes};
use super::time_limit::{TimeLimit, watch_startup};
use super::{HostContext, stopwatch};
use crate::arbiter::{PlayerFault, Termination};
use crate::plan::{HumanDuration, PlayerSpec, Program};
use crate::process::own_program;
use crate::secrets::{
    MIN_SECRET_BYTES, expand_variables, is_secret_name, masked, register_env_file,
    register_variable, variables_in,
};
use crate::text::{indented, lines_of, shortened};

/// How long a player may take to accept a line that needs no answer, or to exit when asked.
const QUIT_GRACE: Duration = Duration::from_secs(1);

/// How long a player that did not answer gets to flush its output after its input is closed.
const FLUSH_GRACE: Duration = Duration::from_millis(300);

pub struct Connection<'a> {
    name: &'a str,
    link: Link,
    pub io_log: IoLog,
    /// How much CPU time the player got while it worked on a reply. This is set only after a
    /// timeout.
    cpu_share: Option<CpuShare>,
    /// Whether the player ran out of time only because other programs kept it waiting for a core.
    pub was_starved: bool,
    /// The part of its time for the current game that the player has spent waiting for a core.
    game_time_lost: Duration,
    /// Whether the runner ended the wait at start-up early, because the player was blocked on
    /// reading its input and so would never have answered.
    pub was_waiting_for_input: bool,
}

/// How the runner reaches the player: through the pipes of a child process, or by calling a
/// library.
enum Link {
    Process(Box<Pipes>),
    InProcess(Library),
}

/// What a player wrote, or had begun to write, after it failed to answer in time. This is used to
/// suggest to its author what went wrong.
#[derive(Default)]
pub struct Undelivered {
    /// How long after the time limit the answer arrived, if it did so before the runner closed the
    /// player's input.
    pub late_by: Option<Duration>,
    pub unfinished_line: String,
    /// The lines that arrived after the player's input was closed.
    pub lines_after_close: Vec<String>,
}

impl<'a> Connection<'a> {
    pub fn open(context: &HostContext, spec: &'a PlayerSpec) -> anyhow::Result<Self> {
        let name = &spec.name;
        context.files.check_program_files(spec)?;
        let link = Link::open(context, spec).with_context(|| format!("cannot start {name}"))?;
        Ok(Self {
            name,
            link,
            io_log: IoLog::default(),
            cpu_share: None,
            was_starved: false,
            game_time_lost: Duration::ZERO,
            was_waiting_for_input: false,
        })
    }

    /// Forgets what was measured in the previous game.
    pub fn start_game(&mut self) {
        self.game_time_lost = Duration::ZERO;
    }

    /// Sends `lines`, and passes each reply line to `read` until `read` returns a value. `awaited`
    /// names the expected answer, for the error message if it does not arrive. Returns the value,
    /// and the time that the player used.
    pub async fn exchange<T>(
        &mut self,
        lines: &str,
        awaited: &str,
        time_limit: TimeLimit,
        mut read: impl FnMut(&str) -> Option<T>,
    ) -> Result<(T, Duration), PlayerFault> {
        let Self {
            name,
            link,
            io_log,
            cpu_share,
            was_starved,
            game_time_lost,
            was_waiting_for_input,
        } = self;
        let limit = time_limit.duration();
        if tracing::enabled!(tracing::Level::DEBUG) {
            lines.lines().for_each(|line| tracing::debug!("{name} > {}", shortened(line, 500)));
        }
        if !lines.is_empty() {
            io_log.sent(lines);
        }
        let mut read = |line: &str| {
            tracing::debug!("{name} < {}", shortened(line, 500));
            io_log.received(line);
            read(line)
        };
        let (outcome, used) = match link {
            Link::Process(pipes) => {
                let process = pipes.id();
                // The future is pinned here, so that `within` does not have to copy it.
                let mut round_trip = pin!(async {
                    pipes.send(lines).await;
                    let (TimeLimit::Startup(limit), Some(process)) = (time_limit, process) else {
                        return pipes.listen(read).await;
                    };
                    let listen_while_starting = async {
                        tokio::select! {
                            biased;
                            outcome = pipes.listen(read) => outcome,
                            () = watch_startup(name, process, awaited, limit) => Err(PipeError::WaitsForInput),
                        }
                    };
                    // Without the box, this rare case would enlarge the future of every move.
                    Box::pin(listen_while_starting).await
                });
                // Reading the CPU times takes longer than a fast move, so they are measured only if
                // the reply takes longer than `stopwatch::TICK`.
                let mut meter = None;
                let start_meter = |used| meter = process.and_then(|it| CpuMeter::start(it, used));
                let (outcome, used) =
                    stopwatch::within(limit, round_trip.as_mut(), start_meter).await;
                let is_game_time = matches!(time_limit, TimeLimit::RestOfGame(_));
                match meter {
                    Some(meter) if outcome.is_none() => {
                        *cpu_share = meter.share(used);
                        let lost = if is_game_time { *game_time_lost } else { Duration::ZERO };
                        *was_starved = Box::pin(meter.was_starved(round_trip, used, lost)).await;
                    }
                    Some(meter) if is_game_time => {
                        *game_time_lost +=
                            meter.share(used).map_or(Duration::ZERO, |it| it.lost_to_load());
                    }
                    _ => {}
                }
                (outcome, used)
            }
            Link::InProcess(library) => {
                let started = Instant::now();
                let mut found = None;
                for line in lines_of(lines) {
                    library.receive(line, &mut |reply| {
                        // Masking hides secrets such as API keys, but copies the line. It is
                        // skipped for a line that is too short to hold one, such as a move.
                        let is_short = reply.len() < MIN_SECRET_BYTES;
                        found = found
                            .take()
                            .or_else(|| if is_short { read(reply) } else { read(&masked(reply)) })
                    });
                }
                let used = started.elapsed();
                let in_time = limit.is_none_or(|limit| used <= limit);
                (in_time.then(|| found.ok_or(PipeError::ClosedOutput)), used)
            }
        };
        let (end, cause) = match outcome {
            Some(Ok(found)) => return Ok((found, used)),
            None => {
                let fix = match time_limit {
                    _ if *was_starved => ", because other programs kept it waiting for a core",
                    TimeLimit::Startup(_) => {
                        "; if it needs longer, raise `startup_timeout` in its manifest"
                    }
                    _ => "",
                };
                let limit = HumanDuration(limit.unwrap_or(used));
                (Termination::Timeout, format!("sent no {awaited} within {limit}{fix}"))
            }
            Some(Err(PipeError::WaitsForInput)) => {
                *was_waiting_for_input = true;
                (Termination::Timeout, format!("sent no {awaited}, and is waiting for more input"))
            }
            Some(Err(PipeError::Exited(status))) => {
                (Termination::Crash, format!("ended ({status}) before it sent {awaited}"))
            }
            Some(Err(PipeError::ClosedOutput)) => {
                (Termination::Protocol, format!("stopped its output before it sent {awaited}"))
            }
            Some(Err(PipeError::LineTooLong)) => (
                Termination::Protocol,
                format!("sent a line of more than {} MiB", MAX_LINE_BYTES >> 20),
            ),
        };
        Err(PlayerFault { was_starved: *was_starved, ..PlayerFault::new(end, cause, used) })
    }

    /// Sends a line that needs no answer, and returns whether it was written in time.
    pub async fn notify(&mut self, line: &str) -> bool {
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

    /// Sends `quit_line`, and returns whether the player then exited by itself.
    pub async fn close(mut self, quit_line: &str) -> bool {
        self.notify(quit_line).await;
        let Link::Process(mut pipes) = self.link else { return true };
        pipes.close_input();
        let exited = pipes.exits_within(QUIT_GRACE).await;
        pipes.end().await;
        exited
    }

    /// Collects the output of a player that did not answer. This waits up to `grace` for a late
    /// answer, and then closes the player's input, which makes most programs flush their output.
    pub async fn collect_undelivered(
        &mut self,
        grace: Duration,
        is_answer: fn(&str) -> bool,
    ) -> Undelivered {
        let Link::Process(pipes) = &mut self.link else { return Undelivered::default() };
        let started = Instant::now();
        if !grace.is_zero()
            && matches!(
                timeout(grace, pipes.listen(|line| is_answer(line).then_some(()))).await,
                Ok(Ok(()))
            )
        {
            return Undelivered { late_by: Some(started.elapsed()), ..Undelivered::default() };
        }
        let unfinished_line = pipes.unfinished_line();
        let mut lines_after_close = Vec::new();
        pipes.close_input_to_flush();
        let listening = pipes.listen(|line| {
            lines_after_close.push(shortened(line, 200));
            (lines_after_close.len() == 100).then_some(())
        });
        let _ = timeout(FLUSH_GRACE, listening).await;
        Undelivered { late_by: None, unfinished_line, lines_after_close }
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
        masked(evidence) + &self.cpu_share.map(|share| share.describe()).unwrap_or_default()
    }
}

impl Link {
    fn open(context: &HostContext, spec: &PlayerSpec) -> anyhow::Result<Self> {
        let variables = variables_of(spec)?;
        // Libraries, bundled players and sandboxed commands are started through a copy of the
        // runner, with one of its `internal` subcommands.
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
            Program::Command(words) => {
                command.args(words[1..].iter().map(|word| with_variable(word, &variables)))
            }
            Program::Builtin(builtin) => {
                let value = builtin.to_possible_value().expect("none is hidden");
                command.args(["internal", "player", value.get_name()])
            }
        };
        if let Some(cwd) = &spec.cwd {
            command.current_dir(cwd);
            // The player may load API keys from a `.env` file in its working folder or a folder
            // above it. Registering those files lets the runner mask the keys in its output.
            cwd.ancestors().for_each(|folder| register_env_file(&folder.join(".env")));
        }
        let env = context.pool.env();
        env.hide_keys(&mut command, spec.model.as_ref());
        command.envs(variables);
        let log = env.logs.as_ref().map(|logs| logs.join(format!("{}.log", spec.name)));
        // The bundled vision player sends a model's reply as one line, and limits its size itself.
        let max_line_bytes = if spec.is_vision_player() { usize::MAX } else { MAX_LINE_BYTES };
        Pipes::spawn(&mut command, log, max_line_bytes)
            .map(|pipes| Self::Process(pipes.into()))
            .map_err(|error| {
                let program = command.as_std().get_program().display();
                anyhow::anyhow!("{program}: {error}")
            })
    }
}

/// Returns the variables of the player's `[env]` table, with each `$NAME` replaced.
fn variables_of(spec: &PlayerSpec) -> anyhow::Result<Vec<(&str, String)>> {
    let mut variables = Vec::new();
    for (name, value) in &spec.env {
        // If the name suggests a secret, the variables that its value uses are masked in all
        // output.
        variables_in(value).filter(|_| is_secret_name(name)).for_each(register_variable);
        variables.push((name.as_str(), expand_variables(value)?));
    }
    Ok(variables)
}

/// Expands a command argument of the form `$NAME` or `--flag=$NAME`, if `variables` has that name.
/// Any other argument is returned unchanged, because it may be a script in which a shell expands
/// the variable itself.
fn with_variable(argument: &str, variables: &[(&str, String)]) -> String {
    let replaced = argument.rsplit_once('$').and_then(|(flag, wanted)| {
        let is_flag = flag.is_empty() || (flag.ends_with('=') && !flag.contains(' '));
        let (_, value) = variables.iter().find(|(name, _)| is_flag && *name == wanted)?;
        Some(format!("{flag}{value}"))
    });
    replaced.unwrap_or_else(|| argument.to_owned())
}
