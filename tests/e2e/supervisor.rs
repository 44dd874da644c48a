//! Tests of the supervisor, which starts, checks and restarts model servers. An outage (a request
//! that is lost through the server's fault) must never count as the model's move or as its loss.
//!
//! `fake_llama_server.py` describes the faults. The first board that a model is asked about is a
//! warm-up question before the first game. `late.txt` holds a long opening that keeps games short.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fake::{MATCH, ModelEnv};
use crate::test_env::*;

const TWO: &str = "--games 2 --concurrency 1";

/// Makes `fault` happen at the third board question: the model's second move, after the warm-up
/// question and its first move. Asserts that one restart mends it, and that the logged outage
/// mentions `cause`.
#[track_caller]
fn one_restart_mends(fault: &str, cause: &str) {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": fault } })) else { return };
    env.add_to_manifest(if matches!(fault, "stall" | "freeze") { "timeout = '2s'" } else { "" });
    env.play(TWO).exits(0).says("restarted 1 time");
    env.assert_games_unaffected(2);
    assert_contains(&Value::from(env.incidents("outage")).to_string(), cause);
    let asked = env.board_requests();
    assert_eq!(asked[2], asked[3], "the same turn is asked afresh");
    assert!(
        env.model_turns().iter().all(|turn| turn["ms"].as_u64() < Some(2000)),
        "no clock time is used"
    );
    env.assert_no_process_is_left();
}

#[test]
fn a_restart_mends_a_server_that_sends_empty_replies_but_claims_to_be_healthy() {
    one_restart_mends("empty", "unreadable (empty)");
}

#[test]
fn a_restart_mends_a_server_that_repeats_one_letter() {
    one_restart_mends("G", "GGGG");
}

#[test]
fn a_restart_mends_a_server_that_sends_only_question_marks() {
    one_restart_mends("?", "????");
}

#[test]
fn a_restart_mends_a_stalled_server() {
    one_restart_mends("stall", "no reply within the timeout");
}

#[test]
fn a_restart_mends_a_frozen_process() {
    one_restart_mends("freeze", "does not list its model");
}

#[test]
fn a_restart_mends_a_crashed_server() {
    one_restart_mends("crash", "GGML_ASSERT");
}

#[test]
fn no_reply_counts_from_a_server_that_handles_text_but_no_longer_sees_pictures() {
    for (fault, slots) in [("blind", 1), ("guess", 1), ("guess", 4)] {
        let Some(env) = ModelEnv::with(json!({ "faults": { "3": fault } })) else { return };
        env.add_to_manifest(&format!("slots = {slots}"));
        env.play(&format!("--games 4 --concurrency {slots}")).exits(0).says("restarted 1 time");
        env.assert_games_unaffected(4);
        let outages = env.incidents("outage");
        assert_contains(&json!(outages).to_string(), "the image probe was answered with");
        assert!(outages.iter().any(|it| it["voided"]["attempts"][0]["reply"].is_string()));
    }
}

#[test]
fn a_board_that_a_blind_server_wrote_down_does_not_count() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "guess" } })) else { return };
    env.run("probe model --positions 1 --skip blank,text --out run").exits(0);
    assert_contains(&env.incidents("outage")[0]["voided"].to_string(), "A1");
    assert_eq!(env.lines("run/trials.jsonl")[1]["info"]["reply"], r#"{"black": [], "white": []}"#);
}

#[test]
fn after_kill_9_the_replies_of_a_blind_server_stay_void() {
    // Boards 3 to 8 are the six attempts of the second turn, and board 9 starts that turn again.
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "guess", "9": "hang-once" } })) else {
        return;
    };
    let running = env.start(&format!("{MATCH} {TWO}"));
    wait_until("the turn has started again", || env.board_requests().len() == 9);
    running.signal(Signal::KILL);
    env.assert_no_process_is_left();
    env.run("resume run --concurrency 1").exits(0);
    env.assert_games_unaffected(2);
    let asked = env.board_requests();
    assert!(asked[10] == asked[2] && !asked[2..].contains(&asked[1]), "only that turn is repeated");
}

#[test]
fn a_turn_that_always_blinds_the_server_leaves_its_game_unfinished() {
    let Some(env) = ModelEnv::with(json!({ "every": [1, "guess"] })) else { return };
    env.probe(1, "").exits(3);
    assert_eq!((env.attempts().len(), env.incidents("postponed").len()), (0, 1));
    assert_eq!(env.read("run/journal/0.jsonl"), "");
}

