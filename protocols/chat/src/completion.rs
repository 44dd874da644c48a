//! What a model said, who it was, and what that cost.

use serde::{Deserialize, Serialize};

use crate::noise::{has_noise, is_all_noise};
use crate::thinking::inline_thoughts;
use crate::without_thoughts;

/// A model's reply.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// The text as the server sent it. It may hold thoughts in tags.
    pub content: String,
    /// The thoughts, where the server sets them apart.
    pub reasoning: String,
    /// All that is known of the reply beside its text.
    pub metadata: Metadata,
}

/// All that is known of a reply beside its text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// How it ended.
    pub finish: Finish,
    /// Whether the model thought first: inline, in a field or out of sight.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thinking: bool,
    /// Its token counts.
    pub tokens: Tokens,
    /// Its cost in US dollars, if the server gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Who wrote it.
    #[serde(flatten)]
    pub served: Served,
}

/// How a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model ended it.
    #[default]
    Stop,
    /// The request's token limit cut it off.
    Length,
    /// It ran out of room that the request had not limited.
    ContextFull,
    /// The model repeated itself until it was stopped.
    Loop,
    /// The model, or its provider's filter, refused to answer.
    Refusal,
    /// The server could not parse what the model wrote.
    Malformed,
}

/// Token counts, where the server gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// The tokens in the request.
    pub prompt: Option<u64>,
    /// The tokens in the reply, thoughts included.
    pub completion: Option<u64>,
    /// The part of `completion` that was thought. Most servers do not say, and it is then
    /// estimated from the length of the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<u64>,
    /// The part of `prompt` that the server had cached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<u64>,
}

/// Who wrote a reply, as far as its server says.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Served {
    /// The model's name, which may differ from the one that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The company to which a router passed the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The version of the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
}

impl Finish {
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

    /// Returns the thoughts that can be seen, whether in a field or inline.
    pub fn thoughts(&self) -> String {
        self.reasoning.trim().to_owned() + &inline_thoughts(&self.content)
    }

    /// Returns whether it has neither an answer nor thoughts that can be seen.
    pub fn is_empty(&self) -> bool {
        self.answer().trim().is_empty() && self.thoughts().is_empty()
    }

    /// Returns whether it looks like the noise of a broken server.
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
