//! Tests how the error responses of different servers are classified.

use serde_json::json;

use super::*;
use crate::{ChatRequest, Dialect, Provider, Thinking, parse_response};

/// Classifies an error response to a request that has every optional field.
fn classify(status: u16, header: Option<(&'static str, &str)>, body: Value) -> Error {
    let settings = Settings { api_key_env: Some("MY_KEY".to_owned()), ..Settings::default() };
    let request = ChatRequest {
        temperature: Some(0.1),
        max_tokens: Some(100),
        thinking: Some(Thinking::On),
        ..ChatRequest::default()
    };
    let dialect = Dialect { provider: Provider::OpenRouter, ..Dialect::default() };
    let headers = HeaderMap::from_iter(
        header.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())),
    );
    let body = ErrorBody::parse(status, &headers, &body.to_string());
    assert_eq!(body.model_failure(), None);
    body.into_error(&settings, Some(&RequestBody::new(&request, &settings, &dialect)))
}

fn error(fields: Value) -> Value {
    json!({ "error": fields })
}

fn message(text: &str) -> Value {
    error(json!({ "message": text }))
}

fn google_quota(id: &str) -> Value {
    let details = json!([
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{ "quotaId": id }] },
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "12.5s" },
    ]);
    json!([error(json!({ "code": 429, "message": "You exceeded your quota", "details": details }))])
}

#[test]
fn a_models_bad_output_or_refusal_is_a_reply_whatever_the_status() {
    let code = |code| error(json!({ "code": code, "message": "no" }));
    let kind = |kind| error(json!({ "code": 400, "metadata": { "error_type": kind } }));
    let unparsed = json!({ "code": "json_validate_failed", "failed_generation": "" });
    for (status, body, finish) in [
        (500, message("Failed to parse input at pos 3: per day"), Finish::Malformed),
        (
            500,
            message("The model produced output that does not match the expected format"),
            Finish::Malformed,
        ),
        (500, error(json!("error parsing tool call: raw='x'")), Finish::Malformed),
        (400, error(unparsed), Finish::Malformed),
        (400, code("invalid_prompt"), Finish::Refusal),
        (400, code("content_policy_violation"), Finish::Refusal),
        (400, code("content_filter"), Finish::Refusal),
        (400, code("cyber_policy"), Finish::Refusal),
        (400, kind("refusal"), Finish::Refusal),
        (200, kind("content_policy_violation"), Finish::Refusal),
        (400, kind("max_tokens_exceeded"), Finish::Length),
        (403, error(json!({ "metadata": { "reasons": ["violence"] } })), Finish::Refusal),
    ] {
        let whole = parse_response(status, false, body.to_string().as_bytes());
        assert_eq!(whole.unwrap().metadata.finish, finish, "{body}");
    }
    let event = format!("data: {}\n\n", message("Failed to parse input at pos 0: x"));
    let streamed = parse_response(200, true, event.as_bytes());
    assert_eq!(streamed.unwrap().metadata.finish, Finish::Malformed);
}

#[test]
fn what_the_model_wrote_is_kept_from_the_error() {
    let body = error(json!({ "code": "json_validate_failed", "failed_generation": "{move" }));
    assert_eq!(parse_response(400, false, body.to_string().as_bytes()).unwrap().content, "{move");
}

#[test]
fn each_servers_error_for_a_full_context_is_recognized() {
    for (status, body) in [
        (400, error(json!({ "type": "exceed_context_size_error" }))),
        (500, message("Context size has been exceeded.")),
        (400, error(json!({ "code": "context_length_exceeded" }))),
        (
            400,
            json!({ "object": "error", "message": "max_tokens passes the maximum context length" }),
        ),
    ] {
        assert!(matches!(classify(status, None, body), Error::ContextFull(_)));
    }
}