#[test]
fn a_server_is_refused_if_its_token_counts_show_that_it_drops_pictures() {
    for picture_tokens in [0, 5] {
        let behaviour = json!({ "from_birth": "blind", "picture_tokens": picture_tokens });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let _server = env.serve();
        env.probe(1, "").exits(2).says("its server drops pictures");
        assert!(env.board_requests().is_empty() && !env.path("run").exists());
    }
}

#[test]
fn a_server_is_not_refused_unless_both_its_answer_and_its_token_counts_show_a_dropped_picture() {
    for behaviour in [
        json!({ "from_birth": "blind", "picture_tokens": 64 }),
        json!({ "from_birth": "blind" }),
        json!({ "picture_tokens": 0 }),
    ] {
        let Some(env) = ModelEnv::with(behaviour) else { return };
        env.probe(1, "").exits(0);
    }
}

#[test]
fn a_failure_that_passes_by_itself_is_asked_again_without_a_restart() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "500", "5": "hang-once" } })) else {
        return;
    };
    env.add_to_manifest("timeout = '2s'");
    env.play(TWO).exits(0);
    env.assert_games_unaffected(2);
    assert_eq!([env.incidents("outage").len(), env.incidents("restart").len()], [2, 0]);
}

#[test]
fn an_empty_or_cut_off_reply_from_a_healthy_server_is_the_models_failed_attempt() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "2": "silent", "3": "cut" } })) else {
        return;
    };
    env.play(TWO).exits(0);
    let attempts = &env.model_turns()[0]["attempts"];
    assert_eq!(
        [&attempts[0]["kind"], &attempts[1]["kind"], &attempts[2]["verdict"]],
        ["empty", "truncated", "legal"]
    );
    assert!(env.incidents("outage").is_empty());
}

#[test]
fn noise_in_reply_to_boards_alone_causes_a_restart_only_if_the_server_gave_moves_before() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "noise-once" } })) else { return };
    env.play(TWO).exits(0).says("restarted 1 time");
    env.assert_games_unaffected(2);

    let Some(env) = ModelEnv::with(json!({ "replies": ["GGGG"] })) else { return };
    env.play(TWO).exits(0).says("answers of model held no move");
    assert!(env.incidents("restart").is_empty());
}

#[test]
fn a_run_goes_on_with_a_longer_timeout_and_a_larger_context() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "3": "overflow" } })) else { return };
    env.play(TWO).exits(1).says("repeat the first command with --out run");
    env.add_to_manifest("timeout = '9m'\nargs = ['-c', '16384']");
    env.play(TWO).exits(0);
    env.assert_games_unaffected(2);
    env.add_to_manifest("extra = { top_k = 1 }");
    env.play(TWO).exits(2).says("differs in `model` of model");
}

#[test]
fn a_slow_load_is_waited_for_up_to_its_limit() {
    let Some(env) = ModelEnv::with(json!({ "load_seconds": 2 })) else { return };
    env.add_to_manifest("load_timeout = '1s'");
    env.play(TWO).exits(2).says("raise `load_timeout`");
    env.write("players/model.toml", env.read("players/model.toml").replace("'1s'", "'1m'"));
    env.play(TWO).exits(0);
    env.assert_games_unaffected(2);
}

#[test]
fn another_program_on_the_servers_port_is_asked_nothing() {
    for manner in ["exits", "stays"] {
        let Some(env) = ModelEnv::with(json!({ "stranger": manner })) else { return };
        env.play(TWO).exits(0).says("another program took the port");
        env.assert_games_unaffected(2);
        assert!(env.lines("model.requests").iter().all(|request| request["stranger"] == false));
    }
}

