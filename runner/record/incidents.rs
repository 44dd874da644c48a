//! Reads and writes `incidents.jsonl`, which records what happened to the model servers of a run,
//! such as starts, failures and restarts. It also records the games that were interrupted because
//! the machine was overloaded.

use std::path::Path;
use std::sync::Mutex;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::lines::SyncedLines;
use crate::process::TrackedPath;

pub(super) const INCIDENTS_FILE: &str = "incidents.jsonl";
/// The advice that is shown for a damaged line.
const FIX: &str = "delete that line";

#[derive(Serialize, Deserialize)]
pub struct Incident {
    pub time: Timestamp,
    pub event: IncidentKind,
    /// All players that share the server, or the players of the game that an overload interrupted.
    pub players: Vec<String>,
    /// The id of the game, or of the trial (one question about a fixed position), during which the
    /// incident was noticed. This is `None` before the first game or trial.
    pub game: Option<u64>,
    pub detail: String,
    /// If a reply was thrown away because its server was at fault, this holds the reply's text and
    /// other data.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub voided: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum IncidentKind {
    Start,
    /// The server was stopped to make room for another model, or to be started again in a clean
    /// state.
    Stop,
    /// A request failed because of the server, and will be retried.
    Outage,
    Restart,
    /// A server that the runner cannot restart is answering again.
    Back,
    /// A game or trial was left unfinished because its server failed.
    Postponed,
    /// The server refused a field of the request, which is no longer sent.
    Adapt,
    /// A player ran out of time because the machine was overloaded, so its game did not count.
    Overload,
}

impl IncidentKind {
    pub fn word(self) -> &'static str {
        self.into()
    }
}

type IncidentHook = Box<dyn Fn(&Incident) + Send + Sync>;

pub struct IncidentLog {
    lines: Mutex<SyncedLines>,
    /// The hook that is called with each incident after it has been written.
    hook: IncidentHook,
}

impl IncidentLog {
    pub fn open(run: &TrackedPath, hook: IncidentHook) -> anyhow::Result<Self> {
        let lines = SyncedLines::at(run.join(INCIDENTS_FILE));
        lines.read_and_repair(FIX, |_: Incident| {})?;
        Ok(Self { lines: Mutex::new(lines), hook })
    }

    pub fn append(&self, incident: &Incident) -> anyhow::Result<()> {
        self.lines.lock().unwrap().append(incident).inspect(|()| (self.hook)(incident))
    }
}

pub fn read_incidents(run: &Path, mut each: impl FnMut(Incident)) -> anyhow::Result<()> {
    let path = run.join(INCIDENTS_FILE);
    let forward = |incident, _| {
        each(incident);
        Ok(())
    };
    super::lines::read_lines(&path, FIX, forward).map(drop)
}
