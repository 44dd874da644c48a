//! One request for each question. Whether a bad reply was the model's or the server's is for the
//! runner to find out.

use aireversi_chat::{Chat, Client, Completion, Error, Settings};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use crate::reading::{is_strict, read};
use crate::{Constraint, Prompt, REVISION};

pub const DEFAULT_MAX_TOKENS: u32 = 512;

/// A retry at the same temperature repeats its answer, and from about 0.9 the format breaks.
const DEFAULT_TEMPERATURES: [f64; 4] = [0.1, 0.4, 0.6, 0.7];

/// Even with every character escaped, this much fits on one line of the protocol.
const LONGEST_TEXT: usize = 160 << 10;

pub struct VisionBot {
    runtime: Runtime,
    prompt: Option<Prompt>,
    settings: Option<Settings>,
    client: Option<Client>,
    /// One for each attempt, and the last for all further ones. With none, none is sent.
    temperatures: Vec<f64>,
    max_tokens: u32,
    constraint: Constraint,
}

impl VisionBot {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            prompt: None,
            settings: None,
            client: None,
            temperatures: DEFAULT_TEMPERATURES.into(),
            max_tokens: DEFAULT_MAX_TOKENS,
            constraint: Constraint::Off,
        })
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), Box<dyn std::error::Error>> {
        match key {
            "prompt" => self.prompt = Some(serde_json::from_str(value)?),
            "client" => self.settings = Some(serde_json::from_str(value)?),
            "endpoint" => {
                self.client = Some(Client::new(
                    value,
                    self.settings.clone().ok_or("`client` must come first")?,
                )?)
            }
            "temperatures" => {
                self.temperatures =
                    value.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
                if !self.temperatures.iter().all(|warmth| (0.0..=2.0).contains(warmth)) {
                    return Err("each must be from 0 to 2".into());
                }
            }
            "max_tokens" => self.max_tokens = value.parse::<std::num::NonZero<u32>>()?.get(),
            "constraint" => self.constraint = serde_json::from_value(value.into())?,
            _ => {
                return Err(
                    "the options are prompt, temperatures, max_tokens and constraint".into()
                );
            }
        }
        Ok(())
    }
}

impl Bot for VisionBot {
    fn name(&self) -> String {
        format!("vision {REVISION}")
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.set(key, value).map_err(|error| format!("option {key}: {error}"))
    }

    fn new_game(&mut self, _game: &NewGame) -> Result<(), String> {
        self.prompt.as_ref().map(drop).ok_or_else(|| "it has no prompt".to_owned())
    }

    fn choose(&mut self, question: &Question, info: &mut Info) -> Answer {
        let (Some(prompt), Some(client)) = (&self.prompt, &self.client) else {
            return Answer::OutageFatal("the player has no endpoint".to_owned());
        };
        let text = prompt.text(&question.side, &question.rejected);
        let temperature =
            self.temperatures.get(question.rejected.len()).or(self.temperatures.last()).copied();
        info.send(
            &json!({ "prompt": text, "temperature": temperature, "constraint": self.constraint }),
        );
        let chat = Chat {
            image: Some(&question.image),
            text: &text,
            temperature,
            max_tokens: self.max_tokens,
            constraint: self.constraint.field(&prompt.answer),
        };
        let completion = match self.runtime.block_on(client.complete(chat)) {
            Ok(completion) => completion,
            Err(error) => {
                info.send(&json!({ "error": error.to_string() }));
                return match error {
                    Error::Busy { wait, .. } => {
                        Answer::OutageRetry(Some(wait.map_or(0, |wait| wait.as_millis() as u64)))
                    }
                    Error::Failed(_) | Error::Unreachable(_) => Answer::OutageRetry(None),
                    Error::Refused(cause) => Answer::OutageFatal(cause),
                };
            }
        };
        let Completion { content, reasoning, tokens, cut_off } = &completion;
        let strict = is_strict(&prompt.answer, content);
        info.send(&json!({ "reply": end_of(content), "strict": strict, "cut_off": cut_off, "tokens": tokens }));
        if !reasoning.is_empty() {
            info.send(&json!({ "reasoning": end_of(reasoning) }));
        }
        read(&prompt.answer, &completion).map_or_else(Answer::Unreadable, Answer::Move)
    }
}

/// The end is kept, since that is where the answer is.
fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_TEXT))..]
}
