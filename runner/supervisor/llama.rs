//! One llama-server process, from its start to the proof that it is gone.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::process::Stdio;
use std::time::Duration;

use aireversi_chat::{Client, Error};
use tokio::process::Command;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::Surroundings;
use crate::plan::{Managed, Model};
use crate::process::{Drain, Group, Keeping};
use crate::text::indented;

const CONTEXT_PER_SLOT: u32 = 8192;

/// Enough to keep a board's encoding through a probe. The default of 8 GiB looks like a leak.
const PROMPT_CACHE_MIB: u32 = 256;

const PORT_TRIES: u32 = 5;
const BETWEEN_POLLS: Duration = Duration::from_millis(50);
const ONE_POLL: Duration = Duration::from_secs(2);

/// With a request open or after SIGSTOP, it ignores a polite signal.
const GRACE: Duration = Duration::from_secs(1);

/// Dropping it ends the process.
pub struct Llama {
    pub endpoint: String,
    /// Nothing is sent: the keeper ends the process when this is dropped.
    wanted: oneshot::Sender<()>,
    keeper: JoinHandle<Remains>,
}

/// What is known of a process that was told to stop, or ended by itself.
pub struct Remains {
    pub is_gone: bool,
    /// How it ended, and the end of its log.
    pub account: String,
}

enum NoStart {
    PortTaken,
    Other(Error),
}

impl Llama {
    /// Returns once the server has loaded, and has proved to be this very process.
    pub async fn start(
        model: &Model,
        managed: &Managed,
        name: &str,
        around: &Surroundings,
    ) -> Result<Self, Error> {
        for _ in 0..PORT_TRIES {
            match Self::start_on_free_port(model, managed, name, around).await {
                Ok(llama) => return Ok(llama),
                Err(NoStart::Other(error)) => return Err(error),
                Err(NoStart::PortTaken) => tracing::warn!(
                    "another program took the port of {name}'s server; trying another"
                ),
            }
        }
        Err(Error::Refused(format!(
            "another program answered on each of {PORT_TRIES} ports that llama-server was given"
        )))
    }

    async fn start_on_free_port(
        model: &Model,
        managed: &Managed,
        name: &str,
        around: &Surroundings,
    ) -> Result<Self, NoStart> {
        let failed = |cause: String| NoStart::Other(Error::Failed(cause));
        let free =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
        let port = free.map_err(|error| failed(format!("no port is free: {error}")))?.port();
        // Only the child is told this name, so only the child can answer with it.
        let alias = format!("aireversi-{:016x}", RandomState::new().hash_one(port));
        let mut command = command(model, managed, port, &alias);
        around.hide_keys(&mut command, None);
        let keeping = Keeping {
            log: around.logs.as_ref().map(|logs| logs.join(format!("{name}.server.log"))),
            secret: None,
        };
        let (wanted, unwanted) = oneshot::channel();
        // A child dies with the thread that started it, so it is started on the one that lasts.
        let keeper = around.home.spawn(keep(command, keeping, unwanted));
        let llama = Self { endpoint: format!("http://127.0.0.1:{port}/v1"), wanted, keeper };

        let client = Client::new(&llama.endpoint, model.client.clone()).map_err(NoStart::Other)?;
        let deadline = Instant::now() + model.load_timeout.0;
        while llama.is_running() && Instant::now() < deadline {
            match client.models(ONE_POLL).await {
                Ok(names) if names.contains(&alias) => return Ok(llama),
                Ok(_) | Err(Error::Refused(_)) => {
                    llama.stop().await;
                    return Err(NoStart::PortTaken);
                }
                Err(_) => sleep(BETWEEN_POLLS).await,
            }
        }
        let too_slow = llama.is_running();
        let Remains { account, .. } = llama.stop().await;
        Err(match too_slow {
            true => failed(format!(
                "llama-server had not loaded after {}; raise `load_timeout` under [model]. It {account}",
                model.load_timeout
            )),
            false if account.contains("couldn't bind") => NoStart::PortTaken,
            false => failed(format!("llama-server did not start. It {account}")),
        })
    }

    pub fn is_running(&self) -> bool {
        !self.keeper.is_finished()
    }

    pub async fn stop(self) -> Remains {
        drop(self.wanted);
        self.keeper.await.expect("the keeper neither panics nor is cancelled")
    }
}

fn command(model: &Model, managed: &Managed, port: u16, alias: &str) -> Command {
    let mut command = Command::new(&managed.binary);
    command.arg("-m").arg(&managed.file);
    if let Some(mmproj) = &managed.mmproj {
        command.arg("--mmproj").arg(mmproj);
    }
    command.args([
        "--host",
        "127.0.0.1",
        "--port",
        &port.to_string(),
        "-a",
        alias,
        "-np",
        &model.slots.to_string(),
    ]);
    let mut managed = managed.clone();
    managed.suggest(&["-c", "--ctx-size"], &(CONTEXT_PER_SLOT * model.slots).to_string());
    managed.suggest(&["--cache-ram", "-cram"], &PROMPT_CACHE_MIB.to_string());
    managed.suggest(&["--reasoning", "-rea", "--reasoning-budget"], "off");
    // Either, left over in the shell, would lock the runner out or let a stranger in.
    command.args(&managed.args).env_remove("LLAMA_API_KEY").env_remove("LLAMA_ARG_REUSE_PORT");
    if let Some(cwd) = &managed.cwd {
        command.current_dir(cwd);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The one task that owns the process.
async fn keep(mut command: Command, keeping: Keeping, unwanted: oneshot::Receiver<()>) -> Remains {
    let mut group = match Group::spawn(&mut command) {
        Ok(group) => group,
        Err(error) => {
            return Remains { is_gone: true, account: format!("could not be run: {error}") };
        }
    };
    let mut stdout =
        Drain::start(group.leader.stdout.take().expect("it is piped"), keeping.clone());
    let mut stderr = Drain::start(group.leader.stderr.take().expect("it is piped"), keeping);
    let (is_gone, end) = tokio::select! {
        biased;
        status = group.exit() => (true, status.map_or("ended".to_owned(), |status| format!("ended ({status})"))),
        _ = unwanted => (group.end_politely(GRACE).await, "was stopped".to_owned()),
    };
    let account = match format!("{}\n{}", stdout.finish().await, stderr.finish().await).trim() {
        "" => end,
        log => format!("{end}. Its log ends:\n{}", indented(log)),
    };
    Remains { is_gone, account }
}
