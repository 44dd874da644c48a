//! What a run in this process is doing right now. A viewer is only ever told that this has changed,
//! and reads it when it is ready, so a stalled one holds nothing up and has nothing queued.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use aireversi_games::Seat;
use aireversi_protocol::{Answer, Go};
use async_trait::async_trait;
use serde::Serialize;
use tokio::sync::{SetOnce, watch};

use crate::arbiter::{Event, Listener, Thinking, Turn};
use crate::host::Desk;
use crate::plan::Agenda;
use crate::record::{Incident, IncidentKind, RunFolder};
use crate::run::Audience;
use crate::schedule::Fixture;
use crate::supervisor::Activity;
use crate::text::printable;

const PAUSE: Duration = Duration::from_secs(1);
const FAREWELL: Duration = Duration::from_secs(5);

pub struct Live {
    pub agenda: Agenda,
    /// Whether a program waits a moment before it moves, so that people can follow.
    pub pauses: bool,
    desk: Option<Arc<Desk>>,
    state: Mutex<State>,
    changes: watch::Sender<()>,
    dismissed: SetOnce<()>,
}

#[derive(Default)]
pub struct State {
    /// By id. A game leaves when the record has it.
    pub games: BTreeMap<u64, InPlay>,
    /// By the name of each player that uses it.
    pub servers: BTreeMap<String, ServerState>,
    pub activities: Vec<Activity>,
    pub has_ended: bool,
    /// Why it could not start or go on.
    pub problem: Option<String>,
    /// A person has resigned while it was not their turn.
    pub is_resigning: bool,
}

pub struct InPlay {
    pub turns: Vec<Turn>,
    pub position: String,
    pub asked: Option<Asked>,
}

#[derive(Clone)]
pub struct Asked {
    pub seat: Seat,
    /// The turn so far.
    pub thinking: Thinking,
    pub go: Go,
    /// It may lie ahead, by the pause.
    pub since: Instant,
    /// The moves that the page may answer with. Empty unless a person is waited for.
    pub open_moves: Vec<&'static str>,
}

#[derive(Clone, Default, Serialize)]
pub struct ServerState {
    /// `None` until it has started.
    is_sound: Option<bool>,
    restarts: u32,
    last_trouble: Option<String>,
}

impl Live {
    pub fn watching(folder: &RunFolder) -> Self {
        let (state, changes) = (Mutex::default(), watch::Sender::new(()));
        Self {
            agenda: folder.agenda.clone(),
            pauses: false,
            desk: None,
            state,
            changes,
            dismissed: SetOnce::new(),
        }
    }

    /// For a game whose people play on the page.
    pub fn hosting(folder: &RunFolder, pauses: bool) -> Self {
        Self { pauses, desk: Some(Arc::default()), ..Self::watching(folder) }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Waits until every viewer has been sent its last view, but not for a stalled one.
    pub fn see_viewers_out(&self) {
        let started = Instant::now();
        loop {
            let are_gone = self.changes.receiver_count() == 0;
            // Also after the last has gone, since its view may still be on the way.
            std::thread::sleep(FAREWELL / 25);
            if are_gone || started.elapsed() > FAREWELL {
                return;
            }
        }
    }

    pub fn is_hosted(&self) -> bool {
        self.desk.is_some()
    }

    fn change<T>(&self, how: impl FnOnce(&mut State) -> T) -> T {
        let outcome = how(&mut self.state());
        self.changes.send_replace(());
        outcome
    }

    /// Whether it was taken. It names its turn, so that a second click or a stale tab plays nothing.
    pub fn play(&self, turn: usize, chosen: &str) -> bool {
        self.change(|state| {
            let game = state.games.values_mut().find(|game| game.turns.len() == turn);
            let asked = game
                .and_then(|game| game.asked.take_if(|asked| asked.open_moves.contains(&chosen)));
            asked
                .and(self.desk.as_ref())
                .inspect(|desk| desk.hand_in(Answer::play(chosen)))
                .is_some()
        })
    }

    /// For the person whose turn it is, or comes next.
    pub fn resign(&self) -> bool {
        let desk = self.desk.as_ref().filter(|_| self.agenda.has_human());
        self.change(|state| {
            let desk = desk
                .filter(|_| !state.has_ended && !std::mem::replace(&mut state.is_resigning, true));
            desk.inspect(|desk| desk.hand_in(Answer::Resign)).is_some()
        })
    }

    /// Whether that is news to it.
    pub fn dismiss(&self) -> bool {
        self.dismissed.set(()).is_ok()
    }

    pub fn end(&self, problem: Option<String>) {
        self.change(|state| {
            state.games.clear();
            (state.has_ended, state.problem) = (true, problem.or(state.problem.take()));
        });
    }
}

impl Listener for Live {
    fn hear(&self, fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        let mut pause = Duration::ZERO;
        self.change(|State { games, servers, .. }| match (event, games.get_mut(&fixture.id)) {
            _ if fixture.errand.is_some() => {}
            (&Event::Started { position, turns }, _) => {
                games.insert(
                    fixture.id,
                    InPlay { turns: turns.to_vec(), position: position.to_string(), asked: None },
                );
            }
            (&Event::Asking { seat, position, thinking, go }, Some(game)) => {
                let entrant = fixture.seats[seat].entrant;
                if self.pauses && !entrant.is_journalled() && thinking.attempts.is_empty() {
                    pause = PAUSE;
                }
                let is_open = entrant.is_human() && self.is_hosted();
                let open_moves = if is_open {
                    position.legal_moves().iter().map(|legal| legal.name()).collect()
                } else {
                    Vec::new()
                };
                game.asked = Some(Asked {
                    seat,
                    thinking: thinking.clone(),
                    go,
                    since: Instant::now() + pause,
                    open_moves,
                });
            }
            (Event::Answered(_), Some(InPlay { asked: Some(asked), .. })) => {
                // A server that is not ours has no start to tell of.
                let entrant = fixture.seats[asked.seat].entrant;
                if entrant.model.is_some() {
                    servers.entry(entrant.name.clone()).or_default().is_sound = Some(true);
                }
            }
            (&Event::Played { turn, position, .. }, Some(game)) => {
                game.turns.push(turn.clone());
                (game.position, game.asked) = (position.to_string(), None);
            }
            (Event::Finished(_), _) => _ = games.remove(&fixture.id),
            _ => {}
        });
        // The question has not been put yet, so this is on nobody's clock.
        std::thread::sleep(pause);
        Ok(())
    }
}

#[async_trait]
impl Audience for Live {
    fn hear_of_server(&self, incident: &Incident) {
        self.change(|state| {
            for player in &incident.players {
                let server = state.servers.entry(player.clone()).or_default();
                server.restarts += u32::from(incident.event == IncidentKind::Restart);
                server.is_sound = match incident.event {
                    IncidentKind::Start | IncidentKind::Restart | IncidentKind::Back => Some(true),
                    IncidentKind::Stop => None,
                    IncidentKind::Adapt => server.is_sound,
                    IncidentKind::Outage | IncidentKind::Postponed => {
                        server.last_trouble = incident.detail.lines().next().map(printable);
                        Some(false)
                    }
                };
            }
            if let (IncidentKind::Postponed, Some(game)) = (incident.event, incident.game) {
                state.games.remove(&game);
            }
        });
    }

    fn on_activity(&self, activities: &[Activity]) {
        self.change(|state| state.activities = activities.to_vec());
    }

    fn desk(&self) -> Option<Arc<Desk>> {
        self.desk.clone()
    }

    async fn leaves(&self) {
        self.dismissed.wait().await;
    }
}
