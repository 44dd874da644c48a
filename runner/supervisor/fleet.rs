//! All servers of a run, and which of them are in memory.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::process::Command;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, MutexGuard, Notify};

use super::Server;
use crate::plan::{Entrant, Model};
use crate::record::IncidentLog;

/// What every process of a run is started with.
pub struct Surroundings {
    /// Where their standard error is kept, if anywhere.
    pub logs: Option<PathBuf>,
    pub(super) incidents: Option<IncidentLog>,
    /// The event loop of the thread that outlives all others.
    pub(super) home: Handle,
    /// The environment variables that hold the players' keys.
    key_variables: Vec<String>,
}

/// Someone who asks a model.
pub struct Tenant {
    pub name: String,
    pub model: Model,
    pub sees_images: bool,
    pub takes_temperature: bool,
}

pub struct Fleet {
    pub around: Arc<Surroundings>,
    servers: Vec<Server>,
    most_loaded: usize,
    /// The managed servers that have room, by index, the one needed last at the end.
    loaded: Mutex<Vec<usize>>,
    released: Notify,
}

/// The turn to begin a game. Games get their servers in the order of their turns.
pub struct Admission<'a> {
    fleet: &'a Fleet,
    loaded: MutexGuard<'a, Vec<usize>>,
}

/// Keeps a game's servers from being unloaded.
pub struct Lease<'a> {
    fleet: &'a Fleet,
    servers: Vec<usize>,
}

impl Tenant {
    /// Those of the players that have a model.
    pub fn among(players: &[Entrant]) -> Vec<Self> {
        let tenant = |player: &Entrant| {
            Some(Self {
                name: player.name.clone(),
                model: player.model.clone()?,
                sees_images: player.view.is_some(),
                takes_temperature: player.options.get("temperatures").is_none_or(|list| list != ""),
            })
        };
        players.iter().filter_map(tenant).collect()
    }
}

impl Surroundings {
    /// Leaves a process only the key of its `own` model.
    pub fn hide_keys(&self, command: &mut Command, own: Option<&Model>) {
        let own = own.and_then(|model| model.client.api_key_env.as_ref());
        for variable in self.key_variables.iter().filter(|&variable| Some(variable) != own) {
            command.env_remove(variable);
        }
    }
}

impl Fleet {
    /// Call it on the thread that outlives all others, within its event loop.
    pub fn new(
        tenants: &[Tenant],
        most_loaded: usize,
        logs: Option<PathBuf>,
        incidents: Option<IncidentLog>,
    ) -> Self {
        let key_variables =
            tenants.iter().filter_map(|it| it.model.client.api_key_env.clone()).collect();
        let around =
            Arc::new(Surroundings { logs, incidents, home: Handle::current(), key_variables });
        let mut servers = Vec::<Server>::new();
        for Tenant { model, .. } in tenants {
            if !servers.iter().any(|server| server.model.shares_server_with(model)) {
                let sharers = tenants.iter().filter(|it| it.model.shares_server_with(model));
                servers.push(Server::new(&Vec::from_iter(sharers), model, around.clone()));
            }
        }
        Self { around, servers, most_loaded, loaded: Mutex::default(), released: Notify::new() }
    }

    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    pub fn server_of(&self, name: &str) -> Option<&Server> {
        self.index_of(name).map(|index| &self.servers[index])
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        self.servers.iter().position(|server| server.players.iter().any(|own| own == name))
    }

    pub async fn admission(&self) -> Admission<'_> {
        Admission { fleet: self, loaded: self.loaded.lock().await }
    }

    pub async fn shut_down(&self) -> anyhow::Result<()> {
        for server in &self.servers {
            server.stop(&mut *server.state.lock().await).await?;
        }
        Ok(())
    }
}

impl<'a> Admission<'a> {
    /// Stops a player's managed server once nobody uses it, so that its next question meets a new one.
    pub async fn retire_server_of(&self, player: &Entrant) -> anyhow::Result<()> {
        let managed = self.fleet.server_of(&player.name).filter(|server| server.model.is_managed());
        let Some(server) = managed else { return Ok(()) };
        while server.users.load(Ordering::Acquire) > 0 {
            self.fleet.released.notified().await;
        }
        server.unload(format!("so that {} starts on a fresh one", player.name)).await
    }

    /// Waits for room for all of a game's servers at once, so that no two games can each hold
    /// half of what they need. A server is started only when it is first asked.
    pub async fn admit(
        mut self,
        players: impl IntoIterator<Item = &Entrant>,
    ) -> anyhow::Result<Lease<'a>> {
        let fleet = self.fleet;
        let mut wanted: Vec<_> =
            players.into_iter().filter_map(|player| fleet.index_of(&player.name)).collect();
        wanted.retain(|&index| fleet.servers[index].model.is_managed());
        wanted.dedup();
        self.loaded.retain(|index| !wanted.contains(index));
        while self.loaded.len() + wanted.len() > fleet.most_loaded {
            let idle = |&index: &usize| fleet.servers[index].users.load(Ordering::Acquire) == 0;
            let Some(place) = self.loaded.iter().position(idle) else {
                fleet.released.notified().await;
                continue;
            };
            let server = &fleet.servers[self.loaded.remove(place)];
            server.unload("to make room for another model".to_owned()).await?;
        }
        self.loaded.extend(&wanted);
        wanted
            .iter()
            .for_each(|&index| _ = fleet.servers[index].users.fetch_add(1, Ordering::Release));
        Ok(Lease { fleet, servers: wanted })
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        for &index in &self.servers {
            self.fleet.servers[index].users.fetch_sub(1, Ordering::Release);
            self.fleet.released.notify_one();
        }
    }
}
