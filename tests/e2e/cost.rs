//! Tests of parallel requests to models, and of counting and limiting their tokens and cost.
//!
//! Most of them run a probe, which asks a model about fixed positions. A trial is one task, such as
//! choosing a move, in one position. The fake model server logs its requests to `model.requests`,
//! and its starts and stops to `lives`.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fake::{MATCH, ModelEnv, ONLY_PLAY_TASK};
use crate::test_env::*;

/// Returns the largest number of requests that the fake server had open at once.
fn most_open(env: &ModelEnv) -> u64 {
    env.lines("model.requests").iter().filter_map(|it| it["open"].as_u64()).max().unwrap()
}

fn total(report: &Value, key: &str) -> f64 {
    report["usage"]["total"][key].as_f64().unwrap()
}

#[test]
fn parallel_requests_do_not_exceed_a_cost_limit_even_after_resume() {
    let behaviour = json!({ "replies": ["D3"], "cost": 0.01, "think_seconds": 0.4, "refuses": ["max_tokens", "temperature"] });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let _server = env.serve();
    let line = "probe openrouter/acme/m --positions 200 --cost-limit 0.5 --out run --json";
    let report =
        env.run_with_providers(line).exits(3).says("The cost limit of $0.50 is reached").json();
    // One request is refused for its fields, and costs nothing.
    let paid = || env.lines("model.requests").len() - 1;
    assert_eq!((total(&report, "cost"), paid()), (0.5, 50));
    assert!(most_open(&env) >= 8);

    env.run_with_providers("resume run").exits(3);
    assert_eq!(paid(), 50);
    let report = env.run_with_providers("resume run --cost-limit 0.7 --json").exits(3).json();
    assert_eq!((total(&report, "cost"), paid()), (0.7, 70));
    // A journal holds the answers given so far in an unfinished trial.
    let journals = env.path("run/journal").read_dir().unwrap().map(|it| it.unwrap().file_name());
    let unfinished: usize =
        journals.map(|name| env.lines(&format!("run/journal/{}", name.display())).len()).sum();
    let readings = env.lines("run/trials.jsonl").iter().filter(|it| it["task"] == "read").count();
    let questions =
        env.lines("run/requests.jsonl").iter().filter(|it| it["purpose"] == "question").count();
    assert_eq!(env.attempts().len() + readings + unfinished, questions, "every paid reply is kept");
}

#[test]
fn a_stopped_probe_does_not_score_trials_that_come_after_an_unfinished_one() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.probe(12, "").exits(0);
    let trials = env.lines("run/trials.jsonl");
    let kept = trials.iter().filter(|trial| trial["position"] != 2);
    env.write("run/trials.jsonl", String::from_iter(kept.map(|it| format!("{it}\n"))));
    let report = env.run("report run --json").json();
    assert_eq!([&report["players"][0]["playing"]["turns"], &report["deferred_trials"]], [2, 9]);
    env.run("report run").says("The figures leave out 9 trials");
    let report = env.run("resume run --json").exits(0).json();
    assert_eq!(report["players"][0]["playing"]["turns"], 12);
}

#[test]
fn a_stream_that_breaks_off_counts_against_the_limit() {
    let behaviour = json!({ "cost": 0.01, "faults": { "3": "break-midway", "5": "break-midway" } });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let _server = env.serve();
    let line =
        format!("probe openrouter/m --positions 20 {ONLY_PLAY_TASK} --cost-limit 0.1 --out run");
    env.run_with_providers(&line).exits(3).says("A cost limit counts $0.02 more");
    env.run_with_providers("resume run").exits(3);
    assert_eq!(env.lines("model.requests").len(), 10);
}

#[test]
fn requests_that_were_open_when_the_runner_was_killed_count_against_the_limit() {
    let Some(env) = ModelEnv::with(json!({ "paced": true, "cost": 0.01 })) else { return };
    // The server answers as many board questions as the file `go` says: two warm-up questions and
    // three trials. The next four requests stay open.
    env.write("go", "5");
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'\nslots = 4");
    let running = env
        .start(&format!("probe model --positions 40 {ONLY_PLAY_TASK} --cost-limit 0.2 --out run"));
    wait_until("four requests are open", || env.board_requests().len() == 9);
    running.signal(Signal::KILL);
    running.finish();
    env.write("go", "99");
    let sent = env.read("run/sent.jsonl");
    for _ in 0..2 {
        // `sent.jsonl` lists the requests that were sent. Restoring it for the second round
        // imitates a runner that was killed again before it could remove the file.
        env.write("run/sent.jsonl", &sent);
        env.run("resume run").exits(3).says("A cost limit counts $0.04 more");
        assert_eq!(env.lines("model.requests").len(), 20);
        assert_eq!(env.lines("run/requests.jsonl").len(), 20);
        assert!(!env.path("run/sent.jsonl").exists());
    }
}

