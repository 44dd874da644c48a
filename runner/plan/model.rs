//! The model that a player asks, and the server that it runs on.

use std::path::{Path, PathBuf};

use aireversi_chat::{Provider, Tokens, Url, is_loopback};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::HumanDuration;

pub const MAX_SLOTS: u32 = 256;
/// The spellings of the llama-server flag that sets the context size.
pub const CONTEXT_FLAGS: &[&str] = &["-c", "--ctx-size"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub host: ModelHost,
    /// The number of requests that the server handles at once.
    pub slots: u32,
    /// The time limit for starting or restarting the server.
    pub load_timeout: HumanDuration,
    pub client: aireversi_chat::Settings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelHost {
    /// A llama-server (the model server of llama.cpp) that the runner itself starts.
    Managed(Managed),
    /// A server that someone else runs.
    Remote { url: String, restart: Option<Restart> },
}

/// The settings of a llama-server that the runner itself starts, restarts and stops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Managed {
    pub binary: PathBuf,
    #[serde(flatten)]
    pub weights: Weights,
    /// The projector: the file that lets the model see pictures.
    pub mmproj: Option<PathBuf>,
    pub args: Vec<String>,
    /// The folder that relative paths in `args` are resolved against. It is `None` if there are no
    /// `args`, so that manifests in different folders can share a server.
    pub cwd: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weights {
    File(PathBuf),
    /// `USER/REPO[:QUANT]` on Hugging Face, which llama-server downloads.
    Hf(String),
}

/// The user's command for restarting a server that the runner does not manage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restart {
    pub command: Vec<String>,
    pub cwd: PathBuf,
}

/// Prices in US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `input` and `output`")]
pub struct Price {
    /// The price of input tokens.
    pub input: f64,
    /// The price of output tokens, including thinking tokens.
    pub output: f64,
    /// The price of input tokens that the server had cached. The default is `input`.
    pub input_cache_read: Option<f64>,
}

impl Model {
    /// Returns whether the settings are valid. Use it on a model that was read back from a saved
    /// run, which may be damaged. Settings that a user writes are checked when they are loaded.
    pub fn is_valid(&self) -> bool {
        self.validation_error().is_none()
    }

    pub(super) fn validation_error(&self) -> Option<String> {
        match &self.host {
            _ if !(1..=MAX_SLOTS).contains(&self.slots) => {
                Some(format!("the model's `slots` must be from 1 to {MAX_SLOTS}"))
            }
            ModelHost::Remote { restart: Some(restart), .. } if restart.command.is_empty() => {
                Some("the model's `restart` command is empty".to_owned())
            }
            _ => None,
        }
    }

    /// Returns the environment variables that hold the model's key or parts of its address.
    pub fn secret_variables(&self) -> Vec<&str> {
        let url = if let ModelHost::Remote { url, .. } = &self.host { url } else { "" };
        crate::secrets::variables_in(url).chain(self.client.api_key_env.as_deref()).collect()
    }

    pub fn managed(&self) -> Option<&Managed> {
        match &self.host {
            ModelHost::Managed(managed) => Some(managed),
            ModelHost::Remote { .. } => None,
        }
    }

    pub fn is_managed(&self) -> bool {
        self.managed().is_some()
    }

    /// Returns whether the model runs on a paid service: either a known provider, or any non-local
    /// HTTPS server that takes an API key.
    pub fn is_hosted(&self) -> bool {
        let ModelHost::Remote { url, .. } = &self.host else { return false };
        let is_remote_https = |url: Url| url.scheme() == "https" && !is_loopback(&url);
        match self.client.provider {
            Some(provider) if provider != Provider::Other => provider.is_hosted(),
            _ => self.client.api_key_env.is_some() && url.parse().is_ok_and(is_remote_https),
        }
    }

    /// Returns the model with fixed values in place of the settings that affect only whether an
    /// answer arrives and what it costs, such as timeouts and prices. Two models that differ only
    /// in those settings then compare as equal.
    pub(super) fn normalized(mut self) -> Self {
        self.slots = 1;
        self.load_timeout = HumanDuration(Default::default());
        self.client.timeout_ms = None;
        self.client.idle_timeout_ms = None;
        self.price = None;
        match &mut self.host {
            ModelHost::Remote { restart, .. } => *restart = None,
            ModelHost::Managed(Managed { args, cwd, .. }) => {
                // This removes the flag for the context size, and its value.
                if let Some(at) = args.iter().position(|arg| CONTEXT_FLAGS.contains(&&**arg)) {
                    args.drain(at..args.len().min(at + 2));
                }
                cwd.take_if(|_| args.is_empty());
            }
        }
        self
    }

    /// Returns whether both models use the same server, which is then started and monitored only
    /// once. On a remote server, they must also have the same model name and API key variable.
    pub fn shares_server_with(&self, other: &Self) -> bool {
        let account = |model: &Self| (model.client.name.clone(), model.client.api_key_env.clone());
        self.host == other.host
            && self.slots == other.slots
            && (self.is_managed() || account(self) == account(other))
    }
}

impl Managed {
    pub fn file(&self) -> Option<&Path> {
        match &self.weights {
            Weights::File(path) => Some(path),
            Weights::Hf(_) => None,
        }
    }

    pub fn hub_repository(&self) -> Option<&str> {
        match &self.weights {
            Weights::File(_) => None,
            Weights::Hf(repository) => Some(repository),
        }
    }

    pub fn sets_context(&self) -> bool {
        self.has_flag(CONTEXT_FLAGS)
    }

    /// Adds a flag with its value, unless the user has given it in one of these spellings.
    pub fn add_default_flag(&mut self, spellings: &[&str], value: &str) {
        if !self.has_flag(spellings) {
            self.args.extend([spellings[0], value].map(String::from));
        }
    }

    fn has_flag(&self, spellings: &[&str]) -> bool {
        self.args.iter().any(|arg| spellings.contains(&arg.as_str()))
    }
}

impl Price {
    /// Returns the cost of a request in US dollars.
    pub fn cost_of(&self, tokens: &Tokens) -> f64 {
        let prompt = tokens.prompt.unwrap_or(0);
        let cached = tokens.cached.unwrap_or(0).min(prompt);
        let millionths = (prompt - cached) as f64 * self.input
            + cached as f64 * self.input_cache_read.unwrap_or(self.input)
            + tokens.completion.unwrap_or(0) as f64 * self.output;
        millionths / 1e6
    }

    /// Returns the error message for using `--cost-limit` with a player whose price is unknown.
    pub fn missing_for(player: &str) -> String {
        format!(
            "cannot enforce --cost-limit, because no price is known for {player}; use --token-limit, \
             or set a price in its manifest, in dollars per million tokens: \
             model.price = {{ input = 1.25, output = 10 }}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_input_has_its_own_price_and_thinking_tokens_are_charged_once() {
        let tokens = Tokens {
            prompt: Some(3000),
            completion: Some(500),
            thinking: Some(400),
            cached: Some(2000),
        };
        let price = Price { input: 2.0, output: 10.0, input_cache_read: Some(0.5) };
        assert_eq!(price.cost_of(&tokens), 0.008);
        assert_eq!(Price { input_cache_read: None, ..price }.cost_of(&tokens), 0.011);
    }
}
