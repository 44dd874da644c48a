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
    env.run("match ./bot beginner --games 2")
        .exits(0)
        .says("bot [1s a move]")
        .says("beginner [no clock]");
    assert!(!env.run("match random beginner --games 2").exits(0).stdout.contains("clock]"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux reports what a process is doing")]
fn a_loss_on_time_says_how_much_cpu_time_the_player_got() {
    let env = TestEnv::new();
    env.bot_failing_once("bot", "sleep 1000");
    env.run("match ./bot random --games 2 --concurrency 1 --move 1s")
        .exits(0)
        .says("of CPU time in the last");
}

/// Starts a program that keeps one core busy. Returns it with shell code that moves a bot to the
/// same core.
fn occupy_a_core(env: &TestEnv) -> (Running, String) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|it| it.strip_prefix("Cpus_allowed_list:")).unwrap();
    let core = allowed.trim().split([',', '-']).next().unwrap();
    let line = format!("-c {core} sh -c 'while :; do :; done'");
    (env.spawn(&mut env.command("taskset", &line)), format!("taskset -pc {core} $$ >&2"))
}

/// Returns shell code that computes until it has used `ms` milliseconds of CPU time. It first
/// lowers its priority, so on a busy core this takes about ten times as long.
fn work_slowly(ms: u32) -> String {
    let read = "read -r now others < /proc/$$/schedstat";
    format!(
        "renice --priority 10 -p $$ >&2; {read}; end=$((now + {ms}000000)); while [ $now -lt $end ]; do {read}; done"
    )
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux reports what a process is doing")]
fn a_game_in_which_other_programs_cause_a_timeout_is_played_again() {
    let env = TestEnv::new();
    let (_load, join_load) = occupy_a_core(&env);
    env.bot_failing_once("bot", &format!("{join_load}; {}; {PLAY}", work_slowly(300)));
    env.run("match ./bot random --games 2 --concurrency 1 --move 1s --out run")
        .exits(0)
        .says("game 0 must be played again");
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert_contains(&env.read("run/incidents.jsonl"), r#""event":"overload""#);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux reports what a process is doing")]
fn a_lasting_overload_stops_the_run_without_a_loss_even_if_it_drains_a_game_clock() {
    let env = TestEnv::new();
    let (load, join_load) = occupy_a_core(&env);
    // The busy core slows the first move so much that it takes most of the game's time. The second
    // move then sleeps for longer than is left. On an idle core, both moves would fit in the game's
    // time. Once the file `calm` exists, the bot moves without delay.
    let moves = format!(
        "case $((moves += 1)) in 1) {join_load}; {} ;; 2) sleep 1.2 ;; esac",
        work_slowly(120)
    );
    env.bot("bot", &format!("[ -e calm ] || {moves}; {PLAY}"));
    env.run("match ./bot random --games 2 --concurrency 1 --time 1700ms --out run")
        .exits(3)
        .says("too busy for this clock");
    assert_eq!((env.games("run").len(), env.read("run/incidents.jsonl").lines().count()), (0, 4));
    drop(load);
    env.write("calm", "");
    env.run("resume run").exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux reports what a process is doing")]
fn a_player_that_sleeps_or_is_too_slow_loses_on_an_overloaded_machine_too() {
    for fault in ["sleep 1000", "while :; do :; done"] {
        let env = TestEnv::new();
        let (_load, join_load) = occupy_a_core(&env);
        env.bot_failing_once("bot", &format!("{join_load}; {fault}"));
        env.run("match ./bot random --games 2 --concurrency 1 --move 1s --out run").exits(0);
        assert_eq!(env.ends("run"), ["timeout", "finished"]);
    }
}

#[test]
fn a_player_that_is_idle_in_an_event_loop_gets_the_hint_and_may_still_start() {
    for wait in ["select.select([fifo], [], [])", "selector.select()", "poll.poll()"] {
        if !has("python3") {
            return;
        }
        let env = TestEnv::new();
        env.bot("engine", PLAY);
        let loader = format!(
            "import os, select, selectors\nfifo = os.open('fifo', os.O_RDWR)\n\
             selector = selectors.DefaultSelector()\nselector.register(fifo, selectors.EVENT_READ)\n\
             poll = select.poll()\npoll.register(fifo, select.POLLIN)\n{wait}"
        );
        env.write("load.py", loader);
        env.script("bot", "if mkfifo fifo; then python3 load.py; fi; exec ./engine");
        let running = env.start("match ./bot random --games 2 --move 30s");
        wait_until("the hint is shown", || running.output().contains("hint: print the reply"));
        env.write("fifo", "loaded");
        running.finish().exits(0);
    }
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
