//! One llama-server process, from its start to the proof that it is gone.

mod command;
mod outside_settings;

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use aireversi_chat::{Client, Error};
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::ModelUser;
use super::spawn_env::SpawnEnv;
use crate::process::{Drain, Group, TrackedPath};
use crate::text::indented;

const MAX_PORT_TRIES: u32 = 5;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// With a request open, or after SIGSTOP, the server ignores SIGTERM.
const STOP_GRACE: Duration = Duration::from_secs(1);

/// Dropping this ends the process.
pub struct LlamaProcess {
    pub endpoint: String,
    /// Nothing is sent on this channel: the owning task ends the process when it closes.
    keep_alive: oneshot::Sender<()>,
    owner: JoinHandle<ExitReport>,
}

/// What is known of a process that was told to stop, or ended by itself.
pub struct ExitReport {
    pub is_gone: bool,
    /// How it ended, with the end of its log. This completes "The process ...".
    pub description: String,
}

enum StartError {
    PortTaken,
    Other(Error),
}

impl From<Error> for StartError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl LlamaProcess {
    /// Returns once the server has loaded, and has proved to be this very process.
    pub async fn start(user: &ModelUser, thinks: bool, env: &SpawnEnv) -> Result<Self, Error> {
        for _ in 0..MAX_PORT_TRIES {
            match Self::start_on_free_port(user, thinks, env).await {
                Ok(process) => return Ok(process),
                Err(StartError::Other(error)) => return Err(error),
                Err(StartError::PortTaken) => tracing::warn!(
                    "another program took the port of {}'s server; trying another",
                    user.name
                ),
            }
        }
        Err(Error::Fatal(format!(
            "another program answered on each of {MAX_PORT_TRIES} ports that llama-server was given"
        )))
    }

    async fn start_on_free_port(
        user: &ModelUser,
        thinks: bool,
        env: &SpawnEnv,
    ) -> Result<Self, StartError> {
        let model = &user.model;
        let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|it| it.local_addr());
        let port = free.map_err(|error| Error::Failed(format!("no port is free: {error}")))?.port();
        // Only the child is told this name, so only the child can answer with it.
        let alias = format!("aireversi-{:016x}", RandomState::new().hash_one(port));
        let mut command = command::build(model, port, &alias, thinks)?;
        env.hide_keys(&mut command, None);
        let log = env.logs.as_ref().map(|logs| logs.join(format!("{}.server.log", user.name)));
        let (keep_alive, dropped) = oneshot::channel();
        // A child dies with the thread that started it, so it is started on the one that lasts.
        let owner = env.main_runtime.spawn(own(command, log, dropped));
        let process = Self { endpoint: format!("http://127.0.0.1:{port}/v1"), keep_alive, owner };

        let client = Client::new(&process.endpoint, model.client.clone())?;
        let deadline = Instant::now() + model.load_timeout.0;
        while process.is_running() && Instant::now() < deadline {
            match timeout(POLL_TIMEOUT, client.models()).await {
                Ok(Ok(names)) if names.contains(&alias) => return Ok(process),
                Ok(Ok(_) | Err(Error::Fatal(_) | Error::BadRequest(_))) => {
                    process.stop().await;
                    return Err(StartError::PortTaken);
                }
                _ => sleep(POLL_INTERVAL).await,
            }
        }
        let is_too_slow = process.is_running();
        let exit = process.stop().await.description;
        let cause = if is_too_slow {
            let limit = model.load_timeout;
            format!("llama-server had not loaded after {limit}; raise `load_timeout` under [model]")
        } else if exit.contains("couldn't bind") {
            return Err(StartError::PortTaken);
        } else if exit.contains("invalid argument: ") {
            "llama-server does not know a flag; correct `args`, or upgrade llama.cpp".to_owned()
        } else {
            "llama-server did not start".to_owned()
        };
        Err(Error::Failed(format!("{cause}. It {exit}")).into())
    }

    pub fn is_running(&self) -> bool {
        !self.owner.is_finished()
    }

    pub async fn stop(self) -> ExitReport {
        drop(self.keep_alive);
        self.owner.await.expect("the task neither panics nor is cancelled")
    }
}

/// The one task that owns the process.
async fn own(
    mut command: Command,
    log: Option<TrackedPath>,
    dropped: oneshot::Receiver<()>,
) -> ExitReport {
    let mut group = match Group::spawn(&mut command) {
        Ok(group) => group,
        Err(error) => {
            return ExitReport { is_gone: true, description: format!("could not be run: {error}") };
        }
    };
    let mut stdout = Drain::start(group.leader.stdout.take().expect("it is piped"), log.clone());
    let mut stderr = Drain::start(group.leader.stderr.take().expect("it is piped"), log);
    let mut report = tokio::select! {
        biased;
        status = group.exit() => ExitReport {
            is_gone: true,
            description: status.map_or("ended".to_owned(), |status| format!("ended ({status})")),
        },
        _ = dropped => ExitReport {
            is_gone: group.terminate_gracefully(STOP_GRACE).await,
            description: "was stopped".to_owned(),
        },
    };
    let log = format!("{}\n{}", stdout.finish().await, stderr.finish().await);
    if !log.trim().is_empty() {
        report.description += &format!(". Its log ends:\n{}", indented(log.trim()));
    }
    report
}
