//! A probe with everything resolved: who is asked what, in which positions.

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
    pub tasks: Vec<Task>,
    /// The transcript that leads to each.
    pub positions: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Finding a move
    #[value(skip)]
    Play,
    /// Writing down the board
    Read,
    /// Finding a move in a blank picture
    Blank,
    /// Finding a move with the board as text
    Text,
}

impl Task {
    pub const ALL: [Self; 4] = [Self::Play, Self::Read, Self::Blank, Self::Text];

    pub fn word(self) -> &'static str {
        ["play", "read", "blank", "text"][self as usize]
    }
}

impl ProbeSpec {
    /// Decides all that the game of a position leaves to chance.
    pub fn game_seed(seed: u64, position: usize) -> u64 {
        Rng::new(seed, &format!("game of position {position}")).next_u64()
    }

    pub fn position(&self, number: usize) -> anyhow::Result<Box<dyn Position>> {
        let mut position = self.game.start(Self::game_seed(self.seed, number));
        replay(&mut *position, &self.game.parse_transcript(&self.positions[number])?)?;
        Ok(position)
    }

    pub(super) fn flaw(&self) -> Option<&'static str> {
        let is_playable =
            |number| self.position(number).is_ok_and(|it| !it.legal_moves().is_empty());
        if !(1..=MAX_PLAYERS).contains(&self.players.len()) || !self.tasks.contains(&Task::Play) {
            Some("it has no player or no task, or too many players")
        } else if !(1..=MAX_POSITIONS).contains(&self.positions.len()) {
            Some("it has no position, or too many")
        } else {
            (!(0..self.positions.len()).all(is_playable)).then_some("a position has no move")
        }
    }
}
