//! One model server, shared by all players and games that name it.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{self, Arc};
use std::time::Duration;

use aireversi_chat::{ChatRequest, Client, Dialect, Error, Provider, Thinking};
use aireversi_vision::Constraint;
use serde_json::{Map, Value};
use tokio::process::Command;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep, timeout};

use super::activity::Phase;
use super::diagnosis::ReplyStats;
use super::health::{HealthBaseline, HealthProbe};
use super::llama::LlamaProcess;
use super::pool::Shared;
use super::throttle::Throttle;
use super::{Activity, Caller, ModelUser};
use crate::arbiter::Failure;
use crate::plan::{Managed, Model, ModelHost, Restart};
use crate::process::run_detached;
use crate::record::{History, Identity, Incident, IncidentKind};
use crate::secrets::{expand_variables, masked};

const RESTART_POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A test request to a hosted model may have this many tokens, however low its users' limit is.
const MIN_TEST_TOKENS: u32 = 4096;

pub struct Server {
    /// All who share it. The first gives it its name.
    pub(super) users: Vec<ModelUser>,
    pub(super) shared: Arc<Shared>,
    pub(super) slots: Semaphore,
    pub(super) throttle: Throttle,
    /// This is held through every health probe and restart, so that many games cause only one.
    pub(super) state: Mutex<State>,
    pub(super) dialect: sync::Mutex<Dialect>,
    /// The model that first answered in this run.
    pub(super) identity: sync::Mutex<Identity>,
    pub(super) replies: sync::Mutex<ReplyStats>,
    /// The constraint that was found to work, for each way of asking.
    pub constraints: Mutex<HashMap<String, Constraint>>,
    /// The constraint with which each player was asked before the run was resumed.
    pub earlier_constraints: HashMap<String, Constraint>,
    /// The games in play that need it.
    pub(super) leases: AtomicU32,
    /// Whether the server answered before the run was resumed.
    pub(super) has_worked_earlier: bool,
    /// The games that were left unfinished since its last good answer.
    pub(super) postponed_in_a_row: AtomicU32,
    /// When a server that cannot be restarted was last found down. This is `None` while it is up.
    pub(super) down_at: sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
pub(super) struct State {
    /// This is `None` until the server has passed its health probes, and again once it fails one.
    pub session: Option<Arc<Session>>,
    pub baseline: Option<HealthBaseline>,
    /// When the last health probe that passed was begun.
    pub healthy_at: Option<Instant>,
    /// Whether the next start follows a breakage.
    is_broken: bool,
    /// A process that has been started, and may not have passed its health probes yet.
    process: Option<LlamaProcess>,
}

/// One healthy period of a server.
pub(super) struct Session {
    pub client: Client,
    pub baseline: HealthBaseline,
    /// Whether it has given a usable reply to a real question.
    pub has_answered: AtomicBool,
}

/// Why a start or a health probe did not succeed.
pub(super) enum ServerError {
    Request(Error),
    /// The run must stop, for a reason other than the server's health.
    Stop(Failure),
}

impl From<Error> for ServerError {
    fn from(error: Error) -> Self {
        Self::Request(error)
    }
}

impl From<Failure> for ServerError {
    fn from(failure: Failure) -> Self {
        Self::Stop(failure)
    }
}

impl From<anyhow::Error> for ServerError {
    fn from(error: anyhow::Error) -> Self {
        Self::Stop(error.into())
    }
}

impl Server {
    pub(super) fn new(users: Vec<ModelUser>, history: &History, shared: Arc<Shared>) -> Self {
        let earlier =
            || users.iter().filter_map(|user| Some((&user.name, history.of(&user.name)?)));
        let unsupported = earlier().flat_map(|(_, it)| it.unsupported.clone()).collect();
        let identity = earlier().map(|(_, it)| &it.identity).find(|it| **it != Identity::default());
        let constraints = earlier()
            .filter_map(|(name, it)| Some((name.clone(), it.constraint.as_ref()?.parse().ok()?)));
        let slots = users[0].model.slots;
        Self {
            shared,
            slots: Semaphore::new(slots as usize),
            throttle: Throttle::new(slots),
            state: Mutex::default(),
            dialect: Dialect { unsupported, ..Dialect::default() }.into(),
            identity: identity.cloned().unwrap_or_default().into(),
            replies: ReplyStats::new(earlier().any(|(_, it)| it.has_complete_reply)).into(),
            constraints: Mutex::default(),
            earlier_constraints: constraints.collect(),
            leases: AtomicU32::new(0),
            has_worked_earlier: earlier().any(|(_, it)| it.thinking.is_some()),
            postponed_in_a_row: AtomicU32::new(0),
            down_at: None.into(),
            users,
        }
    }

