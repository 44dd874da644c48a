//! The backend for LM Studio. LM Studio documents no field that switches thinking on or off, so it
//! is sent OpenAI's `reasoning_effort`.

use async_trait::async_trait;

use super::{Backend, ModelInfo, items};
use crate::{Client, Error};

const MODELS_PAGE: &str = "api/v1/models";

pub struct LmStudio;

#[async_trait]
impl Backend for LmStudio {
    fn context_fix(&self) -> &'static str {
        "raise the context length with which LM Studio loads the model"
    }

    async fn matches_server(&self, client: &Client) -> bool {
        let listed = client.get_native(MODELS_PAGE).await.unwrap_or_default();
        items(&listed["models"]).any(|model| model["loaded_instances"].is_array())
    }

    async fn model_info(&self, client: &Client) -> Result<ModelInfo, Error> {
        let listed = client.get_native(MODELS_PAGE).await?;
        let model = items(&listed["models"]).find(|model| model["key"] == client.settings.name);
        let has_vision = model.and_then(|model| model["capabilities"]["vision"].as_bool());
        Ok(ModelInfo { has_vision, ..ModelInfo::default() })
    }
}
