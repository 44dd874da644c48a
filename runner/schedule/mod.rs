//! Numbers the games or trials of a run, and decides the order in which they are played. A
//! tournament consists of games. A probe, which asks players about fixed positions, consists of
//! trials. Each trial gives one player one task, such as finding a move, in one position.

mod games;
mod numbering;
mod set;
mod trials;

use aireversi_games::{Move, Rng};

pub use games::Schedule;
pub use set::IdSet;
pub use trials::{TrialKey, Trials};

use crate::plan::{PlayerSpec, RunSpec};

/// One game to be played, or one trial of a probe.
pub struct ScheduledGame<'a> {
    pub id: u64,
    /// The players in seat order. A trial has one player, who takes the side to move.
    pub seats: Vec<SeatSpec<'a>>,
    /// The position that the opening is played from, if it is not the game's standard start.
    pub start: Option<&'a str>,
    pub opening: Vec<Move>,
    /// The seed for all randomness in the game itself.
    pub game_seed: u64,
    /// The number of turns after which the game is stopped.
    pub max_turns: Option<u32>,
    /// Identifies the trial's player, task and position. This is `None` for a game.
    pub trial_key: Option<TrialKey>,
}

pub struct SeatSpec<'a> {
    /// The key under which a worker thread keeps the player running between games. Seats with the
    /// same key can use the same process.
    pub player: usize,
    pub spec: &'a PlayerSpec,
    pub seeds: Seeds,
}

pub struct Seeds {
    /// The seed that is sent to the player.
    pub player: u64,
    /// The seed for the random moves that are played when the player finds no legal move. It is
    /// never sent to the player.
    pub fallback: u64,
}

impl From<Rng> for Seeds {
    fn from(mut rng: Rng) -> Self {
        // The player's seed has 31 bits, so that it fits an integer in any language.
        Self { player: rng.next_u64() >> 33, fallback: rng.next_u64() }
    }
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
