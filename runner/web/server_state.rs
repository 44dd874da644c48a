//! The health of a run's model servers, as the page shows it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::plan::PlayerSpec;
use crate::record::{Incident, IncidentKind, read_incidents};
use crate::text::printable;

/// The state of each model server, by the name of each player that uses it.
#[derive(Default)]
pub struct ServerStates(BTreeMap<String, ServerState>);

#[derive(Clone, Default, Serialize)]
pub struct ServerState {
    /// Whether the server is healthy. `None` if it is not running, or has not been checked.
    is_healthy: Option<bool>,
    restarts: u32,
    last_outage: Option<String>,
}

impl ServerStates {
    /// Reads the restarts and outages of a run, or of only one `game`. A damaged log gives as many
    /// as can be read, because it must not hide the game.
    pub fn of_record(folder: &Path, game: Option<u64>) -> Self {
        let mut states = Self::default();
        let _ = read_incidents(folder, |incident| {
            if game.is_none() || incident.game == game {
                states.add(&incident);
            }
        });
        states.0.values_mut().for_each(|server| server.is_healthy = None);
        states
    }

    pub fn of(&self, players: &[&PlayerSpec]) -> Vec<Option<&ServerState>> {
        players.iter().map(|player| self.0.get(&player.name)).collect()
    }

    pub fn add(&mut self, incident: &Incident) {
        for player in incident.players.iter().filter(|_| incident.event != IncidentKind::Overload) {
            let server = self.0.entry(player.clone()).or_default();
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
    }

    /// Takes a server that the runner does not start to be healthy, unless it is known not to be.
    /// No incident tells that such a server works.
    pub fn assume_healthy(&mut self, player: &PlayerSpec) {
        if player.model.as_ref().is_some_and(|model| !model.is_managed()) {
            self.0.entry(player.name.clone()).or_default().is_healthy.get_or_insert(true);
        }
    }

    pub fn note_answer(&mut self, player: &PlayerSpec) {
        if player.model.is_some() {
            self.0.entry(player.name.clone()).or_default().is_healthy = Some(true);
        }
    }
}
