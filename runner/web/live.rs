//! The current state of a run in this process, as the web page shows it. Viewers (browser tabs) are
//! only notified that the state has changed, and read it when they are ready. A stalled viewer
//! therefore blocks nothing and builds up no queue.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use aireversi_games::Seat;
use aireversi_protocol::{Answer, Go};
use async_trait::async_trait;
use serde::Serialize;
use tokio::sync::{SetOnce, watch};

use crate::arbiter::{Event, Listener, Turn, TurnLog};
use crate::host::WebPlayer;
use crate::plan::RunSpec;
use crate::record::{Incident, IncidentKind, RunFolder};
use crate::run::Observer;
use crate::schedule::ScheduledGame;
use crate::supervisor::Activity;
use crate::text::printable;

/// How long a program waits before each move, if the user has asked for pauses.
const PAUSE: Duration = Duration::from_secs(1);
/// The longest time that the runner waits at the end of a run for viewers to get their last update.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

pub struct Live {
    pub run_spec: RunSpec,
    /// Whether programs pause before they move, so that people can follow the game.
    pub pauses: bool,
    /// Passes a person's answers to the game. This is `None` if the page can only watch.
    web_player: Option<Arc<WebPlayer>>,
    state: Mutex<State>,
    changes: watch::Sender<()>,
    stopped: SetOnce<()>,
}

#[derive(Default)]
pub struct State {
    /// The games in progress, by id. A game is removed once its result has been saved.
    pub games: BTreeMap<u64, InPlay>,
    /// The state of each model server, by the name of each player that uses it.
    pub servers: BTreeMap<String, ServerState>,
    /// The server starts and the requests to models that are in progress.
    pub activities: Vec<Activity>,
    pub has_ended: bool,
    /// The reason why the run could not start or continue.
    pub problem: Option<String>,
    /// Whether a person has resigned. If it is not their turn, this takes effect on their next
    /// turn.
    pub is_resigning: bool,
}

pub struct InPlay {
    pub turns: Vec<Turn>,
    pub position: String,
    pub asked: Option<Asked>,
}

/// The question that a player is currently answering.
#[derive(Clone)]
pub struct Asked {
    pub seat: Seat,
    /// The log of the current turn so far.
    pub log: TurnLog,
    /// The request for a move, with the player's limits.
    pub go: Go,
    /// When the player's clock starts. During a pause, this is in the future.
    pub since: Instant,
    /// The moves that the page may submit. This is empty unless the game is waiting for a person.
    pub open_moves: Vec<&'static str>,
}

#[derive(Clone, Default, Serialize)]
pub struct ServerState {
    /// Whether the server is healthy. `None` if it is not running.
    is_healthy: Option<bool>,
    restarts: u32,
    last_outage: Option<String>,
}

impl Live {
    /// Creates the state for a run that the page can only watch.
    pub fn watching(folder: &RunFolder) -> Self {
        let state = Mutex::default();
        let changes = watch::Sender::new(());
        Self {
            run_spec: folder.run_spec.clone(),
            pauses: false,
            web_player: None,
            state,
            changes,
            stopped: SetOnce::new(),
        }
    }

