//! Builds a [`Completion`] from a server's response, which is either one JSON object or a stream of
//! server-sent events. A model's *thoughts* are the reasoning that it writes before its answer.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sse_core::{SseDecoder, SseEvent};

use crate::error_body::ErrorBody;
use crate::noise::ends_in_loop;
use crate::request::RequestBody;
use crate::{ChatRequest, Client, Completion, Dialect, Error, Finish, Settings, Tokens};

/// The maximum size of the text of a reply. It also limits a response body that is not streamed,
/// and each event of a stream.
pub(crate) const MAX_REPLY_BYTES: usize = 8 << 20;

/// The maximum number of events in a stream. An event normally has at least one token, and no
/// model's context holds this many tokens, so only a broken server reaches this limit.
const MAX_EVENTS: u64 = 4 << 20;

/// The margin, in tokens, for detecting thoughts that the server hides. Almost every token produces
/// at least one byte of text. So if a reply's token count exceeds its length in bytes by more than
/// this margin, the other tokens must have been hidden thoughts.
const HIDDEN_THOUGHT_MARGIN: u64 = 128;

/// Every server is assumed to have a context of at least this many tokens. If a prompt and its
/// cut-off reply have fewer, the cause was a token limit and not a full context.
const MIN_CONTEXT_TOKENS: u64 = 256;

/// The number of repeats of one token after which Ollama stops a model. Ollama then sends no finish
/// reason, so the repeats are the only sign of what happened.
const OLLAMA_MAX_REPEATS: usize = 30;

/// A reply counts as being in a loop if it ends with at least this many repeats of one passage.
const MIN_LOOP_REPEATS: usize = 4;
/// The minimum total length of those repeats.
const MIN_LOOP_BYTES: usize = 1024;

/// How long a streamed reply may stay in a loop before the client ends the request. The reply would
/// otherwise continue until the context is full, which can take hours.
const LOOP_TIMEOUT: Duration = Duration::from_secs(10);

/// Replaces `MIN_LOOP_BYTES` while the model is thinking. It is higher, because a model that
/// repeats itself in its thoughts may still recover.
const MIN_THOUGHT_LOOP_BYTES: usize = 8192;
/// Replaces `LOOP_TIMEOUT` while the model is thinking, and is longer for the same reason.
const THOUGHT_LOOP_TIMEOUT: Duration = Duration::from_secs(180);

/// The progress of a reply that is still arriving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The number of events with text so far. This is about the number of tokens, because most
    /// servers send one event for each token.
    pub tokens: u64,
    /// Whether the model has not yet begun its answer.
    pub thinking: bool,
}

/// Parses a complete response body without making a request. This is for tests and fuzzers.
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

