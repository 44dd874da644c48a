//! Default clocks, unequal clocks, losses on time, and the time that a player has to start.

use serde_json::Value;

use crate::test_env::*;

#[test]
fn only_players_with_a_fixed_depth_have_no_time_limit_by_default() {
    let env = TestEnv::new();
    let time_limits = |options: &str, out: &str| {
        env.write(
            "t.toml",
            format!("players = ['beginner', 'champion', 'pixel', 'strongest']\n{options}"),
        );
        env.run(&format!("run t.toml --for 1ms --out {out}")).exits(3);
        let run: Value = serde_json::from_str(&env.read(&format!("{out}/run.json"))).unwrap();
        [0, 1, 2, 3].map(|index| run["tournament"]["players"][index]["clock"]["move"].is_string())
    };
    // Of these four, only `strongest` has no fixed search depth.
    assert_eq!(time_limits("", "default"), [false, false, false, true]);
    assert_eq!(time_limits("clock.move = '1s'", "timed"), [true; 4]);
}

#[test]
fn unequal_clocks_are_shown_in_every_result() {
    let env = TestEnv::new();
    env.write("players/slow.toml", "extends = 'random'\nclock = { game = '1m', increment = '2s' }");
    let labels = ["slow [1m + 2s a game]", "beginner [30s a move]"];
    env.run("match slow beginner --move 30s --games 2 --out run")
        .exits(0)
        .says(labels[0])
        .says(labels[1]);
    assert_contains(&env.read("run/report.html"), labels[1]);
    env.run("report run --json").exits(0).says(r#""clock":"30s a move""#);
    env.run("export run --format csv")
        .exits(0)
        .says(",black_clock,white_clock")
        .says(",30s a move");
    env.bot("bot", PLAY);
    assert!(!env.run("match ./bot beginner --games 2").exits(0).stdout.contains(" a move]"));
}

#[test]
fn a_loss_on_time_says_how_much_cpu_time_the_player_got() {
    let env = TestEnv::new();
    env.bot_failing_once("bot", "sleep 1000");
    env.run("match ./bot random --games 2 --concurrency 1 --move 1s")
        .exits(0)
        .says("of CPU time in the last");
}

#[test]
fn a_player_may_take_long_to_start() {
    let env = TestEnv::new();
    env.bot("engine", PLAY);
    env.script("slow", "if mkdir loaded; then sleep 11; fi; exec ./engine");
    env.run("match ./slow random --games 2 --move 30s").exits(0).says("slow is still starting");
    env.script("stuck", "sleep 1000");
    env.write("players/stuck.toml", "command = ['../stuck']\nstartup_timeout = '1s'");
    env.run("match stuck random").exits(2).says("no `hello` within 1s").says("`startup_timeout`");
}

#[test]
fn a_player_that_waits_for_input_without_answering_hello_is_refused_at_once() {
    let env = TestEnv::new();
    env.script("mute", "while read -r line; do :; done; echo hello");
    env.write("players/mute.toml", "command = ['../mute']\nstartup_timeout = '1h'");
    env.run("match mute random")
        .exits(2)
        .says("is waiting for more input")
        .says("forgets to flush");
    env.script("mute", "while read -r line; do echo hello >&2; done");
    env.run("match mute random").exits(2).says("hint: print the reply");
}
