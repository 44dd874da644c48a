//! Tests that a player that crashes, hangs or breaks the protocol loses only that game, and does no
//! other harm. The players are shell scripts, and `PLAY` is the code that plays a legal move.

use rustix::process::Signal;

use crate::test_env::*;

const MATCH: &str = "match ./bot random --games 4 --concurrency 1 --move 700ms --out run";

/// Plays a match in which the bot runs the shell code `fault` instead of making its first move.
/// Asserts that it loses only that game, for the reason `end`, and returns the saved explanation.
#[track_caller]
fn loses_one_game(fault: &str, end: &str) -> String {
    let env = TestEnv::new();
    env.bot_failing_once("bot", fault);
    let result = env.run(MATCH).exits(0).says("bot lost 1 game");
    assert!(result.peak_megabytes < 100, "{} MB", result.peak_megabytes);
    assert_eq!(env.ends("run"), [end, "finished", "finished", "finished"]);
    let lost = &env.games("run")[0];
    assert_eq!(lost["winner"], "random");
    // The bot is started once before the run, once for the lost game, and once for all the rest.
    assert_eq!(env.read("bot.started").lines().count(), 3);
    env.assert_no_process_is_left();
    lost["detail"].as_str().unwrap().to_owned()
}

#[test]
fn a_crash_is_explained_by_position_time_lines_and_stderr() {
    let detail = loses_one_game("echo chatter; echo 'index out of range' >&2; exit 3", "crash");
    for part in [
        "exit status: 3",
        "position: ",
        "allowed 900ms",
        "> go movetime=700",
        "< chatter",
        "index out of range",
    ] {
        assert_contains(&detail, part);
    }
}

#[test]
fn a_hang_loses_on_time() {
    assert_contains(&loses_one_game("sleep 1000", "timeout"), "sent no `move` within 900ms");
}

#[test]
fn a_hung_player_that_ignores_signals_is_killed_with_its_children() {
    loses_one_game("trap '' TERM INT HUP; (sleep 1000 & sleep 1000) & sleep 1000", "timeout");
}

