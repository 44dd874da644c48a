//! Keeps managed servers loaded between runs, so that the next game of `serve` need not load its
//! model again.
//!
//! Only the process is kept. Each run still has its own [`Server`](super::Server), which probes the
//! process before it trusts it, writes to that run's folder, and counts towards its limits.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use super::llama::LlamaProcess;
use crate::plan::Model;

pub struct IdleServers {
    /// The event loop on which the servers are started. Its thread must outlive all the runs.
    pub(super) runtime: Handle,
    /// How long a server stays loaded without being used.
    max_idle: Duration,
    /// The lock is held while a server is stopped, so that its memory is free before another model
    /// is loaded.
    servers: Mutex<Vec<Idle>>,
}

struct Idle {
    model: Model,
    process: LlamaProcess,
    until: Instant,
}

impl IdleServers {
    pub fn new(runtime: Handle, max_idle: Duration) -> Arc<Self> {
        Arc::new(Self { runtime, max_idle, servers: Mutex::default() })
    }

    /// Takes over a healthy server from a run that has ended.
    pub(super) async fn keep(self: &Arc<Self>, model: &Model, process: LlamaProcess) {
        process.log.redirect(None);
        let until = Instant::now() + self.max_idle;
        self.servers.lock().await.push(Idle { model: model.clone(), process, until });
        let idle_servers = self.clone();
        self.runtime.spawn(async move {
            sleep_until(until).await;
            stop_if(&mut *idle_servers.servers.lock().await, |idle| idle.until <= until).await;
        });
    }

    /// Returns the server of `model`, if it is still fit for use. `thinks` says that it needs the
    /// larger context. All servers that the run does not need are stopped to make room: those are
    /// the ones that serve none of `run_models`.
    pub(super) async fn take(
        &self,
        model: &Model,
        thinks: bool,
        run_models: &[Model],
    ) -> Option<LlamaProcess> {
        let mut servers = self.servers.lock().await;
        let is_wanted = |idle: &Idle| idle.model.shares_server_with(model);
        let is_useless = |idle: &Idle| {
            !run_models.iter().any(|needed| needed.shares_server_with(&idle.model))
                || !idle.process.is_current(&idle.model)
                || (is_wanted(idle) && thinks && !idle.process.has_room_to_think)
        };
        stop_if(&mut servers, is_useless).await;
        let index = servers.iter().position(is_wanted)?;
        Some(servers.remove(index).process)
    }

    /// Stops all servers, and waits until they have ended. Call this outside any event loop.
    pub fn stop_all(&self) {
        self.runtime.block_on(async { stop_if(&mut *self.servers.lock().await, |_| true).await });
    }
}

async fn stop_if(servers: &mut Vec<Idle>, condition: impl Fn(&Idle) -> bool) {
    while let Some(index) = servers.iter().position(&condition) {
        let Idle { model, process, .. } = servers.remove(index);
        tracing::info!("unloading {}", model.client.name);
        if !process.stop().await.is_gone {
            tracing::warn!("its server outlives SIGKILL; its device driver may be stuck");
        }
    }
}
