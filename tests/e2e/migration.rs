//! Run folders that version 0.1.0 wrote.

use serde_json::{Value, json};

use crate::fake::ModelEnv;

/// Writes the folder `run` as version 0.1.0 did: a probe of two positions, of which the first
/// was answered with this attempt.
fn write_old_probe(env: &ModelEnv, attempt: Value) {
    env.probe(2, "").exits(0);
    let mut run: Value = serde_json::from_str(&env.read("run/run.json")).unwrap();
    let player = &mut run["probe"]["players"][0];
    player["fingerprint"]["revision"] = json!(2);
    player["model"]["client"] = json!({ "name": "model", "api_key_env": null, "timeout_ms": 120_000, "token_field": "max_tokens", "extra": {} });
    env.write("run/run.json", run.to_string());
    let mut saved = json!({
        "verdict": "illegal", "move": "d4", "ms": 9, "prompt": "", "temperature": 0.1, "constraint": "schema",
        "reply": "D4", "cut_off": false, "tokens": { "prompt": 100, "completion": 2 }, "strict": false,
    });
    saved.as_object_mut().unwrap().extend(attempt.as_object().unwrap().clone());
    let trial = json!({ "id": 0, "player": "model", "task": "play", "position": 0, "ms": 9, "attempts": [saved] });
    env.write("run/trials.jsonl", format!("{trial}\n"));
    std::fs::remove_file(env.path("run/requests.jsonl")).unwrap();
}

#[test]
fn an_old_probe_goes_on_and_its_tokens_count() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    write_old_probe(&env, json!({}));
    let before = env.read("run/run.json");
    assert_eq!(env.run("report run --json").exits(0).json()["trials"], 1);
    assert_eq!(env.read("run/run.json"), before);
    let report = env.run("resume run --json").exits(0).json();
    assert_eq!((&report["trials"], &env.attempts()[0]["reply"]), (&json!(2), &json!("D4")));
    assert_eq!(report["usage"]["total"]["input_tokens"].as_u64().unwrap() % 130, 100);
    env.probe(3, "--extend").exits(0);
}

#[test]
fn an_old_probe_that_met_the_old_token_limit_keeps_it() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    write_old_probe(
        &env,
        json!({ "verdict": "unreadable", "kind": "truncated", "move": null, "cut_off": true }),
    );
    env.run("resume run").exits(0);
    assert_eq!(env.board_requests().pop().unwrap()["max_tokens"], 512);
}

#[test]
fn an_old_probe_with_a_misread_answer_opens_but_is_not_added_to() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    write_old_probe(&env, json!({ "reply": "I would never play D4." }));
    env.run("resume run").exits(2).says("would read 1 saved answer of the run differently");
    assert_eq!(env.run("report run --json").exits(0).json()["trials"], 1);
}
