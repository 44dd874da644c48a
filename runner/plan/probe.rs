//! The resolved specification of a probe: its players, tasks and positions. A probe is a run that
//! asks each player about the same fixed positions instead of playing games.

use aireversi_games::{Game, Position, Rng, replay};
use aireversi_vision::{DiagnosisQuestions, Prompt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EarlierSize, MAX_PLAYERS, Opening, PlayerSpec, first_position, game_name};

pub const MAX_POSITIONS: usize = 10_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProbeSpec {
    #[serde(with = "game_name")]
    pub game: &'static dyn Game,
    pub seed: u64,
    pub players: Vec<PlayerSpec>,
    /// What each player is asked to do in each position.
    pub tasks: Vec<Task>,
    /// The size of the probe before each addition of players, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_sizes: Vec<EarlierSize>,
    /// Whether the positions come from the user's file, instead of being sampled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_positions: bool,
    /// For each position, the moves that lead to it.
    pub positions: Vec<Opening>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Find a move
    #[value(skip)]
    Play,
    /// Write down the board
    Read,
    /// Find a move when shown a blank picture
    Blank,
    /// Find a move when given the board as text
    Text,
    /// List the legal moves when given the board as text
    #[value(skip)]
    Legal,
    /// Choose a move when given the board as text, and the legal moves
    #[value(skip)]
    Choose,
}

impl Task {
    pub const ALL: [Self; 6] =
        [Self::Play, Self::Read, Self::Blank, Self::Text, Self::Legal, Self::Choose];

    pub fn word(self) -> &'static str {
        ["play", "read", "blank", "text", "legal", "choose"][self as usize]
    }

    /// Returns whether the task is asked only in a probe that looks for the cause of failures.
    pub fn is_for_diagnosis(self) -> bool {
        matches!(self, Self::Legal | Self::Choose)
    }

    /// Returns whether the player answers with a move. It has only one attempt at any other task.
    pub fn asks_for_move(self) -> bool {
        !matches!(self, Self::Read | Self::Legal)
    }
}

/// Returns the wording of the tasks `legal` and `choose`, or `None` if the game has no such tasks.
/// It comes from the bundled prompt that introduces a board as the player's `own` prompt does, so
/// that it is in the same language, or else from the default prompt.
pub fn diagnosis_questions(game: &dyn Game, own: &Prompt) -> Option<DiagnosisQuestions> {
    let bundled = game.assets().prompts.iter().flat_map(|it| toml::from_str::<Prompt>(it.text));
    bundled.min_by_key(|prompt| prompt.board != own.board)?.diagnosis
}

impl PlayerSpec {
    /// Returns the player's [`diagnosis_questions`], or `None` if it has no prompt.
    pub fn diagnosis_questions(&self, game: &dyn Game) -> Option<DiagnosisQuestions> {
        diagnosis_questions(game, &serde_json::from_str(self.option("prompt")?).ok()?)
    }
}

impl ProbeSpec {
    /// Returns the seed for the random events in the game that leads to this position.
    pub fn game_seed(seed: u64, position: usize) -> u64 {
        Rng::new(seed, &format!("game of position {position}")).next_u64()
    }

    pub fn is_diagnosis(&self) -> bool {
        self.tasks.iter().any(|task| task.is_for_diagnosis())
    }

    pub fn position(&self, number: usize) -> anyhow::Result<Box<dyn Position>> {
        let Opening { start, transcript } = &self.positions[number];
        let seed = Self::game_seed(self.seed, number);
        let mut position = first_position(self.game, start.as_deref(), seed)?;
        replay(&mut *position, &self.game.parse_transcript(transcript)?)?;
        Ok(position)
    }

    pub(super) fn validation_error(&self) -> Option<String> {
        let is_playable =
            |number| self.position(number).is_ok_and(|it| !it.legal_moves().is_empty());
        let players = self.players.len();
        let positions = self.positions.len();
        if !(1..=MAX_PLAYERS).contains(&players) {
            Some(format!("`players` must have 1 to {MAX_PLAYERS} entries, not {players}"))
        } else if !self.tasks.contains(&Task::Play) {
            Some("`tasks` must include `play`".to_owned())
        } else if !(1..=MAX_POSITIONS).contains(&positions) {
            Some(format!("`positions` must have 1 to {MAX_POSITIONS} entries, not {positions}"))
        } else {
            let number = (0..positions).find(|&number| !is_playable(number))?;
            Some(format!("`positions[{number}]` is not a legal position with a move to play"))
        }
    }
}
