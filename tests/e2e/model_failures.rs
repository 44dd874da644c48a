//! Tests of whether a bad reply is blamed on the model or on its server, and of knowing which model
//! gave a reply.
//!
//! A model's failure uses up one of its attempts at a move. A server's failure is an outage, after
//! which the question is asked again. `env.probe` asks the model about some fixed positions.

use serde_json::json;

use crate::fake::{ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

/// Counts the health probes: the questions with known answers that check whether a server works.
fn health_probes(env: &ModelEnv) -> usize {
    env.lines("run/requests.jsonl").iter().filter(|request| request["purpose"] == "health").count()
}

#[test]
fn a_models_bad_output_or_refusal_is_a_failed_attempt_whatever_the_http_status() {
    for (status, error, reason) in [
        (500, json!({ "message": "Failed to parse input at pos 0: D3" }), "format"),
        (400, json!({ "code": "json_validate_failed", "failed_generation": "D3" }), "format"),
        (400, json!({ "code": "content_policy_violation", "message": "No" }), "refused"),
        (403, json!({ "message": "Flagged", "metadata": { "reasons": ["x"] } }), "refused"),
    ] {
        let Some(env) = ModelEnv::with(json!({ "every": [4, [status, error]] })) else { return };
        let _server = env.serve();
        env.write(
            "players/model.toml",
            "attempts = 1\n".to_owned() + &env.read("players/model.toml"),
        );
        // Every fourth question fails, so the model finds a move of its own in 75% of the turns.
        let playing = &env.probe(20, "--json").exits(0).json()["players"][0]["playing"];
        assert_eq!(
            (&playing["own"]["rate"], &playing["rejections"][0]["reason"]),
            (&json!(0.75), &json!(reason))
        );
        assert!(env.incidents("outage").is_empty() && health_probes(&env) <= 4 + 20);
    }
}

#[test]
fn a_turn_causes_one_health_probe_however_many_of_its_replies_are_ambiguous() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["Either C4 or F5."] })) else { return };
    let _server = env.serve();
    env.probe(5, "").exits(0);
    assert_eq!((env.attempts().len(), health_probes(&env)), (30, 2 + 5));
}

#[test]
fn spent_credit_and_a_daily_quota_stop_the_run_so_that_it_can_be_resumed() {
    let daily = json!({ "message": "Quota", "details": [{ "violations": [{ "quotaId": "RequestsPerDay" }] }] });
    for (fault, fix) in [
        (json!([402, { "message": "No credit" }]), "add credit"),
        (json!([429, daily]), "daily quota"),
    ] {
        let Some(env) = ModelEnv::with(json!({ "faults": { "4": fault } })) else { return };
        let _server = env.serve();
        env.probe(4, "").exits(3).says(fix).says("resume run");
        assert_eq!((env.attempts().len(), env.board_requests().len()), (2, 4));
        env.run("resume run").exits(0);
        assert_eq!(env.attempts().len(), 4);
    }
}

#[test]
fn a_refused_field_is_left_out_once_and_for_all_and_recorded() {
    let Some(env) = ModelEnv::with(json!({ "refuses": ["temperature", "max_tokens"] })) else {
        return;
    };
    let _server = env.serve();
    env.add_to_manifest("[options]\nmax_tokens = 700");
    env.probe(2, "")
        .exits(0)
        .says("model was asked without `temperature`")
        .says("under another name than `max_tokens`");
    env.probe(4, "--extend").exits(0);
    let requests = env.lines("model.requests");
    let sent = |field| requests.iter().filter(|it| it["body"].get(field).is_some()).count();
    assert_eq!((sent("temperature"), sent("max_tokens"), env.incidents("adapt").len()), (1, 1, 2));
    assert_eq!(env.board_requests().pop().unwrap()["max_completion_tokens"], 700);
    assert!(
        env.attempts().iter().all(|it| it["verdict"] == "legal" && it["temperature"].is_null())
    );
}

#[test]
fn another_model_at_the_address_stops_the_run_until_the_first_is_back() {
    for (file, first, brand) in [("served", "fake", "llama"), ("digest", "d1", "ollama")] {
        let behaviour = json!({ "faults": { "4": format!("swap-{file}") }, "make": brand });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let _server = env.serve();
        env.probe(4, "").exits(3).says("has changed: it was `fake`").says(first).says("another");
        env.run("resume run").exits(2).says(first).says("another");
        assert_eq!(env.attempts().len(), 2);
        env.write(file, first);
        let report = env.run("resume run --json").exits(0).json();
        assert_eq!(
            (&report["usage"]["players"][0]["model"], env.attempts().len()),
            (&json!("fake"), 4)
        );
    }
}

#[test]
fn openrouter_keeps_to_the_provider_that_answered_the_test_board_also_after_a_resume() {
    let gone = json!([404, { "message": "No allowed providers are available" }]);
    let behaviour = json!({ "upstreams": ["A", "B", "C"], "faults": { "4": gone } });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openrouter'\nslots = 1\nextra.provider.sort = 'price'");
    env.probe(6, "").exits(3).says("resume when that provider");
    let report = env.run("resume run --json").exits(0).json();
    let requests = env.lines("run/requests.jsonl");
    let first = &requests.iter().find(|it| it["purpose"] == "warmup").unwrap()["provider"];
    assert!(first.is_string() && requests[0]["provider"] != requests[1]["provider"]);
    assert_eq!(report["usage"]["players"][0]["providers"], json!([first]));
    assert_eq!(Vec::from_iter(env.attempts().iter().map(|it| &it["provider"])), [first; 6]);
    let pinned = json!({
        "only": [first], "allow_fallbacks": false, "require_parameters": true, "sort": "price",
    });
    assert!(env.board_requests()[1..].iter().all(|body| body["provider"] == pinned));
}

