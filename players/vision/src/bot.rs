//! One request for each question. Whether a bad reply was the model's or the server's is for the
//! runner to find out.

use aireversi_chat::{Chat, Client, Completion, Error, Settings};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question, Unreadable};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::constraint::Form;
use crate::layout::Layout;
use crate::reply::{final_words, is_strict, read_move};
use crate::{Constraint, Prompt, REVISION};

pub const DEFAULT_MAX_TOKENS: u32 = 512;

/// What writing down a full board takes, on top of `max_tokens`.
const BOARD_TOKENS: u32 = 512;

/// Even with every character escaped, this much fits on one line of the protocol.
const LONGEST_TEXT: usize = 160 << 10;

/// The options that a manifest may leave out, as their `option` lines would have them.
pub fn default_options() -> [(&'static str, String); 5] {
    [
        // A retry at the same temperature repeats its answer, and from about 0.9 the format breaks.
        ("temperatures", "0.1 0.4 0.6 0.7".to_owned()),
        ("max_tokens", DEFAULT_MAX_TOKENS.to_string()),
        ("strict", false.to_string()),
        ("name_rejections", true.to_string()),
        ("reading", "lists".to_owned()),
    ]
}

pub struct VisionBot {
    runtime: Runtime,
    prompt: Option<Prompt>,
    settings: Option<Settings>,
    client: Option<Client>,
    /// One for each attempt, and the last for all further ones. With none, none is sent.
    temperatures: Vec<f64>,
    max_tokens: u32,
    constraint: Constraint,
    /// Whether only the bare JSON object counts as a move.
    strict: bool,
    name_rejections: bool,
    layout: Layout,
}

impl VisionBot {
    pub fn new() -> std::io::Result<Self> {
        let mut bot = Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            prompt: None,
            settings: None,
            client: None,
            temperatures: Vec::new(),
            max_tokens: DEFAULT_MAX_TOKENS,
            constraint: Constraint::Off,
            strict: false,
            name_rejections: true,
            layout: Layout::default(),
        };
        for (key, value) in default_options() {
            bot.set(key, &value).expect("the defaults are valid");
        }
        Ok(bot)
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
            "strict" => self.strict = value.parse()?,
            "name_rejections" => self.name_rejections = value.parse()?,
            "reading" => self.layout = serde_json::from_value(value.into())?,
            _ => return Err("there is no such option".into()),
        }
        Ok(())
    }

    fn prompt(&self) -> Result<&Prompt, Answer> {
        self.prompt.as_ref().ok_or_else(|| Answer::OutageFatal("the player has no prompt".into()))
    }

    /// Makes the one request of a question. The error is the outage to report.
    fn ask(
        &self,
        question: &Question,
        (text, form, max_tokens): (&str, &Form, u32),
        info: &mut Info,
    ) -> Result<Completion, Answer> {
        let client = self.client.as_ref();
        let client =
            client.ok_or_else(|| Answer::OutageFatal("the player has no endpoint".into()))?;
        let temperature =
            self.temperatures.get(question.rejected.len()).or(self.temperatures.last()).copied();
        info.send(
            &json!({ "prompt": text, "temperature": temperature, "constraint": self.constraint }),
        );
        let image = Some(&*question.image).filter(|image| !image.is_empty());
        let chat =
            Chat { image, text, temperature, max_tokens, constraint: self.constraint.field(form) };
        let completion = self.runtime.block_on(client.complete(chat)).map_err(|error| {
            info.send(&json!({ "error": error.to_string() }));
            match error {
                Error::Busy { wait, .. } => {
                    Answer::OutageRetry(Some(wait.map_or(0, |wait| wait.as_millis() as u64)))
                }
                Error::Failed(_) | Error::Unreachable(_) => Answer::OutageRetry(None),
                Error::Refused(cause) => Answer::OutageFatal(cause),
            }
        })?;
        let Completion { content, reasoning, tokens, cut_off } = &completion;
        info.send(&json!({ "reply": end_of(content), "cut_off": cut_off, "tokens": tokens }));
        if !reasoning.is_empty() {
            info.send(&json!({ "reasoning": end_of(reasoning) }));
        }
        Ok(completion)
    }

    fn ask_for_move(&self, question: &Question, info: &mut Info) -> Result<Answer, Answer> {
        let prompt = self.prompt()?;
        let named = if self.name_rejections { &*question.rejected } else { &[] };
        let mut text = prompt.text(&question.side, &question.facts, named);
        if question.image.is_empty() {
            let board = prompt.cells.diagram(&question.board);
            text = format!("{}\n{text}", prompt.board.trim().replace("{board}", &board));
        }
        let form = Form::of_move(&prompt.answer);
        let completion = self.ask(question, (&text, &form, self.max_tokens), info)?;
        let strict = is_strict(&prompt.answer, &completion.content);
        info.send(&json!({ "strict": strict }));
        Ok(match read_move(&prompt.answer, &completion) {
            Ok(chosen) if strict || !self.strict => Answer::Move(chosen),
            Ok(_) => Answer::Unreadable(Unreadable::Format),
            Err(kind) => Answer::Unreadable(kind),
        })
    }

    fn ask_for_board(&self, question: &Question, info: &mut Info) -> Result<Answer, Answer> {
        let prompt = self.prompt()?;
        let (layout, text) = match (self.layout, &prompt.reading.lists) {
            (Layout::Lists, Some(text)) => (Layout::Lists, text.trim()),
            _ => (Layout::Grid, prompt.reading.grid.trim()),
        };
        let request =
            (text, &layout.form(&prompt.cells), self.max_tokens.saturating_add(BOARD_TOKENS));
        let completion = self.ask(question, request, info)?;
        let board = final_words(&completion, |reply| serde_json::from_str::<Value>(reply).is_ok())
            .and_then(|words| layout.read(&prompt.cells, &words).ok_or(Unreadable::Format));
        Ok(board.map_or_else(Answer::Unreadable, Answer::Board))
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
        self.ask_for_move(question, info).unwrap_or_else(|outage| outage)
    }

    fn read(&mut self, question: &Question, info: &mut Info) -> Option<Answer> {
        Some(self.ask_for_board(question, info).unwrap_or_else(|outage| outage))
    }
}

/// The end is kept, since that is where the answer is.
fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_TEXT))..]
}
