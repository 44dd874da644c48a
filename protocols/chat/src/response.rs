//! Building a completion from a response, whether that is one JSON object or a stream of them.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sse_core::{SseDecoder, SseEvent};

use crate::error_body::ErrorBody;
use crate::noise::ends_in_loop;
use crate::request::RequestBody;
use crate::{ChatRequest, Client, Completion, Dialect, Error, Finish, Settings, Tokens};

/// The limit on the text of a reply, on a body that is no stream, and on one event of a stream.
pub(crate) const MAX_REPLY_BYTES: usize = 8 << 20;

/// No context holds this many tokens, so only a broken server sends as many events.
const MAX_EVENTS: u64 = 4 << 20;

/// A token has at least one byte, apart from a few special ones. More tokens than bytes, by this
/// margin, were spent on thoughts that the server hides.
const HIDDEN_THOUGHT_MARGIN: u64 = 128;

/// No server has a smaller context than this.
const MIN_CONTEXT_TOKENS: u64 = 256;

/// Ollama stops a model that has repeated one token this often, and gives no finish reason.
const OLLAMA_MAX_REPEATS: usize = 30;

/// A reply that was cut off was in a loop if it ends with this many repeats of one passage.
const MIN_LOOP_REPEATS: usize = 4;
const MIN_LOOP_BYTES: usize = 1024;

/// A reply that is still arriving is given up once it has been in a loop for this long. It would
/// otherwise go on until its context is full, which can take hours.
const LOOP_TIMEOUT: Duration = Duration::from_secs(10);

/// A model can think its way out of a short loop, so thoughts get more room and more time.
const MIN_THOUGHT_LOOP_BYTES: usize = 8192;
const THOUGHT_LOOP_TIMEOUT: Duration = Duration::from_secs(180);

/// How far a reply has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The pieces of text so far. Most servers send one for each token.
    pub tokens: u64,
    /// Whether the model has not yet begun its answer.
    pub thinking: bool,
}

/// Reads a whole response with no request made, for tests and fuzzers.
pub fn parse_response(status: u16, is_stream: bool, body: &[u8]) -> Result<Completion, Error> {
    let content_type = if is_stream { "text/event-stream" } else { "application/json" };
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
    let client = Client::new("http://localhost", Settings::default())?;
    let request = ChatRequest::default();
    let sent = RequestBody::new(&request, &client.settings, &client.dialect);
    let mut reader = ResponseReader::new(&client, &sent, status, headers);
    reader.push(body)?;
    reader.finish(&request)
}

pub(crate) struct ResponseReader<'a> {
    client: &'a Client,
    sent: &'a RequestBody,
    status: u16,
    headers: HeaderMap,
    /// This is `None` for a body that is no stream, which is collected in `body` instead.
    decoder: Option<SseDecoder>,
    body: Vec<u8>,
    completion: Completion,
    finish: Option<Finish>,
    is_refusal: bool,
    is_done: bool,
    events: u64,
    text_events: u64,
}

impl<'a> ResponseReader<'a> {
    pub fn new(client: &'a Client, sent: &'a RequestBody, status: u16, headers: HeaderMap) -> Self {
        // Some servers ignore `stream`, and send one object.
        let content_type = headers.get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
        let is_stream = status < 300 && content_type.starts_with(b"text/event-stream");
        let limit = MAX_REPLY_BYTES.try_into().expect("the limit is not zero");
        Self {
            client,
            sent,
            status,
            headers,
            decoder: is_stream.then(|| SseDecoder::with_limit(limit)),
            body: Vec::new(),
            completion: Completion::default(),
            finish: None,
            is_refusal: false,
            is_done: false,
            events: 0,
            text_events: 0,
        }
    }

    /// Takes the next bytes of the body, and returns whether they show that the model is at
    /// work. Comments and blank lines, which only keep the connection open, do not.
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<bool, Error> {
        let events_before = self.events;
        if self.decoder.is_none() {
            self.body.extend_from_slice(bytes);
            self.events += u64::from(!bytes.trim_ascii().is_empty());
        }
        while let Some(event) = self.decoder.as_mut().and_then(|it| it.next(&mut bytes)) {
            if let SseEvent::Message(message) = event.map_err(|_| too_long())? {
                self.events += 1;
                self.add_event(&message.data)?;
            }
        }
        if self.text_bytes() + self.body.len() > MAX_REPLY_BYTES || self.events > MAX_EVENTS {
            if self.loop_timeout().is_none() {
                return Err(too_long());
            }
            self.give_up_loop();
        }
        Ok(self.events > events_before)
    }

    /// Returns whether nothing more is to be read.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Returns whether the reply is whole, although its token counts may be still to come.
    pub fn has_finish_reason(&self) -> bool {
        self.finish.is_some()
    }

    pub fn has_text(&self) -> bool {
        self.text_events > 0
    }

    pub fn progress(&self) -> Progress {
        Progress { tokens: self.text_events, thinking: self.completion.answer().trim().is_empty() }
    }

