//! What differs between servers. All of them take OpenAI's chat request, so each file here holds
//! only the fields and pages that one of them adds.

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
use crate::{Client, Completion, Error, Thinking};

const UNLOAD_TIMEOUT: Duration = Duration::from_secs(60);
const UNLOAD_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// What a server says of a model before it is asked anything.
#[derive(Debug, Default)]
pub struct ModelInfo {
    /// Whether the model takes images, if the server says.
    pub has_vision: Option<bool>,
    /// Fields that the server would drop without an error.
    pub unsupported: Vec<String>,
    /// The model's own settings, which the server would replace unless they are sent.
    pub defaults: Map<String, Value>,
}

/// What a server says of the model that it has in memory.
#[derive(Debug, Default)]
pub struct LoadedModel {
    /// A digest or a path, which tells two models of one name apart.
    pub weights: Option<String>,
    /// The tokens that a prompt and its reply can have together.
    pub context: Option<u64>,
    /// The token limit to send by default, for a server that does not stop at a full context.
    pub max_tokens: Option<u64>,
}

/// One API. The defaults suit a server that has nothing but OpenAI's chat request.
#[async_trait]
pub trait Backend: Sync {
    /// Returns the ways to ask for this much thought, each as fields of the request. The first
    /// that the server has not refused is sent.
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        vec![openai::reasoning_effort(thinking)]
    }

    /// Returns the fields that limit thoughts to so many tokens, if the server has any.
    fn thinking_budget_field(&self, _tokens: u32) -> Option<Value> {
        None
    }

    /// Returns the fields that every request to this server has.
    fn own_fields(&self) -> Vec<OptionalField> {
        Vec::new()
    }

    /// Fails for a reply that looks like the model's, but is known to be this server's failure.
    fn check(&self, _completion: &Completion) -> Result<(), Error> {
        Ok(())
    }

    /// Says how a user gives the model more room.
    fn context_fix(&self) -> &'static str {
        "raise the context or the limit on a reply in its server"
    }

    /// Returns whether the client's server has a page that only this program has.
    async fn is_behind(&self, _client: &Client) -> bool {
        false
    }

    /// Asks what the model can do.
    async fn model_info(&self, _client: &Client) -> Result<ModelInfo, Error> {
        Ok(ModelInfo::default())
    }

    /// Asks which model is in memory.
    async fn loaded_model(&self, _client: &Client) -> Result<LoadedModel, Error> {
        Ok(LoadedModel::default())
    }

    /// Frees the model's memory, if it is loaded and the server can.
    async fn unload(&self, _client: &Client) -> Result<(), Error> {
        Ok(())
    }
}

/// Servers confirm an order to unload before they have carried it out.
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

/// Iterates over a JSON list. Anything else has no items.
fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns whether a JSON list has this word, or `None` if it is no list.
fn has_item(list: &Value, word: &str) -> Option<bool> {
    Some(list.as_array()?.iter().any(|item| item == word))
}
