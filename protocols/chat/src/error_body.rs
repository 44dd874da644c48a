//! Classifies a server's error response: whether the model or the server failed, and what would fix
//! the problem.
//!
//! Errors are recognized by known phrases and error codes, here called *signs*. Proxies, and
//! routers such as OpenRouter, pass on the errors of other servers, so the signs of every kind of
//! server are always checked.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::request::RequestBody;
use crate::{Error, Finish, Settings};

/// The maximum length of a server's message when it is quoted in an error.
const MAX_QUOTE_BYTES: usize = 300;

/// The signs that the server could not parse what its model wrote.
const MALFORMED_SIGNS: [&str; 4] = [
    "failed to parse input at pos",
    "model produced output that does not match",
    "error parsing tool call",
    "json_validate_failed",
];
const REFUSAL_CODES: [&str; 5] =
    ["invalid_prompt", "content_policy_violation", "content_filter", "cyber_policy", "refusal"];
const CONTEXT_SIGNS: [&str; 7] = [
    "exceed_context_size_error",
    "context_length_exceeded",
    "context size has been exceeded",
    "maximum context length",
    "exceeds the context length",
    "exceeds the available context",
    "prompt is too long",
];
const NO_VISION_SIGNS: [&str; 3] =
    ["image input", "does not support multimodal", "not a multimodal model"];
const NO_CREDIT_SIGNS: [&str; 2] = ["insufficient_quota", "credit balance is too low"];
const DAILY_QUOTA_SIGNS: [&str; 4] = ["perday", "per day", "per-day", "daily"];

/// An error that a server sent, either as the whole response or as an event in a stream.
pub(crate) struct ErrorBody<'a> {
    status: u64,
    headers: &'a HeaderMap,
    error: Value,
    /// The original error of the provider to which a router passed the request, or null.
    upstream: Value,
    message: String,
}

impl<'a> ErrorBody<'a> {
    pub fn parse(status: u16, headers: &'a HeaderMap, body: &str) -> Self {
        let error = error_object(body);
        let raw = error["metadata"]["raw"].as_str().unwrap_or("");
        let upstream = error_object(raw);
        let message_of = |error: &Value, whole: &str| {
            error["message"].as_str().or(error.as_str()).unwrap_or(whole).to_owned()
        };
        let message = format!("{} {}", message_of(&error, body), message_of(&upstream, raw));
        // An error inside a successful HTTP response, such as a stream, has its real status in
        // `code`.
        let status_in_body = error["code"].as_u64().filter(|_| status < 300);
        Self {
            status: status_in_body.unwrap_or(status.into()),
            headers,
            message: Vec::from_iter(message.split_whitespace()).join(" "),
            error,
            upstream,
        }
    }

    /// Returns how the reply ended if the error describes a failure of the model, such as a
    /// refusal. Returns `None` for any other error.
    pub fn model_failure(&self) -> Option<Finish> {
        let is_moderated = self.status == 403 && self.error["metadata"]["reasons"].is_array();
        if self.mentions(&MALFORMED_SIGNS) {
            Some(Finish::Malformed)
        } else if is_moderated || self.codes().any(|code| REFUSAL_CODES.contains(&code)) {
            Some(Finish::Refusal)
        } else {
            self.codes().any(|code| code == "max_tokens_exceeded").then_some(Finish::Length)
        }
    }

    /// Returns the model's output if the error includes it, and otherwise the server's message.
    pub fn model_output(&self) -> String {
        let output = self.error["failed_generation"].as_str().filter(|text| !text.is_empty());
        output.map_or_else(|| self.cause(), str::to_owned)
    }

