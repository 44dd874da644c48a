//! Tests of models that think (write reasoning before their answer), and of replies that take long.
//!
//! A constraint is a request field that forces the reply into JSON. A managed server is one that
//! the runner starts. `env.probe` asks the model about some fixed positions, and `ONLY_PLAY_TASK`
//! makes a probe ask only for a move in the normal picture. That picture marks the legal moves with
//! rings, so results list `rings` among the model's aids.
//!
//! `fake_llama_server.py` describes the options of the fake server. For example,
//! `"thinks": [900, 0]` makes it think for 900 tokens about a board, and not at all about other
//! questions, and `"nature": "rings"` makes it play a random marked move. The fake server logs each
//! of its starts in the file `lives`.

use serde_json::{Value, json};

use crate::fake::{ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

/// Returns the share of turns in which the player found a legal move.
fn own_rate(report: &Value, player: usize) -> &Value {
    &report["players"][player]["playing"]["own"]["rate"]
}

#[test]
fn a_thinking_model_is_not_cut_off_however_its_server_returns_the_thoughts() {
    for (thoughts, unstreamed) in
        [("hidden", false), ("hidden", true), ("field", false), ("inline", false)]
    {
        let behaviour =
            json!({ "thinks": [3000, 1500], "thoughts": thoughts, "whole": unstreamed });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let _server = env.serve();
        env.add_to_manifest("[options]\nstrict = true");
        let report = env.probe(20, "--json").exits(0).json();
        assert_eq!(own_rate(&report, 0), 1.0, "{thoughts}");
        // Before the 20 positions come two health checks, a test of the constraint, and a warm-up.
        // Another health check follows each position.
        assert_eq!(env.lines("model.requests").len(), 4 + 2 * 20);
        assert_eq!(report["players"][0]["aids"], json!(["rings", "thinking"]));
        for attempt in env.attempts() {
            assert!(attempt["tokens"]["thinking"].as_u64() > Some(2900), "{}", attempt["tokens"]);
            assert!(attempt["constraint"] == "schema" && attempt["cut_off"] == false);
        }
        env.run("report run").says("model [rings, thinking]");
    }
}

#[test]
fn a_model_that_thinks_gets_no_temperature_unless_the_user_sets_one() {
    for (behaviour, options, expected) in [
        (json!({}), "", json!(0.1)),
        (json!({ "thinks": [900, 300] }), "", Value::Null),
        (json!({ "thinks": [900, 0] }), "", Value::Null),
        (json!({ "thinks": [900, 0], "on_request": true }), "thinking = 'on'", Value::Null),
        (json!({ "thinks": [900, 300] }), "temperatures = [0.1]", json!(0.1)),
    ] {
        let Some(env) = ModelEnv::with(behaviour) else { return };
        env.add_to_manifest(&format!("[options]\n{options}"));
        env.probe(1, "").exits(0);
        assert_eq!(env.board_requests().pop().unwrap()["temperature"], expected, "{options}");
        env.probe(2, "--extend").exits(0);
        let saved = Vec::from_iter(env.attempts().iter().map(|it| it["temperature"].clone()));
        assert_eq!(saved, vec![expected; 2], "{options}");
    }
}

#[test]
fn a_reply_and_thoughts_of_several_megabytes_are_saved_whole() {
    let reply = format!(
        "<think>{}</think> D3",
        String::from_iter((0..250_000).map(|n| format!("\"{n}\"\n")))
    );
    let behaviour =
        json!({ "replies": [reply], "thinks": [750_000, 0], "thoughts": "field", "whole": true });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    env.write("players/model.toml", "attempts = 1\n".to_owned() + &env.read("players/model.toml"));
    env.probe(1, "").exits(0);
    let attempt = &env.attempts()[0];
    let thoughts = String::from_iter((0..250_000).map(|step| format!("hm {step} ")));
    assert!(reply.len().min(thoughts.len()) > 2 << 20);
    assert!(attempt["reply"] == reply && attempt["reasoning"] == thoughts);
}

#[test]
fn variants_that_set_temperatures_share_no_trial_with_a_player_that_sets_none() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [900, 300] })) else { return };
    let vary = "[vary]\ntemperatures = [[0.1, 0.4, 0.6, 0.7], [0.1]]";
    env.write(
        "p.toml",
        format!("players = ['model']\npositions = 1\nskip = ['blank', 'text']\n{vary}"),
    );
    env.run("probe p.toml --out run").exits(0);
    let trials = env.lines("run/trials.jsonl");
    let reads = trials.iter().filter(|trial| trial["task"] == "read");
    let sent = Vec::from_iter(reads.map(|trial| trial["info"]["temperature"].as_f64()));
    // The `read` task has only one attempt, in which both variants send 0.1. So they share one
    // trial of that task. The unchanged player sends no temperature, and has its own trial.
    assert_eq!((sent, env.attempts().len()), (vec![None, Some(0.1)], 3));
}

