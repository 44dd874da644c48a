//! Holds all model servers of a run, and decides which of them are loaded in memory.
//!
//! Before a game starts, it takes an [`Admission`], and exchanges that for a [`Lease`] on the
//! servers that it needs. If too many servers would then be loaded, a server without a lease is
//! stopped first.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use aireversi_chat::Thinking;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, MutexGuard, Notify, SetOnce};

use super::activity::ActivityList;
use super::budget::Budget;
use super::spawn_env::SpawnEnv;
use super::{Activity, ActivityHook, IdleServers, Server};
use crate::arbiter::{Failure, StopReason};
use crate::plan::{Limits, Model, PlayerSpec};
use crate::process::TrackedPath;
use crate::record::{History, IncidentLog, RequestLog};
use crate::secrets;

/// How often `wait_for_paid_requests` checks whether the requests have ended.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A user of a model server: a player that has a model, or a role, such as writing code, that a
/// model has in the forge (the tool in which models write programs).
#[derive(Clone)]
pub struct ModelUser {
    pub name: String,
    pub model: Model,
    pub sees_images: bool,
    pub sends_temperature: bool,
    pub thinking: Option<Thinking>,
    pub max_tokens: Option<u32>,
}

/// The settings of a [`ServerPool`]. With the defaults, the pool writes no files and has no cost or
/// token limit.
#[derive(Default)]
pub struct PoolOptions {
    /// The maximum number of managed servers (those that the runner starts) in memory at once. A
    /// value of 0 is treated as 1.
    pub max_loaded: usize,
    /// The folder for the log files of child processes.
    pub logs: Option<TrackedPath>,
    pub incidents: Option<IncidentLog>,
    pub requests: Option<RequestLog>,
    /// The requests that the run made before it was resumed.
    pub history: History,
    pub limits: Limits,
    pub on_activity: Option<ActivityHook>,
    /// The place from which managed servers are taken, and to which they go when the run ends.
    pub idle_servers: Option<Arc<IdleServers>>,
}

/// The state that all servers of a pool share.
pub(super) struct Shared {
    pub env: SpawnEnv,
    pub incidents: Option<IncidentLog>,
    pub requests: Option<RequestLog>,
    pub budget: Budget,
    pub activity: Arc<ActivityList>,
    pub idle_servers: Option<Arc<IdleServers>>,
    /// The models of all users.
    pub models: Vec<Model>,
    /// The reason why the run is stopping. Once it is set, no new request is sent.
    stopped: SetOnce<StopReason>,
}

pub struct ServerPool {
    shared: Arc<Shared>,
    servers: Vec<Server>,
    max_loaded: usize,
    /// The indices of the managed servers that are allowed to be in memory, from the least to the
    /// most recently needed.
    loaded: Mutex<Vec<usize>>,
    /// Signals that a lease has been dropped.
    released: Notify,
}

/// The exclusive right to acquire servers for the next game. Only one admission exists at a time,
/// so games get their servers in the order in which they asked.
pub struct Admission<'a> {
    pool: &'a ServerPool,
    loaded: MutexGuard<'a, Vec<usize>>,
}

/// Keeps a game's servers from being unloaded, until the lease is dropped.
pub struct Lease<'a> {
    pool: &'a ServerPool,
    servers: Vec<usize>,
}

impl ModelUser {
    /// Returns a `ModelUser` for each player that has a model.
    pub fn among(players: &[PlayerSpec]) -> Vec<Self> {
        let user = |player: &PlayerSpec| {
            Some(Self {
                name: player.name.clone(),
                model: player.model.clone()?,
                sees_images: player.view.is_some(),
                sends_temperature: player.option("temperatures") != Some(""),
                thinking: player.thinking(),
                max_tokens: player.option("max_tokens").and_then(|text| text.parse().ok()),
            })
        };
        players.iter().filter_map(user).collect()
    }
}

impl Shared {
    /// Waits for `future`, but fails as soon as the run is stopping.
    pub async fn unless_stopped<T>(&self, future: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            reason = self.stopped.wait() => Err(Failure::Stopped(reason.clone())),
            output = future => Ok(output),
        }
    }
}

