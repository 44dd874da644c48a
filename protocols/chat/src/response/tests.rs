//! Tests how responses are read, whole or streamed. A model's *thoughts* are its reasoning before
//! the answer. An *outage* is a failure of the server, for which the model is not blamed.

use serde_json::json;

use super::*;
use crate::{Provider, schema_field};

fn reply(message: Value, finish: Option<&str>, usage: Value) -> Value {
    json!({ "choices": [{ "message": message, "finish_reason": finish }], "usage": usage })
}

fn usage(prompt: u64, completion: u64) -> Value {
    json!({ "prompt_tokens": prompt, "completion_tokens": completion })
}

fn read_with(request: &ChatRequest, dialect: Dialect, body: &Value) -> Result<Completion, Error> {
    let mut client = Client::new("http://localhost", Settings::default()).unwrap();
    client.dialect = dialect;
    let sent = RequestBody::new(request, &client.settings, &client.dialect);
    let mut reader = ResponseReader::new(&client, &sent, 200, HeaderMap::new());
    reader.push(body.to_string().as_bytes())?;
    reader.finish(request)
}

fn read(body: &Value) -> Result<Completion, Error> {
    read_with(&ChatRequest::default(), Dialect::default(), body)
}

fn delta(delta: Value, finish: Option<&str>) -> String {
    let choice = json!({ "delta": delta, "finish_reason": finish });
    format!("data: {}\r\n\r\n", json!({ "model": "m-1", "provider": "Acme", "choices": [choice] }))
}

#[test]
fn each_servers_form_of_thoughts_is_read() {
    let nested = json!([
        { "type": "thinking", "thinking": [{ "type": "text", "text": "hm" }] },
        { "type": "text", "text": "D3" },
    ]);
    for message in [
        json!({ "content": "D3", "reasoning_content": "hm" }),
        json!({ "content": "D3", "reasoning": "hm", "reasoning_content": "hm" }),
        json!({ "content": "<think>hm</think>D3" }),
        json!({ "content": nested }),
    ] {
        let read = read(&reply(message, Some("stop"), usage(9, 10))).unwrap();
        assert_eq!((read.answer(), &*read.thoughts()), ("D3", "hm"));
        assert!(read.metadata.thinking && read.metadata.tokens.thinking == Some(5));
    }
}