#[test]
fn a_timeout_before_the_first_token_is_not_called_the_idle_timeout() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "2": "hang-once" } })) else { return };
    env.add_to_manifest("idle_timeout = '1s'");
    env.probe(1, "").exits(0);
    let outages = Value::from(env.incidents("outage")).to_string();
    assert_contains(&outages, "no first token for 5s, which is 5 times the idle timeout");
    assert_contains(&outages, "raise `idle_timeout`");
}

#[test]
fn a_constraint_never_switches_thinking_off() {
    for (obeys, silenced_by, expected) in [
        (json!(["grammar", "json"]), json!(["grammar"]), "json"),
        (json!(["schema", "grammar", "json"]), json!(["schema", "grammar", "json"]), "off"),
    ] {
        let behaviour = json!({ "thinks": [900, 300], "obeys": obeys, "silenced_by": silenced_by });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let _server = env.serve();
        env.probe(2, "").exits(0);
        assert!(
            env.attempts().iter().all(|it| it["constraint"] == expected && it["thinking"] == true)
        );
        env.add_to_manifest("[options]\nconstraint = 'grammar'");
        env.run("doctor model").exits(1).says(r#""grammar" would keep model from thinking"#);
    }
}

#[test]
fn a_constraint_is_dropped_if_it_stops_a_model_that_thinks_only_about_boards() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [900, 0], "silenced_by": ["schema"] })) else {
        return;
    };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'");
    env.probe(2, "").exits(0);
    assert!(env.attempts().iter().all(|it| it["constraint"] == "off" && it["thinking"] == true));
    env.add_to_manifest("[options]\nconstraint = 'schema'");
    env.run("doctor model").exits(1).says(r#""schema" would keep model from thinking"#);
}

#[test]
fn replies_cut_off_by_a_providers_own_limit_stop_the_run_if_all_are_cut_off() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [5000, 0], "context": 4096 })) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'\nslots = 1");
    let result = env.probe(5, "").exits(1).says("all cut off; override the server's own limit");
    assert!(!result.stderr.contains("To continue"), "{}", result.stderr);
    assert_eq!(env.board_requests().len(), 10);
}

#[test]
fn a_refused_reasoning_effort_is_shown_only_for_the_player_that_asked_for_it() {
    let behaviour = json!({ "thinks": [900, 0], "refuses": ["reasoning_effort"] });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'");
    env.write("players/hard.toml", "extends = 'model'\noptions.thinking = 'xhigh'");
    let result = env.run(&format!("probe hard model --positions 1 {ONLY_PLAY_TASK}")).exits(0);
    let result =
        result.says("hard [rings, thinking, default effort]:").says("model [rings, thinking]:");
    assert!(!result.says("hard was asked without `thinking`").stdout.contains("model was asked"));
}

#[test]
fn a_grid_switches_thinking_on_one_managed_server_that_has_it_off_by_default() {
    let behaviour = json!({ "thinks": [900, 300], "thoughts": "field", "on_request": true });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    env.write("p.toml", "players = ['model']\npositions = 2\n[grid]\nthinking = ['off', 'on']");
    let result = env.run(&format!("probe p.toml {ONLY_PLAY_TASK} --out run")).exits(0);
    result.says("model thinking=off [rings]:").says("model thinking=on [rings, thinking]:");
    let thoughts = Vec::from_iter(env.attempts().iter().map(|it| it["reasoning"].is_string()));
    assert_eq!(thoughts, [false, false, true, true]);
    let args = env.lines("lives")[0]["args"].to_string();
    assert!(args.contains(r#""-c","32768""#) && args.contains(r#""--reasoning","off""#), "{args}");
    assert!(env.incidents("restart").is_empty());
}

#[test]
fn a_managed_model_that_thinks_unasked_gets_a_larger_context() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [900, 300], "thoughts": "inline" })) else {
        return;
    };
    env.add_to_manifest("[options]\nthinking = false");
    env.probe(1, "").exits(0).says("model was told not to think, but did");
    assert_contains(&env.lines("lives").pop().unwrap()["args"].to_string(), r#""-c","32768""#);
}

