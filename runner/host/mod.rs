//! Turns an entrant into a [`Player`]: a program, a library or a person.

pub mod builtin;
pub mod conformance;
mod constraint;
mod conversation;
mod desk;
mod engine;
mod evaluator_bot;
mod exchanges;
mod hints;
mod human;
mod info;
pub mod library;
mod line;
mod model;
mod pipes;
mod stopwatch;
pub mod warmup;

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use aireversi_games::Game;
use tokio::sync::{Semaphore, SemaphorePermit};

pub use desk::Desk;
pub use hints::misspelt;
pub use info::MergedInfo;

use crate::arbiter::Player;
use crate::plan::{Agenda, Entrant, HashCache, Protocol};
use crate::supervisor::{ModelUser, PoolOptions, ServerPool};
use crate::terminal::Screen;

/// For each answer that is no move, such as the greeting.
const START_UP: Option<Duration> = Some(Duration::from_secs(10));

/// What all players of one run share.
pub struct Venue {
    game: &'static dyn Game,
    pub pool: ServerPool,
    /// Where people are asked, unless there is a desk.
    screen: Screen,
    pub desk: Option<Arc<Desk>>,
    pub hashes: HashCache,
    cores: u32,
    free_cores: Semaphore,
}

impl Venue {
    /// Call it on the thread that outlives all others, within its event loop.
    pub fn for_run(agenda: &Agenda, screen: Screen, options: PoolOptions) -> Self {
        let pool = ServerPool::new(&ModelUser::among(agenda.players()), options);
        Self::new(agenda.game(), pool, screen)
    }

    /// For one player by itself, with no record.
    pub fn for_trying(game: &'static dyn Game, entrant: &Entrant) -> Self {
        let users = ModelUser::among(std::slice::from_ref(entrant));
        Self::new(game, ServerPool::new(&users, PoolOptions::default()), Screen::Stderr)
    }

    fn new(game: &'static dyn Game, pool: ServerPool, screen: Screen) -> Self {
        let cores = cores();
        let free_cores = Semaphore::new(cores as usize);
        Self { game, pool, screen, desk: None, hashes: HashCache::default(), cores, free_cores }
    }

    pub fn player<'a>(&'a self, entrant: &'a Entrant) -> Box<dyn Player + 'a> {
        match self.pool.server_of(&entrant.name) {
            Some(server) => Box::new(model::ModelPlayer::new(self, entrant, server)),
            None if entrant.is_human() => match &self.desk {
                Some(desk) => Box::new(&**desk),
                None => Box::new(human::Human { venue: self }),
            },
            None if entrant.protocol == Protocol::Line => {
                Box::new(line::LinePlayer::new(self, entrant))
            }
            None => Box::new(engine::EnginePlayer::new(self, entrant)),
        }
    }

    /// Waits until the player can have its cores to itself. Its clock starts only then, so that
    /// more games than cores cost time but never a game.
    async fn cores_for(&self, entrant: &Entrant) -> SemaphorePermit<'_> {
        let wanted = entrant.cores.min(self.cores);
        self.free_cores.acquire_many(wanted).await.expect("the semaphore is never closed")
    }
}

/// The cores that this process may use.
pub fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, NonZero::get) as u32
}