    /// Creates the state for a game in which people play through the page.
    pub fn hosting(folder: &RunFolder, pauses: bool) -> Self {
        Self { pauses, web_player: Some(Arc::default()), ..Self::watching(folder) }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Waits until every viewer has been sent its last update, or until `SHUTDOWN_GRACE` has
    /// passed.
    pub fn wait_for_viewers(&self) {
        let started = Instant::now();
        loop {
            let are_gone = self.changes.receiver_count() == 0;
            // Sleep even when all viewers are gone, because the last update may still be in
            // transit.
            std::thread::sleep(SHUTDOWN_GRACE / 25);
            if are_gone || started.elapsed() > SHUTDOWN_GRACE {
                return;
            }
        }
    }

    /// Returns whether this game was started from the page, which may then submit moves and stop
    /// it.
    pub fn accepts_moves(&self) -> bool {
        self.web_player.is_some()
    }

    fn change<T>(&self, how: impl FnOnce(&mut State) -> T) -> T {
        let outcome = how(&mut self.state());
        self.changes.send_replace(());
        outcome
    }

    /// Submits a person's move, and returns whether it was accepted. The caller names the turn, so
    /// that a second click or a stale tab plays nothing.
    pub fn play(&self, turn: usize, chosen: &str) -> bool {
        self.change(|state| {
            let game = state.games.values_mut().find(|game| game.turns.len() == turn);
            let asked = game
                .and_then(|game| game.asked.take_if(|asked| asked.open_moves.contains(&chosen)));
            asked
                .and(self.web_player.as_ref())
                .inspect(|web_player| web_player.submit(Answer::play(chosen)))
                .is_some()
        })
    }

    /// Resigns for the person who is to move, or who moves next. Returns whether the resignation
    /// was accepted.
    pub fn resign(&self) -> bool {
        let web_player = self.web_player.as_ref().filter(|_| self.run_spec.has_human());
        self.change(|state| {
            let web_player = web_player
                .filter(|_| !state.has_ended && !std::mem::replace(&mut state.is_resigning, true));
            web_player.inspect(|web_player| web_player.submit(Answer::Resign)).is_some()
        })
    }

    /// Tells the run to stop. Returns `false` if it had already been told.
    pub fn stop(&self) -> bool {
        self.stopped.set(()).is_ok()
    }

    /// Marks the run as ended. An earlier problem is kept unless `problem` gives another.
    pub fn end(&self, problem: Option<String>) {
        self.change(|state| {
            state.games.clear();
            (state.has_ended, state.problem) = (true, problem.or(state.problem.take()));
        });
    }
}

impl Listener for Live {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        let mut pause = Duration::ZERO;
        self.change(|State { games, servers, .. }| match (event, games.get_mut(&scheduled.id)) {
            // A trial is a question about one fixed position, and is not shown as a game.
            _ if scheduled.trial_key.is_some() => {}
            (&Event::Started { position, turns }, _) => {
                games.insert(
                    scheduled.id,
                    InPlay { turns: turns.to_vec(), position: position.to_string(), asked: None },
                );
            }
            (&Event::Asking { seat, position, log, go }, Some(game)) => {
                let spec = scheduled.seats[seat].spec;
                // People and models get no pause. `is_journalled` is true for exactly those
                // players.
                if self.pauses && !spec.is_journalled() && log.attempts.is_empty() {
                    pause = PAUSE;
                }
                let is_open = spec.is_human() && self.accepts_moves();
                let open_moves = if is_open {
                    position.legal_moves().iter().map(|legal| legal.name()).collect()
                } else {
                    Vec::new()
                };
                game.asked = Some(Asked {
                    seat,
                    log: log.clone(),
                    go,
                    since: Instant::now() + pause,
                    open_moves,
                });
            }
            (Event::Answered(_), Some(InPlay { asked: Some(asked), .. })) => {
                // No `Start` incident is reported for a server that the runner did not start, so an
                // answer is the only sign that such a server is healthy.
                let spec = scheduled.seats[asked.seat].spec;
                if spec.model.is_some() {
                    servers.entry(spec.name.clone()).or_default().is_healthy = Some(true);
                }
            }
            (&Event::Played { turn, position, .. }, Some(game)) => {
                game.turns.push(turn.clone());
                (game.position, game.asked) = (position.to_string(), None);
            }
            (Event::Finished(_), _) => _ = games.remove(&scheduled.id),
            _ => {}
        });
        // The player has not been asked yet, so the pause does not count against its clock.
        std::thread::sleep(pause);
        Ok(())
    }
}

#[async_trait]
impl Observer for Live {
    fn on_incident(&self, incident: &Incident) {
        self.change(|state| {
            for player in
                incident.players.iter().filter(|_| incident.event != IncidentKind::Overload)
            {
                let server = state.servers.entry(player.clone()).or_default();
                server.restarts += u32::from(incident.event == IncidentKind::Restart);
                server.is_healthy = match incident.event {
                    IncidentKind::Start | IncidentKind::Restart | IncidentKind::Back => Some(true),
                    IncidentKind::Stop => None,
                    IncidentKind::Adapt | IncidentKind::Overload => server.is_healthy,
                    IncidentKind::Outage | IncidentKind::Postponed => {
                        server.last_outage = incident.detail.lines().next().map(printable);
                        Some(false)
                    }
                };
            }
            // A postponed game was left unfinished, so it is no longer in progress.
            if let (IncidentKind::Postponed | IncidentKind::Overload, Some(game)) =
                (incident.event, incident.game)
            {
                state.games.remove(&game);
            }
        });
    }

    fn on_activity(&self, activities: &[Activity]) {
        self.change(|state| state.activities = activities.to_vec());
    }

    fn web_player(&self) -> Option<Arc<WebPlayer>> {
        self.web_player.clone()
    }

    async fn wait_for_quit(&self) {
        self.stopped.wait().await;
    }
}