#[test]
fn a_comparison_warns_if_models_differ_in_thinking_constraint_temperature_or_extra_fields() {
    for (behaviour, keys, expected) in [
        (json!({ "thinks": [900, 0] }), "", "`thinking`"),
        (json!({ "obeys": ["json"] }), "", "`constraint`"),
        (json!({ "refuses": ["temperature"] }), "", "`temperatures`"),
        (json!({}), "extra = { top_k = 1 }", "`extra`"),
    ] {
        let Some(env) = ModelEnv::with(behaviour) else { return };
        env.add_to_manifest(keys);
        env.add_model("other", json!({ "nature": "rings" }));
        env.run(&format!("probe model other --positions 1 {ONLY_PLAY_TASK}")).exits(0).says(
            &format!("model and other were not asked alike: they differ in {expected} as well"),
        );
    }
}

#[test]
fn a_run_whose_every_reply_is_cut_off_stops_early() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [3000, 1500] })) else { return };
    let _server = env.serve();
    env.add_to_manifest("[options]\nmax_tokens = 512");
    env.probe(100, "").exits(1).says("replies were all cut off; remove or raise `max_tokens`");
    assert_eq!(env.board_requests().len(), 10);
    assert!(env.attempts().iter().all(|attempt| attempt["kind"] == "truncated"));
    assert!(env.incidents("outage").is_empty());
}

#[test]
fn a_reply_that_fills_the_context_stops_the_run_with_its_servers_fix() {
    for (brand, fix) in [("llama", "a larger -c"), ("ollama", "OLLAMA_CONTEXT_LENGTH")] {
        let behaviour =
            json!({ "thinks": [5000, 0], "thoughts": "field", "context": 4096, "make": brand });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let _server = env.serve();
        env.probe(3, "").exits(2).says("filled its context").says(fix);
    }
}

#[test]
fn a_reply_times_out_only_when_it_pauses_unless_the_user_set_a_total_timeout() {
    let slow = json!({ "thinks": [900, 0], "thoughts": "field", "token_seconds": 0.07 });
    let Some(env) = ModelEnv::with(slow) else { return };
    env.add_to_manifest("idle_timeout = '2s'");
    env.probe(1, "").exits(0);
    assert!(env.attempts()[0]["ms"].as_u64() > Some(3000) && env.incidents("outage").is_empty());
    assert!(env.attempts()[0].get("progress").is_none());
    env.add_to_manifest("timeout = '1s'");
    env.run("doctor model").exits(1).says("no reply within the timeout");
}

#[test]
fn a_stream_that_stalls_or_breaks_off_is_the_servers_fault() {
    let behaviour = json!({ "faults": { "2": "stall-midway", "3": "break-midway" } });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    env.add_to_manifest("idle_timeout = '2s'");
    env.probe(1, "")
        .exits(0)
        .says("raise `idle_timeout`")
        .says("the stream ended before the reply did");
    assert_eq!((env.attempts().len(), env.incidents("outage").len()), (1, 2));
}

#[test]
fn an_answer_that_repeats_itself_without_end_is_the_models_failed_attempt() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "2": "loop" } })) else { return };
    env.probe(1, "").exits(0);
    let attempts = env.attempts();
    assert_eq!(
        [&attempts[0]["finish"], &attempts[0]["kind"], &attempts[1]["verdict"]],
        ["loop", "truncated", "legal"]
    );
    assert!(attempts[0]["tokens"]["completion"].as_u64() > Some(10), "{}", attempts[0]["tokens"]);
    assert!(env.incidents("outage").is_empty());
}

#[test]
fn a_log_says_what_a_slow_model_is_doing() {
    let Some(env) =
        ModelEnv::with(json!({ "thinks": [9000, 0], "thoughts": "field", "token_seconds": 0.5 }))
    else {
        return;
    };
    let running = env.start("doctor model");
    wait_until("it says that the model is thinking", || {
        running.output().contains("model is thinking (test board): ")
    });
    assert_contains(&running.output(), " tokens in ");
}