impl ServerPool {
    /// Creates the pool, without starting any server yet. This must be called within the event loop
    /// of the main thread, which outlives all other threads.
    pub fn new(users: &[ModelUser], options: PoolOptions) -> Self {
        let keys = users.iter().flat_map(|user| user.model.secret_variables());
        keys.clone().for_each(secrets::register_variable);
        let shared = Arc::new(Shared {
            env: SpawnEnv {
                logs: options.logs,
                main_runtime: options
                    .idle_servers
                    .as_ref()
                    .map_or_else(Handle::current, |it| it.runtime.clone()),
                key_variables: keys.map(String::from).collect(),
            },
            incidents: options.incidents,
            requests: options.requests,
            budget: Budget::new(options.limits, &options.history),
            activity: ActivityList::new(options.on_activity),
            idle_servers: options.idle_servers,
            models: users.iter().map(|user| user.model.clone()).collect(),
            stopped: SetOnce::new(),
        });
        if !users.is_empty() {
            shared.activity.keep_refreshing();
        }
        let mut servers = Vec::<Server>::new();
        for ModelUser { model, .. } in users {
            if !servers.iter().any(|server| server.model().shares_server_with(model)) {
                let sharers = users.iter().filter(|user| user.model.shares_server_with(model));
                servers.push(Server::new(
                    sharers.cloned().collect(),
                    &options.history,
                    shared.clone(),
                ));
            }
        }
        let max_loaded = options.max_loaded.max(1);
        Self { shared, servers, max_loaded, loaded: Mutex::default(), released: Notify::new() }
    }

    pub fn env(&self) -> &SpawnEnv {
        &self.shared.env
    }

    pub fn incidents(&self) -> Option<&IncidentLog> {
        self.shared.incidents.as_ref()
    }

    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    pub fn server_of(&self, name: &str) -> Option<&Server> {
        self.index_of(name).map(|index| &self.servers[index])
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.servers.iter().position(|server| server.users.iter().any(|user| user.name == name))
    }

    pub async fn admission(&self) -> Admission<'_> {
        Admission { pool: self, loaded: self.loaded.lock().await }
    }

    /// Makes every later request fail with `reason`. Requests that are in progress continue,
    /// because they have to be paid for in any case.
    pub fn stop_requests(&self, reason: StopReason) {
        let _ = self.shared.stopped.set(reason);
    }

    /// Waits until no request to a hosted model (one at a paid service) is open.
    pub async fn wait_for_paid_requests(&self) {
        let is_paid =
            |it: &Activity| self.server_of(&it.player).is_some_and(|it| it.model().is_hosted());
        if self.shared.activity.any(is_paid) {
            tracing::info!("waiting for the replies that are paid for; Ctrl-C gives them up");
        }
        while self.shared.activity.any(is_paid) {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    pub async fn shut_down(&self) -> anyhow::Result<()> {
        for server in &self.servers {
            server.shut_down().await?;
        }
        Ok(())
    }
}

impl<'a> Admission<'a> {
    /// Waits until the player's server has a free slot (capacity for one request) for one more
    /// trial, which is a question about a fixed position. If there were more trials than slots, the
    /// trials would take turns in the slots. The server would then have to encode the picture again
    /// for each attempt.
    pub async fn wait_for_slot(&self, player: &PlayerSpec) {
        if let Some(server) = self.pool.server_of(&player.name) {
            self.wait_for_fewer_leases(server, server.model().slots).await;
        }
    }

    /// Waits until no game uses the player's managed server, and then stops the server. The
    /// player's next question therefore goes to a newly started server.
    pub async fn stop_server_of(&self, player: &PlayerSpec) -> anyhow::Result<()> {
        let managed = self.pool.server_of(&player.name).filter(|it| it.model().is_managed());
        let Some(server) = managed else { return Ok(()) };
        self.wait_for_fewer_leases(server, 1).await;
        server.unload(format!("so that {} starts on a fresh one", player.name)).await
    }

    async fn wait_for_fewer_leases(&self, server: &Server, count: u32) {
        while server.leases.load(Ordering::Acquire) >= count {
            self.pool.released.notified().await;
        }
    }

    /// Waits until all servers that the players need can be in memory, and returns a lease on them.
    /// Idle servers are stopped to make room.
    ///
    /// The servers are leased all at once, so that two games cannot each hold a server that the
    /// other is waiting for. This does not start a server: its first request does.
    pub async fn admit(
        mut self,
        players: impl IntoIterator<Item = &PlayerSpec>,
    ) -> anyhow::Result<Lease<'a>> {
        let pool = self.pool;
        let mut wanted =
            Vec::from_iter(players.into_iter().filter_map(|it| pool.index_of(&it.name)));
        wanted.dedup();
        let mut managed = wanted.clone();
        managed.retain(|&index| pool.servers[index].model().is_managed());
        self.loaded.retain(|index| !managed.contains(index));
        while self.loaded.len() + managed.len() > pool.max_loaded {
            let is_idle = |&index: &usize| pool.servers[index].leases.load(Ordering::Acquire) == 0;
            let Some(place) = self.loaded.iter().position(is_idle) else {
                pool.released.notified().await;
                continue;
            };
            let server = &pool.servers[self.loaded.remove(place)];
            server.unload("to make room for another model".to_owned()).await?;
        }
        self.loaded.extend(managed);
        for &index in &wanted {
            pool.servers[index].leases.fetch_add(1, Ordering::Release);
        }
        Ok(Lease { pool, servers: wanted })
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        for &index in &self.servers {
            self.pool.servers[index].leases.fetch_sub(1, Ordering::Release);
            self.pool.released.notify_one();
        }
    }
}