#[test]
fn the_error_names_the_request_field_that_the_server_refused() {
    let thinking = r#"{"reasoning":{"effort":"medium"}}"#;
    let raw = message("`temperature` is deprecated for this model").to_string();
    let routed = json!({ "message": "Provider returned error", "metadata": { "raw": raw } });
    for (status, body, expected) in [
        (400, error(json!({ "param": "max_tokens", "message": "Unsupported" })), "max_tokens"),
        (400, error(json!({ "param": "temperature", "message": "Only 1" })), "temperature"),
        (400, message("`temperature` is deprecated for this model"), "temperature"),
        (400, error(routed), "temperature"),
        (400, error(json!("\"m\" does not support thinking")), thinking),
        (400, message("Verify your organization to stream this model"), "stream"),
        (422, json!({ "detail": [{ "loc": ["body", "stream_options"] }] }), "stream_options"),
        (
            404,
            message("No endpoints can handle the requested parameters"),
            "provider.require_parameters",
        ),
    ] {
        let error = classify(status, None, body);
        assert!(
            matches!(&error, Error::Unsupported { field, .. } if field == expected),
            "{error:?}"
        );
    }
    let other = classify(400, None, error(json!("'response_format.type' must be 'json_schema'")));
    assert!(matches!(other, Error::BadRequest(_)));
}

#[test]
fn spent_credit_and_a_daily_quota_are_not_waited_for() {
    for (status, body, fix) in [
        (429, error(json!({ "code": "insufficient_quota" })), "add credit"),
        (403, error(json!({ "message": "Key limit exceeded (total limit)" })), "the key's limit"),
        (402, message("Insufficient credits"), "add credit"),
        (200, error(json!({ "code": 402, "message": "none" })), "add credit"),
        (402, message("You can only afford 900"), "a lower `max_tokens`"),
        (400, message("Your credit balance is too low"), "add credit"),
        (429, google_quota("RequestsPerDayPerModel"), "daily quota"),
        (429, message("Rate limit exceeded: free-models-per-day"), "daily quota"),
    ] {
        let error = classify(status, None, body);
        assert!(matches!(&error, Error::Exhausted(cause) if cause.contains(fix)), "{error:?}");
    }
}

#[test]
fn a_configuration_error_is_fatal_and_says_how_to_fix_it() {
    for (status, body, fix) in [
        (401, message("Invalid API Key"), "Invalid API Key; check the key in MY_KEY"),
        (500, message("image input is not supported"), "mmproj"),
        (500, message("the model does not support multimodal requests"), "mmproj"),
        (404, json!("Not Found"), "ends in /v1"),
    ] {
        let error = classify(status, None, body);
        assert!(matches!(&error, Error::Fatal(cause) if cause.contains(fix)), "{error:?}");
    }
}

#[test]
fn a_server_error_or_a_timeout_is_classified_as_an_outage() {
    let in_choice = json!({ "choices": [{ "error": { "code": 502, "message": "upstream" } }] });
    for (status, body) in
        [(500, json!({})), (503, json!("Loading")), (408, json!("")), (200, in_choice)]
    {
        assert!(classify(status, None, body).is_outage(), "{status}");
    }
}

#[test]
fn a_server_may_say_whether_to_ask_again() {
    assert!(classify(400, Some(("x-should-retry", "true")), json!({})).is_outage());
    assert!(!classify(500, Some(("x-should-retry", "false")), json!({})).is_outage());
    assert!(
        !classify(503, None, error(json!({ "availability": { "retryable": false } }))).is_outage()
    );
}

#[test]
fn the_time_to_wait_before_a_retry_is_read_from_the_headers_or_the_body() {
    let availability = error(json!({ "availability": { "retryable": true, "retry_after": 3 } }));
    for (status, header, body, expected) in [
        (429, None, json!({}), None),
        (529, None, message("Overloaded"), None),
        (503, Some(("retry-after", "1.5")), json!({}), Some(1500)),
        (429, Some(("retry-after-ms", "250")), json!({}), Some(250)),
        (429, Some(("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")), json!({}), Some(0)),
        (429, Some(("retry-after", "-1")), json!({}), None),
        (429, None, google_quota("RequestsPerMinutePerModel"), Some(12_500)),
        (503, None, availability, Some(3000)),
    ] {
        let Error::Busy { wait, .. } = classify(status, header, body) else { panic!("{status}") };
        assert_eq!(wait.map(|wait| wait.as_millis()), expected);
    }
}
