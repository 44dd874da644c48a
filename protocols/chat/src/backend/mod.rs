//! Handles the differences between the kinds of server that run language models. All of them accept
//! OpenAI's chat request, so each submodule covers only the request fields and the HTTP endpoints
//! that its server adds.

mod anthropic;
mod llama;
mod lm_studio;
mod ollama;
mod openai;
mod openrouter;
mod vllm;

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

pub(crate) use anthropic::Anthropic;
pub(crate) use llama::Llama;
pub(crate) use lm_studio::LmStudio;
pub(crate) use ollama::Ollama;
pub(crate) use openai::OpenAi;
pub(crate) use openrouter::OpenRouter;
pub(crate) use vllm::Vllm;

use crate::request::OptionalField;
use crate::{Client, Completion, Error, Settings, Thinking};

/// How long a server may take to unload a model.
const UNLOAD_TIMEOUT: Duration = Duration::from_secs(60);
const UNLOAD_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The information that a server gives about a model before any chat request is sent.
#[derive(Debug, Default)]
pub struct ModelInfo {
    /// Whether the model takes images, if the server says.
    pub has_vision: Option<bool>,
    /// The request fields that the server would ignore without reporting an error.
    pub unsupported: Vec<String>,
    /// The model's default values for request fields. They must be sent explicitly, because the
    /// server would otherwise use different values.
    pub defaults: Map<String, Value>,
}

/// The information that a server gives about the model that it has in memory.
#[derive(Debug, Default)]
pub struct LoadedModel {
    /// The digest or path of the weights, which distinguishes two models with the same name.
    pub weights: Option<String>,
    /// The context size: the number of tokens that a prompt and its reply can have together.
    pub context: Option<u64>,
    /// The token limit to send if a request has no limit of its own. It is set only for a server
    /// that would otherwise keep generating after its context is full.
    pub max_tokens: Option<u64>,
}

/// The behaviour that is specific to one kind of server. The default methods suit a server that
/// supports only OpenAI's chat request.
#[async_trait]
pub trait Backend: Sync {
    /// Returns the alternative ways to request this level of thinking (the reasoning that a model
    /// writes before its answer), in order of preference. Each is a JSON object of request fields.
    /// The client sends the first alternative that the server has not refused.
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        vec![openai::reasoning_effort(thinking)]
    }

    /// Returns the request fields that limit the model's thinking to the given number of tokens, or
    /// `None` if the server has no such fields.
    fn thinking_budget_field(&self, _tokens: u32) -> Option<Value> {
        None
    }

    /// Returns the additional fields that are sent with every request to this kind of server.
    fn extra_fields(&self) -> Vec<OptionalField> {
        Vec::new()
    }

    /// Returns the name and value of the request field that makes a routing service pass a request
    /// only to the provider `upstream`. Returns `None` if the server does not route requests, or if
    /// the user has already chosen providers in `settings`.
    fn upstream_field(&self, _upstream: &str, _settings: &Settings) -> Option<(String, Value)> {
        None
    }

    /// Returns an error if a completion looks like a reply from the model, but is a known way in
    /// which this kind of server fails.
    fn check(&self, _completion: &Completion) -> Result<(), Error> {
        Ok(())
    }

    /// Returns advice for an error message, on how to raise the context size on this kind of
    /// server.
    fn context_fix(&self) -> &'static str {
        "raise the context or the limit on a reply in its server"
    }

    /// Returns whether the client's server is of this kind. This is detected by requesting an
    /// endpoint that only this kind of server has, or that it answers in its own way.
    async fn matches_server(&self, _client: &Client) -> bool {
        false
    }

    /// Asks the server what the model supports.
    async fn model_info(&self, _client: &Client) -> Result<ModelInfo, Error> {
        Ok(ModelInfo::default())
    }

    /// Asks the server which model it has in memory.
    async fn loaded_model(&self, _client: &Client) -> Result<LoadedModel, Error> {
        Ok(LoadedModel::default())
    }

    /// Asks the server to unload the model from memory. Does nothing if the model is not loaded, or
    /// if the server cannot unload models.
    async fn unload(&self, _client: &Client) -> Result<(), Error> {
        Ok(())
    }
}

/// Polls `is_loaded` until the model is unloaded. This is needed because servers confirm a request
/// to unload before they have carried it out.
async fn wait_until_unloaded<F>(is_loaded: impl Fn() -> F) -> Result<(), Error>
where
    F: Future<Output = Result<bool, Error>>,
{
    let deadline = Instant::now() + UNLOAD_TIMEOUT;
    while is_loaded().await? {
        if Instant::now() > deadline {
            return Err(Error::Failed("its server does not unload it".to_owned()));
        }
        sleep(UNLOAD_POLL_INTERVAL).await;
    }
    Ok(())
}

/// Iterates over the items of a JSON array. Any other value is treated as an empty array.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns whether a JSON array contains the string `word`, or `None` if `list` is not an array.
fn has_item(list: &Value, word: &str) -> Option<bool> {
    Some(list.as_array()?.iter().any(|item| item == word))
}
