//! The resolved specification of a probe: its players, tasks and positions. A probe is a run that
//! asks each player about the same fixed positions instead of playing games.

use aireversi_games::{Game, Position, Rng, replay};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_PLAYERS, PlayerSpec, game_name};

pub const MAX_POSITIONS: usize = 10_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProbeSpec {
    #[serde(with = "game_name")]
    pub game: &'static dyn Game,
    pub seed: u64,
    pub players: Vec<PlayerSpec>,
    /// What each player is asked to do in each position.
    pub tasks: Vec<Task>,
    /// For each position, the transcript of the moves that lead to it.
    pub positions: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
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
}

impl Task {
    pub const ALL: [Self; 4] = [Self::Play, Self::Read, Self::Blank, Self::Text];

    pub fn word(self) -> &'static str {
        ["play", "read", "blank", "text"][self as usize]
    }
}

impl ProbeSpec {
    /// Returns the seed for the random events in the game that leads to this position.
    pub fn game_seed(seed: u64, position: usize) -> u64 {
        Rng::new(seed, &format!("game of position {position}")).next_u64()
    }

    pub fn position(&self, number: usize) -> anyhow::Result<Box<dyn Position>> {
        let mut position = self.game.start(Self::game_seed(self.seed, number));
        replay(&mut *position, &self.game.parse_transcript(&self.positions[number])?)?;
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
