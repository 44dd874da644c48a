//! The backend for OpenRouter, which passes each request on to one of several providers.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, ModelInfo, has_item, openai};
use crate::request::OptionalField;
use crate::{Client, Completion, Error, Finish, Settings, Thinking};

pub struct OpenRouter;

#[async_trait]
impl Backend for OpenRouter {
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        vec![json!({ "reasoning": { "effort": openai::effort(thinking) } })]
    }

    /// Returns `require_parameters`, which makes OpenRouter use only providers that support every
    /// field of the request. Without it, a provider might silently ignore the required format of
    /// the reply, or the thinking setting.
    ///
    /// If no provider supports every field, the error message mentions "requested parameters", so
    /// "parameters" is the keyword by which the client recognizes that this field was refused.
    fn extra_fields(&self) -> Vec<OptionalField> {
        let json = json!({ "provider": { "require_parameters": true } });
        vec![OptionalField::new("provider.require_parameters", &["parameters"], json)]
    }

    /// `upstream` is the provider's name as an earlier reply gave it. OpenRouter's field `only`
    /// accepts that name as well as the provider's id.
    fn upstream_field(&self, upstream: &str, settings: &Settings) -> Option<(String, Value)> {
        let routing = settings.extra.get("provider").unwrap_or(&Value::Null);
        let is_chosen = ["only", "order"].iter().any(|key| routing.get(key).is_some());
        let field = json!({ "only": [upstream], "allow_fallbacks": false });
        (!is_chosen).then(|| ("provider".to_owned(), field))
    }

    /// Treats a reply with no tokens at all as a failure of the server. OpenRouter returns such a
    /// reply while a provider is starting up.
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
