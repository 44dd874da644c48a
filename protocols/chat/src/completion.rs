//! What a model said.

use serde::Serialize;
use serde_json::Value;

use crate::Error;

/// Longer than any run of one character in sound text, apart from rules and padding.
const SUSPECT_RUN: usize = 16;

/// A reply that is one piece of up to this many characters, over and over, is noise.
const LONGEST_TOKEN: usize = 16;

/// A reply, as the server sent it.
#[derive(Debug, Default)]
pub struct Completion {
    /// The answer.
    pub content: String,
    /// The thoughts before it, where the server sets them apart.
    pub reasoning: String,
    /// Whether the token limit ended it.
    pub cut_off: bool,
    /// What it cost.
    pub tokens: Tokens,
}

/// Token counts, where the server gives them.
#[derive(Debug, Default, Serialize)]
pub struct Tokens {
    /// In the request.
    pub prompt: Option<u64>,
    /// In the reply.
    pub completion: Option<u64>,
}

impl Completion {
    pub(crate) fn read(body: &Value) -> Result<Self, Error> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if !message.is_object() || choice["finish_reason"] == "error" {
            return Err(Error::Failed("the reply is no chat completion".to_owned()));
        }
        let text = |value: &Value| match value {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            value => value.as_str().unwrap_or("").to_owned(),
        };
        let first_of = |keys: [&str; 2]| {
            keys.map(|key| text(&message[key])).into_iter().find(|text| !text.is_empty())
        };
        Ok(Self {
            content: first_of(["content", "refusal"]).unwrap_or_default(),
            reasoning: first_of(["reasoning_content", "reasoning"]).unwrap_or_default(),
            cut_off: choice["finish_reason"] == "length",
            tokens: Tokens {
                prompt: body["usage"]["prompt_tokens"].as_u64(),
                completion: body["usage"]["completion_tokens"].as_u64(),
            },
        })
    }

    /// Whether it has neither an answer nor thoughts.
    pub fn is_empty(&self) -> bool {
        self.content.trim().is_empty() && self.reasoning.trim().is_empty()
    }

    /// Whether it is the noise of a broken server, such as `GGGG` or a burst of `????`.
    pub fn is_garbled(&self) -> bool {
        // Thoughts that led to an answer were no noise, however they drew the board.
        let text = if self.content.trim().is_empty() { &self.reasoning } else { &self.content };
        let letters: Vec<_> = text.trim().chars().collect();
        let repeats = |period: usize| {
            letters.len() >= period * if period == 1 { 4 } else { 8 }
                && letters.iter().zip(&letters[period..]).all(|(a, b)| a == b)
        };
        (1..=LONGEST_TOKEN).any(repeats)
            || letters.chunk_by(|a, b| a == b).any(|run| match run[0] {
                '?' | char::REPLACEMENT_CHARACTER => run.len() >= 4,
                // Rules, padding and the empty squares of a board.
                '-' | '=' | '.' | '_' | '*' | '─' | '0' | '・' => false,
                letter => !letter.is_whitespace() && run.len() >= SUSPECT_RUN,
            })
    }
}

/// How models open and close thoughts that their server leaves in the reply.
const THOUGHTS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// A reply without the thoughts in it. Some templates open the thoughts themselves, so
/// an end may come without a beginning.
pub fn without_thoughts(content: &str) -> &str {
    THOUGHTS.iter().fold(content, |text, (open, close)| {
        text.rsplit(close).next().and_then(|after| after.split(open).next()).unwrap_or("")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_servers_shape_is_read() {
        for (message, content, reasoning) in [
            (json!({ "content": " D3" }), " D3", ""),
            (json!({ "content": "", "reasoning_content": "hm" }), "", "hm"),
            (json!({ "content": null, "reasoning": "hm", "refusal": "no" }), "no", "hm"),
            (json!({ "content": [{ "type": "text", "text": "D3" }] }), "D3", ""),
        ] {
            let read = Completion::read(&json!({ "choices": [{ "message": message }] })).unwrap();
            assert_eq!((&*read.content, &*read.reasoning), (content, reasoning));
        }
        assert!(Completion::read(&json!({ "choices": [] })).is_err());
    }

    #[test]
    fn noise_is_told_from_text() {
        let garbled = |text: &str| {
            Completion { content: text.to_owned(), ..Completion::default() }.is_garbled()
        };
        for noise in [
            "GGGG",
            "////",
            &"<unused24>".repeat(9),
            "The move ???? is",
            &format!("I play {}", "G".repeat(30)),
        ] {
            assert!(garbled(noise), "{noise}");
        }
        for text in [
            "",
            "4",
            "D3",
            "What?",
            &format!("{}D3", "0 0 0 0 ? ? ? ?\n".repeat(9)),
            &format!("{}\nD3", "-".repeat(40)),
        ] {
            assert!(!garbled(text), "{text}");
        }
    }
}
