//! The backend for OpenAI's API. It is also used for Google's Gemini and for unknown servers, which
//! accept the same fields.

use serde_json::{Value, json};

use super::Backend;
use crate::Thinking;

pub struct OpenAi;

impl Backend for OpenAi {}

pub(super) fn reasoning_effort(thinking: Thinking) -> Value {
    json!({ "reasoning_effort": effort(thinking) })
}

pub(super) fn effort(thinking: Thinking) -> &'static str {
    thinking.effort().unwrap_or(if thinking == Thinking::Off { "none" } else { "medium" })
}
