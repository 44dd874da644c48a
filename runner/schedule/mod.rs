//! What each id of a run stands for, and the order in which they are played.

mod games;
mod set;
mod trials;

use aireversi_games::{Game, Move, NotationError, Position, Rng};

pub use games::Schedule;
pub use set::GameSet;
pub use trials::{TrialKey, Trials};

use crate::plan::{PlayerSpec, RunSpec};

/// One game to be played, or one trial of a probe.
pub struct ScheduledGame<'a> {
    pub id: u64,
    /// In seat order. A trial has one, which takes the side to move.
    pub seats: Vec<SeatSpec<'a>>,
    /// The position that the opening is played from, if not the game's own start.
    pub start: Option<&'a str>,
    pub opening: Vec<Move>,
    /// Decides all that the game itself leaves to chance.
    pub game_seed: u64,
    /// The turns after which it is stopped.
    pub cap: Option<u32>,
    /// `None` for a game.
    pub trial_key: Option<TrialKey>,
}

pub struct SeatSpec<'a> {
    /// The same wherever one process can serve.
    pub player: usize,
    pub spec: &'a PlayerSpec,
    pub seeds: Seeds,
}

pub struct Seeds {
    /// The one that the player is told.
    pub told: u64,
    /// Of its fallback moves, which it is never told.
    pub fallback: u64,
}

impl From<Rng> for Seeds {
    fn from(mut rng: Rng) -> Self {
        // 31 bits fit an integer of any language.
        Self { told: rng.next_u64() >> 33, fallback: rng.next_u64() }
    }
}

pub fn first_position(
    game: &dyn Game,
    start: Option<&str>,
    seed: u64,
) -> Result<Box<dyn Position>, NotationError> {
    start.map_or_else(|| Ok(game.start(seed)), |start| game.parse_position(start))
}

pub enum RunSchedule<'a> {
    Games(Schedule<'a>),
    Trials(Trials<'a>),
}

impl<'a> RunSchedule<'a> {
    pub fn of(run_spec: &'a RunSpec) -> Self {
        match run_spec {
            RunSpec::Tournament(plan) => Self::Games(Schedule::of(plan)),
            RunSpec::Probe(probe) => Self::Trials(Trials::of(probe)),
        }
    }

    pub fn total(&self) -> u64 {
        match self {
            Self::Games(games) => games.own_games(),
            Self::Trials(trials) => trials.total(),
        }
    }

    pub fn order(&self) -> Box<dyn Iterator<Item = u64> + Send> {
        match self {
            Self::Games(games) => games.own_order(),
            Self::Trials(trials) => Box::new(trials.order().into_iter()),
        }
    }

    pub fn scheduled(&self, id: u64) -> anyhow::Result<ScheduledGame<'_>> {
        match self {
            Self::Games(games) => games.scheduled(id),
            Self::Trials(trials) => trials.scheduled(id),
        }
    }
}
