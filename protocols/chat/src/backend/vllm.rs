//! The backend for vLLM.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, LoadedModel};
use crate::{Client, Error, Thinking};

pub struct Vllm;

#[async_trait]
impl Backend for Vllm {
    /// Sends both `enable_thinking` and `thinking`, because chat templates differ in which of the
    /// two names they read.
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        let is_on = thinking != Thinking::Off;
        let mut fields =
            json!({ "chat_template_kwargs": { "enable_thinking": is_on, "thinking": is_on } });
        if let Some(effort) = thinking.effort() {
            fields["reasoning_effort"] = effort.into();
        }
        vec![fields]
    }

    fn context_fix(&self) -> &'static str {
        "raise the context by starting vLLM with a larger --max-model-len"
    }

    async fn matches_server(&self, client: &Client) -> bool {
        let models = client.model_list().await.unwrap_or_default();
        models.iter().any(|model| model["owned_by"] == "vllm")
    }

    async fn loaded_model(&self, client: &Client) -> Result<LoadedModel, Error> {
        let models = client.model_list().await?;
        let model = models.iter().find(|model| model["id"] == client.settings.name);
        let weights = model.and_then(|model| model["root"].as_str()).map(str::to_owned);
        Ok(LoadedModel { weights, ..LoadedModel::default() })
    }
}