    /// Converts a failure that is not the model's into an [`Error`], with advice on how to fix it
    /// where possible. `request` is used to find out which optional field the server refused.
    pub fn into_error(self, settings: &Settings, request: Option<&RequestBody>) -> Error {
        let cause = self.cause();
        let with_fix = |fix: &str| format!("{cause}; {fix}");
        let refused_field = request
            .filter(|_| matches!(self.status, 400 | 404 | 422))
            .and_then(|request| request.optional_field_named_in(&self.param_and_message()));
        let retry = self.should_retry();
        match self.status {
            402 if self.mentions(&["can only afford"]) => Error::Exhausted(with_fix(
                "add credit to the account, or set a lower `max_tokens` under [options]",
            )),
            status if status == 402 || self.mentions(&NO_CREDIT_SIGNS) => {
                Error::Exhausted(with_fix("add credit to the account"))
            }
            403 if self.mentions(&["key limit exceeded"]) => {
                Error::Exhausted(with_fix("raise the key's limit at the provider"))
            }
            404 if self.mentions(&["no allowed providers"]) => Error::Exhausted(with_fix(
                "resume when that provider offers the model again, or begin a new run",
            )),
            429 if self.is_daily_quota() => Error::Exhausted(with_fix(
                "the daily quota is used up, so resume when it is renewed, or raise it",
            )),
            _ if self.mentions(&CONTEXT_SIGNS) => Error::ContextFull(cause),
            // This is checked before the status, because llama-server and Ollama report missing
            // vision with status 500, which would otherwise be retried.
            _ if self.mentions(&NO_VISION_SIGNS) => {
                Error::Fatal(with_fix("give the model its `mmproj`, or use one that sees images"))
            }
            _ if let Some(field) = refused_field => Error::Unsupported { field, cause },
            401 | 403 => Error::Fatal(with_fix(&match &settings.api_key_env {
                Some(variable) => format!("check the key in {variable}"),
                None => {
                    "put its key in an environment variable, and name that in `api_key_env`".into()
                }
            })),
            300..=399 | 404 | 405 => Error::Fatal(with_fix(
                "check the model's name, and the server's address, which usually ends in /v1",
            )),
            _ if retry == Some(false) => Error::BadRequest(cause),
            // 529 is Anthropic's status for an overloaded server.
            429 | 529 => Error::Busy { wait: self.retry_after(), cause },
            _ if let wait @ Some(_) = self.retry_after() => Error::Busy { wait, cause },
            ..300 | 408 | 409 | 500.. => Error::Failed(cause),
            _ if retry == Some(true) => Error::Failed(cause),
            _ => Error::BadRequest(cause),
        }
    }

    fn cause(&self) -> String {
        let quote = &self.message[..self.message.floor_char_boundary(MAX_QUOTE_BYTES)];
        format!(
            "HTTP {}: {}",
            self.status,
            if quote.is_empty() { "no reason given" } else { quote }
        )
    }

    fn codes(&self) -> impl Iterator<Item = &str> {
        [&self.error, &self.upstream]
            .into_iter()
            .flat_map(|error| [&error["code"], &error["type"], &error["metadata"]["error_type"]])
            .filter_map(Value::as_str)
    }

    fn mentions(&self, signs: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        signs.iter().any(|sign| message.contains(sign) || self.codes().any(|code| code == *sign))
    }

    fn param_and_message(&self) -> String {
        let param = self.error["param"].as_str().or(self.upstream["param"].as_str());
        format!("{} {}", param.unwrap_or(""), self.message).to_lowercase()
    }

    /// Iterates over the `details` array that Google's errors have.
    fn details(&self) -> impl Iterator<Item = &Value> {
        self.error["details"].as_array().into_iter().flatten()
    }

    fn is_daily_quota(&self) -> bool {
        let violations = self.details().filter_map(|it| it["violations"].as_array()).flatten();
        let mut quotas = violations.filter_map(|it| it["quotaId"].as_str()).map(str::to_lowercase);
        self.mentions(&DAILY_QUOTA_SIGNS)
            || quotas.any(|quota| DAILY_QUOTA_SIGNS.iter().any(|sign| quota.contains(sign)))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns whether the server says that the request should be sent again, or `None` if it does
    /// not say.
    fn should_retry(&self) -> Option<bool> {
        let in_header = self.header("x-should-retry").and_then(|text| text.parse().ok());
        in_header.or(self.error["availability"]["retryable"].as_bool())
    }

    /// Returns how long the server asks the client to wait. Servers put this in different places.
    fn retry_after(&self) -> Option<Duration> {
        let number = |text: &str| text.trim().trim_end_matches('s').parse::<f64>().ok();
        let until_date = |text| {
            let date = httpdate::parse_http_date(text).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default().as_secs_f64())
        };
        let seconds = [
            self.header("retry-after-ms").and_then(number).map(|ms| ms / 1000.0),
            self.header("retry-after").and_then(|text| number(text).or_else(|| until_date(text))),
            self.details().find_map(|detail| number(detail["retryDelay"].as_str()?)),
            self.error["availability"]["retry_after"].as_f64(),
        ];
        seconds.into_iter().flatten().find_map(|it| Duration::try_from_secs_f64(it).ok())
    }
}

/// Returns the error object in a response body. It is usually under `error`. Google may wrap the
/// body in an array, OpenRouter may put the error in `choices`, and vLLM sends the error object as
/// the whole body.
fn error_object(body: &str) -> Value {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"], &json[0]["error"], &json["choices"][0]["error"]];
    places.into_iter().find(|error| !error.is_null()).unwrap_or(&json).clone()
}

#[cfg(test)]
mod tests;
