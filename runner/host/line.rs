//! Hosts a program or library that speaks the line protocol, the runner's own text protocol for
//! players. `docs/protocol.md` describes it.

use std::fmt::Write;
use std::time::Duration;

use aireversi_protocol::{Answer, NewGame, Reply, Request, VERSION};
use aireversi_vision::CHOOSE_OPTION;
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::connection::Connection;
use super::info::MergedInfo;
use super::time_limit::TimeLimit;
use super::{HostContext, hints};
use crate::arbiter::{Failure, Observation, Player, PlayerFault, Question, Response, Termination};
use crate::plan::PlayerSpec;
use crate::text::shortened;

/// The maximum size of the `info` that is kept for one answer.
const MAX_INFO_BYTES: usize = 16 << 10;
/// The same limit for a player with a model, whose `info` holds the model's reply and reasoning.
const MAX_MODEL_INFO_BYTES: usize = 2 << 20;

pub struct LinePlayer<'a> {
    context: &'a HostContext,
    spec: &'a PlayerSpec,
    /// The running player. This is `None` before the first game, and after the player was killed.
    pub(super) connection: Option<Connection<'a>>,
    /// The time limit for the next `newgame`.
    new_game_limit: TimeLimit,
    /// Whether the last exchange got no answer at all, as opposed to a wrong answer.
    missed_answer: bool,
    /// How long to keep listening after the time limit, to learn whether the player was only slow.
    pub(super) late_answer_grace: Duration,
    /// The first line from the player that was not part of the protocol.
    pub(super) first_unknown_line: Option<String>,
    /// The lines that are queued for the next exchange. The buffer is reused to avoid allocations.
    lines: String,
}

impl<'a> LinePlayer<'a> {
    pub fn new(context: &'a HostContext, spec: &'a PlayerSpec) -> Self {
        Self {
            context,
            spec,
            connection: None,
            new_game_limit: TimeLimit::startup(spec),
            missed_answer: false,
            late_answer_grace: Duration::ZERO,
            first_unknown_line: None,
            lines: String::new(),
        }
    }

    /// Starts the program, and returns the name that it gives.
    pub(super) async fn greet(&mut self) -> Result<String, Failure> {
        self.connection = Some(Connection::open(self.context, self.spec)?);
        self.new_game_limit = TimeLimit::startup(self.spec);
        self.queue(Request::Hello(VERSION));
        let greeted =
            self.exchange("`hello`", TimeLimit::startup(self.spec), |reply| match reply {
                Reply::Hello(name) => Some(Ok(shortened(name, 100))),
                Reply::Error(why) => Some(Err(refusal(why))),
                _ => None,
            });
        let name = greeted.await?.0?;
        self.context.check_started(self.spec)?;
        let spec = self.spec;
        spec.option_lines().for_each(|(key, value)| self.queue(Request::Option(key, value)));
        Ok(name)
    }

    /// Sends `newgame`, and waits for `ready`.
    pub(super) async fn announce(&mut self, game: NewGame<'_>) -> Result<(), PlayerFault> {
        self.queue(Request::NewGame(game));
        let announced = self.exchange("`ready`", self.new_game_limit, |reply| match reply {
            Reply::Ready => Some(Ok(())),
            Reply::Error(why) => Some(Err(refusal(why))),
            _ => None,
        });
        let (ready, used) = announced.await?;
        self.new_game_limit = TimeLimit::next_game(used);
        ready
    }

