//! Defines a model's reply and its metadata: how the reply ended, which model wrote it, and what it
//! cost.

use serde::{Deserialize, Serialize};

use crate::noise::{has_noise, is_all_noise};
use crate::thinking::inline_thoughts;
use crate::without_thoughts;

/// A model's reply.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// The text as the server sent it. It may include the model's thoughts, in tags such as
    /// `<think>`.
    pub content: String,
    /// The model's thoughts, if the server sends them in a separate field.
    pub reasoning: String,
    /// The information about the reply other than its text.
    pub metadata: Metadata,
}

/// The information about a reply other than its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// How the reply ended.
    pub finish: Finish,
    /// Whether the model thought before it answered. The thoughts may be in the text, in a separate
    /// field, or hidden by the server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thinking: bool,
    /// The token counts of the request and the reply.
    pub tokens: Tokens,
    /// The cost of the request in US dollars, if the server reports it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The model and server that wrote the reply.
    #[serde(flatten)]
    pub served: Served,
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model finished the reply normally.
    #[default]
    Stop,
    /// The reply was cut off by a token limit.
    Length,
    /// The reply was cut off although it had not reached a token limit of the request. This usually
    /// means that the model's context was full.
    ContextFull,
    /// The model repeated itself until it was stopped.
    Loop,
    /// The model, or its provider's filter, refused to answer.
    Refusal,
    /// The server could not parse what the model wrote.
    Malformed,
}

/// The token counts of a request and its reply. A count is `None` if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// The tokens in the request.
    pub prompt: Option<u64>,
    /// The tokens in the reply, thoughts included.
    pub completion: Option<u64>,
    /// The number of tokens in `completion` that were thoughts. Most servers do not report this
    /// number, and it is then estimated from the length of the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<u64>,
    /// The number of tokens in `prompt` that the server had cached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<u64>,
}

/// The model and server that wrote a reply, as the server reports them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Served {
    /// The model's name, which may differ from the name in the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The provider that ran the model, if a service such as OpenRouter passed the request on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The version of the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
}

impl Finish {
    /// Converts the `finish_reason` of a server's response.
    pub fn of_reason(reason: &str) -> Self {
        match reason.to_ascii_lowercase().as_str() {
            "length" | "model_length" | "max_tokens" | "max_output_tokens" => Self::Length,
            reason if reason == "refusal" || reason.starts_with("content_filter") => Self::Refusal,
            _ => Self::Stop,
        }
    }

    /// Returns whether the model was stopped before it had finished.
    pub fn is_cut_off(self) -> bool {
        matches!(self, Self::Length | Self::ContextFull | Self::Loop)
    }
}

impl Completion {
    /// Returns the text without its thoughts.
    pub fn answer(&self) -> &str {
        without_thoughts(&self.content)
    }

    /// Returns the thoughts that the server sent, both from the separate field and from tags in the
    /// text.
    pub fn thoughts(&self) -> String {
        self.reasoning.trim().to_owned() + &inline_thoughts(&self.content)
    }

    /// Returns whether the reply has neither an answer nor any visible thoughts.
    pub fn is_empty(&self) -> bool {
        self.answer().trim().is_empty() && self.thoughts().is_empty()
    }

    /// Returns whether the reply looks like the noise that a broken server sends, such as `GGGG`.
    pub fn is_garbled(&self) -> bool {
        match self.answer().trim() {
            "" => is_all_noise(&self.thoughts()),
            answer => has_noise(answer),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_characters_in_thoughts_do_not_make_a_reply_garbled() {
        for content in ["<think>???? ════════════════════</think>D3", "<think>Row 1: ???? and"]
        {
            assert!(!Completion { content: content.into(), ..Default::default() }.is_garbled());
        }
        assert!(Completion { reasoning: "G".repeat(30), ..Default::default() }.is_garbled());
    }
}
