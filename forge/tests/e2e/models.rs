//! Tests that the forge (the tool in which models write programs) unloads each model before it uses
//! another, and never counts a server failure as a reply.
//!
//! The JSON objects configure a fake server. `script` lists its replies in order, with `""` in the
//! place of a request that fails. `faults` maps a request's number to the way in which it fails,
//! and `every` makes every nth request fail. `make` is the kind of server that the fake imitates.
//! The *router* is a llama-server that serves several models.

use serde_json::{Value, json};

use crate::harness::*;
use crate::test_env::*;

fn replies() -> [Value; 2] {
    [code(&reference(PLAYER_CONTRACT, "bot.py")), json!(APPROVAL)]
}

#[test]
fn the_forge_runs_one_server_at_a_time_and_restarts_one_that_breaks() {
    let Some(env) = TestEnv::for_forge() else { return };
    let [bot, review] = replies();
    env.write("large.gguf", json!({ "script": [review] }).to_string());
    let behaviour = json!({ "script": ["", bot], "faults": { "1": "empty" } });
    env.job(
        PLAYER_CONTRACT,
        "retries = 0\nplanner = { context = 32768, model.file = 'large.gguf' }",
        behaviour,
    );
    env.run("run job.toml --out run").exits(0);
    // The fake server logs each of its starts and stops in the file `lives`.
    let lives = env.json_lines("lives");
    let server_events = Vec::from_iter(
        lives.iter().map(|it| format!("{} {}", text(&it["event"]), text(&it["model"]))),
    );
    // `model.gguf` writes the program, and its server is restarted once. `large.gguf` reviews.
    let expected =
        ["model", "model", "large"].map(|name| [format!("start {name}"), format!("stop {name}")]);
    assert_eq!(server_events, expected.concat());
    assert_contains(&lives[4]["args"].to_string(), r#""-c","32768","--reasoning","auto""#);
    assert_eq!((env.events("call").len(), env.events("refused").len()), (2, 0));
}

#[test]
fn only_ollama_and_the_router_are_told_to_unload_and_only_the_router_gets_a_thinking_budget() {
    for make in ["ollama", "router", "other"] {
        let Some(env) = TestEnv::for_forge() else { return };
        env.write("model.gguf", json!({ "script": replies(), "make": make }).to_string());
        let _server = env.serve_model();
        let model =
            format!("url = 'http://127.0.0.1:{}/v1', name = 'small'", env.read("port").trim());
        env.write(
            "job.toml",
            format!("contract = '{PLAYER_CONTRACT}'\nmodel = {{ {model} }}\nplanner.model.name = 'large'"),
        );
        env.run("run job.toml --out run").exits(0);
        // In the fake server's log, the kind `board` marks every request that is not a health
        // check.
        let asked = env.json_lines("model.requests").into_iter().filter(|it| it["kind"] == "board");
        let most_loaded = asked.map(|it| it["loaded"].as_array().unwrap().len()).max();
        assert_eq!(most_loaded, Some(if make == "other" { 2 } else { 1 }), "{make}");
        assert_eq!(
            env.questions("model")[0].get("thinking_budget_tokens").is_some(),
            make == "router"
        );
    }
}

#[test]
fn garbage_after_a_readable_reply_counts_as_a_server_failure_and_not_as_a_refused_reply() {
    let Some(env) = TestEnv::for_forge() else { return };
    let [bot, review] = replies();
    env.job(
        PLAYER_CONTRACT,
        "",
        json!({ "script": [bot, "", review], "faults": { "2": "noise-once" } }),
    );
    env.run("run job.toml --out run").exits(0).says("its earlier replies were readable");
    assert_eq!((env.events("call").len(), env.events("refused").len()), (2, 0));
}

#[test]
fn a_server_that_keeps_failing_leaves_the_run_to_be_resumed() {
    let Some(env) = TestEnv::for_forge() else { return };
    env.job(PLAYER_CONTRACT, "", json!({ "script": replies(), "every": [1, "crash"] }));
    env.run("run job.toml --out run").exits(3).says("aireversi-forge resume run");
    env.write("model.gguf", json!({ "script": replies() }).to_string());
    // This resets the fake server's count of requests, so that its script starts again.
    env.write("model.count", "");
    env.run("resume run").exits(0);
    assert_eq!(env.events("refused").len(), 0);
}

#[test]
fn a_slow_model_reasons_only_if_the_job_says_so() {
    for (keys, seconds, budget) in
        [("", 0.0, 1024), ("", 0.3, 0), ("writer.reasoning = 700", 0.3, 700)]
    {
        let Some(env) = TestEnv::for_forge() else { return };
        let behaviour = json!({
            "script": ["pass"], "make": "llama", "probe_token_seconds": seconds,
            "thinks": [0, 3], "thoughts": "field",
        });
        env.job(PLAYER_CONTRACT, &format!("rounds = 0\n{keys}"), behaviour);
        env.run("run job.toml --out run").exits(1);
        let request = &env.questions("model")[0];
        assert_eq!(request["thinking_budget_tokens"], budget, "{keys} {seconds}");
        assert_eq!(request["chat_template_kwargs"]["enable_thinking"] == false, budget == 0);
    }
}

#[test]
fn a_seed_gives_each_question_its_own_seed_and_the_same_ones_in_every_run() {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let env = TestEnv::for_forge()?;
        env.job(PLAYER_CONTRACT, "retries = 1", json!({ "script": ["```\n```", "```\n```"] }));
        env.run(&format!("run job.toml --out run --seed {seed}")).exits(1);
        Some(Vec::from_iter(env.questions("model").iter().map(|it| it["seed"].as_u64().unwrap())))
    });
    let Some(seeds) = &first else { return };
    assert!(seeds[0] != seeds[1] && first == again && first != other);
}
