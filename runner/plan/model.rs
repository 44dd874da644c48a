//! The model that a player asks, and the server that it runs on.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub host: ModelHost,
    /// Requests that the server takes at once.
    pub slots: u32,
    /// The bound on starting or restarting the server.
    pub load_timeout: Time,
    pub client: aireversi_chat::Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelHost {
    /// A llama-server that the supervisor starts.
    Managed(Managed),
    /// A server that someone else runs.
    Remote { url: String, restart: Option<Restart> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Managed {
    pub binary: PathBuf,
    pub file: PathBuf,
    pub mmproj: Option<PathBuf>,
    pub args: Vec<String>,
    /// Where relative paths in `args` start. `None` without `args`, so that it parts no servers.
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restart {
    pub command: Vec<String>,
    pub cwd: PathBuf,
}

pub const MOST_SLOTS: u32 = 256;

impl Model {
    /// False only for one that was read from a damaged file.
    pub fn is_sound(&self) -> bool {
        let lacks_command = matches!(&self.host, ModelHost::Remote { restart: Some(restart), .. } if restart.command.is_empty());
        (1..=MOST_SLOTS).contains(&self.slots) && !lacks_command
    }

    pub fn is_managed(&self) -> bool {
        matches!(self.host, ModelHost::Managed(_))
    }

    /// Without the settings that decide only whether an answer arrives, and not what it is.
    pub(super) fn essence(mut self) -> Self {
        (self.slots, self.load_timeout, self.client.timeout_ms) = (1, Time(Default::default()), 0);
        match &mut self.host {
            ModelHost::Remote { restart, .. } => *restart = None,
            ModelHost::Managed(Managed { args, cwd, .. }) => {
                if let Some(at) = args.iter().position(|arg| arg == "-c" || arg == "--ctx-size") {
                    args.drain(at..args.len().min(at + 2));
                }
                cwd.take_if(|_| args.is_empty());
            }
        }
        self
    }

    /// Whether one supervised server stands behind both.
    pub fn shares_server_with(&self, other: &Self) -> bool {
        let account = |model: &Self| (model.client.name.clone(), model.client.api_key_env.clone());
        self.host == other.host
            && self.slots == other.slots
            && (self.is_managed() || account(self) == account(other))
    }
}

impl Managed {
    /// Adds a flag with its value, unless the user has given it in one of these spellings.
    pub fn suggest(&mut self, spellings: &[&str], value: &str) {
        if !self.args.iter().any(|arg| spellings.contains(&arg.as_str())) {
            self.args.extend([spellings[0], value].map(String::from));
        }
    }
}
