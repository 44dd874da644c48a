//! The record of one game, which is one line of `games.jsonl`.

use std::borrow::Cow;

use aireversi_games::{Game, Position, hash_of};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::HelpCounts;
use crate::plan::{OnFailure, Opening, PlayerSpec};
use crate::text::{Bilingual, counted, term, tr};

#[derive(Debug, Serialize, Deserialize)]
pub struct GameRecord {
    #[serde(flatten)]
    pub result: GameResult,
    pub turns: Vec<Turn>,
    /// The turn in which a player resigned or forfeited, which has no move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_turn: Option<TurnLog>,
}

/// The part of a record that the standings need. It can be read without the turns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameResult {
    pub id: u64,
    /// The players' names, in the order of their seats. The player in seat 0 moves first.
    pub players: Vec<String>,
    /// The starting position, if it is not the game's standard start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// The seed of a solo (one-player) game, such as Tetris. The seed and the transcript together
    /// reproduce the game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The moves of the game, in the game's notation.
    pub transcript: String,
    /// The score of each seat, such as its number of discs in Reversi.
    pub score: Vec<u32>,
    /// The winner's name. It is written as null for a draw, and left out for a solo game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) winner: Option<Option<String>>,
    /// The counts that describe the result of a solo game, such as `"lines": 12`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metrics: Map<String, Value>,
    pub end: Termination,
    /// For each seat, how often its player found a legal move by itself. An entry is `None` for a
    /// player whose moves are not counted, such as an ordinary engine. The list is empty if all
    /// entries would be `None`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_moves: Vec<Option<OwnMoves>>,
    /// The hints and take-backs of a person. A game with any of them counts in no rating.
    #[serde(default, skip_serializing_if = "HelpCounts::is_empty")]
    pub help: HelpCounts,
    /// Why a player forfeited. The first line is a summary that can be shown alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl GameResult {
    /// Returns the result of a game from a file, with only the parts that ratings need. The players
    /// are named after their seats.
    pub fn imported(
        id: u64,
        Opening { start, transcript }: Opening,
        winning_seat: Option<usize>,
        score: Option<[u32; 2]>,
    ) -> Self {
        Self {
            id,
            players: vec![0.to_string(), 1.to_string()],
            start,
            seed: None,
            transcript,
            score: score.map_or(Vec::new(), Vec::from),
            winner: Some(winning_seat.map(|seat| seat.to_string())),
            metrics: Map::new(),
            end: Termination::Finished,
            own_moves: Vec::new(),
            help: HelpCounts::default(),
            detail: None,
        }
    }

    /// Returns the seat of player A in a game of the pairing "A against B". This is not always the
    /// seat that moves first: the two swap seats after each game, so A has seat 0 if the id is
    /// even, and seat 1 if it is odd.
    pub fn seat_of_first_player(&self) -> usize {
        (self.id % 2) as usize
    }

    pub fn winner(&self) -> Option<&String> {
        self.winner.as_ref()?.as_ref()
    }

    pub fn winning_seat(&self) -> Option<usize> {
        self.winner().map(|winner| usize::from(*winner != self.players[0]))
    }

    /// Returns the seat that forfeited, if any.
    /// In a solo game there is no winner, and the only seat is 0.
    pub fn forfeiting_seat(&self) -> Option<usize> {
        self.end.is_forfeit().then(|| self.winning_seat().map_or(0, |winner| 1 - winner))
    }

    pub fn metric(&self, name: &str) -> Option<u32> {
        self.metrics.get(name)?.as_u64()?.try_into().ok()
    }

    /// Returns the score of the player in `seat_of_first_player`: 0 for a loss, 1 for a draw and 2
    /// for a win.
    pub fn half_points(&self) -> usize {
        self.winning_seat()
            .map_or(1, |seat| if seat == self.seat_of_first_player() { 2 } else { 0 })
    }

    /// Returns a hash that is equal for games with the same moves and result, whoever played them.
    pub fn moves_hash(&self) -> u64 {
        hash_of((&self.start, &self.transcript, self.winning_seat()))
    }

    /// Returns how many empty cells of the `last` position are included in the score. Reversi gives
    /// them to the winner.
    pub fn awarded_cells(&self, game: &dyn Game, last: &dyn Position) -> u32 {
        let cells = game.parse_cells(&last.to_string()).filter(|_| !game.is_solo());
        let filled = cells.map_or(u32::MAX, |cells| cells.replace('-', "").len() as u32);
        self.score.iter().fold(0u32, |sum, &it| sum.saturating_add(it)).saturating_sub(filled)
    }

    /// Describes the result in one sentence.
    pub fn outcome(&self) -> Bilingual {
        if let [player] = &self.players[..] {
            let describe_metric = |name: &String| {
                let count = self.metric(name).unwrap_or(0).into();
                let (english, japanese) = (counted(count, name.trim_end_matches('s')), term(name));
                tr!("{english}", "{japanese} {count}")
            };
            let metrics = Bilingual::list(self.metrics.keys().map(describe_metric));
            return match self.end {
                Termination::Finished => {
                    tr!("{player} ends with {metrics}.", "{player} の結果は{metrics} です。")
                }
                Termination::Resign => tr!(
                    "{player} gives up, with {metrics}.",
                    "{player} は投了しました（{metrics}）。"
                ),
                end => tr!(
                    "{player} forfeits {}, with {metrics}.",
                    "{player} は{}で失格になりました（{metrics}）。",
                    end.loss_phrase()
                ),
            };
        }
        let high = self.score.iter().max().unwrap_or(&0);
        let low = self.score.iter().min().unwrap_or(&0);
        match (self.winner(), self.end) {
            (None, _) => tr!("The game is drawn, {high}-{low}.", "{high}-{low} で引き分けです。"),
            (Some(winner), Termination::Finished) => {
                tr!("{winner} wins, {high}-{low}.", "{winner} が {high}-{low} で勝ちました。")
            }
            (Some(winner), end) => {
                let loser = self.players.iter().find(|&player| player != winner).unwrap_or(winner);
                tr!(
                    "{winner} wins: {loser} lost {}.",
                    "{winner} の勝ちです。{loser} は{}で負けました。",
                    end.loss_phrase()
                )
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

/// Counts how often a player found a legal move by itself in one game, within its allowed attempts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct OwnMoves {
    /// The number of turns in which the player found a legal move or used up its attempts.
    pub turns: u32,
    /// The number of those turns in which the player found a legal move.
    pub own: u32,
    /// The number of answers in all those turns.
    pub answers: u32,
    /// The number of those answers that contained no move.
    pub unreadable: u32,
    /// The expected value of `own` for a player that guesses at random, with the same number of
    /// attempts and no repeated guesses.
    pub by_chance: f64,
}

/// Returns whether a player gets no rank, because it never found a legal move and the runner played
/// a random one for it in every turn. `own` is the number of its `turns` in which it found a move.
pub fn is_unranked(player: &PlayerSpec, turns: u64, own: u64) -> bool {
    player.on_failure == OnFailure::Random && turns > 0 && own == 0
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

    /// Returns the words that follow "lost" in a sentence, such as "on time".
    pub fn loss_phrase(self) -> Bilingual {
        match self {
            Self::Finished => tr!("on the board", "盤上の勝負"),
            Self::Resign => tr!("by resigning", "投了"),
            Self::Illegal => tr!("by an illegal move", "反則手"),
            Self::Timeout => tr!("on time", "時間切れ"),
            Self::Crash => tr!("by crashing", "異常終了"),
            Self::Protocol => tr!("by breaking the protocol", "プロトコル違反"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    /// The name of the move, or `pass`.
    #[serde(rename = "move")]
    pub played: Cow<'static, str>,
    pub by: MoveSource,
    /// The player's time and answers in this turn.
    #[serde(flatten)]
    pub log: TurnLog,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MoveSource {
    Opening,
    Player,
    /// The runner played a random legal move, because all the player's attempts had failed.
    Fallback,
    Pass,
}

/// The log of what a player did in one turn. All fields are empty if the player was not asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TurnLog {
    /// The time that all the player's answers took together, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
    /// The picture that the player saw, as a path within the run folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The details, such as the search depth, that the player sent with a legal move. To keep the
    /// file small, this field replaces `attempts` for a player such as an ordinary engine: one that
    /// has one attempt per turn, has no model, and does not choose among numbered moves in a
    /// picture. An answer that is not a legal move always goes into `attempts`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub info: Map<String, Value>,
    /// Every answer that the player gave in this turn. This is empty if `info` is used instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

/// One answer that a player gave in a turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub verdict: Verdict,
    /// The move as the player wrote it, if it wrote one.
    #[serde(rename = "move", default, skip_serializing_if = "Option::is_none")]
    pub attempted: Option<String>,
    /// The move that the player chose, if its picture showed numbered moves and it answered with
    /// one of the numbers.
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
    /// The move is illegal, and was already rejected in this turn.
    Repeated,
    Unreadable,
    Resign,
}

impl Turn {
    pub fn without_log(&self) -> Self {
        Self { played: self.played.clone(), by: self.by, log: TurnLog::default() }
    }
}

impl Attempt {
    pub fn new(verdict: Verdict, ms: u64, mut info: Map<String, Value>) -> Self {
        // The player's keys are written into the same JSON object as this struct's fields, so any
        // that would collide get a prefix.
        for key in ["verdict", "move", "meant", "kind", "ms"] {
            if let Some(value) = info.shift_remove(key) {
                info.insert(format!("info_{key}"), value);
            }
        }
        Self { verdict, attempted: None, meant: None, kind: None, ms, info }
    }
}