#[test]
fn endless_info_lines_lose_on_time() {
    assert_contains(&loses_one_game(r#"yes 'info {"depth": 1}'"#, "timeout"), "lines left out");
}

#[test]
fn an_endless_line_breaks_the_protocol() {
    assert_contains(&loses_one_game("cat /dev/zero", "protocol"), "more than 1 MiB");
}

#[test]
fn endless_output_on_stderr_loses_on_time() {
    assert_contains(&loses_one_game("yes flood >&2", "timeout"), "flood");
}

#[test]
fn a_late_answer_never_reaches_the_next_game() {
    // The bot answers only after the runner sends another line or closes the bot's input. By then
    // its time is up.
    loses_one_game(&format!("read -r next; {PLAY}"), "timeout");
}

#[test]
fn closing_stdout_breaks_the_protocol() {
    loses_one_game("exec >&-; sleep 1000", "protocol");
}

#[test]
fn exiting_is_a_crash_even_while_a_child_holds_the_pipe() {
    loses_one_game("sleep 1000 & exit 1", "crash");
}

#[test]
fn an_illegal_move_loses_the_game() {
    assert_contains(
        &loses_one_game("echo move d4", "illegal"),
        "played d4, but the legal moves were",
    );
}

#[test]
fn reporting_a_server_outage_without_having_a_model_breaks_the_protocol() {
    loses_one_game("echo outage retry", "protocol");
}

#[test]
fn a_player_that_never_reads_its_input_loses_on_time() {
    let env = TestEnv::new();
    env.script("bot", "echo hello; echo ready; sleep 1000");
    env.run("match ./bot random --games 2 --move 100ms --out run").exits(0);
    assert_eq!(env.ends("run"), ["timeout"; 2]);
    env.assert_no_process_is_left();
}

#[test]
fn under_a_node_budget_an_exit_is_a_crash_and_a_hang_still_ends() {
    for (fault, deadline, end) in [("exit 0", "1h", "crash"), ("sleep 1000", "1s", "timeout")] {
        let env = TestEnv::new();
        env.bot_failing_once("bot", fault);
        env.run(&format!(
            "match ./bot random --games 2 --concurrency 1 --nodes 9 --deadline {deadline} --out run"
        ))
        .exits(0);
        assert_eq!(env.ends("run"), [end, "finished"]);
    }
}

#[test]
fn much_stderr_is_no_fault_and_its_log_is_bounded() {
    let env = TestEnv::new();
    env.bot_failing_once("bot", &format!("yes | head -c 20000000 >&2; {PLAY}"));
    env.run("match ./bot random --games 2 --move 60s --out run").exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
    assert!((8 << 20..9 << 20).contains(&env.read("run/logs/bot.log").len()));
}

#[test]
fn crlf_capitals_chatter_and_stray_bytes_are_no_fault() {
    let env = TestEnv::new();
    env.bot("bot", r#"printf 'thinking \377\n\nmove %s \r\n' "$(echo "$first" | tr a-h A-H)""#);
    env.run("match ./bot random --games 2 --move 30s --out run").exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
}

#[test]
fn exiting_between_games_is_no_fault() {
    let env = TestEnv::new();
    env.bot("bot", PLAY);
    // The bot now exits at the end of each game, instead of at `quit`.
    env.write("bot", env.read("bot").replace("quit)", "gameover)"));
    env.run(MATCH).exits(0);
    assert_eq!(env.ends("run"), ["finished"; 4]);
}

#[test]
fn a_players_escape_sequences_never_reach_the_terminal() {
    let env = TestEnv::new();
    env.bot("bot", r"printf '\033[2Jboo\n' >&2; printf 'error \033]0;boo\007\n'");
    for line in [MATCH, "report run", "check ./bot", "match ./bot random -v"] {
        let mut coloured = env.command(BINARY, line);
        let result = env
            .spawn(coloured.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"))
            .finish()
            .says(r"\u{1b}]0;boo");
        assert!(!(result.stdout + &result.stderr).contains('\x1b'), "{line}");
    }
}

#[test]
fn an_engine_behind_a_wrapper_script_ends_with_the_run() {
    let env = TestEnv::new();
    env.bot("engine", PLAY);
    env.script("wrapper", "sleep 1000 &\n./engine\nsleep 1000");
    env.run("match ./wrapper random --games 2").exits(0);
    env.assert_no_process_is_left();
}

#[test]
fn kill_9_of_the_runner_leaves_no_grandchild() {
    let env = TestEnv::new();
    env.bot("bot", "(sleep 1000 & touch hanging; sleep 1000) & sleep 1000");
    let running = env.start("match ./bot random --move 1h");
    wait_until("the bot hangs", || env.path("hanging").exists());
    assert!(env.processes().len() > 5);
    running.signal(Signal::KILL);
    env.assert_no_process_is_left();
}

#[test]
fn no_player_loses_on_time_while_the_runner_is_suspended() {
    let env = TestEnv::new();
    env.bot_failing_once(
        "bot",
        &format!("touch asked; until [ -e stopped ]; do sleep 0.01; done; {PLAY}"),
    );
    let running = env.start("match ./bot random --games 2 --move 1s --out run");
    wait_until("the bot is asked", || env.path("asked").exists());
    running.signal(Signal::STOP);
    env.write("stopped", "");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    running.signal(Signal::CONT);
    running.finish().exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
}

#[test]
fn a_player_is_told_why_each_attempt_failed_and_then_gets_a_random_move() {
    let env = TestEnv::new();
    env.bot("bot", r#"case $rest in attempt=3*) echo 'info {"verdict": "legal"}'; echo move what ;; *) echo move D4 ;; esac"#);
    env.write("players/stubborn.toml", "command = ['../bot']\nattempts = 4\non_failure = 'random'");
    env.run("match stubborn random --games 2 --concurrency 1 --move 30s --out run").exits(0);
    assert_eq!(env.ends("run"), ["finished"; 2]);
    // The first 8 turns are the opening.
    let turn = &env.games("run")[0]["turns"][8];
    let verdicts: Vec<_> =
        turn["attempts"].as_array().unwrap().iter().map(|attempt| &attempt["verdict"]).collect();
    assert_eq!(verdicts, ["illegal", "repeated", "unreadable", "repeated"]);
    assert_eq!(turn["by"], "fallback");
    assert_contains(
        &env.read("bot.heard"),
        "rejected d4 illegal\nrejected d4 repeated\nrejected - unreadable\ngo attempt=4",
    );
}
