//! Lists the known kinds of server, each with its default address and the environment variables
//! that configure it.

use reqwest::Url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::Client;
use crate::backend::{Anthropic, Backend, Llama, LmStudio, Ollama, OpenAi, OpenRouter, Vllm};

/// A kind of server.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    /// OpenAI's API.
    OpenAi,
    /// Anthropic's API.
    Anthropic,
    /// Google's Gemini API.
    Google,
    /// OpenRouter.
    OpenRouter,
    /// llama.cpp's llama-server, whether it serves one model or several.
    Llama,
    /// Ollama.
    Ollama,
    /// LM Studio.
    LmStudio,
    /// vLLM.
    Vllm,
    /// Any other OpenAI-compatible server.
    #[default]
    Other,
}

impl Provider {
    /// Returns the [`Backend`] that handles this kind of server.
    pub fn backend(self) -> &'static dyn Backend {
        match self {
            Self::OpenAi | Self::Google | Self::Other => &OpenAi,
            Self::Anthropic => &Anthropic,
            Self::OpenRouter => &OpenRouter,
            Self::Llama => &Llama,
            Self::Ollama => &Ollama,
            Self::LmStudio => &LmStudio,
            Self::Vllm => &Vllm,
        }
    }

    /// Returns the provider's default base URL, or `None` if the user must always give an address.
    pub fn default_url(self) -> Option<Url> {
        let url = match self {
            Self::OpenAi => "https://api.openai.com/v1",
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Google => "https://generativelanguage.googleapis.com/v1beta/openai",
            Self::OpenRouter => "https://openrouter.ai/api/v1",
            Self::Ollama => "http://localhost:11434/v1",
            Self::LmStudio => "http://localhost:1234/v1",
            Self::Vllm => "http://localhost:8000/v1",
            Self::Llama | Self::Other => return None,
        };
        url.parse().ok()
    }

    /// Returns whether the provider is a paid service, which needs an API key and accepts many
    /// requests at once.
    pub fn is_hosted(self) -> bool {
        matches!(self, Self::OpenAi | Self::Anthropic | Self::Google | Self::OpenRouter)
    }

    /// Returns the provider's name as it is written in a configuration file, such as `openai`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the names of all providers that have a default address.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::VARIANTS.iter().filter(|it| it.default_url().is_some()).map(|it| it.name())
    }

    /// Returns the name of the environment variable for the provider's API key, such as
    /// `OPENAI_API_KEY`.
    pub fn key_variable(self) -> String {
        format!("{}_API_KEY", self.name().to_uppercase())
    }

    /// Returns the name of the environment variable for the provider's address, such as
    /// `OPENAI_BASE_URL`.
    pub fn url_variable(self) -> String {
        format!("{}_BASE_URL", self.name().to_uppercase())
    }

    /// Returns the paid service whose default address has the same origin as `url`, if there is
    /// one.
    pub fn paid_service_at(url: &Url) -> Option<Self> {
        let owns = |it: &Self| it.default_url().is_some_and(|base| base.origin() == url.origin());
        Self::VARIANTS.iter().copied().filter(|it| it.is_hosted()).find(owns)
    }

    /// Detects the kind of the client's server. A provider that the client's settings name is used
    /// first, and then the paid service that the address belongs to. If there is neither, this asks
    /// the server for endpoints that only one kind of server has.
    pub async fn detect(client: &Client) -> Self {
        if let Some(known) = client.settings.provider.or(Self::paid_service_at(&client.endpoint)) {
            return known;
        }
        for &provider in Self::VARIANTS {
            if provider.backend().matches_server(client).await {
                return provider;
            }
        }
        Self::Other
    }
}
