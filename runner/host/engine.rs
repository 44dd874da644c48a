//! Hosts an Othello engine that speaks GTP (the Go Text Protocol) or the NBoard protocol. The
//! arbiter, which referees the game, still applies the rules and keeps the score.

use std::time::{Duration, Instant};

use aireversi_engine_protocols::{gtp, nboard};
use aireversi_games::{Move, Seat};
use aireversi_protocol::{Answer, NewGame};
use async_trait::async_trait;
use serde_json::Map;

use super::HostContext;
use super::connection::Connection;
use super::time_limit::TimeLimit;
use crate::arbiter::{
    Failure, GameClock, Observation, Player, PlayerFault, Question, Response, Termination,
};
use crate::plan::{PlayerSpec, Protocol};
use crate::text::shortened;

pub struct EnginePlayer<'a> {
    context: &'a HostContext,
    spec: &'a PlayerSpec,
    /// The running engine. This is `None` before the first game, and after the engine was killed.
    connection: Option<Connection<'a>>,
    seat: Seat,
    /// The moves on a GTP engine's own board. An entry is `None` if the engine's answer was not a
    /// move.
    board: Vec<Option<Move>>,
    /// The number of NBoard pings sent so far. Each ping carries its number, which the `pong`
    /// repeats.
    pings: u64,
    /// The time limit for each command that prepares a game.
    prepare_limit: TimeLimit,
    /// Whether the engine is Edax, which needs its own form of the GTP time settings.
    is_edax: bool,
}

impl<'a> EnginePlayer<'a> {
    pub fn new(context: &'a HostContext, spec: &'a PlayerSpec) -> Self {
        Self {
            context,
            spec,
            connection: None,
            seat: 0,
            board: Vec::new(),
            pings: 0,
            prepare_limit: TimeLimit::startup(spec),
            is_edax: false,
        }
    }

    async fn exchange<T>(
        &mut self,
        lines: &str,
        awaited: &str,
        limit: TimeLimit,
        read: impl FnMut(&str) -> Option<T>,
    ) -> Result<(T, Duration), PlayerFault> {
        let connection = self.connection.as_mut().expect("the program has been started");
        let _cores = self.context.acquire_cores(self.spec).await;
        connection.exchange(&format!("{lines}\n"), awaited, limit, read).await
    }

    /// Sends one GTP command and waits for its reply. Commands are sent one at a time, because some
    /// engines drop commands that are queued. The inner `Err` holds the engine's reason for
    /// refusing the command.
    async fn try_command(
        &mut self,
        command: &str,
        limit: TimeLimit,
    ) -> Result<(Result<String, String>, Duration), PlayerFault> {
        let read = |line: &str| {
            Some(gtp::reply(line)?.map(str::to_owned).map_err(|why| shortened(why, 200)))
        };
        self.exchange(command, &format!("reply to `{command}`"), limit, read).await
    }

    /// Sends one GTP command like `try_command`, but treats a refusal as the player's fault.
    async fn command(
        &mut self,
        command: &str,
        limit: TimeLimit,
    ) -> Result<(String, Duration), PlayerFault> {
        match self.try_command(command, limit).await? {
            (Ok(text), used) => Ok((text, used)),
            (Err(why), used) => Err(PlayerFault::new(
                Termination::Protocol,
                format!("refused `{command}`: {why}"),
                used,
            )),
        }
    }

    async fn prepare_gtp(&mut self, is_new_process: bool) -> Result<(), PlayerFault> {
        let spec = self.spec;
        if is_new_process {
            // Engines that also play Go or other board sizes need these commands. Other engines may
            // reject them.
            for optional in ["set_game Othello", "boardsize 8"] {
                let _ = self.try_command(optional, self.prepare_limit).await?;
            }
            let (name, _) = self.try_command("name", self.prepare_limit).await?;
            self.is_edax = name.is_ok_and(|name| gtp::is_edax(&name));
            for (key, value) in spec.option_lines() {
                self.command(format!("{key} {value}").trim_end(), self.prepare_limit).await?;
            }
        }
        self.clear_board().await?;
        // These are the limits for the first move: `time` for the whole game, `movetime` per move.
        let go = GameClock::new(spec.clock).go();
        match gtp::time_settings(go.time, go.movetime, self.is_edax) {
            // An engine can keep to a limit for the whole game only if it knows that limit, so it
            // is an error if the engine rejects the settings. If there is only a limit per move, a
            // rejection is ignored, because the engine may be fast enough anyway.
            Some(settings) if go.time.is_some() => {
                self.command(&settings, self.prepare_limit).await.map(drop)
            }
            Some(settings) => self.try_command(&settings, self.prepare_limit).await.map(drop),
            None => Ok(()),
        }
    }

