//! One model server, shared by all players and games that name it.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use aireversi_chat::{Client, Error};
use aireversi_vision::Constraint;
use serde_json::{Map, Value};
use tokio::process::Command;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep, timeout};

use super::llama::Llama;
use super::probes::{Prober, Standard};
use super::{Surroundings, Tenant};
use crate::plan::{Model, ModelHost, Restart};
use crate::process::run_apart;
use crate::record::{Incident, IncidentKind};

/// llama-server lists its model at once even while it computes, unless it is frozen.
const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Server {
    pub model: Model,
    /// All who share it. The first gives it its name.
    pub(super) players: Vec<String>,
    sees_images: bool,
    takes_temperature: bool,
    around: Arc<Surroundings>,
    pub(super) slots: Semaphore,
    /// Held through every probe and restart, so that many games cause only one.
    pub(super) state: Mutex<State>,
    /// What was found to work, by the shape of the answer.
    pub constraints: Mutex<HashMap<String, Constraint>>,
    /// Games in play that need it.
    pub(super) users: AtomicU32,
    /// Games left unfinished since its last sound answer.
    pub(super) lost_in_a_row: AtomicU32,
    /// When one that cannot be restarted was last found to stay down. `None` while it is up.
    pub(super) missed: std::sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
pub(super) struct State {
    /// `None` until it has passed its probes, and again from when it fails one.
    pub session: Option<Session>,
    /// Rises with each session, so that a game can tell that its own has been replaced.
    pub generation: u64,
    pub standard: Option<Standard>,
    /// Whether the next start follows a breakage.
    broken: bool,
    /// A process that has been started, and may not have passed its probes yet.
    process: Option<Llama>,
}

pub(super) struct Session {
    pub endpoint: String,
    pub prober: Arc<Prober>,
}

impl Server {
    pub(super) fn new(sharers: &[&Tenant], model: &Model, around: Arc<Surroundings>) -> Self {
        Self {
            model: model.clone(),
            players: sharers.iter().map(|tenant| tenant.name.clone()).collect(),
            sees_images: sharers.iter().any(|tenant| tenant.sees_images),
            takes_temperature: sharers.iter().all(|tenant| tenant.takes_temperature),
            around,
            slots: Semaphore::new(model.slots as usize),
            state: Mutex::default(),
            constraints: Mutex::default(),
            users: AtomicU32::new(0),
            lost_in_a_row: AtomicU32::new(0),
            missed: None.into(),
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.players[0]
    }

    /// How the fresh server did on its probes.
    pub async fn standard(&self) -> Option<String> {
        self.state.lock().await.standard.map(|standard| standard.to_string())
    }

    pub(super) fn can_be_restarted(&self) -> bool {
        !matches!(self.model.host, ModelHost::Remote { restart: None, .. })
    }

    /// Starts or restarts it, and proves it sound. The outer error is the record's.
    pub(super) async fn bring_up(
        &self,
        state: &mut State,
        game: Option<u64>,
    ) -> anyhow::Result<Result<(), Error>> {
        let (name, started) = (self.name(), Instant::now());
        let restarts = self.can_be_restarted() && std::mem::take(&mut state.broken);
        let launches = restarts || (self.model.is_managed() && state.process.is_none());
        if launches {
            tracing::info!(
                "{} the server of {name}",
                if restarts { "restarting" } else { "starting" }
            );
        }
        let outcome = self.open_session(state, restarts).await;
        let is_back = outcome.is_ok() && std::mem::take(&mut state.broken);
        if is_back {
            tracing::info!("the server of {name} is back");
        }
        if is_back && self.missed.lock().unwrap().take().is_some() {
            self.lost_in_a_row.store(0, Ordering::Relaxed);
        }
        if launches || is_back {
            let detail = match &outcome {
                Ok(()) => {
                    format!("it passed its probes after {:.1} s", started.elapsed().as_secs_f64())
                }
                Err(error) => error.to_string(),
            };
            let launch = if restarts { IncidentKind::Restart } else { IncidentKind::Start };
            self.note(if is_back { IncidentKind::Back } else { launch }, game, detail, Map::new())?;
        }
        Ok(outcome)
    }

    async fn open_session(&self, state: &mut State, restarts: bool) -> Result<(), Error> {
        let endpoint = match (&self.model.host, &state.process) {
            (ModelHost::Managed(_), Some(llama)) => llama.endpoint.clone(),
            (ModelHost::Managed(managed), None) => {
                let started = Llama::start(&self.model, managed, self.name(), &self.around).await;
                // What fails to load the first time is a wrong set-up; later, perhaps a lack of memory.
                let never_worked = state.standard.is_none();
                let llama = started.map_err(|error| {
                    if never_worked { Error::Refused(error.to_string()) } else { error }
                })?;
                state.process.insert(llama).endpoint.clone()
            }
            (ModelHost::Remote { url, .. }, _) => url.clone(),
        };
        let prober =
            Prober::new(Client::new(&endpoint, self.model.client.clone())?, self.takes_temperature);
        if let ModelHost::Remote { restart: Some(restart), .. } = &self.model.host
            && restarts
        {
            let restarted =
                timeout(self.model.load_timeout.0, self.restart_by(restart, prober.client())).await;
            restarted.map_err(|_| {
                Error::Failed(format!(
                    "it was not back {} after its restart command",
                    self.model.load_timeout
                ))
            })??;
        }
        match state.standard {
            Some(standard) => prober.hold_to(standard).await?,
            None => state.standard = Some(prober.calibrate(self.sees_images).await?),
        }
        state.generation += 1;
        state.session = Some(Session { endpoint, prober: prober.into() });
        Ok(())
    }

    async fn restart_by(
        &self,
        Restart { command: words, cwd }: &Restart,
        client: &Client,
    ) -> Result<(), Error> {
        let mut command = Command::new(&words[0]);
        // A daemon that it leaves behind must hold no pipe of ours.
        command
            .args(&words[1..])
            .current_dir(cwd)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        self.around.hide_keys(&mut command, Some(&self.model));
        match run_apart(&mut command).await {
            Ok(status) if status.success() => {}
            Ok(status) => {
                return Err(Error::Failed(format!("its restart command failed ({status})")));
            }
            Err(error) => {
                return Err(Error::Failed(format!(
                    "its restart command could not be run: {error}"
                )));
            }
        }
        while let Err(Error::Failed(_) | Error::Unreachable(_)) = client.models(HEARTBEAT).await {
            sleep(Duration::from_millis(250)).await;
        }
        Ok(())
    }

    /// Probes the present session.
    pub(super) async fn examine(&self, state: &State) -> Result<(), Error> {
        let (session, standard) =
            state.session.as_ref().zip(state.standard).expect("it has started");
        if state.has_died() {
            return Err(Error::Failed("its process has ended".to_owned()));
        }
        if self.model.is_managed() {
            let patience = HEARTBEAT.min(Duration::from_millis(self.model.client.timeout_ms));
            let listed = session.prober.client().models(patience).await;
            listed
                .map_err(|error| Error::Failed(format!("it does not list its model: {error}")))?;
        }
        session.prober.hold_to(standard).await
    }

    /// Ends the session of a broken server, and returns what its process left.
    pub(super) async fn condemn(&self, state: &mut State) -> anyhow::Result<Option<String>> {
        state.broken = true;
        self.stop(state).await
    }

    /// Stops a managed one. Any is probed afresh before its next question.
    pub async fn unload(&self, why: String) -> anyhow::Result<()> {
        match self.stop(&mut *self.state.lock().await).await? {
            Some(_) => self.note(IncidentKind::Stop, None, why, Map::new()),
            None => Ok(()),
        }
    }

    pub(super) async fn stop(&self, state: &mut State) -> anyhow::Result<Option<String>> {
        state.session = None;
        let Some(llama) = state.process.take() else { return Ok(None) };
        let remains = llama.stop().await;
        anyhow::ensure!(
            remains.is_gone,
            "the server of {} outlives SIGKILL; its device driver may be stuck",
            self.name()
        );
        Ok(Some(remains.account))
    }

    pub(super) fn note(
        &self,
        event: IncidentKind,
        game: Option<u64>,
        detail: String,
        voided: Map<String, Value>,
    ) -> anyhow::Result<()> {
        let incident = Incident {
            time: jiff::Timestamp::now(),
            event,
            players: self.players.clone(),
            game,
            detail,
            voided,
        };
        self.around.incidents.as_ref().map_or(Ok(()), |log| log.append(&incident))
    }
}

impl State {
    /// The port of a process that has ended may be a stranger's by now.
    pub fn has_died(&self) -> bool {
        self.process.as_ref().is_some_and(|llama| !llama.is_running())
    }
}