    pub fn model(&self) -> &Model {
        &self.users[0].model
    }

    pub(super) fn name(&self) -> &str {
        &self.users[0].name
    }

    pub(super) fn user(&self, name: &str) -> &ModelUser {
        self.users.iter().find(|user| user.name == name).expect("only its users ask a server")
    }

    /// Describes how the fresh server did on its health probes.
    pub async fn describe_health(&self) -> Option<String> {
        self.state.lock().await.baseline.map(|baseline| baseline.to_string())
    }

    /// Returns whether there is reason to expect that the model thinks when it is asked so.
    pub async fn may_think(&self, asked: Option<Thinking>) -> bool {
        let has_thought = self.state.lock().await.baseline.is_some_and(|it| it.thinks);
        asked.map_or(has_thought || self.model().is_hosted(), |it| it != Thinking::Off)
    }

    /// Returns whether any server of the run is doing something that meets the condition.
    pub fn has_activity(&self, condition: impl Fn(&Activity) -> bool) -> bool {
        self.shared.activity.any(condition)
    }

    /// Returns the settings of a health probe or a constraint trial. It has no token limit, unless
    /// every user of a hosted model has one: a provider may refuse a request that could cost more
    /// than the account holds.
    pub fn test_request(&self) -> ChatRequest<'static> {
        let limit =
            self.users.iter().try_fold(MIN_TEST_TOKENS, |max, it| Some(max.max(it.max_tokens?)));
        ChatRequest {
            temperature: self.users.iter().all(|user| user.sends_temperature).then_some(0.0),
            max_tokens: limit.filter(|_| self.model().is_hosted()),
            ..ChatRequest::default()
        }
    }

    /// Returns the cheapest way of thinking that one of its users asks for. A managed server has
    /// thinking off unless it is asked for.
    pub(super) fn least_thinking(&self) -> Option<Thinking> {
        let least = self.users.iter().filter_map(|user| user.thinking).min();
        least.filter(|_| !self.model().is_managed())
    }

    pub(super) fn can_be_restarted(&self) -> bool {
        !matches!(self.model().host, ModelHost::Remote { restart: None, .. })
    }

    /// Starts or restarts the server, and proves it healthy.
    pub(super) async fn bring_up(
        &self,
        state: &mut State,
        caller: &Caller<'_>,
    ) -> Result<(), ServerError> {
        let name = self.name();
        let started = Instant::now();
        let restarts = self.can_be_restarted() && std::mem::take(&mut state.is_broken);
        let launches = restarts || (self.model().is_managed() && state.process.is_none());
        if launches {
            tracing::info!(
                "{} the server of {name}",
                if restarts { "restarting" } else { "starting" }
            );
        }
        let outcome = self.open_session(state, caller, restarts).await;
        let is_back = outcome.is_ok() && std::mem::take(&mut state.is_broken);
        if is_back {
            tracing::info!("the server of {name} is back");
            if self.down_at.lock().unwrap().take().is_some() {
                self.postponed_in_a_row.store(0, Ordering::Relaxed);
            }
        }
        let detail = match &outcome {
            Ok(()) => {
                format!("it passed its probes after {:.1} s", started.elapsed().as_secs_f64())
            }
            Err(ServerError::Request(error)) => error.to_string(),
            Err(ServerError::Stop(_)) => {
                "the run stopped before it had passed its probes".to_owned()
            }
        };
        if launches || is_back {
            let launch = if restarts { IncidentKind::Restart } else { IncidentKind::Start };
            let kind = if is_back { IncidentKind::Back } else { launch };
            self.record_incident(kind, caller.game, detail, Map::new())?;
        }
        outcome
    }