#[test]
fn hidden_thoughts_are_noticed_from_the_token_counts() {
    let details = |tokens| json!({ "reasoning_tokens": tokens });
    for (usage, written, thinking) in [
        (usage(9, 3), 3, None),
        (usage(9, 3001), 3001, Some(3000)),
        (
            json!({ "completion_tokens": 60, "completion_tokens_details": details(50) }),
            60,
            Some(50),
        ),
        (json!({ "completion_tokens": 900, "completion_tokens_details": details(0) }), 900, None),
        (json!({ "prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 52 }), 43, Some(40)),
    ] {
        let metadata =
            read(&reply(json!({ "content": "D3" }), Some("stop"), usage)).unwrap().metadata;
        assert_eq!(
            (metadata.tokens.completion, metadata.tokens.thinking),
            (Some(written), thinking)
        );
        assert_eq!(metadata.thinking, thinking.is_some());
    }
}

#[test]
fn a_refusal_is_known_by_its_field_or_its_finish_reason() {
    for body in [
        reply(json!({ "content": null, "refusal": "Not D3" }), Some("stop"), json!(null)),
        reply(json!({ "content": "D3" }), Some("content_filter"), json!(null)),
    ] {
        assert_eq!(read(&body).unwrap().metadata.finish, Finish::Refusal);
    }
}

#[test]
fn a_cut_off_reply_is_put_down_to_the_token_limit_a_full_context_or_a_loop() {
    let looping = "Is it C4? No. ".repeat(100);
    for (max_tokens, context, text, reason, written, expected) in [
        (Some(500), None, "and", "length", 500, Finish::Length),
        (Some(5000), None, "and", "length", 3896, Finish::ContextFull),
        (None, None, "and", "length", 3896, Finish::ContextFull),
        (None, None, &*looping, "length", 3896, Finish::Loop),
        (None, Some(4096), "D3", "stop", 3896, Finish::Stop),
        (None, Some(4096), "D3", "stop", 5000, Finish::ContextFull),
    ] {
        let request = ChatRequest { max_tokens, ..ChatRequest::default() };
        let body = reply(json!({ "content": text }), Some(reason), usage(200, written));
        let read = read_with(&request, Dialect { context, ..Dialect::default() }, &body);
        assert_eq!(read.unwrap().metadata.finish, expected, "{max_tokens:?} {written}");
    }
}

#[test]
fn json_in_the_field_for_thoughts_is_the_answer_if_the_request_had_a_schema() {
    let body = reply(json!({ "reasoning_content": r#"{"move":"D3"}"# }), Some("stop"), usage(9, 9));
    let request = ChatRequest { constraint: Some(schema_field(&json!({}))), ..Default::default() };
    let constrained = read_with(&request, Dialect::default(), &body).unwrap();
    assert!(constrained.answer().contains("D3") && !constrained.metadata.thinking);
    assert_eq!(read(&body).unwrap().answer(), "");
}

#[test]
fn status_200_without_a_reply_is_an_outage() {
    let error =
        json!({ "choices": [{ "message": { "content": "D3" }, "finish_reason": "error" }] });
    for body in [json!({ "choices": [] }), json!("<html>"), error] {
        assert!(read(&body).unwrap_err().is_outage());
    }
    let empty = reply(json!({ "content": "" }), Some("stop"), usage(9, 0));
    let router = Dialect { provider: Provider::OpenRouter, ..Dialect::default() };
    assert!(read_with(&ChatRequest::default(), router, &empty).unwrap_err().is_outage());
    assert!(read(&empty).unwrap().is_empty());
}

#[test]
fn a_stream_reads_the_same_wherever_it_is_split() {
    let counts = json!({ "choices": [], "usage": { "completion_tokens": 7, "cost": 0.25 } });
    let stream = [
        ": keep-alive\n\n".to_owned(),
        delta(json!({ "role": "assistant", "content": null }), None),
        delta(json!({ "reasoning": "考え" }), None),
        delta(json!({ "content": "D" }), None),
        delta(json!({ "content": "3" }), Some("stop")),
        format!("data: {counts}\n\ndata: [DONE]\n\n"),
    ]
    .concat();
    let client = Client::new("http://localhost", Settings::default()).unwrap();
    let request = ChatRequest::default();
    let sent = RequestBody::new(&request, &client.settings, &client.dialect);
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, "text/event-stream".parse().unwrap())]);
    for size in 1..stream.len() {
        let mut reader = ResponseReader::new(&client, &sent, 200, headers.clone());
        stream.as_bytes().chunks(size).for_each(|chunk| _ = reader.push(chunk).unwrap());
        assert!(reader.is_done() && reader.progress().tokens == 3);
        let Completion { content, reasoning, metadata } = reader.finish(&request).unwrap();
        assert_eq!((&*content, &*reasoning, metadata.cost), ("D3", "考え", Some(0.25)));
        assert_eq!(json!(metadata.served), json!({ "model": "m-1", "provider": "Acme" }));
    }
}

#[test]
fn a_stream_that_breaks_off_is_an_outage_unless_the_model_repeated_one_token() {
    let text = delta(json!({ "content": "D3" }), None);
    let error = r#"data: {"error": {"code": 502, "message": "gone"}}"#;
    for end in ["", "data: [DONE]\n\n", "data: {\"choi", error] {
        let read = parse_response(200, true, format!("{text}{end}").as_bytes());
        assert!(read.unwrap_err().is_outage(), "{end}");
    }
    let repeated = parse_response(200, true, text.repeat(31).as_bytes());
    assert_eq!(repeated.unwrap().metadata.finish, Finish::Loop);
}

#[test]
fn a_long_stream_is_limited_by_its_text_and_not_by_its_framing() {
    let thoughts = (0..100_000).map(|step| delta(json!({ "reasoning": format!("{step} ") }), None));
    let stream = String::from_iter(thoughts) + &delta(json!({ "content": "D3" }), Some("stop"));
    assert!(stream.len() > MAX_REPLY_BYTES);
    assert_eq!(parse_response(200, true, stream.as_bytes()).unwrap().answer(), "D3");
}

#[test]
fn the_cost_includes_what_the_users_own_key_is_charged() {
    for (is_byok, expected) in [(true, 0.75), (false, 0.25)] {
        let details = serde_json::json!({ "upstream_inference_cost": 0.5 });
        let usage =
            serde_json::json!({ "cost": 0.25, "is_byok": is_byok, "cost_details": details });
        assert_eq!(cost(&usage), Some(expected));
    }
}
