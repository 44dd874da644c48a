//! The backend for Anthropic's OpenAI-compatible API. That API ignores `reasoning_effort`, so
//! thinking is requested with Anthropic's own `thinking` field.

use serde_json::{Value, json};

use super::Backend;
use crate::Thinking;

pub struct Anthropic;

impl Backend for Anthropic {
    /// Returns adaptive thinking as the first choice, and a fixed budget of tokens as the second.
    /// Both are needed, because newer models refuse a budget and older models refuse adaptive
    /// thinking.
    fn thinking_fields(&self, thinking: Thinking) -> Vec<Value> {
        let budget = match thinking {
            Thinking::Off => return vec![json!({ "thinking": { "type": "disabled" } })],
            Thinking::Minimal => 1024,
            Thinking::Low => 4096,
            Thinking::On | Thinking::Medium => 8192,
            Thinking::High => 16_384,
            Thinking::Xhigh | Thinking::Max => 24_576,
        };
        let mut adaptive = json!({ "thinking": { "type": "adaptive" } });
        if let Some(effort) = thinking.max(Thinking::Low).effort() {
            adaptive["output_config"] = json!({ "effort": effort });
        }
        vec![adaptive, json!({ "thinking": { "type": "enabled", "budget_tokens": budget } })]
    }
}
