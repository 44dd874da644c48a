//! OpenRouter, which passes each request on to one of several providers.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, ModelInfo, has_item, openai};
use crate::request::OptionalField;
use crate::{Client, Completion, Error, Finish, Thinking};

pub struct OpenRouter;

#[async_trait]
impl Backend for OpenRouter {
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        vec![json!({ "reasoning": { "effort": openai::effort(thinking) } })]
    }

    /// Without this field, a request may go to a provider that silently drops its constraint or
    /// its thinking. If no provider takes them all, the error speaks of "requested parameters".
    fn own_fields(&self) -> Vec<OptionalField> {
        let json = json!({ "provider": { "require_parameters": true } });
        vec![OptionalField::new("provider.require_parameters", &["parameters"], json)]
    }

    /// A provider that is starting up returns a reply for which the model wrote no token.
    fn check(&self, completion: &Completion) -> Result<(), Error> {
        let metadata = &completion.metadata;
        let wrote_nothing = completion.is_empty() && metadata.tokens.completion.unwrap_or(0) == 0;
        if wrote_nothing && metadata.finish == Finish::Stop {
            return Err(Error::Failed("the provider returned no content".to_owned()));
        }
        Ok(())
    }

    async fn model_info(&self, client: &Client) -> Result<ModelInfo, Error> {
        let models = client.model_list().await?;
        let model = models.iter().find(|model| model["id"] == client.settings.name);
        let model = model.unwrap_or(&Value::Null);
        let drops_temperature =
            has_item(&model["supported_parameters"], "temperature") == Some(false);
        Ok(ModelInfo {
            has_vision: has_item(&model["architecture"]["input_modalities"], "image"),
            unsupported: Vec::from_iter(drops_temperature.then(|| "temperature".to_owned())),
            ..ModelInfo::default()
        })
    }
}