    async fn open_session(
        &self,
        state: &mut State,
        caller: &Caller<'_>,
        restarts: bool,
    ) -> Result<(), ServerError> {
        let mut client = self.connect(state, caller, restarts).await?;
        let baseline = match state.baseline {
            Some(baseline) => {
                HealthProbe::new(self, &client, caller).check(baseline).await?;
                baseline
            }
            None => {
                self.learn_dialect(&client, caller).await?;
                let baseline = HealthProbe::new(self, &client, caller).calibrate().await?;
                let had_room = self.needs_room_to_think(state);
                state.baseline = Some(baseline);
                // Some models think although they are told not to.
                let has_own_context = self.model().managed().is_none_or(Managed::sets_context);
                if self.needs_room_to_think(state) && !had_room && !has_own_context {
                    tracing::info!("{} thinks, so its server gets a larger context", self.name());
                    self.stop(state).await?;
                    client = self.connect(state, caller, false).await?;
                    HealthProbe::new(self, &client, caller).check(baseline).await?;
                }
                baseline
            }
        };
        state.session = Some(Arc::new(Session { client, baseline, has_answered: false.into() }));
        Ok(())
    }

    fn needs_room_to_think(&self, state: &State) -> bool {
        state.baseline.is_some_and(|baseline| baseline.thinks)
            || self.users.iter().any(|user| user.thinking.is_some_and(|it| it != Thinking::Off))
    }

    /// Returns a client of the server, after starting or restarting it if that is due.
    async fn connect(
        &self,
        state: &mut State,
        caller: &Caller<'_>,
        restarts: bool,
    ) -> Result<Client, Error> {
        let model = self.model();
        let endpoint = match (&model.host, &state.process) {
            (ModelHost::Managed(_), Some(process)) => &process.endpoint,
            (ModelHost::Managed(managed), None) => {
                let may_download = managed.hub_repository().is_some() && state.baseline.is_none();
                let phase = if may_download { Phase::Downloading } else { Phase::Loading };
                let _activity = self.shared.activity.begin(caller, phase);
                let thinks = self.needs_room_to_think(state);
                let started = LlamaProcess::start(&self.users[0], thinks, &self.shared.env).await;
                // A first start fails for a wrong set-up. A later one may only lack memory.
                let has_worked = state.baseline.is_some();
                let process = started.map_err(|error| {
                    if has_worked { error } else { Error::Fatal(error.to_string()) }
                })?;
                &state.process.insert(process).endpoint
            }
            (ModelHost::Remote { url, .. }, _) => {
                &expand_variables(url).map_err(|unset| Error::Fatal(unset.to_string()))?
            }
        };
        let client = Client::new(endpoint, model.client.clone())?;
        if let ModelHost::Remote { restart: Some(restart), .. } = &model.host
            && restarts
        {
            let _activity = self.shared.activity.begin(caller, Phase::Loading);
            let too_slow =
                format!("it was not back {} after its restart command", model.load_timeout);
            let restarted = timeout(model.load_timeout.0, self.run_restart(restart, &client)).await;
            restarted.map_err(|_| Error::Failed(too_slow))??;
        }
        Ok(client)
    }

