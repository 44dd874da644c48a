//! The account of one game: a line of `games.jsonl`.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::counted;

#[derive(Debug, Serialize, Deserialize)]
pub struct GameRecord {
    #[serde(flatten)]
    pub result: GameResult,
    pub turns: Vec<Turn>,
    /// The turn in which a player resigned or forfeited, which has no move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_turn: Option<TurnLog>,
}

/// The part that standings need, which is read without the turns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameResult {
    pub id: u64,
    /// In seat order, like `score`.
    pub players: Vec<String>,
    /// The position that it began from, if not the game's own start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// Of a solo game. With the transcript, it makes the game again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub transcript: String,
    pub score: Vec<u32>,
    /// It is written as null in a draw, and left out of a solo game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) winner: Option<Option<String>>,
    /// Of a solo game, by name.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metrics: Map<String, Value>,
    pub end: Termination,
    /// By seat, for players that may fail to find a move. Empty if neither is one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_moves: Vec<Option<OwnMoves>>,
    /// Why a player forfeited. Its first line stands alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl GameResult {
    /// The seat of its pairing's first player.
    pub fn first_seat(&self) -> usize {
        (self.id % 2) as usize
    }

    pub fn winner(&self) -> Option<&String> {
        self.winner.as_ref()?.as_ref()
    }

    fn winning_seat(&self) -> Option<usize> {
        self.winner().map(|winner| usize::from(*winner != self.players[0]))
    }

    /// The seat that forfeited, if one did.
    pub fn culprit(&self) -> Option<usize> {
        self.end.is_forfeit().then(|| self.winning_seat().map_or(0, |winner| 1 - winner))
    }

    pub fn metric(&self, name: &str) -> Option<u32> {
        self.metrics.get(name)?.as_u64()?.try_into().ok()
    }

    /// That player's half points, and a hash that a repeat of the game shares.
    pub fn half_of_pair(&self) -> (usize, u64) {
        let mut hasher = DefaultHasher::new();
        let winner = self.winning_seat();
        (self.first_seat(), &self.start, &self.transcript, winner).hash(&mut hasher);
        (winner.map_or(1, |seat| if seat == self.first_seat() { 2 } else { 0 }), hasher.finish())
    }

    /// As a sentence.
    pub fn outcome(&self) -> String {
        if let [alone] = &self.players[..] {
            let figure = |name: &String| {
                counted(self.metric(name).unwrap_or(0).into(), name.trim_end_matches('s'))
            };
            let figures = Vec::from_iter(self.metrics.keys().map(figure)).join(", ");
            return match self.end {
                Termination::Finished => format!("{alone} ends with {figures}."),
                Termination::Resign => format!("{alone} gives up, with {figures}."),
                end => format!("{alone} forfeits {}, with {figures}.", end.manner()),
            };
        }
        let most = self.score.iter().max().unwrap_or(&0);
        let least = self.score.iter().min().unwrap_or(&0);
        match (self.winner(), self.end) {
            (None, _) => format!("The game is drawn, {most}-{least}."),
            (Some(winner), Termination::Finished) => format!("{winner} wins, {most}-{least}."),
            (Some(winner), end) => {
                let loser = self.players.iter().find(|&player| player != winner).unwrap_or(winner);
                format!("{winner} wins: {loser} lost {}.", end.manner())
            }
        }
    }
}

impl AsRef<GameResult> for GameRecord {
    fn as_ref(&self) -> &GameResult {
        &self.result
    }
}

impl AsRef<Self> for GameResult {
    fn as_ref(&self) -> &Self {
        self
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct OwnMoves {
    /// Turns in which it found a move or used up its attempts.
    pub turns: u32,
    /// Those in which it found one.
    pub own: u32,
    /// Its answers in all those turns, and how many of them held no move.
    pub answers: u32,
    pub unreadable: u32,
    /// How many moves a blind guesser would be expected to find, with as many attempts and no repeats.
    pub by_chance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Termination {
    Finished,
    Resign,
    Illegal,
    Timeout,
    Crash,
    Protocol,
}

impl Termination {
    pub fn is_forfeit(self) -> bool {
        !matches!(self, Self::Finished | Self::Resign)
    }

    /// Completes "lost ...".
    pub fn manner(self) -> &'static str {
        match self {
            Self::Finished => "on the board",
            Self::Resign => "by resigning",
            Self::Illegal => "by an illegal move",
            Self::Timeout => "on time",
            Self::Crash => "by crashing",
            Self::Protocol => "by breaking the protocol",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    /// `pass` for a pass.
    #[serde(rename = "move")]
    pub played: Cow<'static, str>,
    pub by: MoveSource,
    #[serde(flatten)]
    pub thinking: TurnLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MoveSource {
    Opening,
    Player,
    Fallback,
    Pass,
}

/// What a player did with a turn. All is empty if it was not asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TurnLog {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    /// The picture that it saw, as a path within the run folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The `info` of a player that gets one attempt and has no model, when that was legal.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub info: Map<String, Value>,
    /// In every other case, each attempt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub verdict: Verdict,
    /// The move as the player wrote it, if it wrote one.
    #[serde(rename = "move", default, skip_serializing_if = "Option::is_none")]
    pub attempted: Option<String>,
    /// The move that it stood for, if it was a number in the picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meant: Option<String>,
    /// Why a reply was unreadable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<aireversi_protocol::Unreadable>,
    pub ms: u64,
    #[serde(flatten)]
    pub info: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Legal,
    Illegal,
    Repeated,
    Unreadable,
    Resign,
}

impl Turn {
    pub fn without_thinking(&self) -> Self {
        Self { played: self.played.clone(), by: self.by, thinking: TurnLog::default() }
    }
}

impl Attempt {
    pub fn new(verdict: Verdict, ms: u64, mut info: Map<String, Value>) -> Self {
        // A player's keys stand beside the arbiter's, and must not be able to pose as them.
        for key in ["verdict", "move", "meant", "kind", "ms"] {
            if let Some(value) = info.shift_remove(key) {
                info.insert(format!("info_{key}"), value);
            }
        }
        Self { verdict, attempted: None, meant: None, kind: None, ms, info }
    }
}
