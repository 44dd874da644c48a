//! Tests that run folders written by version 0.1.0 can still be reported and resumed. A probe is a
//! run that asks players about fixed positions, and a trial is one task in one such position.

use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::{TestEnv, assert_contains, repository};

/// Copies a folder that version 0.1.0 wrote to `run`, and returns what its `report --json` printed.
pub fn copy_fixture(env: &TestEnv, name: &str) -> Value {
    let fixture = repository("tests/fixtures/0.1.0").join(name);
    for file in ["run.json", "games.jsonl", "trials.jsonl", "grades.jsonl", "journal/0.jsonl"] {
        if let Ok(contents) = std::fs::read(fixture.join(file)) {
            env.write(&format!("run/{file}"), contents);
        }
    }
    serde_json::from_slice(&std::fs::read(fixture.with_extension("json")).unwrap()).unwrap()
}

/// Asserts that `new` has every value of `old`, apart from those under the `ignored` keys.
pub fn assert_holds(new: &Value, old: &Value, ignored: &[&str], path: &str) {
    match old {
        Value::Object(fields) => {
            for (key, old) in fields.iter().filter(|(key, _)| !ignored.contains(&key.as_str())) {
                assert_holds(&new[key], old, ignored, &format!("{path}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(new.as_array().map(Vec::len), Some(items.len()), "{path}");
            new.as_array()
                .unwrap()
                .iter()
                .zip(items)
                .for_each(|(new, old)| assert_holds(new, old, ignored, path));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

fn keep_first_half(env: &TestEnv, file: &str) {
    let text = env.read(file);
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    env.write(file, lines[..lines.len() / 2].concat());
}

#[test]
fn a_folder_of_each_kind_reports_the_same_results() {
    for name in ["round-robin", "gauntlet", "sprt", "tetris", "probe", "model-probe", "human"] {
        let env = TestEnv::new();
        let old = copy_fixture(&env, name);
        assert_holds(&env.run("report run --json").exits(0).json(), &old, &[], name);
    }
}

#[test]
fn an_unfinished_folder_of_each_kind_resumes_to_the_same_results() {
    for name in ["round-robin", "gauntlet", "sprt", "tetris", "probe"] {
        let env = TestEnv::new();
        let old = copy_fixture(&env, name);
        keep_first_half(&env, if name == "probe" { "run/trials.jsonl" } else { "run/games.jsonl" });
        let new = env.run("resume run --concurrency 1 --json").exits(0).json();
        assert_holds(&new, &old, &["seconds"], name);
    }
}

#[test]
fn a_run_of_the_lower_levels_can_be_extended() {
    let env = TestEnv::new();
    copy_fixture(&env, "round-robin");
    env.write(
        "t.toml",
        "players = ['random', 'beginner', 'intermediate']\ngames = 4\nclock.nodes = 500",
    );
    assert_eq!(env.run("run t.toml --out run --extend --json").exits(0).json()["games"], 12);
}

#[test]
fn a_run_of_the_old_strongest_is_reported_and_exported_but_not_continued() {
    let env = TestEnv::new();
    copy_fixture(&env, "graded");
    // `pixel` at the top level searches with the engine of `strongest`.
    let saved = env.read("run/run.json").replace(r#""level": "2""#, r#""level": "strongest""#);
    env.write("run/run.json", &saved);
    env.run("resume run").exits(0);
    keep_first_half(&env, "run/games.jsonl");
    let repeated = "match pixel random --out run";
    for line in ["resume run", repeated, &format!("{repeated} --extend")] {
        let refusal = env.run(line).exits(2).stderr;
        assert_contains(&refusal, "pixel is no longer the player that began this run");
        assert_contains(&refusal, "continue with the version that began this run");
        assert!(!refusal.contains("random is"), "{refusal}");
    }
    let report = env.run("report run --json").exits(0).says("Only the version that began it");
    assert_eq!(report.json()["games"], 1);
    env.run("export run --format csv --rows turns").exits(0);
}

#[test]
fn a_run_that_cannot_be_continued_is_not_upgraded() {
    let env = TestEnv::new();
    copy_fixture(&env, "model-probe");
    let mut run: Value = serde_json::from_str(&env.read("run/run.json")).unwrap();
    run["probe"]["players"].as_array_mut().unwrap().push(json!({
        "name": "strongest", "program": { "builtin": "search" }, "options": { "level": "5" },
        "attempts": 1, "on_failure": "forfeit", "cores": 1, "fingerprint": { "revision": 3 },
    }));
    env.write("run/run.json", run.to_string());
    env.write("run/trials.jsonl", "");
    env.run("resume run").exits(2).says("strongest is no longer the player that began this run");
    assert_eq!(env.read("run/run.json"), run.to_string());
}

#[test]
fn a_persons_unfinished_game_goes_on_after_its_saved_move() {
    let env = TestEnv::new();
    copy_fixture(&env, "human");
    env.run_with_stdin("resume run", "resign\n").exits(0);
    assert_eq!(env.games("run")[0]["turns"][0]["move"], "d3");
}

#[test]
fn an_unfinished_probe_of_a_model_resumes() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let _server = env.serve();
    let old = copy_fixture(&env, "model-probe");
    env.write(
        "run/run.json",
        env.read("run/run.json").replace("http://127.0.0.1:18764/v1", &env.url()),
    );
    keep_first_half(&env, "run/trials.jsonl");
    assert_eq!(env.run("resume run --json").exits(0).json()["trials"], old["trials"]);
}

/// Writes the folder `run` as version 0.1.0 did: a probe of two positions, of which the first
/// was answered once. The fields of `attempt` replace those of a default answer.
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
    // Each new request has 130 input tokens, so the remainder is the 100 of the old answer.
    assert_eq!(report["usage"]["total"]["input_tokens"].as_u64().unwrap() % 130, 100);
    env.probe(3, "--extend").exits(0);
}

#[test]
fn an_old_probe_of_a_model_that_thinks_keeps_the_old_temperature() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [900, 300] })) else { return };
    write_old_probe(&env, json!({}));
    env.run("resume run").exits(0);
    assert_eq!(env.board_requests().pop().unwrap()["temperature"], 0.1);
}

#[test]
fn an_old_probe_with_a_cut_off_reply_keeps_the_old_token_limit() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    write_old_probe(
        &env,
        json!({ "verdict": "unreadable", "kind": "truncated", "move": null, "cut_off": true }),
    );
    env.run("resume run").exits(0);
    assert_eq!(env.board_requests().pop().unwrap()["max_tokens"], 512);
}

#[test]
fn an_old_probe_whose_answer_would_now_be_parsed_differently_is_reported_but_not_resumed() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    write_old_probe(&env, json!({ "reply": "I would never play D4." }));
    env.run("resume run").exits(2).says("would read 1 saved answer of the run differently");
    assert_eq!(env.run("report run --json").exits(0).json()["trials"], 1);
}
