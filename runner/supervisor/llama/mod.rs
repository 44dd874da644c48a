//! Starts a process of llama-server (the model server of llama.cpp), waits until it has loaded its
//! model, and later stops it and confirms that it has ended.

mod command;
mod outside_settings;

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, SystemTime};

use aireversi_chat::{Client, Error};
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::ModelUser;
use super::spawn_env::SpawnEnv;
use crate::plan::Model;
use crate::process::{Drain, Group, SharedLog};
use crate::text::indented;

/// The number of ports to try, if other programs keep taking the chosen port first.
const MAX_PORT_TRIES: u32 = 5;
/// The pause between two requests that ask a starting server whether it has loaded its model.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The time limit for each of those requests.
const POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// How long the server gets to exit after SIGTERM, before it is killed. The wait is short because
/// the server ignores SIGTERM while it has a request open or is suspended.
const STOP_GRACE: Duration = Duration::from_secs(1);

/// A running llama-server. Dropping this value stops the process.
pub struct LlamaProcess {
    pub endpoint: String,
    pub log: SharedLog,
    /// Whether it was started for a model that thinks.
    pub has_room_to_think: bool,
    /// The result of `file_times` at the start.
    file_times: Vec<Option<SystemTime>>,
    /// Keeps the process alive. Nothing is ever sent on this channel. When the sender is dropped,
    /// the `owner` task stops the process.
    keep_alive: oneshot::Sender<()>,
    owner: JoinHandle<ExitReport>,
}

/// The outcome of a process that was stopped, or that ended by itself.
pub struct ExitReport {
    /// Whether the process has ended. This is `false` if it survived even SIGKILL.
    pub is_gone: bool,
    /// How the process ended, followed by the end of its log. The text is worded to follow "The
    /// process", as in "was stopped".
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
    /// Starts the server, and waits until it has loaded its model. This also verifies that the
    /// program that answers on the port is the process that was started. `user` is one of the
    /// players that use the model, and supplies the model's settings. `thinks` says that the model
    /// reasons before it answers, in which case the server gets a larger context by default.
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
        // The model gets a random name that only the new process knows. A server that lists this
        // name therefore cannot be another program on the same port.
        let alias = format!("aireversi-{:016x}", RandomState::new().hash_one(port));
        let mut command = command::build(model, port, &alias, thinks)?;
        env.hide_keys(&mut command, None);
        let log = SharedLog::at(env.server_log(&user.name));
        let file_times = file_times(model);
        let (keep_alive, dropped) = oneshot::channel();
        // A child process is killed when the thread that started it ends. So the server is started
        // on the main thread, which lasts for the whole run.
        let owner = env.main_runtime.spawn(own(command, log.clone(), dropped));
        let process = Self {
            endpoint: format!("http://127.0.0.1:{port}/v1"),
            log,
            has_room_to_think: thinks,
            file_times,
            keep_alive,
            owner,
        };

        let client = Client::new(&process.endpoint, model.client.clone())?;
        let deadline = Instant::now() + model.load_timeout.0;
        while process.is_running() && Instant::now() < deadline {
            match timeout(POLL_TIMEOUT, client.models()).await {
                Ok(Ok(names)) if names.contains(&alias) => return Ok(process),
                // Another list of models, or a refusal, can only come from another program.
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

    /// Returns whether the process is running, and the files of `model` are those that it loaded.
    pub fn is_current(&self, model: &Model) -> bool {
        self.is_running() && self.file_times == file_times(model)
    }

    pub async fn stop(self) -> ExitReport {
        drop(self.keep_alive);
        self.owner.await.expect("the task neither panics nor is cancelled")
    }
}

/// Returns when each file that the server may load was last changed. Any argument may name one.
fn file_times(model: &Model) -> Vec<Option<SystemTime>> {
    let managed = model.managed().expect("only a managed server is started");
    let named = [Some(&*managed.binary), managed.file(), managed.mmproj.as_deref()];
    let arguments = managed.cwd.iter().flat_map(|cwd| managed.args.iter().map(|it| cwd.join(it)));
    let files = named.into_iter().flatten().map(ToOwned::to_owned).chain(arguments);
    files.map(|file| file.metadata().ok().filter(|it| it.is_file())?.modified().ok()).collect()
}

/// Runs the process until it exits or the sender of `dropped` is dropped, and collects its output.
/// This task is the only owner of the process.
async fn own(mut command: Command, log: SharedLog, dropped: oneshot::Receiver<()>) -> ExitReport {
    let mut group = match Group::spawn(&mut command) {
        Ok(group) => group,
        Err(error) => {
            return ExitReport { is_gone: true, description: format!("could not be run: {error}") };
        }
    };
    let mut stdout =
        Drain::with_shared_log(group.leader.stdout.take().expect("it is piped"), log.clone());
    let mut stderr = Drain::with_shared_log(group.leader.stderr.take().expect("it is piped"), log);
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
