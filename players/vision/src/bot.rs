//! Implements the vision player, which shows a model the picture of a board, or a text diagram if
//! the runner sends no picture. It talks to the tournament runner over the line protocol. The
//! player sends one request to the model for each question from the runner, and never retries. The
//! runner decides whether a bad reply is the fault of the model or of the server.

use aireversi_chat::{ChatRequest, Client, Completion, Dialect, Error, Settings, Thinking};
use aireversi_protocol::{Answer, Bot, Info, NewGame, Question};
use serde_json::json;
use tokio::runtime::{Builder, Runtime};

use crate::board_format::BoardFormat;
use crate::constraint::JsonFormat;
use crate::reply::{is_strict, read_board, read_move};
use crate::{Constraint, Prompt, REVISION};

/// The number of tokens that is added to `max_tokens` when the model has to write down the whole
/// board, which takes a longer reply than a move.
const BOARD_TOKENS: u32 = 512;

/// The options by which a probe turns the player to one of its diagnostic tasks. Their values are
/// the texts of `DiagnosisQuestions`, as JSON strings.
pub const LEGAL_OPTION: &str = "legal_question";
pub const CHOOSE_OPTION: &str = "choose_question";

/// Returns the defaults of the options that a manifest (a player's TOML file) may omit, formatted
/// as in the protocol's `option` lines.
pub fn default_options() -> [(&'static str, String); 4] {
    [
        // The temperature rises with each attempt, because a retry at the same low temperature
        // tends to repeat the answer. It stays below about 0.9, where models start to break the
        // answer format.
        ("temperatures", "0.1 0.4 0.6 0.7".to_owned()),
        ("strict", false.to_string()),
        ("name_rejections", true.to_string()),
        // When a model is asked to write down the board, it lists the squares of each colour.
        ("reading", "lists".to_owned()),
    ]
}

pub struct VisionBot {
    runtime: Runtime,
    prompt: Option<Prompt>,
    settings: Option<Settings>,
    client: Option<Client>,
    /// What is known about the server: its kind, and the request fields that it does not support.
    dialect: Dialect,
    /// The temperature of each attempt. The last one applies to all further attempts. If the list
    /// is empty, requests have no temperature.
    temperatures: Vec<f64>,
    max_tokens: Option<u32>,
    thinking: Option<Thinking>,
    /// How the server is told to force the reply into the requested JSON format.
    constraint: Constraint,
    /// Whether a reply counts as a move only if it is the requested JSON object with no other text.
    strict: bool,
    /// Whether a retry tells the model which answers were rejected in this turn.
    name_rejections: bool,
    /// The format in which the model is asked to write down the board.
    board_format: BoardFormat,
    /// If this is set, `read` asks the model this question, and answers with the moves that it lists.
    legal_question: Option<String>,
    /// If this is set, it tells the model the legal moves, which the runner then sends.
    choose_question: Option<String>,
}

impl VisionBot {
    pub fn new() -> std::io::Result<Self> {
        let mut bot = Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            prompt: None,
            settings: None,
            client: None,
            dialect: Dialect::default(),
            temperatures: Vec::new(),
            max_tokens: None,
            thinking: None,
            constraint: Constraint::Off,
            strict: false,
            name_rejections: true,
            board_format: BoardFormat::default(),
            legal_question: None,
            choose_question: None,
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
            "dialect" => self.dialect = serde_json::from_str(value)?,
            // The client is reused, because a new one loads the system's certificates. That takes
            // longer than a fast reply.
            "endpoint"
                if self.client.as_ref().is_some_and(|it| it.endpoint().as_str() == value) => {}
            "endpoint" => {
                let settings = self.settings.clone().ok_or("`client` must come first")?;
                self.client = Some(Client::new(value, settings)?);
            }
            "temperatures" => {
                self.temperatures =
                    value.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
                if !self.temperatures.iter().all(|temperature| (0.0..=2.0).contains(temperature)) {
                    return Err("each temperature must be from 0 to 2".into());
                }
            }
            "max_tokens" => self.max_tokens = Some(value.parse::<std::num::NonZero<u32>>()?.get()),
            "thinking" => self.thinking = Some(value.parse()?),
            "constraint" => self.constraint = value.parse()?,
            "strict" => self.strict = value.parse()?,
            "name_rejections" => self.name_rejections = value.parse()?,
            "reading" => self.board_format = serde_json::from_value(value.into())?,
            LEGAL_OPTION => self.legal_question = serde_json::from_str(value)?,
            CHOOSE_OPTION => self.choose_question = serde_json::from_str(value)?,
            _ => return Err("there is no such option".into()),
        }
        Ok(())
    }

    fn prompt(&self) -> Result<&Prompt, Answer> {
        self.prompt.as_ref().ok_or_else(|| Answer::OutageFatal("the player has no prompt".into()))
    }

    /// Sends one request to the model, and reports the prompt and the reply to the runner through
    /// `info`. If the request fails, the error is the `outage` answer, which tells the runner that
    /// the model could not be asked.
    fn ask(
        &self,
        question: &Question,
        text: &str,
        json_format: &JsonFormat,
        max_tokens: Option<u32>,
        info: &mut Info,
    ) -> Result<Completion, Answer> {
        let client = self.client.clone();
        let mut client =
            client.ok_or_else(|| Answer::OutageFatal("the player has no endpoint".into()))?;
        client.dialect = self.dialect.clone();
        let temperature =
            self.temperatures.get(question.rejected.len()).or(self.temperatures.last());
        let temperature =
            temperature.copied().filter(|_| !self.dialect.unsupported.contains("temperature"));
        info.send(&json!({
            "prompt": text, "temperature": temperature, "constraint": self.constraint.name(),
        }));
        let request = ChatRequest {
            image: Some(&*question.image).filter(|image| !image.is_empty()),
            text,
            temperature,
            max_tokens,
            thinking: self.thinking,
            constraint: self.constraint.field(json_format),
            ..ChatRequest::default()
        };
        let on_progress = |progress| info.send(&json!({ "progress": progress }));
        let completion = self.runtime.block_on(client.complete(&request, on_progress));
        let completion = completion.map_err(|error| report_error(&error, info))?;
        let Completion { content, reasoning, metadata } = &completion;
        info.send(&json!({ "reply": content, "cut_off": metadata.finish.is_cut_off() }));
        info.send(metadata);
        if !reasoning.is_empty() {
            info.send(&json!({ "reasoning": reasoning }));
        }
        Ok(completion)
    }

    fn ask_for_move(&self, question: &Question, info: &mut Info) -> Result<Answer, Answer> {
        let prompt = self.prompt()?;
        let rejections = if self.name_rejections { &*question.rejected } else { &[] };
        let mut text = prompt.text(&question.side, &question.facts, rejections);
        if let Some(choose) = &self.choose_question {
            text = Prompt::with_moves(&text, choose, question.legal_moves());
        }
        if question.image.is_empty() {
            text = prompt.with_board(&text, &question.board);
        }
        let json_format = JsonFormat::of_move(&prompt.answer);
        let completion = self.ask(question, &text, &json_format, self.max_tokens, info)?;
        info.send(&json!({ "strict": is_strict(&prompt.answer, completion.answer()) }));
        let chosen = read_move(&prompt.answer, &completion, self.strict);
        Ok(chosen.map_or_else(Answer::Unreadable, Answer::Move))
    }

    fn ask_for_board(&self, question: &Question, info: &mut Info) -> Result<Answer, Answer> {
        let prompt = self.prompt()?;
        let (board_format, text) = match &self.legal_question {
            Some(legal) => (
                BoardFormat::Moves,
                prompt.listing_question(legal, &question.side, &question.board),
            ),
            None => prompt.reading_question(self.board_format),
        };
        let max_tokens = self.max_tokens.map(|limit| limit.saturating_add(BOARD_TOKENS));
        let completion =
            self.ask(question, &text, &board_format.json_format(&prompt.cells), max_tokens, info)?;
        let board = read_board(board_format, &prompt.cells, &completion);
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

/// Reports a failed request to the runner, and returns the `outage` answer. The full error is sent
/// in an `info` line under `failure`, because the answer itself can only say whether to retry, and
/// the runner needs to know the kind of error.
fn report_error(error: &Error, info: &mut Info) -> Answer {
    info.send(&json!({ "error": error.to_string(), "failure": error }));
    Answer::OutageRetry(None)
}
