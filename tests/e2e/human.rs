//! Tests of a person who plays in the terminal. The person's typing is sent through a pipe.

use std::io::Write;

use rustix::process::Signal;
use serde_json::json;

use crate::test_env::*;

/// Starts a game in which a person plays both sides.
const BOTH: &str = "play --black human --white human --out run";

#[test]
fn a_person_is_asked_again_after_a_typo_and_the_whole_game_is_recorded() {
    let env = TestEnv::new();
    let typed = "z9\n\na1\nhelp\nhint\nD3\nc 3\r\nb3\nｄ２\ne1\nd6\nd7\ne3\nf4";
    env.run_with_stdin(BOTH, typed)
        .exits(0)
        .says("\"z9\" is not a move")
        .says("a1 is not legal")
        .says("Hint: ")
        .says("human wins, 64-0");
    assert_eq!(env.games("run")[0]["transcript"], "d3c3b3d2e1d6d7e3f4");
}

#[test]
fn a_pass_is_explained_and_resigning_ends_the_game() {
    let env = TestEnv::new();
    env.run_with_stdin(BOTH, "d3\nc3\nb3\nb2\nf5\na3\na1\nc1\nresign\n")
        .exits(0)
        .says("human (black) has no move, and passes");
    let game = &env.games("run")[0];
    assert_eq!((&game["end"], &game["winner"]), (&json!("resign"), &json!("human")));
}

#[test]
fn the_end_of_input_saves_the_game_for_resume() {
    let env = TestEnv::new();
    env.run_with_stdin("play --out run", "d3\n")
        .exits(3)
        .says("intermediate (white) plays")
        .says("resume run");
    assert!(env.games("run").is_empty());
    let summary = env.run_with_stdin("resume run --json", "resign\n").exits(0).json();
    assert_eq!(summary["standings"][0]["name"], "intermediate");
    assert_eq!(env.games("run")[0]["turns"].as_array().unwrap().len(), 2);
    assert_eq!(env.path("run/journal").read_dir().unwrap().count(), 0);
}

#[test]
fn kill_9_keeps_every_move() {
    let env = TestEnv::new();
    let mut running = env.start(BOTH);
    running.child.stdin.as_mut().unwrap().write_all(b"d3\nc3\nb3\n").unwrap();
    // The journal holds the answers given so far in an unfinished game.
    wait_until("three moves are saved", || {
        env.read("run/journal/0.jsonl").matches('\n').count() == 3
    });
    running.signal(Signal::KILL);
    // A kill can also leave half a line at the end.
    env.write("run/journal/0.jsonl", env.read("run/journal/0.jsonl") + r#"{"answer":{"mo"#);
    env.run_with_stdin("resume run", "d2\ne1\n").exits(3);
    env.run_with_stdin("resume run", "d6\nd7\ne3\nf4\n").exits(0).says("human wins, 64-0");
}

#[test]
fn a_person_has_a_time_limit_only_if_their_own_player_file_sets_one() {
    let env = TestEnv::new();
    env.run_with_stdin("play --move 1ms --out free", "").exits(3);
    let plan: serde_json::Value = serde_json::from_str(&env.read("free/run.json")).unwrap();
    assert!(plan["tournament"]["players"][0]["clock"].is_null());

    env.write("players/hurried.toml", "extends = 'human'\nclock.move = '100ms'");
    let _waiting = env.start("play --black hurried --white random --out run");
    wait_until("the time has run out", || env.ends("run") == ["timeout"]);
}
