//! Turns a `PlayerSpec` into a [`Player`], which may be a program, a library or a person. To host a
//! player is to start it, pass it questions and enforce its time limits.

pub mod builtin;
pub mod conformance;
mod connection;
mod constraint;
mod engine;
mod evaluator_bot;
mod hints;
mod human;
mod info;
mod io_log;
pub mod library;
mod line;
mod model;
mod overload;
mod pipes;
mod stopwatch;
mod time_limit;
pub mod warmup;
mod web_player;

use std::num::NonZero;
use std::sync::Arc;

use aireversi_games::Game;
use tokio::sync::{Semaphore, SemaphorePermit};

pub use hints::misspelling_hint;
pub use info::MergedInfo;
pub use web_player::{WebAction, WebPlayer};

use crate::arbiter::Player;
use crate::plan::{FileMonitor, PlayerSpec, Protocol, RunSpec};
use crate::supervisor::{ModelUser, PoolOptions, ServerPool};
use crate::terminal::Screen;

/// The state that all players of one run share.
pub struct HostContext {
    game: &'static dyn Game,
    /// The servers of the players' models.
    pub pool: ServerPool,
    /// The terminal in which people are asked for moves, unless `web_player` is set.
    screen: Screen,
    pub web_player: Option<Arc<WebPlayer>>,
    /// Whether people may take hints and take moves back, as they may in a single game.
    allows_help: bool,
    /// Checks that the players' files do not change during the run.
    pub files: FileMonitor,
    cores: u32,
    free_cores: Semaphore,
}

impl HostContext {
    /// Creates the context for a run. Call this inside the event loop of a thread that lives until
    /// the run ends, and not on a worker thread, because on Linux a child process is killed when
    /// the thread that started it ends.
    pub fn for_run(run_spec: &RunSpec, screen: Screen, options: PoolOptions) -> Self {
        let pool = ServerPool::new(&ModelUser::among(run_spec.players()), options);
        Self { allows_help: run_spec.is_one_game(), ..Self::new(run_spec.game(), pool, screen) }
    }

    /// Creates a context for testing a single player, without a run folder.
    pub fn for_single_player(game: &'static dyn Game, spec: &PlayerSpec) -> Self {
        let users = ModelUser::among(std::slice::from_ref(spec));
        Self::new(game, ServerPool::new(&users, PoolOptions::default()), Screen::Stderr)
    }

    fn new(game: &'static dyn Game, pool: ServerPool, screen: Screen) -> Self {
        let cores = cores();
        let free_cores = Semaphore::new(cores as usize);
        Self {
            game,
            pool,
            screen,
            web_player: None,
            allows_help: false,
            files: FileMonitor::default(),
            cores,
            free_cores,
        }
    }

    pub fn player<'a>(&'a self, spec: &'a PlayerSpec) -> Box<dyn Player + 'a> {
        match self.pool.server_of(&spec.name) {
            Some(server) => Box::new(model::ModelPlayer::new(self, spec, server)),
            None if spec.is_human() => match &self.web_player {
                Some(web_player) => Box::new(&**web_player),
                None => Box::new(human::Human { context: self }),
            },
            None if spec.protocol == Protocol::Line => Box::new(line::LinePlayer::new(self, spec)),
            None => Box::new(engine::EnginePlayer::new(self, spec)),
        }
    }

    /// Checks that the program files of a player that has just started are unchanged. A file may
    /// have been replaced while the player was loading it.
    fn check_started(&self, spec: &PlayerSpec) -> anyhow::Result<()> {
        Ok(self.files.check_program_files(spec)?)
    }

    /// Waits until enough cores are free for the player. Its clock starts only afterwards, so
    /// running more games than there are cores slows the run but causes no loss on time.
    async fn acquire_cores(&self, spec: &PlayerSpec) -> SemaphorePermit<'_> {
        let wanted = spec.cores.min(self.cores);
        self.free_cores.acquire_many(wanted).await.expect("the semaphore is never closed")
    }
}

/// Returns the number of cores that this process may use.
pub fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, NonZero::get) as u32
}