#[test]
fn the_replies_that_are_paid_for_are_saved_when_the_time_is_up() {
    let Some(env) = ModelEnv::with(json!({ "paced": true })) else { return };
    // A paced server answers only as many board questions as the file `go` says.
    env.write("go", "2");
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'\nslots = 3");
    let running =
        env.start(&format!("probe model --positions 9 {ONLY_PLAY_TASK} --for 8s --out run"));
    wait_until("the time is up", || running.output().contains("replies that are paid for"));
    env.write("go", "99");
    running.finish().exits(3).says("The time is up");
    assert_eq!((env.attempts().len(), env.board_requests().len()), (3, 5));
}

#[test]
fn a_token_limit_stops_a_game_and_can_be_lifted() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    let report =
        env.play("--games 2 --token-limit 1000 --json").exits(3).says("token limit of 1000").json();
    let used = total(&report, "input_tokens") + total(&report, "output_tokens");
    assert!((1000.0..1150.0).contains(&used), "{used}");
    env.run("resume run --token-limit none").exits(0);
    env.assert_games_unaffected(2);
}

#[test]
fn a_cost_limit_with_no_known_price_is_refused() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.probe(2, "--cost-limit 1").exits(2).says("no price is known for model");
    assert!(!env.path("lives").exists());
    let _server = env.serve();
    env.probe(2, "--cost-limit 1").exits(2).says("model.price");
    assert!(env.board_requests().is_empty() && !env.path("run").exists());
    for limit in ["0", "-1", "nan", "1,5"] {
        env.probe(2, &format!("--cost-limit={limit}")).exits(2).says("an amount above 0");
    }
}

#[test]
fn every_request_is_totalled_in_the_terminal_json_csv_and_page() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [1000, 0], "replies": ["D3"] })) else {
        return;
    };
    env.add_to_manifest("price = { input = 100, output = 1000 }");
    env.add_model("free", json!({}));
    let line =
        format!("probe model free --positions 2 {ONLY_PLAY_TASK} --cost-limit 100 --out run");
    let result = env.run(&line).exits(0).says("The total cost leaves out free");
    let report = env.run("report run --json").json();
    let usage = &report["usage"]["players"][0];
    let count = |key: &str| usage[key].as_u64().unwrap();
    let boards = env.board_requests().len() as u64;
    assert_eq!(count("requests"), env.lines("model.requests").len() as u64);
    assert_eq!(
        (count("input_tokens"), count("thinking_tokens")),
        (130 * count("requests"), 1001 * boards)
    );
    // The prices above are in dollars per million tokens.
    let cost = (count("input_tokens") + 10 * count("output_tokens")) as f64 / 10_000.0;
    assert!((total(&report, "cost") - cost).abs() < 1e-9);
    for text in [result.stdout, env.read("run/report.html")] {
        assert_contains(&text, &format!("${cost:.2}"));
        assert_contains(&text, &total(&report, "input_tokens").to_string());
    }
    env.run("export run --format csv --out csv").exits(0);
    let requests = total(&report, "requests");
    assert_contains(&env.read("csv/usage.csv"), &format!("\n(all),,{requests},"));
    assert_contains(&env.read("csv/answers.csv"), ",130,1001,");
}

#[test]
fn a_rate_limit_reduces_parallel_requests_and_costs_the_model_no_attempt() {
    let Some(env) = ModelEnv::with(json!({ "max_open": 3, "think_seconds": 0.05 })) else { return };
    let _server = env.serve();
    env.add_to_manifest("provider = 'openai'");
    env.probe(40, "").exits(0).says("is busy");
    assert_eq!(env.attempts().len(), 40);
    assert!(env.incidents("outage").len() < 60, "{}", env.incidents("outage").len());
}

#[test]
fn a_dry_run_gives_true_bounds_on_the_number_of_requests_and_sends_none() {
    for (behaviour, line) in [
        (json!({}), "probe model --positions 12 --out run".to_owned()),
        (json!({ "replies": ["D4"] }), "probe model --positions 3 --out run".to_owned()),
        (json!({ "replies": ["D4"] }), format!("{MATCH} --games 2")),
    ] {
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let estimate = env.run(&format!("{line} --dry-run --json")).exits(0).json();
        let [fewest, most] =
            ["fewest_requests", "most_requests"].map(|key| estimate[key].as_u64().unwrap());
        env.run(&format!("{line} --dry-run")).says(&format!("{fewest} to {most} requests"));
        assert!(!env.path("run").exists() && !env.path("lives").exists());
        env.run(&line).exits(0);
        assert!(
            (fewest..=most).contains(&(env.lines("model.requests").len() as u64)),
            "{estimate}"
        );
        env.run("resume run --dry-run").exits(0).says("no request");
    }
}
