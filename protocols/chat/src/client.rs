//! Requests to one server.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, Url};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Completion, Error};

const LARGEST_REPLY: usize = 8 << 20;

/// A shorter key is a placeholder, such as `ollama`, and blanking it would mangle replies.
const SHORTEST_SECRET: usize = 8;

/// All that a request needs besides the server's address. It holds no secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The request's `model`.
    pub name: String,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// The bound on one request.
    pub timeout_ms: u64,
    /// What this server calls the token limit.
    pub token_field: TokenField,
    /// More fields for every request.
    pub extra: Map<String, Value>,
}

/// The two names of the token limit. Ollama knows only the first, OpenAI's reasoning models only
/// the second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenField {
    /// `max_tokens`
    #[default]
    MaxTokens,
    /// `max_completion_tokens`
    MaxCompletionTokens,
}

/// One message from the user, with no history.
pub struct Chat<'a> {
    /// A PNG in base64.
    pub image: Option<&'a str>,
    /// The words after the image.
    pub text: &'a str,
    /// `None` leaves it to the server.
    pub temperature: Option<f64>,
    /// The most tokens in the reply, thoughts included.
    pub max_tokens: u32,
    /// A field of the request that constrains the reply.
    pub constraint: Option<(&'static str, Value)>,
}

/// A connection to one server.
#[derive(Clone)]
pub struct Client {
    pub(crate) http: reqwest::Client,
    pub(crate) endpoint: Url,
    key: Option<String>,
    pub(crate) settings: Settings,
}

/// The field of a request that asks for a reply of this JSON schema.
pub fn schema_field(schema: &Value) -> (&'static str, Value) {
    let named = json!({ "name": "answer", "strict": true, "schema": schema });
    ("response_format", json!({ "type": "json_schema", "json_schema": named }))
}

/// What a response with this status and body comes to, with no request made.
pub fn read_response(status: u16, body: &str, settings: &Settings) -> Result<Completion, Error> {
    let status = StatusCode::from_u16(status).map_err(|error| Error::Failed(error.to_string()))?;
    Completion::read(&crate::error::sort(status, &Default::default(), body, settings)?)
}

/// Whether the address is this machine's own.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

impl Settings {
    /// The key, if the settings name one.
    pub fn key(&self) -> Result<Option<String>, Error> {
        let read = |variable: &String| match std::env::var(variable) {
            Ok(key) if !key.trim().is_empty() => Ok(key.trim().to_owned()),
            _ => Err(Error::Refused(format!("{variable} is not set; export {variable}=YOUR_KEY"))),
        };
        self.api_key_env.as_ref().map(read).transpose()
    }

    /// The key, if it is one that must be kept out of every message.
    pub fn secret(&self) -> Option<String> {
        self.key().ok()?.filter(|key| key.len() >= SHORTEST_SECRET)
    }
}

impl Client {
    /// `endpoint` is the address that `/chat/completions` follows, such as `http://host/v1`.
    pub fn new(endpoint: &str, settings: Settings) -> Result<Self, Error> {
        let endpoint =
            Url::parse(endpoint).map_err(|error| Error::Refused(format!("{endpoint}: {error}")))?;
        // It fails only if a provider is installed already.
        #[allow(deprecated, reason = "the post-quantum provider may need cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A kept connection may be closed just as it is reused, which would look like an outage.
        let mut http = reqwest::Client::builder()
            .timeout(Duration::from_millis(settings.timeout_ms))
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0);
        if is_loopback(&endpoint) {
            http = http.no_proxy();
        }
        if endpoint.scheme() == "http" {
            // Loading the system's certificates fails where there are none.
            http = http.tls_certs_only([]);
        }
        let http = http.build().map_err(|error| Error::Refused(crate::error::causes(&error)))?;
        Ok(Self { http, endpoint, key: settings.key()?, settings })
    }

    /// Asks for one completion.
    pub async fn complete(&self, chat: Chat<'_>) -> Result<Completion, Error> {
        // With the image first, a retry with other words reuses the server's encoding of it.
        let content = match chat.image {
            None => json!(chat.text),
            Some(png) => json!([
                { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{png}") } },
                { "type": "text", "text": chat.text },
            ]),
        };
        let mut body = Value::Object(self.settings.extra.clone());
        body["model"] = json!(self.settings.name);
        body["messages"] = json!([{ "role": "user", "content": content }]);
        body[match self.settings.token_field {
            TokenField::MaxTokens => "max_tokens",
            TokenField::MaxCompletionTokens => "max_completion_tokens",
        }] = json!(chat.max_tokens);
        for (field, value) in chat
            .temperature
            .map(|warmth| ("temperature", json!(warmth)))
            .into_iter()
            .chain(chat.constraint)
        {
            body[field] = value;
        }
        Completion::read(
            &self.send(self.http.post(self.address("chat/completions")).json(&body)).await?,
        )
    }

    /// The names of the models that the server offers. While it loads, this fails.
    pub async fn models(&self, timeout: Duration) -> Result<Vec<String>, Error> {
        let listed = self.send(self.http.get(self.address("models")).timeout(timeout)).await?;
        let models = listed["data"].as_array().into_iter().flatten();
        Ok(models.filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
    }

    fn address(&self, path: &str) -> Url {
        let mut address = self.endpoint.clone();
        address.set_path(&format!("{}/{path}", self.endpoint.path().trim_end_matches('/')));
        address
    }

    pub(crate) async fn send(&self, mut request: RequestBuilder) -> Result<Value, Error> {
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_REPLY {
                return Err(Error::Failed(format!(
                    "the reply is longer than {} MiB",
                    LARGEST_REPLY >> 20
                )));
            }
        }
        let mut body = String::from_utf8_lossy(&body).into_owned();
        if let Some(secret) = self.settings.secret() {
            // Some servers quote a key that they refuse.
            body = body.replace(&secret, "[key]");
        }
        crate::error::sort(response.status(), response.headers(), &body, &self.settings)
    }
}
