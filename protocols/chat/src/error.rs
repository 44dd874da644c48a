//! Sorting failures by what can be done about them.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::Settings;

const LONGEST_QUOTE: usize = 300;

/// Why a request gave no completion.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The server is sound, but wants to be asked later.
    #[error("{cause}")]
    Busy {
        /// How much later, if it said.
        wait: Option<Duration>,
        /// The server's words.
        cause: String,
    },
    /// The server may be broken. A restart or a wait could help.
    #[error("{0}")]
    Failed(String),
    /// Nothing listens at the address.
    #[error("{0}")]
    Unreachable(String),
    /// The request or the set-up is wrong. Asking again cannot help.
    #[error("{0}")]
    Refused(String),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        match error {
            error if error.is_timeout() => Self::Failed("no reply within the timeout".to_owned()),
            error if error.is_builder() => Self::Refused(causes(&error)),
            error if error.is_connect() => Self::Unreachable(causes(&error)),
            error => Self::Failed(causes(&error)),
        }
    }
}

/// The first and the last of an error's causes; those between only repeat them.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let root = std::iter::successors(error.source(), |cause| cause.source()).last();
    root.map_or(error.to_string(), |root| format!("{error}: {root}"))
}

/// The body of a sound response, or what is wrong with it.
pub(crate) fn sort(
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
    settings: &Settings,
) -> Result<Value, Error> {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let error = &json["error"];
    if status.is_success() && error.is_null() && !json.is_null() {
        return Ok(json);
    }
    // OpenRouter can put an error, with its own code, in a 200.
    let code =
        error["code"].as_u64().filter(|_| status.is_success()).unwrap_or(status.as_u16().into());
    let words = [&error["message"], error, &json["message"]]
        .into_iter()
        .find_map(Value::as_str)
        .unwrap_or(body);
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let quote = &words[..words.floor_char_boundary(LONGEST_QUOTE)];
    let cause =
        format!("HTTP {code}: {}", if quote.is_empty() { "no reason given" } else { quote });
    let fix = match (code, &settings.api_key_env) {
        (401 | 403, Some(variable)) => format!("check the key in {variable}"),
        (401 | 403, None) => {
            "it wants a key: put that in an environment variable, and name this in `api_key_env`"
                .to_owned()
        }
        // llama-server and Ollama answer this with 500.
        _ if words.contains("image input") => "give the model its `mmproj`, or use one that sees images".to_owned(),
        _ if error["type"] == "exceed_context_size_error" => {
            r#"raise the context (for a managed server, args = ["-c", "16384"]), or use a smaller picture or prompt"#.to_owned()
        }
        _ if error["code"] == "insufficient_quota" => "add credit to the account".to_owned(),
        (400, _) if error["param"] == "max_tokens" => {
            r#"set token_field = "max_completion_tokens" under [model]"#.to_owned()
        }
        (400, _) if error["param"] == "temperature" => {
            "set temperatures = [] under [options]".to_owned()
        }
        (300..400 | 404 | 405, _) => {
            "check `url`, which usually ends in /v1, and `name`".to_owned()
        }
        (429, _) => return Err(Error::Busy { wait: retry_after(headers), cause }),
        (503, _) if let wait @ Some(_) = retry_after(headers) => {
            return Err(Error::Busy { wait, cause });
        }
        (..300 | 408 | 409 | 500.., _) => return Err(Error::Failed(cause)),
        _ => return Err(Error::Refused(cause)),
    };
    Err(Error::Refused(format!("{cause}; {fix}")))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str, unit: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
    };
    let until = |date| {
        Some(
            httpdate::parse_http_date(date)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    let in_ms = header("retry-after-ms").and_then(|text| seconds(text, 0.001));
    in_ms.or_else(|| {
        header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(status: u16, header: Option<(&'static str, &str)>, body: &str) -> Error {
        let settings = Settings {
            name: String::new(),
            api_key_env: Some("MY_KEY".to_owned()),
            timeout_ms: 1,
            token_field: Default::default(),
            extra: Default::default(),
        };
        let headers = header
            .into_iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        sort(StatusCode::from_u16(status).unwrap(), &headers, body, &settings).unwrap_err()
    }

    #[test]
    fn what_no_retry_can_mend_is_refused_with_its_fix() {
        for (status, body, words) in [
            (
                401,
                r#"{"error": {"message": "Invalid API Key"}}"#,
                "Invalid API Key; check the key in MY_KEY",
            ),
            (500, r#"{"error": {"message": "image input is not supported"}}"#, "mmproj"),
            (400, r#"{"error": {"type": "exceed_context_size_error"}}"#, "raise the context"),
            (400, r#"{"error": "no such format"}"#, "HTTP 400: no such format"),
            (200, r#"{"error": {"code": 402, "message": "no credit"}}"#, "HTTP 402: no credit"),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, "add credit"),
            (404, "Not Found", "ends in /v1"),
        ] {
            let error = failure(status, None, body);
            assert!(matches!(&error, Error::Refused(cause) if cause.contains(words)), "{error:?}");
        }
    }

    #[test]
    fn server_trouble_is_a_failure() {
        for (status, body) in
            [(500, "{}"), (503, "Loading model"), (502, "<html>"), (408, ""), (200, "<html>")]
        {
            assert!(matches!(failure(status, None, body), Error::Failed(_)), "{status}");
        }
    }

    #[test]
    fn retry_after_is_read_in_each_form() {
        let wait = |status, header| match failure(status, header, "") {
            Error::Busy { wait, .. } => wait.map(|wait| wait.as_millis()),
            other => panic!("{other:?}"),
        };
        assert_eq!(wait(429, None), None);
        assert_eq!(wait(503, Some(("retry-after", "1.5"))), Some(1500));
        assert_eq!(wait(429, Some(("retry-after-ms", "250"))), Some(250));
        assert_eq!(wait(429, Some(("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT"))), Some(0));
        assert_eq!(wait(429, Some(("retry-after", "-1"))), None);
    }
}
