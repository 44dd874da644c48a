//! The interface between the arbiter, which referees a game, and a player of any kind: a program, a
//! library, a model or a person.

use std::time::Duration;

use aireversi_games::{Move, Position, Seat};
use aireversi_protocol::{Answer, Go, NewGame, Rejection};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Help, Termination, TurnLog};

/// A participant in a game, as the arbiter sees it.
///
/// Its futures are not `Send`. A player stays on the thread that created it, because
/// waking another thread for each move would add latency.
#[async_trait(?Send)]
pub trait Player {
    /// Prepares for a game, and starts the player's program if it is not running.
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure>;

    /// Asks one question, and enforces its time limit.
    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure>;

    /// Asks a person, who may want help instead of answering. `has_moved` says whether there is a
    /// move to take back.
    async fn ask_person(
        &mut self,
        question: &Question<'_>,
        _has_moved: bool,
    ) -> Result<PersonReply, Failure> {
        self.ask(question).await.map(PersonReply::Answer)
    }

    /// Completes if a person acts in the opponent's turn. The future is dropped when the opponent
    /// answers.
    async fn interruption(&mut self) -> Interruption {
        std::future::pending().await
    }

    /// Checks that the model's server was working while the player answered about a picture in this
    /// turn. If this returns `false`, those answers are discarded and the turn starts again.
    async fn confirm_turn(&mut self, _game: u64, _log: &TurnLog) -> Result<bool, Failure> {
        Ok(true)
    }

    /// Reports the result of the game. This is not called for a player that forfeited.
    async fn end_game(&mut self, _result: &str) {}

    /// Kills the program of a player that forfeited or was interrupted. Returns its last output.
    async fn kill(&mut self) -> String {
        String::new()
    }

    /// Asks the program to exit.
    async fn quit(&mut self) {}
}

/// Everything that a player may know about the position. The picture variants hold no board, so the
/// board cannot leak to a player that should only see a picture.
#[derive(Clone, Copy)]
pub enum Observation<'a> {
    /// The position itself. Each entry of `history` is a seat and its move, or `None` for a pass.
    /// The history begins at `start`, or at the game's standard start if that is `None`.
    Board {
        position: &'a dyn Position,
        start: Option<&'a str>,
        history: &'a [(Seat, Option<Move>)],
    },
    /// A PNG file, from which the player must choose a move.
    Image(&'a [u8]),
    /// A PNG file, whose board the player must write down as text, instead of choosing a move.
    Reading(&'a [u8]),
    /// A position whose legal moves the player must list, instead of choosing one.
    Listing(&'a dyn Position),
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
    /// The game's id, for the request and incident logs. It is not sent to the player. This is
    /// `None` for the warm-up question, which checks a model's set-up before the first game.
    pub game: Option<u64>,
    pub side: &'a str,
    pub observation: Observation<'a>,
    /// What every player is told besides the board, such as the piece to place in Tetris.
    /// There is one value for each key in the game's `GameInfo::facts`.
    pub facts: &'a [&'static str],
    /// The failed attempts of this turn.
    pub rejected: &'a [Rejection],
    /// The limits that are sent to the player.
    pub go: Go,
    /// How long the answer may take before the player loses on time.
    pub limit: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    pub answer: Answer,
    /// The details that the player sent with the answer in `info` lines, such as its search depth.
    pub info: Map<String, Value>,
    /// The time that the answer took.
    pub used: Duration,
}

pub enum PersonReply {
    Answer(Response),
    /// The person wants help, after thinking for this long.
    Help(Help, Duration),
}

/// What a person may do without waiting for their turn.
#[derive(Clone, Copy)]
pub enum Interruption {
    Resign,
    TakeBack,
}

#[derive(Debug)]
pub enum Failure {
    /// The player failed. It forfeits the game, unless it was starved of CPU time.
    Fault(PlayerFault),
    /// A person chose to stop. The game stays unfinished.
    Quit,
    /// A model's server keeps failing. The game stays unfinished, and other games continue.
    Postponed(String),
    /// No more requests may be sent to any model. The game stays unfinished.
    Stopped(StopReason),
    /// No player is at fault, and the run cannot continue.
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
    /// The model is unavailable for now: its credit or quota is used up, or the server answers with
    /// a different model.
    Unavailable,
    /// The user has to correct a setting.
    Misconfigured,
    /// The user has to change a setting that affects the results, so this run cannot be resumed.
    NeedsNewRun,
}

#[derive(Debug)]
pub struct PlayerFault {
    pub end: Termination,
    pub cause: String,
    /// The time that the player had spent on the last question.
    pub used: Duration,
    /// Whether the player ran out of time only because other programs kept it waiting for a core.
    /// The game then stays unfinished.
    pub was_starved: bool,
}

impl PlayerFault {
    pub fn new(end: Termination, cause: String, used: Duration) -> Self {
        Self { end, cause, used, was_starved: false }
    }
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