#[test]
fn a_server_that_breaks_on_every_third_move_finishes_its_games() {
    let Some(env) = ModelEnv::with(json!({ "every": [3, "empty"] })) else { return };
    let summary = env.play("--games 4 --json").exits(0).json();
    env.assert_games_unaffected(4);
    let model = summary["standings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|standing| standing["name"] == "model")
        .unwrap();
    assert_eq!(model["restarts"], env.board_requests().len() / 3);
}

#[test]
fn with_four_games_in_flight_one_breakage_is_one_restart() {
    for (slots, fault) in [(1, "empty"), (4, "empty"), (4, "crash")] {
        // `slots` is the number of parallel requests. `company` makes the fake server delay request
        // 7 until request 8 has arrived, so that the fault hits both.
        let behaviour = json!({ "faults": { "7": fault }, "company": (slots > 1).then_some(7) });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        env.add_to_manifest(&format!("slots = {slots}"));
        env.play("--games 4 --concurrency 4").exits(0);
        env.assert_games_unaffected(4);
        assert_eq!(env.incidents("restart").len(), 1);
        assert_eq!(env.incidents("outage").len() > 1, slots > 1, "several games noticed");
    }
}

#[test]
fn a_prompt_that_always_breaks_the_server_leaves_only_its_game_unfinished() {
    let Some(env) = ModelEnv::with(json!({ "poison": "You play White" })) else { return };
    env.play(TWO).exits(3).says("game 1 stays unfinished").says("resume run");
    env.assert_games_unaffected(1);
    assert_eq!([env.incidents("restart").len(), env.incidents("postponed").len()], [3, 1]);
}

#[test]
fn a_server_that_never_recovers_is_given_up_on() {
    let Some(env) = ModelEnv::with(json!({ "poison": "Reversi" })) else { return };
    env.play("--games 1000 --concurrency 1").exits(3);
    assert_eq!((env.games("run").len(), env.incidents("postponed").len()), (0, 8));
}

#[test]
fn a_server_that_is_broken_from_its_start_is_refused() {
    let Some(env) = ModelEnv::with(json!({ "from_birth": "empty" })) else { return };
    env.play(TWO).exits(2).says(r#"the text probe was answered with """#);
    assert!(!env.path("run").exists());
    env.assert_no_process_is_left();
}

#[test]
fn what_no_restart_can_mend_stops_the_run_with_its_cause() {
    for (fault, cause) in [
        ("401", "Invalid API Key"),
        ("no-mmproj", "give the model its `mmproj`"),
        ("overflow", "raise the context"),
    ] {
        for (question, code) in [(1, 2), (3, 1)] {
            let Some(env) = ModelEnv::with(json!({ "faults": { question.to_string(): fault } }))
            else {
                return;
            };
            env.play(TWO).exits(code).says(cause);
            assert_eq!(env.board_requests().len(), question, "it is not asked again");
            assert!(env.games("run").is_empty());
        }
    }
}

#[test]
fn after_kill_9_no_saved_call_is_repeated() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "4": "cut", "5": "hang-once" } })) else {
        return;
    };
    let running = env.start(&format!("{MATCH} {TWO}"));
    wait_until("the second attempt of a turn hangs", || env.board_requests().len() == 5);
    running.signal(Signal::KILL);
    env.assert_no_process_is_left();
    env.run("resume run --concurrency 1").exits(0);
    let asked = env.board_requests();
    // After the warm-up question, the call that was in flight is the first to be made.
    assert_eq!((&asked[5], &asked[6]), (&asked[0], &asked[4]));
    assert!(asked[1..4].iter().all(|saved| !asked[5..].contains(saved)));
    assert_eq!(env.model_turns()[2]["attempts"][0]["reply"], "Perhaps D3, or");
}

#[test]
fn models_that_cannot_all_be_loaded_take_turns_to_play_blocks_of_games() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.add_model("other", json!({}));
    let common = "players = ['model', 'twin', 'other', 'random']\nopenings = 'late.txt'\ngames = 8\nmax_loaded = 1";
    let twin = "[player.twin]\nextends = 'model'\noptions.prompt = 'ja'";
    env.write("t.toml", format!("{common}\n{twin}"));
    env.run("run t.toml")
        .exits(2)
        .says("model against other needs 2 models")
        .says("set max_loaded = 2");

    env.write(
        "t.toml",
        format!("{common}\nformat = 'gauntlet'\nchallengers = ['model', 'twin', 'other']\n{twin}"),
    );
    env.run("run t.toml --concurrency 3 --out run").exits(0);
    env.assert_games_unaffected(24);
    // The fake servers log their starts and stops to `lives`.
    let lives: Vec<_> =
        env.lines("lives").iter().map(|life| json!([life["event"], life["model"]])).collect();
    let expected = ["other", "model", "other", "model", "other"]
        .map(|model| [json!(["start", model]), json!(["stop", model])]);
    assert_eq!(lives, expected.concat());
}

#[test]
fn a_players_own_program_can_use_a_supervised_model() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.bot_failing_once("bot", "echo outage retry");
    env.write(
        "players/model.toml",
        "command = ['../bot']\n[model]\nbinary = '../llama-server'\nfile = '../model.gguf'",
    );
    env.play(TWO).exits(0);
    assert_eq!((env.ends("run").len(), env.incidents("outage").len()), (2, 1));
    assert_contains(&env.read("bot.heard"), "option endpoint http://127.0.0.1:");
}
