//! What only some servers can do: bounding thoughts, and unloading a model.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::{Client, Error};

const PATIENCE: Duration = Duration::from_secs(10);
const UNLOADING: Duration = Duration::from_secs(60);

/// The program behind an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Make {
    /// A llama-server with one model.
    Llama,
    /// One that loads any of several.
    LlamaRouter,
    /// Ollama.
    Ollama,
    /// Any other, or one that does not answer.
    Other,
}

impl Make {
    /// The field of a request that allows so many tokens of thought, if it has one. OpenAI refuses
    /// a field that it does not know.
    pub fn reasoning_field(self, tokens: u32) -> Option<(&'static str, Value)> {
        match self {
            Self::Llama | Self::LlamaRouter => Some(("thinking_budget_tokens", json!(tokens))),
            Self::Ollama if tokens == 0 => Some(("reasoning_effort", json!("none"))),
            Self::Ollama | Self::Other => None,
        }
    }
}

impl Client {
    /// Found by a page that only that program has.
    pub async fn make(&self) -> Make {
        match self.beside("props", None).await.unwrap_or_default() {
            props if props["role"] == "router" => Make::LlamaRouter,
            props if props.get("default_generation_settings").is_some() => Make::Llama,
            _ if self.beside("api/ps", None).await.is_ok_and(|it| it["models"].is_array()) => {
                Make::Ollama
            }
            _ => Make::Other,
        }
    }

    /// Frees the model's memory, if it is loaded and its server can. Both answer before that is done.
    pub async fn unload(&self, make: Make) -> Result<(), Error> {
        let name = &self.settings.name;
        let (path, order) = match make {
            Make::Ollama => ("api/generate", json!({ "model": name, "keep_alive": 0 })),
            Make::LlamaRouter => ("models/unload", json!({ "model": name })),
            Make::Llama | Make::Other => return Ok(()),
        };
        let (deadline, mut order) = (Instant::now() + UNLOADING, Some(order));
        while self.is_loaded(make).await? {
            match order.take() {
                Some(order) => _ = self.beside(path, Some(order)).await?,
                None if Instant::now() < deadline => sleep(Duration::from_millis(100)).await,
                None => return Err(Error::Failed("its server does not unload it".to_owned())),
            }
        }
        Ok(())
    }

    async fn is_loaded(&self, make: Make) -> Result<bool, Error> {
        let name = &self.settings.name;
        let listed =
            self.beside(if make == Make::Ollama { "api/ps" } else { "models" }, None).await?;
        let is_it = |model: &Value| match make {
            Make::Ollama => model["name"] == *name || model["name"] == format!("{name}:latest"),
            _ => model["id"] == *name && model["status"]["value"] != "unloaded",
        };
        let models = listed[if make == Make::Ollama { "models" } else { "data" }].as_array();
        Ok(models.is_some_and(|models| models.iter().any(is_it)))
    }

    /// A request for a path beside `/v1`: with a body a POST, else a GET.
    async fn beside(&self, path: &str, body: Option<Value>) -> Result<Value, Error> {
        let (mut address, own) =
            (self.endpoint.clone(), self.endpoint.path().trim_end_matches('/'));
        address.set_path(&format!("{}/{path}", own.trim_end_matches("/v1")));
        let request = match body {
            Some(body) => self.http.post(address).json(&body),
            None => self.http.get(address),
        };
        self.send(request.timeout(PATIENCE)).await
    }
}