    async fn clear_board(&mut self) -> Result<(), PlayerFault> {
        self.board.clear();
        self.command("clear_board", self.prepare_limit).await.map(drop)
    }

    /// Sends the greeting to a new process, and checks with a ping that the engine is ready. A ping
    /// interrupts a search, so it is sent only between games.
    async fn prepare_nboard(&mut self, is_new_process: bool) -> Result<(), PlayerFault> {
        let options = self.spec.option_lines().map(|(key, value)| format!("set {key} {value}\n"));
        let greeting = if is_new_process {
            format!("{}\n{}", nboard::GREETING, options.collect::<String>())
        } else {
            String::new()
        };
        self.pings += 1;
        let ping = format!("{greeting}ping {}", self.pings);
        let pong = format!("pong {}", self.pings);
        self.exchange(&ping, "`pong`", self.prepare_limit, |line| {
            line.ends_with(&pong).then_some(())
        })
        .await
        .map(drop)
    }

    async fn prepare(&mut self, is_new_process: bool) -> Result<(), PlayerFault> {
        if self.spec.protocol == Protocol::Gtp {
            self.prepare_gtp(is_new_process).await
        } else {
            self.prepare_nboard(is_new_process).await
        }
    }

    async fn ask_gtp(
        &mut self,
        history: &[(Seat, Option<Move>)],
        question: &Question<'_>,
    ) -> Result<Response, PlayerFault> {
        // Passes are `None` in the history, and are not sent to the engine.
        let moves: Vec<_> =
            history.iter().filter_map(|&(seat, played)| Some((seat, played?))).collect();
        // The engine's own board differs from the game if its last move was rejected and a random
        // move was played instead, or if a person has taken moves back. The board is then cleared,
        // and all moves are sent again.
        if self.board.len() > moves.len()
            || self.board.iter().zip(&moves).any(|(own, (_, played))| *own != Some(*played))
        {
            self.clear_board().await?;
        }
        for &(seat, played) in &moves[self.board.len()..] {
            self.command(&gtp::play(seat, played), TimeLimit::REPLY).await?;
            self.board.push(Some(played));
        }
        if let Some(ms) = question.go.time {
            self.command(&gtp::time_left(self.seat, ms), TimeLimit::REPLY).await?;
        }
        let (text, used) =
            self.command(&gtp::genmove(self.seat), TimeLimit::for_answer(question)).await?;
        self.board.push(self.context.game.parse_move(&text));
        let answer =
            if text.eq_ignore_ascii_case("resign") { Answer::Resign } else { Answer::Move(text) };
        Ok(Response { answer, info: Map::new(), used })
    }

    async fn ask_nboard(
        &mut self,
        start: Option<&str>,
        history: &[(Seat, Option<Move>)],
        question: &Question<'_>,
    ) -> Result<Response, PlayerFault> {
        let lines = format!("{}\ngo", nboard::set_game(start, history, question.go.time));
        let read =
            |line: &str| nboard::answer(line).map(|(chosen, score)| (chosen.to_owned(), score));
        let ((chosen, score), used) =
            self.exchange(&lines, "`===`", TimeLimit::for_answer(question), read).await?;
        let info = score.map(|score| ("score".to_owned(), score.into())).into_iter().collect();
        Ok(Response { answer: Answer::Move(chosen), info, used })
    }
}

#[async_trait(?Send)]
impl Player for EnginePlayer<'_> {
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure> {
        self.seat = self
            .context
            .game
            .sides()
            .iter()
            .position(|&side| side == game.side)
            .expect("it is a side of the game");
        self.connection.iter_mut().for_each(Connection::start_game);
        // A process that exited or hung between games is restarted without a forfeit.
        if self.connection.is_some() && self.prepare(false).await.is_ok() {
            return Ok(());
        }
        self.kill().await;
        self.connection = Some(Connection::open(self.context, self.spec)?);
        self.prepare_limit = TimeLimit::startup(self.spec);
        let started = Instant::now();
        self.prepare(true).await?;
        self.context.check_started(self.spec)?;
        self.prepare_limit = TimeLimit::next_game(started.elapsed());
        Ok(())
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let Observation::Board { start, history, .. } = question.observation else {
            return Err(anyhow::anyhow!("only the line protocol can carry a picture").into());
        };
        Ok(if self.spec.protocol == Protocol::Gtp {
            self.ask_gtp(history, question).await?
        } else {
            self.ask_nboard(start, history, question).await?
        })
    }

    /// Kills the engine, and returns its last output.
    async fn kill(&mut self) -> String {
        match self.connection.take() {
            Some(connection) => connection.abandon().await,
            None => String::new(),
        }
    }

    async fn quit(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close("quit\n").await;
        }
    }
}
