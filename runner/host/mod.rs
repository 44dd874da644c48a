//! Turns an entrant into a [`Player`]: a program, a library or a person.

pub mod builtin;
pub mod conformance;
mod conversation;
mod exchanges;
mod hints;
mod human;
mod info;
pub mod library;
mod line;
mod pipes;
mod stderr;
mod stopwatch;

use std::num::NonZero;
use std::path::PathBuf;
use std::time::SystemTime;

use aireversi_games::Game;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::arbiter::Player;
use crate::plan::Entrant;
use crate::terminal::Screen;

/// What all players of one run share.
pub struct Venue {
    game: &'static dyn Game,
    /// Where players' standard error is kept, if anywhere.
    logs: Option<PathBuf>,
    /// Where people are asked.
    screen: Screen,
    /// When the players' files last matched their fingerprints.
    opened: SystemTime,
    cores: u32,
    free_cores: Semaphore,
}

impl Venue {
    pub fn new(game: &'static dyn Game, logs: Option<PathBuf>, screen: Screen) -> Self {
        let cores = cores();
        let free_cores = Semaphore::new(cores as usize);
        Self { game, logs, screen, opened: SystemTime::now(), cores, free_cores }
    }

    pub fn player<'a>(&'a self, entrant: &'a Entrant) -> Box<dyn Player + 'a> {
        if entrant.is_human() {
            Box::new(human::Human { venue: self })
        } else {
            Box::new(line::LinePlayer::new(self, entrant))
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