    /// Returns how long the loop that the reply is in may go on, or `None` if it is in none.
    pub fn loop_timeout(&self) -> Option<Duration> {
        let is_looping = |min_bytes| ends_in_loop(self.latest_text(), MIN_LOOP_REPEATS, min_bytes);
        match self.progress().thinking {
            true => is_looping(MIN_THOUGHT_LOOP_BYTES).then_some(THOUGHT_LOOP_TIMEOUT),
            false => is_looping(MIN_LOOP_BYTES).then_some(LOOP_TIMEOUT),
        }
    }

    pub fn give_up_loop(&mut self) {
        // The server's counts would come only at the end of the reply.
        self.completion.metadata.tokens.completion.get_or_insert(self.text_events);
        self.finish = Some(Finish::Loop);
        self.is_done = true;
    }

    /// Returns the completion, once the body has ended.
    pub fn finish(mut self, request: &ChatRequest) -> Result<Completion, Error> {
        let is_stream = self.decoder.is_some();
        if is_stream {
            // The last event counts even if no blank line follows it.
            self.push(b"\n\n")?;
        } else {
            self.add_whole_body()?;
        }
        let finish = match self.finish {
            _ if self.is_refusal => Finish::Refusal,
            Some(Finish::Length) => self.cause_of_cut_off(request),
            Some(Finish::Stop) if self.has_outgrown_context() => self.cause_of_cut_off(request),
            Some(finish) => finish,
            None if ends_in_loop(self.latest_text(), OLLAMA_MAX_REPEATS, 0) => Finish::Loop,
            None if is_stream => {
                return Err(Error::Failed("the stream ended before the reply did".to_owned()));
            }
            None => Finish::Stop,
        };
        let mut completion = self.completion;
        completion.metadata.finish = finish;
        if request.constraint.is_some() && finish == Finish::Stop {
            recover_misplaced_answer(&mut completion);
        }
        count_thoughts(&mut completion);
        completion.content = self.client.hide_key(completion.content);
        completion.reasoning = self.client.hide_key(completion.reasoning);
        self.client.dialect.provider.backend().check(&completion)?;
        Ok(completion)
    }

    fn add_whole_body(&mut self) -> Result<(), Error> {
        let body = String::from_utf8_lossy(&self.body).into_owned();
        let json: Value = serde_json::from_str(&body).unwrap_or_default();
        self.add_object(&json, "message");
        if self.status >= 300 || has_error(&json) {
            self.add_error(&body)
        } else if json["choices"][0]["message"].is_object() {
            Ok(())
        } else {
            Err(Error::Failed("the reply is no chat completion".to_owned()))
        }
    }

    fn add_event(&mut self, data: &str) -> Result<(), Error> {
        self.is_done |= data.trim() == "[DONE]";
        if self.is_done || data.trim().is_empty() {
            return Ok(());
        }
        // Going on without an event would change the text, and perhaps the move.
        let json: Value = serde_json::from_str(data).map_err(|error| {
            Error::Failed(format!("an event of the stream is no JSON: {error}"))
        })?;
        self.add_object(&json, "delta");
        if has_error(&json) { self.add_error(data) } else { Ok(()) }
    }

    fn add_error(&mut self, body: &str) -> Result<(), Error> {
        let body = self.client.hide_key(body.to_owned());
        let error = ErrorBody::parse(self.status, &self.headers, &body);
        let Some(finish) = error.model_failure() else {
            return Err(error.into_error(&self.client.settings, Some(self.sent)));
        };
        // The server's words are kept for the record, but must not pass for a reply that was cut off.
        if self.completion.content.is_empty() && finish != Finish::Length {
            self.completion.content = error.model_output();
        }
        self.finish = Some(finish);
        self.is_done = true;
        Ok(())
    }

    /// Adds a whole response or one event, whose text is under `key` in its first choice.
    fn add_object(&mut self, json: &Value, key: &str) {
        let choice = &json["choices"][0];
        let bytes_before = self.text_bytes();
        self.add_text(&choice[key]);
        self.text_events += u64::from(self.text_bytes() > bytes_before);
        self.finish = match choice["finish_reason"].as_str() {
            None | Some("") => self.finish,
            Some("length" | "model_length") => Some(Finish::Length),
            Some(reason) if reason == "refusal" || reason.starts_with("content_filter") => {
                Some(Finish::Refusal)
            }
            Some(_) => Some(Finish::Stop),
        };
        let metadata = &mut self.completion.metadata;
        for (known, key) in [
            (&mut metadata.served.model, "model"),
            (&mut metadata.served.provider, "provider"),
            (&mut metadata.served.build, "system_fingerprint"),
        ] {
            if let Some(name) = json[key].as_str().filter(|name| !name.is_empty()) {
                *known = Some(name.to_owned());
            }
        }
        if json["usage"].is_object() {
            metadata.tokens = tokens(&json["usage"]);
            metadata.cost = cost(&json["usage"]);
        }
    }

