//! Tests that a run folder of format 1 opens. Version 0.1.0 made the fixture, with a fake model whose
//! replies lead to every kind of refusal and quarantine.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;
use crate::test_env::*;

fn fixture(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/fixtures/0.1.0/{name}"))).unwrap()
}

/// Resumes the fixture's run from the first `events` lines of its journal, with a model that gives
/// these replies. Returns the summary.
fn resume(env: &TestEnv, events: usize, replies: Value) -> Value {
    env.write("model.gguf", json!({ "script": replies }).to_string());
    let _server = env.serve_model();
    env.write("run/forge.json", fixture("forge.json").replace("18080", env.read("port").trim()));
    env.write(
        "run/journal.jsonl",
        String::from_iter(fixture("journal.jsonl").split_inclusive('\n').take(events)),
    );
    env.run("resume run --json").exits(0).json()
}

#[test]
fn a_finished_run_gives_the_same_summary_and_files_without_a_question() {
    let Some(env) = TestEnv::for_forge() else { return };
    let summary = resume(&env, usize::MAX, json!([]));
    assert_eq!(summary, serde_json::from_str::<Value>(&fixture("summary.json")).unwrap());
    assert_eq!(env.read("run/work/bot.py"), fixture("bot.txt"));
    assert_eq!(
        (env.read("run/journal.jsonl"), env.questions("model").len()),
        (fixture("journal.jsonl"), 0)
    );
}

#[test]
fn an_unfinished_run_uses_its_last_saved_reply_and_goes_on() {
    let Some(env) = TestEnv::for_forge() else { return };
    let journal = fixture("journal.jsonl");
    // The run stopped just after the edit that makes the bot win had arrived.
    let last = journal.lines().position(|line| line.contains(r#"\"max(legal\""#)).unwrap();
    let summary = resume(&env, last + 1, json!([APPROVAL]));
    assert_eq!((&summary["version"], env.questions("model").len()), (&json!(5), 1));
    assert_eq!(env.read("run/work/bot.py"), fixture("bot.txt").replace(" smith", ""));
    assert_contains(&env.read("run/forge.json"), r#""format": 2"#);
}
