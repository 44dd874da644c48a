//! The current state of a run in this process, as the web page shows it. Viewers (browser tabs) are
//! only notified that the state has changed, and read it when they are ready. A stalled viewer
//! therefore blocks nothing and builds up no queue.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use aireversi_games::{Grade, Seat, Status};
use aireversi_protocol::Go;
use async_trait::async_trait;
use serde::Serialize;
use tokio::sync::{SetOnce, watch};

use super::server_state::ServerStates;
use crate::arbiter::{Event, Help, HelpCounts, Listener, Turn, TurnLog};
use crate::host::WebPlayer;
use crate::plan::RunSpec;
use crate::record::{Incident, IncidentKind, RunFolder, is_stopped_by_cut_offs};
use crate::run::{Observer, hint_for};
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
    pub(super) web_player: Option<Arc<WebPlayer>>,
    state: Mutex<State>,
    changes: watch::Sender<()>,
    stopped: SetOnce<()>,
}

#[derive(Default)]
pub struct State {
    /// The games in progress, by id. A game is removed once its result has been saved.
    pub games: BTreeMap<u64, InPlay>,
    pub servers: ServerStates,
    /// The server starts and the requests to models that are in progress.
    pub activities: Vec<Activity>,
    /// Whether any game has begun.
    pub has_begun: bool,
    pub has_ended: bool,
    /// The reason why the run could not start or continue.
    pub problem: Option<Problem>,
    /// Whether a person's resignation has been accepted.
    pub is_resigning: bool,
    /// Whether a take-back has been accepted, and the game has not carried it out yet.
    pub is_taking_back: bool,
    /// The number of turns that each take-back left. Only a single game has any.
    pub turns_after_take_backs: Vec<usize>,
}

/// The page has its own words for each of these, in its language.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Problem {
    /// The game was stopped to make room for another.
    Evicted,
    Overloaded,
    Outages,
    /// The run has reached its limit on cost or tokens.
    Limit(String),
    /// The model's replies keep being cut off. The text names the setting to raise.
    CutOff(Option<String>),
    /// A bundled player has changed since the run began.
    Outdated(String),
    Error(String),
}

impl Problem {
    pub fn of_error(error: &anyhow::Error) -> Self {
        Self::Error(printable(&format!("{error:#}")))
    }

    /// Returns the reason why an unfinished run cannot be resumed, if there is one.
    pub fn of_record(folder: &Path, run_spec: &RunSpec) -> anyhow::Result<Option<Self>> {
        Ok(match run_spec.check_revisions() {
            Err(diagnostics) => Some(Self::Outdated(diagnostics.to_string())),
            Ok(()) => is_stopped_by_cut_offs(folder)?.then_some(Self::CutOff(None)),
        })
    }
}

pub struct InPlay {
    pub turns: Vec<Turn>,
    pub position: String,
    pub asked: Option<Asked>,
    /// The seat that had the first of the `turns`.
    pub first_seat: Seat,
    pub help: HelpCounts,
    /// The scores in this position, if a person has asked for them.
    pub hint: Option<Grade>,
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
        let servers = ServerStates::of_record(&folder.path(), None);
        let state = Mutex::new(State { servers, ..State::default() });
        Self { pauses, web_player: Some(Arc::default()), state, ..Self::watching(folder) }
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

    pub(super) fn change<T>(&self, how: impl FnOnce(&mut State) -> T) -> T {
        let outcome = how(&mut self.state());
        self.changes.send_replace(());
        outcome
    }

    /// Tells the run to stop.
    pub fn stop(&self) {
        let _ = self.stopped.set(());
    }

    pub fn is_stopping(&self) -> bool {
        self.stopped.initialized()
    }

    /// Marks the run as ended. An earlier problem is kept unless `problem` gives another.
    pub fn end(&self, problem: Option<Problem>) {
        self.change(|state| {
            state.games.clear();
            (state.has_ended, state.problem) = (true, problem.or(state.problem.take()));
        });
    }
}

impl Listener for Live {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        let mut pause = Duration::ZERO;
        // The search for a hint is made before the state is locked.
        let hint = match *event {
            Event::Helped { help: Help::Hint, position, .. } if self.accepts_moves() => {
                hint_for(self.run_spec.game(), position)
            }
            _ => None,
        };
        self.change(|state| match (event, state.games.get_mut(&scheduled.id)) {
            // A trial is a question about one fixed position, and is not shown as a game.
            _ if scheduled.trial_key.is_some() => {}
            (&Event::Started { position, turns, help }, _) => {
                let Status::ToMove(seat) = position.status() else { return };
                let seats = scheduled.seats.len();
                let first_seat = (seat + seats - turns.len() % seats) % seats;
                let (turns, position) = (turns.to_vec(), position.to_string());
                let game = InPlay { turns, position, asked: None, first_seat, help, hint: None };
                state.games.insert(scheduled.id, game);
                state.has_begun = true;
                // Every model has answered a test question before the first game.
                scheduled.seats.iter().for_each(|seat| state.servers.assume_healthy(seat.spec));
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
                state.servers.note_answer(scheduled.seats[asked.seat].spec);
            }
            (&Event::Helped { help, position, turns }, Some(game)) => {
                game.help.add(help);
                game.hint = hint;
                if help == Help::TakeBack {
                    game.turns.truncate(turns.len());
                    (game.position, game.asked) = (position.to_string(), None);
                    state.turns_after_take_backs.push(turns.len());
                    state.is_taking_back = false;
                }
            }
            (&Event::Played { turn, position, .. }, Some(game)) => {
                game.turns.push(turn.clone());
                game.hint = None;
                (game.position, game.asked) = (position.to_string(), None);
            }
            (Event::Finished(_), _) => _ = state.games.remove(&scheduled.id),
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
            state.servers.add(incident);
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