/// Builds a completion from the chunks of a response body, as they arrive.
pub(crate) struct ResponseReader<'a> {
    client: &'a Client,
    sent: &'a RequestBody,
    status: u16,
    headers: HeaderMap,
    /// The decoder for a streamed response. If the response is not streamed, this is `None`, and
    /// the bytes are collected in `body`.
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
        // The content type decides how the body is read, because some servers ignore `stream` in
        // the request and send a single JSON object.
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

    /// Processes the next bytes of the body, and returns whether they show that the model is still
    /// working. Stream comments and blank lines do not show that, because servers send them only to
    /// keep the connection open.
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
            self.end_early(Finish::Loop);
        }
        Ok(self.events > events_before)
    }

    /// Returns whether nothing more is to be read.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Returns whether the server has marked the reply as finished. The token counts may still
    /// follow.
    pub fn has_finish_reason(&self) -> bool {
        self.finish.is_some()
    }

    pub fn has_text(&self) -> bool {
        self.text_events > 0
    }

    pub fn progress(&self) -> Progress {
        Progress { tokens: self.text_events, thinking: self.completion.answer().trim().is_empty() }
    }

    /// If the reply is currently repeating itself, returns how long it may go on doing so.
    /// Otherwise returns `None`.
    pub fn loop_timeout(&self) -> Option<Duration> {
        let is_looping = |min_bytes| ends_in_loop(self.latest_text(), MIN_LOOP_REPEATS, min_bytes);
        match self.progress().thinking {
            true => is_looping(MIN_THOUGHT_LOOP_BYTES).then_some(THOUGHT_LOOP_TIMEOUT),
            false => is_looping(MIN_LOOP_BYTES).then_some(LOOP_TIMEOUT),
        }
    }

    /// Returns the text so far, without thoughts.
    pub fn answer(&self) -> &str {
        self.completion.answer()
    }

    /// Ends the reply without waiting for the server.
    pub fn end_early(&mut self, finish: Finish) {
        // The server sends its token counts only at the end of a reply, so the number of events
        // with text is used instead.
        self.completion.metadata.tokens.completion.get_or_insert(self.text_events);
        self.finish = Some(finish);
        self.is_done = true;
    }

    /// Returns the completion. Call this when no more of the body will be read.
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
        // The reply will be saved, so the API key is removed in case the server echoed it.
        completion.content = self.client.hide_key(completion.content);
        completion.reasoning = self.client.hide_key(completion.reasoning);
        // Some kinds of server report a failure of their own as an ordinary reply.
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
        // An event that cannot be parsed fails the request. Skipping the event would leave a gap in
        // the text, which could change the answer.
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
        // If the model wrote nothing, the server's message is used as the reply, so that it is
        // recorded. This is not done after a token limit, where the message would be mistaken for
        // the start of a reply that was cut off.
        if self.completion.content.is_empty() && finish != Finish::Length {
            self.completion.content = error.model_output();
        }
        self.finish = Some(finish);
        self.is_done = true;
        Ok(())
    }

    /// Adds the text and metadata of a complete response or of one stream event. The text is in
    /// `choices[0]`, under `key`.
    fn add_object(&mut self, json: &Value, key: &str) {
        let choice = &json["choices"][0];
        let bytes_before = self.text_bytes();
        self.add_text(&choice[key]);
        self.text_events += u64::from(self.text_bytes() > bytes_before);
        self.finish = match choice["finish_reason"].as_str() {
            None | Some("") => self.finish,
            Some(reason) => Some(Finish::of_reason(reason)),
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
        // Only one of these two fields is used, because some servers send the same thoughts in
        // both.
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

    /// Returns whether the prompt and the reply together are larger than the context. Ollama
    /// reports no error in that case. It discards the start of the context, which is the question,
    /// and goes on.
    fn has_outgrown_context(&self) -> bool {
        let Dialect { context, .. } = self.client.dialect;
        context.is_some_and(|context| self.total_tokens() > context)
    }

    /// Works out why a reply was cut off. Servers give the finish reason `length` both for the
    /// request's token limit and for a full context, so the token counts must decide.
    fn cause_of_cut_off(&self, request: &ChatRequest) -> Finish {
        let written = self.completion.metadata.tokens.completion;
        // Some servers stop a few tokens short of the limit, so a reply counts as having reached
        // the limit if it is within a sixteenth of it.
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

/// Returns the text of a message field, which may be a string or an array of parts.
fn text_of(value: &Value) -> String {
    match value {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        value => value.as_str().unwrap_or("").to_owned(),
    }
}

fn tokens(usage: &Value) -> Tokens {
    let prompt = usage["prompt_tokens"].as_u64();
    let counted = usage["completion_tokens"].as_u64();
    // Gemini includes thoughts in `total_tokens` but not in `completion_tokens`, so their number is
    // computed from the difference.
    let total = usage["total_tokens"].as_u64();
    let written = total.zip(prompt).map(|(total, prompt)| total.saturating_sub(prompt));
    let uncounted = written.zip(counted).map(|(written, counted)| written.saturating_sub(counted));
    let reported = usage["completion_tokens_details"]["reasoning_tokens"].as_u64();
    Tokens {
        prompt,
        completion: counted.max(written),
        thinking: reported.max(uncounted.filter(|&tokens| tokens > 0)),
        cached: usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
    }
}

/// Returns the cost of a request in US dollars, if the server reports it. If an OpenRouter user has
/// their own key for the provider (`is_byok`), `cost` is only OpenRouter's fee, so the provider's
/// charge is added.
fn cost(usage: &Value) -> Option<f64> {
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or(0.0);
    Some(usage["cost"].as_f64()? + upstream).filter(|&cost| cost >= 0.0)
}

/// Moves a JSON object from the thoughts to the answer, if the answer is empty. LM Studio with a
/// JSON schema, and llama-server with a grammar, may put the whole answer in the field for
/// thoughts.
fn recover_misplaced_answer(completion: &mut Completion) {
    let is_object = serde_json::from_str::<Map<String, Value>>(&completion.reasoning).is_ok();
    if is_object && completion.content.trim().is_empty() {
        completion.content = std::mem::take(&mut completion.reasoning);
    }
}

/// Sets whether the model thought, and estimates the number of thinking tokens if the server did
/// not report it. If the thoughts are visible and make up 80% of the text, the estimate is 80% of
/// the reply's tokens. If they are hidden, it is the reply's tokens minus an estimate for the
/// answer.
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
