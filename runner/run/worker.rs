//! Plays games, or trials (questions about fixed positions), one after another on one thread, and
//! keeps the players running between them.

use aireversi_games::Game;
use tracing::{Instrument, debug_span};

use super::{Queue, Stop, TrialRunner, runtime};
use crate::arbiter::{Arbiter, Failure, Listener, Player, PlayerFault};
use crate::host::HostContext;
use crate::record::{Incident, IncidentKind, Recorder};
use crate::schedule::{RunSchedule, ScheduledGame, SeatSpec};
use crate::supervisor::Server;

/// If a worker has more idle players than this, the least recently used is shut down to free its
/// memory.
const MAX_IDLE_PLAYERS: usize = 8;

/// The maximum number of times that one game is replayed because the machine was overloaded. After
/// that, the run stops.
const MAX_REPLAYS: u32 = 3;

pub struct Worker<'a> {
    pub game: &'static dyn Game,
    pub schedule: &'a RunSchedule<'a>,
    pub trial_runner: TrialRunner,
    pub context: &'a HostContext,
    pub queue: &'a Queue<'a>,
    pub recorder: &'a Recorder<'a>,
    pub listener: &'a dyn Listener,
    /// Whether to keep waiting for a server that is down. This is set if the run has a time limit,
    /// which bounds the wait.
    pub waits_for_servers: bool,
}

/// The idle players, each with its `SeatSpec::player` key. The most recently used is last.
type PlayerCache<'a> = Vec<(usize, Box<dyn Player + 'a>)>;

impl<'a> Worker<'a> {
    pub fn run(&self) {
        match runtime() {
            Ok(runtime) => runtime.block_on(self.work()),
            Err(error) => self.queue.stop(Stop::Fatal(error)),
        }
    }

    async fn work(&self) {
        let mut cache = PlayerCache::new();
        // Aborting a game drops its players, which kills them.
        tokio::select! {
            biased;
            () = self.queue.wait_for_abort() => {}
            played = self.play_all(&mut cache) => played.unwrap_or_else(|reason| self.queue.stop(reason)),
        }
        futures_util::future::join_all(cache.iter_mut().map(|(_, player)| player.quit())).await;
    }

    async fn play_all(&self, cache: &mut PlayerCache<'a>) -> Result<(), Stop> {
        let pool = &self.context.pool;
        // This holds the id of a game to play again, and the number of that replay (1 for the
        // first). The game is replayed at once, because an SPRT (a test that ends the run as soon
        // as the result is clear) counts games in order and would have to wait for it.
        let mut replay = None;
        loop {
            // Only one worker at a time holds the admission, which is the right to reserve model
            // servers. `admit` exchanges it for a lease that keeps the game's servers loaded.
            let admission = pool.admission().await;
            let replays = replay.map_or(0, |(_, number)| number);
            let next = replay.take().map(|(id, _)| (id, false)).or_else(|| self.queue.next());
            let Some((id, was_postponed)) = next else { return Ok(()) };
            let scheduled = self.schedule.scheduled(id)?;
            let specs = || scheduled.seats.iter().map(|seat| seat.spec);
            let servers = || specs().filter_map(|spec| pool.server_of(&spec.name));
            // A game whose server has just failed is moved to the end of the queue. A game whose
            // server has been given up on is left unplayed, unless the run waits for that server.
            if !was_postponed && servers().any(Server::is_cooling_down) {
                self.queue.postpone(id);
                continue;
            } else if servers().any(Server::is_given_up)
                && !(self.waits_for_servers && servers().any(Server::is_down))
            {
                continue;
            }
            self.trial_runner.prepare_server(&scheduled, &admission).await?;
            let _lease = admission.admit(specs()).await?;
            let mut seated: PlayerCache =
                scheduled.seats.iter().map(|seat| self.take_player(cache, seat)).collect();
            let players =
                seated.iter_mut().map(|(_, player)| &mut **player as &mut dyn Player).collect();
            let arbiter = Arbiter::new(self.game, &scheduled, players, self.listener)?;
            let saved = self.recorder.saved_answers(&scheduled)?;
            let (outcome, unit) = match scheduled.trial_key {
                Some(trial_key) => {
                    let trial = self.trial_runner.run_trial(arbiter, trial_key, saved);
                    (trial.instrument(debug_span!("trial", id)).await, "trial")
                }
                None => (
                    arbiter.play(saved).instrument(debug_span!("game", id)).await.map(drop),
                    "game",
                ),
            };
            match outcome {
                Ok(()) => cache.append(&mut seated),
                Err(Failure::Postponed(why)) if servers().any(Server::is_down) => {
                    tracing::warn!("{unit} {id} is postponed: {why}");
                    self.queue.postpone(id);
                }
                Err(Failure::Postponed(why)) => {
                    tracing::warn!("{unit} {id} stays unfinished: {why}")
                }
                Err(Failure::Stopped(reason)) => {
                    self.queue.close(Stop::Model(reason.clone()));
                    pool.stop_requests(reason);
                }
                // The player ran out of time because other programs kept the CPU busy. No other
                // fault gets here, because the arbiter turns those into forfeits.
                Err(Failure::Fault(starved)) => {
                    self.record_overload(&scheduled, unit, &starved)?;
                    if replays < MAX_REPLAYS {
                        replay = Some((id, replays + 1));
                    } else {
                        self.queue.close(Stop::Overloaded);
                    }
                }
                Err(Failure::Quit) => return Err(Stop::Quit),
                Err(Failure::Fatal(error)) => return Err(Stop::Fatal(error)),
            }
            while cache.len() > MAX_IDLE_PLAYERS {
                cache.remove(0).1.quit().await;
            }
        }
    }

    fn record_overload(
        &self,
        scheduled: &ScheduledGame,
        unit: &str,
        fault: &PlayerFault,
    ) -> anyhow::Result<()> {
        let detail = format!("a player {}", fault.cause);
        tracing::warn!("{unit} {} must be played again: {detail}", scheduled.id);
        let incident = Incident {
            time: jiff::Timestamp::now(),
            event: IncidentKind::Overload,
            players: scheduled.seats.iter().map(|seat| seat.spec.name.clone()).collect(),
            game: Some(scheduled.id),
            detail,
            voided: Default::default(),
        };
        self.context.pool.incidents().map_or(Ok(()), |log| log.append(&incident))
    }

    fn take_player(
        &self,
        cache: &mut PlayerCache<'a>,
        seat: &SeatSpec<'a>,
    ) -> (usize, Box<dyn Player + 'a>) {
        match cache.iter().position(|(idle, _)| *idle == seat.player) {
            Some(index) => cache.remove(index),
            None => (seat.player, self.context.player(seat.spec)),
        }
    }
}