    fn add_text(&mut self, message: &Value) {
        let Completion { content, reasoning, .. } = &mut self.completion;
        // Some servers send the same thoughts under both names.
        let thoughts = ["reasoning_content", "reasoning"].map(|key| text_of(&message[key]));
        reasoning.extend(thoughts.into_iter().find(|text| !text.is_empty()));
        // Mistral nests its thoughts in the parts of the content.
        let parts = message["content"].as_array().into_iter().flatten();
        reasoning.extend(parts.map(|part| text_of(&part["thinking"])));
        let refusal = text_of(&message["refusal"]);
        self.is_refusal |= !refusal.is_empty();
        content.extend([text_of(&message["content"]), refusal]);
    }

    fn text_bytes(&self) -> usize {
        self.completion.content.len() + self.completion.reasoning.len()
    }

    fn latest_text(&self) -> &str {
        let Completion { content, reasoning, .. } = &self.completion;
        if content.is_empty() { reasoning } else { content }
    }

    fn total_tokens(&self) -> u64 {
        let Tokens { prompt, completion, .. } = self.completion.metadata.tokens;
        prompt.unwrap_or(0).saturating_add(completion.unwrap_or(0))
    }

    /// Ollama makes room in a full context by dropping the start of it, which is the question.
    fn has_outgrown_context(&self) -> bool {
        let Dialect { context, .. } = self.client.dialect;
        context.is_some_and(|context| self.total_tokens() > context)
    }

    /// Servers say `length` both for the request's limit and for a full context.
    fn cause_of_cut_off(&self, request: &ChatRequest) -> Finish {
        let written = self.completion.metadata.tokens.completion;
        // Some servers stop a few tokens short of the limit.
        let is_near = |limit: u32| written.is_none_or(|it| it >= u64::from(limit - limit / 16));
        if request.max_tokens.is_some_and(is_near) && !self.has_outgrown_context() {
            Finish::Length
        } else if ends_in_loop(self.latest_text(), MIN_LOOP_REPEATS, MIN_LOOP_BYTES) {
            Finish::Loop
        } else if self.total_tokens() < MIN_CONTEXT_TOKENS {
            Finish::Length
        } else {
            Finish::ContextFull
        }
    }
}

pub(crate) fn too_long() -> Error {
    Error::Failed(format!("the reply is longer than {} MiB", MAX_REPLY_BYTES >> 20))
}

fn has_error(json: &Value) -> bool {
    let choice = &json["choices"][0];
    [&json["error"], &json[0]["error"], &choice["error"]].iter().any(|error| !error.is_null())
        || choice["finish_reason"] == "error"
}

/// Text comes as a string, or as a list of parts.
fn text_of(value: &Value) -> String {
    match value {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        value => value.as_str().unwrap_or("").to_owned(),
    }
}

fn tokens(usage: &Value) -> Tokens {
    let prompt = usage["prompt_tokens"].as_u64();
    let counted = usage["completion_tokens"].as_u64();
    // Gemini counts thoughts in the total alone.
    let rest = usage["total_tokens"].as_u64().zip(prompt).map(|(all, it)| all.saturating_sub(it));
    let uncounted = rest.zip(counted).map(|(rest, it)| rest.saturating_sub(it));
    let reported = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
    Tokens {
        prompt,
        completion: counted.max(rest),
        thinking: reported.max(uncounted.filter(|&tokens| tokens > 0)),
        cached: usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
    }
}

/// With the user's own key at a provider, OpenRouter's `cost` is only its fee.
fn cost(usage: &Value) -> Option<f64> {
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0);
    Some(usage["cost"].as_f64()? + upstream).filter(|&cost| cost >= 0.0)
}

/// LM Studio under a schema, and llama-server under a grammar, may put the whole answer in the
/// field for thoughts.
fn recover_misplaced_answer(completion: &mut Completion) {
    let is_object = serde_json::from_str::<Map<String, Value>>(&completion.reasoning).is_ok();
    if is_object && completion.content.trim().is_empty() {
        completion.content = std::mem::take(&mut completion.reasoning);
    }
}

/// Notes whether the model thought, and estimates the tokens of thought if the server gave none.
fn count_thoughts(completion: &mut Completion) {
    const BYTES_PER_TOKEN: u64 = 3;
    let thought_bytes = completion.thoughts().len() as u64;
    let answer_bytes = completion.answer().len() as u64;
    let metadata = &mut completion.metadata;
    let Tokens { completion: written, thinking: reported, .. } = metadata.tokens;
    let estimate = written.and_then(|written| {
        if thought_bytes > 0 {
            let share = thought_bytes as f64 / (thought_bytes + answer_bytes) as f64;
            Some((written as f64 * share).round() as u64)
        } else {
            let hides = reported.is_none() && written > answer_bytes + HIDDEN_THOUGHT_MARGIN;
            hides.then(|| written - answer_bytes.div_ceil(BYTES_PER_TOKEN))
        }
    });
    metadata.tokens.thinking = reported.filter(|&tokens| tokens > 0).or(estimate);
    metadata.thinking = thought_bytes > 0 || metadata.tokens.thinking.is_some();
}

#[cfg(test)]
mod tests;
