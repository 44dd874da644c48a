//! What the arbiter needs of a player, however it is hosted.

use std::time::Duration;

use aireversi_games::{Move, Position, Seat};
use aireversi_protocol::{Answer, Go, NewGame, Rejection};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Termination;

/// A player stays on the thread that made it, so that no move waits for another core to wake.
#[async_trait(?Send)]
pub trait Player {
    /// Gets ready for a game, starting its program if that is not running.
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure>;

    /// Asks one question, and enforces its time limit.
    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure>;

    /// Tells a player that did not forfeit how the game ended.
    async fn end_game(&mut self, _result: &str) {}

    /// Ends the program of a player that forfeited, and tells what it last said.
    async fn kill(&mut self) -> String {
        String::new()
    }

    /// Lets the program quit.
    async fn quit(&mut self) {}
}

/// All that a player may know of the position. With a picture, there is no place for the board.
#[derive(Clone, Copy)]
pub enum Observation<'a> {
    /// Each turn of the history is a seat and its move, or `None` for a pass. It leads on from
    /// `start`, or else from the game's own.
    Board {
        position: &'a dyn Position,
        start: Option<&'a str>,
        history: &'a [(Seat, Option<Move>)],
    },
    /// A PNG file.
    Image(&'a [u8]),
    /// A PNG file, of which the board is asked for, and no move.
    Reading(&'a [u8]),
}

impl<'a> Observation<'a> {
    pub fn of(
        position: &'a dyn Position,
        history: &'a [(Seat, Option<Move>)],
        picture: Option<&'a [u8]>,
    ) -> Self {
        picture.map_or(Self::Board { position, start: None, history }, Self::Image)
    }
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The game's id, for the record of an outage. The player is not told it.
    pub game: Option<u64>,
    pub side: &'a str,
    pub observation: Observation<'a>,
    /// A value for each key of the game's facts.
    pub facts: &'a [&'static str],
    /// The failed attempts of this turn.
    pub rejected: &'a [Rejection],
    /// The limits that the player is told.
    pub go: Go,
    /// After this long it has lost on time.
    pub limit: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    pub answer: Answer,
    /// Its `info` lines, merged.
    pub info: Map<String, Value>,
    pub used: Duration,
}

#[derive(Debug)]
pub enum Failure {
    /// The player's own fault, which costs it the game.
    Fault(PlayerFault),
    /// A person chose to stop. The game stays unfinished.
    Quit,
    /// A server keeps failing. The game stays unfinished, and others go on.
    Postponed(String),
    /// No more requests may be made of any model. The game stays unfinished.
    Stopped(StopReason),
    /// Nobody at the table is to blame, and the run cannot go on.
    Fatal(anyhow::Error),
}

#[derive(Clone, Debug)]
pub struct StopReason {
    pub kind: StopKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StopKind {
    /// The run has reached its cost limit or its token limit.
    Limit,
    /// The model cannot be had for now: its credit or quota is used up, or another has its place.
    Unavailable,
    /// The user has to change something.
    Misconfigured,
    /// The user has to change something that bears on the results, so the run cannot go on.
    NeedsNewRun,
}

#[derive(Debug)]
pub struct PlayerFault {
    pub end: Termination,
    pub cause: String,
    /// How long the last question had been open.
    pub used: Duration,
}

impl Failure {
    pub fn stopped(kind: StopKind, message: String) -> Self {
        Self::Stopped(StopReason { kind, message })
    }
}

impl From<StopReason> for Failure {
    fn from(reason: StopReason) -> Self {
        Self::Stopped(reason)
    }
}

impl From<PlayerFault> for Failure {
    fn from(fault: PlayerFault) -> Self {
        Self::Fault(fault)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}
