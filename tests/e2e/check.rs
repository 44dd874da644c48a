//! Tests of the `check` command. It tests whether a player program follows the runner's text
//! protocol, and names the step that went wrong and the likely reason.

use crate::test_env::*;

/// Asserts that `check` fails at `step` with `words` in its explanation, for a bot that runs the
/// shell code `on_go` when it is asked to move. In that code, `$first` is the first legal move.
#[track_caller]
fn fails_at(on_go: &str, step: &str, words: &str) {
    let env = TestEnv::new();
    env.bot("bot", on_go);
    let report = env.run("check ./bot --json").exits(1).json();
    let last = report["steps"].as_array().unwrap().last().unwrap();
    assert_contains(last["name"].as_str().unwrap(), step);
    assert_contains(last["detail"].as_str().unwrap(), words);
    env.assert_no_process_is_left();
}

#[test]
fn bundled_players_pass() {
    for player in ["random", "strongest"] {
        TestEnv::new().run(&format!("check {player}")).exits(0).says("ready to play");
    }
}

#[test]
fn a_square_printed_without_the_word_move_fails() {
    fails_at("echo $first", "`go`", "it printed `d3`, which is ignored; print `move d3` instead");
}

#[test]
fn a_move_without_a_line_break_fails() {
    fails_at("printf 'move %s' $first", "`go`", "no line break");
}

#[test]
fn answering_twice_fails() {
    fails_at(&format!("{PLAY}; {PLAY}"), "`go`", "twice");
}

#[test]
fn an_illegal_move_fails() {
    fails_at("echo move d3", "whole game as black", "played d3, but the legal moves were ");
}

#[test]
fn resigning_instead_of_moving_fails() {
    fails_at("echo resign", "one legal move", "resigned instead of making the first move");
}

#[test]
fn a_slow_answer_fails() {
    fails_at(&format!("sleep 2; {PLAY}"), "`go`", "too late");
}

#[test]
fn an_info_line_that_is_not_json_fails() {
    fails_at(&format!(r#"echo "info {{'depth': 1}}"; {PLAY}"#), "only lines", "json.dumps");
}

#[test]
fn chatter_and_exiting_between_games_pass_as_they_do_in_a_run() {
    let env = TestEnv::new();
    env.bot("bot", &format!("echo thinking; {PLAY}"));
    // The bot now exits at the end of each game, instead of at `quit`.
    env.write("bot", env.read("bot").replace("quit)", "gameover)"));
    env.run("check ./bot").exits(0).says("lines like `thinking` are ignored");
}

#[test]
fn check_and_match_both_point_out_a_forgotten_flush() {
    if has("python3") {
        let env = TestEnv::new();
        let source = std::fs::read_to_string(repository("players/examples/python/bot.py")).unwrap();
        env.write("bot.py", source.replace(", flush=True", ""));
        let start = |line| env.spawn(env.command(BINARY, line).env_remove("PYTHONUNBUFFERED"));
        let checking = start("check bot.py");
        let playing = start("match bot.py random");
        checking.finish().exits(1).says("FAILED answers `hello`").says("forgets to flush");
        playing.finish().exits(2).says("forgets to flush");
    }
}

#[test]
fn a_match_also_points_out_a_missing_word_move() {
    let env = TestEnv::new();
    env.bot("bot", "echo $first");
    env.run("match ./bot random --games 2 --move 300ms")
        .exits(0)
        .says("which is ignored; print `move ");
}
