//! What a client is told about its server, by the user and by earlier requests.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Provider};

/// A shorter key is a placeholder, such as `ollama`, and hiding it would mangle replies.
const MIN_SECRET_BYTES: usize = 8;

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Hosted models think out of sight, also between two parts of a reply.
const HOSTED_IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// The first token may take this many idle timeouts, because a server sends nothing while it
/// reads the prompt or while its model thinks out of sight.
const FIRST_TOKEN_FACTOR: u32 = 5;

/// The user's settings for a model. They hold no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The request's `model`.
    pub name: String,
    /// The kind of server. If it is `None`, it is found by [`Provider::detect`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<Provider>,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// The limit on a whole request.
    pub timeout_ms: Option<u64>,
    /// The limit on a silence within a reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_timeout_ms: Option<u64>,
    /// The name of the token limit that is tried first.
    pub token_field: TokenField,
    /// More fields for every request.
    pub extra: Map<String, Value>,
}

/// The two names of the token limit. Ollama knows only the first, and OpenAI's reasoning models
/// only the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenField {
    /// `max_tokens`
    #[default]
    MaxTokens,
    /// `max_completion_tokens`
    MaxCompletionTokens,
}

/// What has been found out about a server, and shapes the requests to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// The kind of server.
    pub provider: Provider,
    /// The fields that it has refused, as [`Error::Unsupported`] names them.
    pub unsupported: BTreeSet<String>,
    /// Fields to send where the request has no value of its own.
    pub defaults: Map<String, Value>,
    /// The tokens that a prompt and its reply can have together, if the server says.
    pub context: Option<u64>,
}

impl Settings {
    /// Reads the key, if the settings name one.
    pub fn key(&self) -> Result<Option<String>, Error> {
        let read = |variable: &String| match std::env::var(variable) {
            Ok(key) if !key.trim().is_empty() => Ok(key.trim().to_owned()),
            _ => Err(Error::Fatal(format!("{variable} is not set; export {variable}=YOUR_KEY"))),
        };
        self.api_key_env.as_ref().map(read).transpose()
    }

    /// Returns the key, if it is one that must be kept out of every message.
    pub fn secret(&self) -> Option<String> {
        self.key().ok()?.filter(|key| key.len() >= MIN_SECRET_BYTES)
    }

    /// Returns the limit on a whole request.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout_ms.map(Duration::from_millis)
    }

    /// Returns the limit on a silence within a reply. A user who sets only `timeout` has allowed
    /// any silence within it.
    pub fn idle_timeout(&self) -> Duration {
        let is_hosted = self.provider.is_some_and(Provider::is_hosted);
        let default = if is_hosted { HOSTED_IDLE_TIMEOUT } else { DEFAULT_IDLE_TIMEOUT };
        self.idle_timeout_ms.map(Duration::from_millis).or(self.timeout()).unwrap_or(default)
    }

    /// Returns the limit on the silence before the first token.
    pub fn first_token_timeout(&self) -> Duration {
        self.idle_timeout() * FIRST_TOKEN_FACTOR
    }
}
