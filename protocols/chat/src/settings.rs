//! Defines the two sources of a client's configuration: the user's [`Settings`], and the
//! [`Dialect`], which holds what earlier requests have shown about the server.

use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Provider};

/// The minimum length of an API key that is treated as a secret. A shorter key is a placeholder,
/// such as `ollama`, and removing such a word from replies would corrupt them.
const MIN_SECRET_BYTES: usize = 8;

/// How long a server may send nothing during a reply, unless the user sets another limit.
const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// The default idle timeout for a paid service. It is longer because those services hide their
/// models' thoughts, and send nothing while a model thinks, even in the middle of a reply.
const HOSTED_IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// The wait for the first token may be this many times the idle timeout. A server sends nothing
/// while it reads the prompt, or while its model writes thoughts that the server hides.
pub(crate) const FIRST_TOKEN_FACTOR: u32 = 5;

/// The user's settings for a model. They name the variable with the API key but do not contain the
/// key, so they are safe to save.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The model's name, which is sent as `model` in each request.
    pub name: String,
    /// The kind of server. If it is `None`, it is found by [`Provider::detect`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<Provider>,
    /// The name of the environment variable that holds the API key.
    pub api_key_env: Option<String>,
    /// The time limit for a whole request, in milliseconds.
    pub timeout_ms: Option<u64>,
    /// How long the server may send nothing during a reply, in milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_timeout_ms: Option<u64>,
    /// The request field in which the token limit is sent, unless the server refuses that field.
    pub token_field: TokenField,
    /// Extra fields that are added to every request.
    pub extra: Map<String, Value>,
}

/// The name of the request field for the token limit. Ollama accepts only `max_tokens`, and
/// OpenAI's reasoning models accept only `max_completion_tokens`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenField {
    /// `max_tokens`
    #[default]
    MaxTokens,
    /// `max_completion_tokens`
    MaxCompletionTokens,
}

/// What has been learned about a server. It determines which fields a request to that server has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// The kind of server.
    pub provider: Provider,
    /// The fields that the server has refused, under the names that [`Error::Unsupported`] gives.
    pub unsupported: BTreeSet<String>,
    /// Default values, which are sent for any field that the request does not set itself.
    pub defaults: Map<String, Value>,
    /// The context size, if the server reports it. This is the number of tokens that a prompt and
    /// its reply can have together.
    pub context: Option<u64>,
}

impl Settings {
    /// Reads the API key from the environment. Returns `None` if the settings name no variable, and
    /// an error if the variable is unset or empty.
    pub fn key(&self) -> Result<Option<String>, Error> {
        let read = |variable: &String| match std::env::var(variable) {
            Ok(key) if !key.trim().is_empty() => Ok(key.trim().to_owned()),
            _ => Err(Error::Fatal(format!("{variable} is not set; export {variable}=YOUR_KEY"))),
        };
        self.api_key_env.as_ref().map(read).transpose()
    }

    /// Returns the API key if it must be kept out of all messages. Returns `None` if there is no
    /// key, or if it is so short that it is only a placeholder.
    pub fn secret(&self) -> Option<String> {
        self.key().ok()?.filter(|key| key.len() >= MIN_SECRET_BYTES)
    }

    /// Returns the time limit for a whole request, if there is one.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout_ms.map(Duration::from_millis)
    }

    /// Returns how long the server may send nothing during a reply. If the user sets only
    /// `timeout`, that value is used here too, so that no default ends the request earlier.
    pub fn idle_timeout(&self) -> Duration {
        let is_hosted = self.provider.is_some_and(Provider::is_hosted);
        let default = if is_hosted { HOSTED_IDLE_TIMEOUT } else { DEFAULT_IDLE_TIMEOUT };
        self.idle_timeout_ms.map(Duration::from_millis).or(self.timeout()).unwrap_or(default)
    }

    /// Returns how long the server may send nothing before the first token of a reply.
    pub fn first_token_timeout(&self) -> Duration {
        self.idle_timeout() * FIRST_TOKEN_FACTOR
    }
}