    async fn run_restart(&self, restart: &Restart, client: &Client) -> Result<(), Error> {
        let mut command = Command::new(&restart.command[0]);
        // A daemon that the command leaves behind must hold no pipe of ours.
        command
            .args(&restart.command[1..])
            .current_dir(&restart.cwd)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        self.shared.env.hide_keys(&mut command, Some(self.model()));
        let status = run_detached(&mut command).await.map_err(|error| {
            Error::Failed(format!("its restart command could not be run: {error}"))
        })?;
        if !status.success() {
            return Err(Error::Failed(format!("its restart command failed ({status})")));
        }
        while client.models().await.is_err_and(|error| error.is_outage()) {
            sleep(RESTART_POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// Finds out what kind of server it is, and what that says of the model.
    async fn learn_dialect(&self, client: &Client, caller: &Caller<'_>) -> Result<(), ServerError> {
        let is_managed = self.model().is_managed();
        let provider = if is_managed { Provider::Llama } else { Provider::detect(client).await };
        // A server that is down or wants another key says so more clearly to the health probe.
        let info = provider.backend().model_info(client).await.unwrap_or_default();
        if info.has_vision == Some(false) && self.users.iter().any(|user| user.sees_images) {
            let name = &self.model().client.name;
            let fix = r#"use one that sees images, or give it the board as text with sees = "board" in a manifest"#;
            return Err(
                Error::Fatal(format!("its server says that {name} has no vision; {fix}")).into()
            );
        }
        for field in info.unsupported {
            self.stop_sending(field, "the server lists it as unsupported", caller.game)?;
        }
        let mut dialect = self.dialect.lock().unwrap();
        dialect.provider = provider;
        dialect.defaults.extend(info.defaults);
        Ok(())
    }

    /// Leaves a field out of all further requests, or sends it in another form, and records that.
    pub(super) fn stop_sending(
        &self,
        field: String,
        why: &str,
        game: Option<u64>,
    ) -> anyhow::Result<()> {
        let detail = format!("`{field}` is no longer sent: {why}");
        if !self.dialect.lock().unwrap().unsupported.insert(field) {
            return Ok(());
        }
        tracing::info!("{}: {detail}", self.name());
        self.record_incident(IncidentKind::Adapt, game, detail, Map::new())
    }

    /// Ends the session of a broken server, and returns what its process left behind.
    pub(super) async fn mark_broken(&self, state: &mut State) -> anyhow::Result<Option<String>> {
        state.is_broken = true;
        self.stop(state).await
    }

    /// Stops a managed server. Any server is probed afresh before its next question.
    pub async fn unload(&self, why: String) -> anyhow::Result<()> {
        match self.stop(&mut *self.state.lock().await).await? {
            Some(_) => self.record_incident(IncidentKind::Stop, None, why, Map::new()),
            None => Ok(()),
        }
    }

    pub(super) async fn stop(&self, state: &mut State) -> anyhow::Result<Option<String>> {
        state.session = None;
        let Some(process) = state.process.take() else { return Ok(None) };
        let exit = process.stop().await;
        anyhow::ensure!(
            exit.is_gone,
            "the server of {} outlives SIGKILL; its device driver may be stuck",
            self.name()
        );
        Ok(Some(exit.description))
    }

    pub(super) fn record_incident(
        &self,
        event: IncidentKind,
        game: Option<u64>,
        detail: String,
        voided: Map<String, Value>,
    ) -> anyhow::Result<()> {
        let players = self.users.iter().map(|user| user.name.clone()).collect();
        let incident = Incident {
            time: jiff::Timestamp::now(),
            event,
            players,
            game,
            detail: masked(detail),
            voided,
        };
        self.shared.incidents.as_ref().map_or(Ok(()), |log| log.append(&incident))
    }
}

impl State {
    /// The port of a process that has ended may be another program's by now.
    pub fn has_died(&self) -> bool {
        self.process.as_ref().is_some_and(|process| !process.is_running())
    }

    pub fn is_in(&self, session: &Arc<Session>) -> bool {
        self.session.as_ref().is_some_and(|own| Arc::ptr_eq(own, session))
    }
}
