//! The backend for llama.cpp's llama-server. The server either has a single model, or runs as a
//! *router* that loads any of several models on demand.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, LoadedModel, items, wait_until_unloaded};
use crate::{Client, Error, Thinking};

pub struct Llama;

#[async_trait]
impl Backend for Llama {
    /// In llama-server, the model's chat template switches thinking on or off. The effort (how hard
    /// to think) is sent in two places: newer builds pass `reasoning_effort` on to the template,
    /// but older builds pass on only what is in `chat_template_kwargs`.
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        let is_on = thinking != Thinking::Off;
        let mut fields = json!({ "chat_template_kwargs": { "enable_thinking": is_on } });
        if let Some(effort) = thinking.effort() {
            fields["reasoning_effort"] = effort.into();
            fields["chat_template_kwargs"]["reasoning_effort"] = effort.into();
        }
        vec![fields]
    }

    fn thinking_budget_field(&self, tokens: u32) -> Option<Value> {
        Some(json!({ "thinking_budget_tokens": tokens }))
    }

    fn context_fix(&self) -> &'static str {
        "raise the context by starting llama-server with a larger -c, which its slots share"
    }

    async fn matches_server(&self, client: &Client) -> bool {
        let props = client.get_native("props").await.unwrap_or_default();
        is_router(&props) || props.get("default_generation_settings").is_some()
    }

    async fn loaded_model(&self, client: &Client) -> Result<LoadedModel, Error> {
        let props = client.get_native("props").await?;
        if is_router(&props) {
            return Ok(LoadedModel::default());
        }
        Ok(LoadedModel {
            weights: props["model_path"].as_str().map(str::to_owned),
            context: props["default_generation_settings"]["n_ctx"].as_u64().filter(|&it| it > 0),
            max_tokens: None,
        })
    }

    async fn unload(&self, client: &Client) -> Result<(), Error> {
        if is_router(&client.get_native("props").await?) && is_loaded(client).await? {
            client.post_native("models/unload", &json!({ "model": client.settings.name })).await?;
            wait_until_unloaded(|| is_loaded(client)).await?;
        }
        Ok(())
    }
}

fn is_router(props: &Value) -> bool {
    props["role"] == "router"
}

async fn is_loaded(client: &Client) -> Result<bool, Error> {
    let listed = client.get_native("models").await?;
    let model = items(&listed["data"]).find(|model| model["id"] == client.settings.name);
    Ok(model.is_some_and(|model| model["status"]["value"] != "unloaded"))
}