#[test]
fn a_manifest_that_chooses_its_providers_is_not_kept_to_one() {
    let Some(env) = ModelEnv::with(json!({ "upstreams": ["A", "B", "C"] })) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openrouter'\nslots = 1\nextra.provider.only = ['A', 'C']");
    env.probe(4, "").exits(0).says("several providers (A, C)");
    assert!(env.incidents("outage").is_empty());
}

#[test]
fn a_reply_from_another_provider_is_thrown_away() {
    // The fault hits the third question about a board, which is the first one of the run. The first
    // two are about an unscored test board, which a hosted model that does not think is shown
    // twice.
    let behaviour = json!({ "upstreams": ["A"], "faults": { "3": "misrouted" } });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openrouter'");
    let report = env.probe(1, "--json").exits(0).json();
    assert_eq!(report["usage"]["players"][0]["providers"], json!(["A"]));
    assert_eq!((env.attempts().len(), env.incidents("outage").len()), (1, 1));
    assert_eq!(env.attempts()[0]["provider"], "A");
}

#[test]
fn folders_that_two_models_answered_are_not_merged() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let _server = env.serve();
    let line = "match model random --openings late.txt --games 4";
    env.run(&format!("{line} --shard 1/2 --out a")).exits(0);
    env.write("served", "another");
    env.run(&format!("{line} --shard 2/2 --out b")).exits(0);
    env.run("report a b").exits(2).says("model is `another` in b, and `fake` elsewhere");
}

#[test]
fn the_report_says_when_two_players_are_the_same_model() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.add_model("copy", json!({}));
    env.add_model("other", json!({ "nature": "rings" }));
    let same = |line: &str| {
        env.run(&format!("probe {line} --positions 1 {ONLY_PLAY_TASK} --json")).exits(0).json()["usage"]
            ["same_model"]
            .clone()
    };
    assert_eq!(same("model other copy"), json!([["model", "copy"]]));
    let _server = env.serve();
    env.write("players/alias.toml", "extends = 'model'\nmodel.name = 'alias'");
    env.write("players/japanese.toml", "extends = 'alias'\noptions.prompt = 'ja'");
    assert_eq!(same("model alias japanese"), json!([["model", "alias"]]));
    env.run(&format!("probe model alias --positions 1 {ONLY_PLAY_TASK}"))
        .says("model and alias are the same model");
}

#[test]
fn a_server_that_the_runner_starts_inherits_no_unrecorded_setting_that_affects_replies() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.write("home/.config/llama.cpp/config.ini", "top-k = 1");
    let mut command = env.command(BINARY, "doctor model");
    command.env_remove("XDG_CONFIG_HOME").env("LLAMA_ARG_N_GPU_LAYERS", "9");
    let unrecorded =
        ["LLAMA_ARG_N_PREDICT", "LLAMA_ARG_THINK_BUDGET", "LLAMA_CHAT_TEMPLATE_KWARGS"];
    command.envs(unrecorded.map(|name| (name, "1")));
    env.spawn(&mut command).finish().exits(0).says("LLAMA_ARG_N_PREDICT").says("config.ini");
    // The fake server logs each of its starts to `lives`.
    let environment = &env.lines("lives")[0]["environment"];
    assert!(unrecorded.iter().all(|name| environment.get(name).is_none()));
    assert_eq!(environment["LLAMA_ARG_N_GPU_LAYERS"], "9");
    assert!(!std::path::Path::new(environment["XDG_CONFIG_HOME"].as_str().unwrap()).exists());
}

#[test]
fn ollama_is_asked_whether_a_model_has_vision() {
    let Some(env) = ModelEnv::with(json!({ "make": "ollama", "capabilities": ["completion"] }))
    else {
        return;
    };
    let _server = env.serve();
    env.probe(1, "").exits(2).says("fake has no vision");
    assert!(env.lines("model.requests").is_empty());
    env.write(
        "players/model.toml",
        "sees = 'board'\n".to_owned() + &env.read("players/model.toml"),
    );
    env.probe(1, "").exits(0);
}

#[test]
fn a_program_with_a_model_that_is_told_the_legal_moves_is_labelled_so() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.bot_with_warmup("bot", &format!(r#"echo 'info {{"tokens": 7, "cost": 0.5}}'; {PLAY}"#));
    env.write(
        "players/model.toml",
        "command = ['../bot']\n[model]\nbinary = '../llama-server'\nfile = '../model.gguf'",
    );
    let report = env.probe(3, "--json").exits(0).json();
    assert_eq!(report["players"][0]["aids"], json!(["text", "legal moves"]));
    // The test board is an unscored position that a model is asked about before the run.
    assert_eq!(report["usage"]["total"]["cost"], 2.0, "three positions and the test board");
}