    /// Asks the player for a move or a board, and passes each `info` line of the reply to
    /// `take_info`. If that returns true, the line counts as handled and is left out of the
    /// response.
    pub(super) async fn ask_with(
        &mut self,
        question: &Question<'_>,
        take_info: impl Fn(&str) -> bool,
    ) -> Result<Response, Failure> {
        match question.observation {
            Observation::Image(png) | Observation::Reading(png) => {
                self.queue(Request::Image(&BASE64_STANDARD.encode(png)))
            }
            Observation::Board { position, .. } | Observation::Listing(position) => {
                // The `board` and `legal` lines are written directly into the buffer, because
                // building them is much of the cost of a fast move.
                self.lines.push_str("board ");
                self.queue(position);
                // The vision player is the bundled program that asks a model. It is not sent the
                // legal moves, so that the model has to find them for itself, except in the task
                // of a probe that only asks it to choose among them.
                if !self.spec.is_vision_player() || self.spec.option(CHOOSE_OPTION).is_some() {
                    self.lines.push_str("legal");
                    position.push_legal_moves(&mut self.lines);
                    self.lines.push('\n');
                }
            }
        }
        for (key, value) in self.context.game.info().facts.iter().zip(question.facts) {
            self.queue(Request::Fact(key, value));
        }
        question.rejected.iter().for_each(|failed| self.queue(Request::Rejected(failed.clone())));
        // A reading question asks the player to write down what it sees, not for a move.
        let is_reading =
            matches!(question.observation, Observation::Reading(_) | Observation::Listing(_));
        self.queue(if is_reading { Request::Read } else { Request::Go(question.go) });
        let mut info = MergedInfo::new(match self.spec.model {
            // The bundled vision player limits the size of a reply itself.
            Some(_) if self.spec.is_vision_player() => usize::MAX,
            Some(_) => MAX_MODEL_INFO_BYTES,
            None => MAX_INFO_BYTES,
        });
        let awaited = if is_reading { "`board`" } else { "`move`" };
        let answered =
            self.exchange(awaited, TimeLimit::for_answer(question), |reply| match reply {
                // A player may print its board while it thinks, and that is not an answer.
                Reply::Answer(Answer::Board(_)) if !is_reading => None,
                Reply::Answer(answer) => Some(Ok(answer)),
                Reply::Error(why) => Some(Err(refusal(why))),
                Reply::Info(json) if !take_info(json) => {
                    info.merge(json);
                    None
                }
                _ => None,
            });
        let (answer, used) = answered.await?;
        let answer = answer.map_err(|fault| PlayerFault { used, ..fault })?;
        Ok(Response { answer, info: info.finish(), used })
    }

    /// Queues a line for the next exchange, so that a complete question is sent in one write.
    pub(super) fn queue(&mut self, line: impl std::fmt::Display) {
        write!(self.lines, "{line}").expect("a string takes any text");
        self.lines.push('\n');
    }

    /// Sends the queued lines, and passes each reply to `read` until that returns a value. Returns
    /// the value and the time taken. `awaited` names the expected reply in error messages.
    pub(super) async fn exchange<T>(
        &mut self,
        awaited: &str,
        limit: TimeLimit,
        mut read: impl FnMut(Reply) -> Option<T>,
    ) -> Result<(T, Duration), PlayerFault> {
        let connection = self.connection.as_mut().expect("the program has been started");
        let _cores = self.context.acquire_cores(self.spec).await;
        let read_line = |line: &str| {
            let reply = Reply::parse(line);
            if reply.is_none() && !line.is_empty() {
                self.first_unknown_line.get_or_insert_with(|| shortened(line, 60));
            }
            read(reply?)
        };
        let outcome = connection.exchange(&self.lines, awaited, limit, read_line).await;
        self.lines.clear();
        self.missed_answer = outcome.is_err();
        outcome
    }
}

#[async_trait(?Send)]
impl Player for LinePlayer<'_> {
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure> {
        if let Some(connection) = &mut self.connection {
            connection.start_game();
            // A process that exited or hung between games is restarted without a forfeit.
            let Err(fault) = self.announce(game).await else { return Ok(()) };
            tracing::debug!("restarting {}, which {}", self.spec.name, fault.cause);
            self.kill().await;
        }
        self.greet().await?;
        Ok(self.announce(game).await?)
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        self.ask_with(question, |_| false).await
    }

    async fn end_game(&mut self, result: &str) {
        let line = format!("{}\n", Request::GameOver(result));
        if let Some(connection) = &mut self.connection
            && !connection.notify(&line).await
        {
            self.kill().await;
        }
    }

    async fn kill(&mut self) -> String {
        let Some(mut connection) = self.connection.take() else { return String::new() };
        let mut hint = None;
        // The hints suggest mistakes in the player's code, so none is given if the player was only
        // slow because the machine was overloaded.
        if self.missed_answer && !connection.was_starved {
            let undelivered =
                connection.collect_undelivered(self.late_answer_grace, hints::is_answer).await;
            hint = hints::for_silence(self.context.game, connection.io_log.replies(), &undelivered)
                .or(connection.was_waiting_for_input.then(|| hints::WAITS_FOR_INPUT.to_owned()));
        }
        self.lines.clear();
        connection.abandon().await + &hint.map(|hint| format!("hint: {hint}")).unwrap_or_default()
    }

    async fn quit(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close(&format!("{}\n", Request::Quit)).await;
        }
    }
}

fn refusal(why: &str) -> PlayerFault {
    let cause = format!("refused: {}", shortened(why, 500));
    PlayerFault::new(Termination::Protocol, cause, Duration::ZERO)
}
