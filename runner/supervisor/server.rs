//! Holds the state of one model server, which all players and games that use it share, and starts,
//! restarts and stops that server.
//!
//! A *managed* server is a llama-server that the runner starts itself, and a *hosted* model runs at
//! a paid service. A *health probe* is a simple question with a known answer, which shows whether
//! the server works. A *constraint* is a request field that forces the reply into JSON.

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
use super::thinkers::Thinkers;
use super::throttle::Throttle;
use super::upstream::Upstreams;
use super::{Activity, Caller, ModelUser};
use crate::arbiter::Failure;
use crate::plan::{Managed, Model, ModelHost, Restart};
use crate::process::run_detached;
use crate::record::{History, Identity, Incident, IncidentKind};
use crate::secrets::{expand_variables, masked};

/// How often a server is asked whether it is back, after its `restart` command has run.
const RESTART_POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The lowest token limit for a health probe or a constraint test of a hosted model. It applies
/// even if all users of the server set a lower `max_tokens`.
const MIN_TEST_TOKENS: u32 = 4096;

pub struct Server {
    /// The users that share the server, which are usually players. Messages call the server by the
    /// name of the first user.
    pub(super) users: Vec<ModelUser>,
    pub(super) shared: Arc<Shared>,
    /// One permit for each request that may be sent to the server at the same time.
    pub(super) slots: Semaphore,
    pub(super) throttle: Throttle,
    /// The server's process and health. The lock is held during every health probe and restart, so
    /// that a fault that several games notice causes only one restart.
    pub(super) state: Mutex<State>,
    /// What has been learned about the server, such as its kind and the fields that it refuses.
    pub(super) dialect: sync::Mutex<Dialect>,
    /// The model that first answered in this run. The run stops if a different model answers later.
    pub(super) identity: sync::Mutex<Identity>,
    pub(super) replies: sync::Mutex<ReplyStats>,
    pub(super) thinkers: sync::Mutex<Thinkers>,
    pub(super) upstreams: sync::Mutex<Upstreams>,
    /// The kind of constrained decoding that was found to work. The key is made from the player
    /// settings that affect this choice, such as the answer's schema and `thinking`.
    pub constraints: Mutex<HashMap<String, Constraint>>,
    /// The constraint with which each player was asked before the run was resumed.
    pub earlier_constraints: HashMap<String, Constraint>,
    /// The number of games in progress that need the server.
    pub(super) leases: AtomicU32,
    /// Whether the server answered before the run was resumed.
    pub(super) has_worked_earlier: bool,
    /// Whether the server has answered the image probe (the health probe with a picture) correctly
    /// in this run, even before a resume. If so, a later wrong answer shows that it has gone blind:
    /// it no longer processes pictures. This stays false for a hosted model.
    pub(super) passed_image_check: AtomicBool,
    /// The number of games that were left unfinished since the server last answered a question.
    pub(super) postponed_in_a_row: AtomicU32,
    /// The time at which the server was last found down, or `None` while it is up. It is set only
    /// for a server that cannot be restarted.
    pub(super) down_at: sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
pub(super) struct State {
    /// The current session. It is `None` until the server has passed its health probes, and again
    /// after the server has failed a probe or has been stopped.
    pub session: Option<Arc<Session>>,
    /// The results of the first health probes, or `None` if the server has never passed them.
    pub baseline: Option<HealthBaseline>,
    /// The time at which the last successful health check began.
    pub healthy_at: Option<Instant>,
    /// Whether the server was found broken, so that its next start counts as a restart.
    is_broken: bool,
    /// The process of a managed server. It may not have passed its health probes yet.
    process: Option<LlamaProcess>,
}

/// A period in which a server is considered healthy. It begins when the server passes its health
/// probes, and ends when the server is found broken or is stopped.
pub(super) struct Session {
    pub client: Client,
    pub baseline: HealthBaseline,
    /// Whether the server has given a usable reply in this session, not counting the replies to
    /// health probes and constraint tests.
    pub has_answered: AtomicBool,
    /// Whether the session ended because the server failed the image probe.
    pub has_gone_blind: AtomicBool,
}

/// The reason why starting a server or checking its health did not succeed.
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
            thinkers: Thinkers::new(&users, history).into(),
            upstreams: Upstreams::new(&users, history).into(),
            constraints: Mutex::default(),
            earlier_constraints: constraints.collect(),
            leases: AtomicU32::new(0),
            // A player's `thinking` is known once it has answered a question.
            has_worked_earlier: earlier().any(|(_, it)| it.thinking.is_some()),
            passed_image_check: earlier().any(|(_, it)| it.passed_image_check).into(),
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

