//! The backend for Ollama.
//!
//! Ollama's OpenAI-compatible replies hide several problems. They repeat the model name from the
//! request, even if that name now stands for other weights. They also report no error if a picture
//! was dropped, or if the context was full and its start was discarded. So this backend asks
//! Ollama's own API for the model's weights, capabilities and context size.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, LoadedModel, ModelInfo, has_item, items, openai, wait_until_unloaded};
use crate::{Client, Error, Thinking};

/// The parameters that Ollama sets to 1 if a request leaves them out, even if the model has a
/// different default.
const OVERRIDDEN_PARAMETERS: [&str; 2] = ["temperature", "top_p"];

pub struct Ollama;

#[async_trait]
impl Backend for Ollama {
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        let nearest = match thinking {
            Thinking::Minimal => Thinking::Low,
            Thinking::Xhigh => Thinking::High,
            known => known,
        };
        vec![openai::reasoning_effort(nearest)]
    }

    /// Ollama has no field that limits thinking. A limit of zero is sent as "thinking off".
    fn thinking_budget_field(&self, tokens: u32) -> Option<Value> {
        (tokens == 0).then(|| openai::reasoning_effort(Thinking::Off))
    }

    fn context_fix(&self) -> &'static str {
        "raise the context by starting Ollama with a larger OLLAMA_CONTEXT_LENGTH"
    }

    async fn matches_server(&self, client: &Client) -> bool {
        client.get_native("api/ps").await.is_ok_and(|running| running["models"].is_array())
    }

    async fn model_info(&self, client: &Client) -> Result<ModelInfo, Error> {
        let shown =
            client.post_native("api/show", &json!({ "model": client.settings.name })).await?;
        let parameter = |line: &str| {
            let (name, value) = line.split_once(' ')?;
            let value: f64 = value.trim().parse().ok()?;
            OVERRIDDEN_PARAMETERS.contains(&name).then(|| (name.to_owned(), value.into()))
        };
        Ok(ModelInfo {
            has_vision: has_item(&shown["capabilities"], "vision"),
            defaults: shown["parameters"]
                .as_str()
                .unwrap_or("")
                .lines()
                .filter_map(parameter)
                .collect(),
            ..ModelInfo::default()
        })
    }

    async fn loaded_model(&self, client: &Client) -> Result<LoadedModel, Error> {
        let running = entry(client, "api/ps").await?;
        let digest = match &running["digest"] {
            Value::Null => entry(client, "api/tags").await?["digest"].clone(),
            digest => digest.clone(),
        };
        let context = running["context_length"].as_u64();
        Ok(LoadedModel {
            weights: digest.as_str().map(str::to_owned),
            context,
            max_tokens: context,
        })
    }

    async fn unload(&self, client: &Client) -> Result<(), Error> {
        let is_loaded = || async { Ok(!entry(client, "api/ps").await?.is_null()) };
        if is_loaded().await? {
            let request = json!({ "model": client.settings.name, "keep_alive": 0 });
            client.post_native("api/generate", &request).await?;
            wait_until_unloaded(is_loaded).await?;
        }
        Ok(())
    }
}

/// Requests the list of models at the endpoint `page`, and returns the entry for the client's
/// model, or null if there is none.
async fn entry(client: &Client, page: &str) -> Result<Value, Error> {
    let name = &client.settings.name;
    let listed = client.get_native(page).await?;
    let is_our_model =
        |model: &&Value| model["name"] == *name || model["name"] == format!("{name}:latest");
    Ok(items(&listed["models"]).find(is_our_model).cloned().unwrap_or_default())
}