    /// Describes how the server answered its first health probes. Returns `None` if it has not
    /// passed them yet.
    pub async fn describe_health(&self) -> Option<String> {
        self.state.lock().await.baseline.map(|baseline| baseline.to_string())
    }

    /// Returns whether the model is expected to think, given the `thinking` setting `asked`. With
    /// no setting, a model is expected to think if it is hosted or thought in its first health
    /// probe.
    pub async fn may_think(&self, asked: Option<Thinking>) -> bool {
        let has_thought = self.state.lock().await.baseline.is_some_and(|it| it.thinks);
        asked.map_or(has_thought || self.model().is_hosted(), |it| it != Thinking::Off)
    }

    /// Returns whether any server of the run is doing something that meets the condition.
    pub fn has_activity(&self, condition: impl Fn(&Activity) -> bool) -> bool {
        self.shared.activity.any(condition)
    }

    /// Returns the base request for a health probe or a constraint test.
    ///
    /// The request has no token limit, unless the model is hosted and all its users set a limit. A
    /// paid service may refuse an unlimited request, because its maximum cost could exceed the
    /// account's credit.
    pub fn test_request(&self) -> ChatRequest<'static> {
        let limit =
            self.users.iter().try_fold(MIN_TEST_TOKENS, |max, it| Some(max.max(it.max_tokens?)));
        ChatRequest {
            temperature: self.users.iter().all(|user| user.sends_temperature).then_some(0.0),
            max_tokens: limit.filter(|_| self.model().is_hosted()),
            ..ChatRequest::default()
        }
    }

    /// Returns the `thinking` setting for health probes, which is the lowest setting of any user of
    /// the server. Returns `None` for a managed server, where thinking is off by default.
    pub(super) fn least_thinking(&self) -> Option<Thinking> {
        let least = self.users.iter().filter_map(|user| user.thinking).min();
        least.filter(|_| !self.model().is_managed())
    }

    pub(super) fn can_be_restarted(&self) -> bool {
        !matches!(self.model().host, ModelHost::Remote { restart: None, .. })
    }

    /// Starts or restarts the server if necessary, and sends the health probes. If the server
    /// passes them, `state` has a new session.
    pub(super) async fn bring_up(
        &self,
        state: &mut State,
        caller: &Caller<'_>,
    ) -> Result<(), ServerError> {
        let name = self.name();
        let started = Instant::now();
        let restarts = self.can_be_restarted() && std::mem::take(&mut state.is_broken);
        let launches = restarts || (self.model().is_managed() && state.process.is_none());
        let was_loaded = launches && self.take_idle_process(state).await;
        if launches && !was_loaded {
            tracing::info!(
                "{} the server of {}",
                if restarts { "restarting" } else { "starting" },
                caller.player
            );
        }
        let outcome = self.open_session(state, caller, restarts).await;
        // `is_broken` is still set here only if the server cannot be restarted.
        let is_back = outcome.is_ok() && std::mem::take(&mut state.is_broken);
        if is_back {
            tracing::info!("the server of {name} is back");
            if self.down_at.lock().unwrap().take().is_some() {
                self.postponed_in_a_row.store(0, Ordering::Relaxed);
            }
        }
        let detail = match &outcome {
            Ok(()) => {
                let origin =
                    if was_loaded { "was still loaded from an earlier game, and " } else { "" };
                let seconds = started.elapsed().as_secs_f64();
                format!("it {origin}passed its probes after {seconds:.1} s")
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

    /// Takes over the process that an earlier run has left loaded. Returns whether there was one.
    async fn take_idle_process(&self, state: &mut State) -> bool {
        let Shared { idle_servers, models, env, .. } = &*self.shared;
        let Some(idle_servers) = idle_servers.as_ref().filter(|_| self.model().is_managed()) else {
            return false;
        };
        let thinks = self.needs_room_to_think(state);
        let Some(process) = idle_servers.take(self.model(), thinks, models).await else {
            return false;
        };
        process.log.redirect(env.server_log(self.name()));
        state.process = Some(process);
        true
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
                let had_room = state.process.as_ref().is_some_and(|it| it.has_room_to_think);
                state.baseline = Some(baseline);
                // The health probe may show that the model thinks although it was told not to. A
                // managed server must then be started again with a larger context, unless the user
                // has set the size.
                let is_context_fixed = self.model().managed().is_none_or(Managed::sets_context);
                if self.needs_room_to_think(state) && !had_room && !is_context_fixed {
                    tracing::info!("{} thinks, so its server gets a larger context", self.name());
                    self.stop(state).await?;
                    client = self.connect(state, caller, false).await?;
                    HealthProbe::new(self, &client, caller).check(baseline).await?;
                }
                baseline
            }
        };
        state.session = Some(Arc::new(Session {
            client,
            baseline,
            has_answered: false.into(),
            has_gone_blind: false.into(),
        }));
        Ok(())
    }

    fn needs_room_to_think(&self, state: &State) -> bool {
        state.baseline.is_some_and(|baseline| baseline.thinks)
            || self.users.iter().any(|user| user.thinking.is_some_and(|it| it != Thinking::Off))
    }

    /// Returns a client for the server. This first starts a managed server that is not running. If
    /// `restarts` is set, it first runs the `restart` command of a server with a URL.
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
                // If the first start fails, the set-up is wrong and retrying cannot help. A later
                // start may fail only because memory is short for a while, so it is retried.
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
        // The command gets no pipes to the runner, because a daemon that it starts would inherit
        // them and keep them open.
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

    /// Detects the kind of server, and asks it what the model supports. Fails if a user sends
    /// pictures and the server says that the model cannot see them.
    async fn learn_dialect(&self, client: &Client, caller: &Caller<'_>) -> Result<(), ServerError> {
        let is_managed = self.model().is_managed();
        let provider = if is_managed { Provider::Llama } else { Provider::detect(client).await };
        // An error is ignored here. If the server is down or rejects the API key, the health probe
        // that follows reports that more clearly.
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

    /// Marks a request field as unsupported, and logs the change. Later requests leave the field
    /// out, or send it in another form.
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

    /// Marks the server as broken, ends its session, and stops its process if it is managed.
    /// Returns a description of how that process ended.
    pub(super) async fn mark_broken(&self, state: &mut State) -> anyhow::Result<Option<String>> {
        state.is_broken = true;
        self.stop(state).await
    }

    /// Ends the session, so that the server's health is checked again before its next question. A
    /// managed server is also stopped, and `why` is logged as the reason.
    pub async fn unload(&self, why: String) -> anyhow::Result<()> {
        match self.stop(&mut *self.state.lock().await).await? {
            Some(_) => self.record_incident(IncidentKind::Stop, None, why, Map::new()),
            None => Ok(()),
        }
    }

    /// Stops the server at the end of a run, unless it is healthy and may stay loaded.
    pub(super) async fn shut_down(&self) -> anyhow::Result<()> {
        let mut state = self.state.lock().await;
        if let Some(idle_servers) = &self.shared.idle_servers
            && state.session.is_some()
            && let Some(process) = state.process.take()
        {
            idle_servers.keep(self.model(), process).await;
        }
        self.stop(&mut state).await.map(drop)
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
    /// Returns whether the managed process has ended by itself. No more requests may then be sent
    /// to its port, because another program may have taken that port.
    pub fn has_died(&self) -> bool {
        self.process.as_ref().is_some_and(|process| !process.is_running())
    }

    /// Returns whether `session` is still the server's current session.
    pub fn is_current(&self, session: &Arc<Session>) -> bool {
        self.session.as_ref().is_some_and(|current| Arc::ptr_eq(current, session))
    }
}
