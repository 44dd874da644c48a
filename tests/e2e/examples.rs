//! Tests of the example players and tournaments that users copy, and of players that are shared
//! libraries.

use crate::test_env::*;

fn passes_check_and_plays(env: &TestEnv, player: &str) {
    env.run(&format!("check {player} --move 30s")).exits(0);
    let summary =
        env.run(&format!("match {player} random --games 20 --move 30s --json")).exits(0).json();
    assert_eq!(
        (summary["games"].as_u64(), summary["forfeits"].to_string()),
        (Some(20), "[]".to_owned())
    );
}

/// Returns an environment in which `init` has written the example files.
fn initialised() -> TestEnv {
    let env = TestEnv::new();
    env.run("init").exits(0);
    env
}

/// Builds the C example, after replacing one piece of its source.
fn build_library(env: &TestEnv, old: &str, new: &str) {
    assert_contains(&env.read("players/bot.c"), old);
    env.write("players/bot.c", env.read("players/bot.c").replace(old, new));
    let line = "-shared -fPIC -O2 -Wall -Wextra -Werror players/bot.c -o players/libbot.so";
    env.spawn(&mut env.command("cc", line)).finish().exits(0);
}

#[test]
fn the_python_bot_plays_by_manifest_by_path_and_in_its_tournament() {
    if has("python3") {
        let env = initialised();
        passes_check_and_plays(&env, "python-bot");
        passes_check_and_plays(&env, "players/bot.py");
        env.run("run tournaments/my-bot.toml").exits(0).says("300 games.");
    }
}

#[test]
fn the_c_library_plays_the_same_games_in_a_child_process_and_in_process() {
    let env = initialised();
    build_library(&env, "char answer[8];", r#"puts("thinking"); char answer[8];"#);
    passes_check_and_plays(&env, "c-bot");
    env.write("inside/c-bot.toml", "isolate = false");
    env.run("match c-bot random --out apart").exits(0);
    let within = env.run("match inside/c-bot.toml random --out within --json").exits(0);
    assert_eq!(within.says("thinking").json()["games"], 12);
    env.run("check players/libbot.so --protocol gtp --move 30s").exits(0);
    assert_contains(&env.read("within/run.json"), r#""isolate": false"#);
    assert!(env.games_without_timings("apart") == env.games_without_timings("within"));
}

#[test]
fn the_rust_library_plays() {
    let env = TestEnv::new();
    let manifest = "players/examples/rust/rust-bot.toml";
    let library = &format!("libaireversi_example_bot{}", std::env::consts::DLL_SUFFIX);
    env.write(manifest, std::fs::read(repository(manifest)).unwrap());
    let built = std::env::current_exe().unwrap().with_file_name(library);
    env.write(&format!("target/release/{library}"), std::fs::read(built).unwrap());
    passes_check_and_plays(&env, manifest);
}

#[test]
fn a_manifest_may_name_a_library_with_the_extension_of_another_system() {
    let env = initialised();
    build_library(&env, "char answer[8];", "char answer[8];");
    let native = format!("players/libown{}", std::env::consts::DLL_SUFFIX);
    std::fs::rename(env.path("players/libbot.so"), env.path(&native)).unwrap();
    for extension in ["so", "dylib"] {
        env.write("players/own.toml", format!("library = 'libown.{extension}'"));
        env.run("match own random --games 2 --move 30s").exits(0);
    }
}

#[test]
fn a_run_keeps_a_mac_awake_until_it_ends() {
    let env = TestEnv::new();
    env.script("bin/caffeinate", r#"echo "$@" > awake; exec sleep 1000"#);
    env.bot("bot", &format!("until [ -s awake ]; do sleep 0.01; done; {PLAY}"));
    let mut command = env.command(BINARY, "match ./bot random --games 2 --move 30s");
    command
        .env("PATH", format!("{}:{}", env.path("bin").display(), std::env::var("PATH").unwrap()));
    let running = env.spawn(&mut command);
    let expected = format!("-i -w {}\n", running.child.id());
    running.finish().exits(0);
    assert_eq!(env.read("awake"), expected);
    env.assert_no_process_is_left();
}

#[test]
fn a_segfault_in_a_library_costs_it_one_game() {
    let env = initialised();
    let crash_once = r#"
        static int moves; /* Crashing at move 2 spares the one-move test before the games. */
        if (++moves == 2 && fopen("crashed", "wx")) { *(volatile int *)NULL = 1; }
        puts("move d4"); /* What a library prints is no answer. */
        fflush(stdout);
        char answer[8];"#;
    build_library(&env, "char answer[8];", crash_once);
    env.run("match c-bot random --games 4 --concurrency 1 --move 30s --out run")
        .exits(0)
        .says("SIGSEGV");
    assert_eq!(env.ends("run"), ["crash", "finished", "finished", "finished"]);
    std::fs::remove_file(env.path("players/crashed")).unwrap();
    env.write("inside/c-bot.toml", "isolate = false");
    env.run("check inside/c-bot.toml --move 30s").exits(1).says("SIGSEGV");
    env.assert_no_process_is_left();
}

#[test]
fn a_library_that_breaks_the_abi_is_refused_with_the_reason() {
    for (old, new, reason) in [
        ("{AIREVERSI_ABI_VERSION,", "{2,", "ABI version 2, not 1"),
        ("*aireversi_player_v1", "*other_entry", "does not export aireversi_player_v1"),
        ("receive, free}", "receive, NULL}", "is NULL"),
    ] {
        let env = initialised();
        build_library(&env, old, new);
        env.run("match c-bot random").exits(2).says(reason);
    }
}

#[test]
fn init_keeps_existing_files_and_its_levels_tournament_runs() {
    let env = TestEnv::new();
    env.write("cup/players/bot.py", "mine");
    env.run("init cup").exits(0).says("kept  cup/players/bot.py");
    assert_eq!(env.read("cup/players/bot.py"), "mine");
    let levels = "cup/tournaments/levels.toml";
    env.write(levels, env.read(levels).replace("games = 200", "games = 2"));
    env.run(&format!("run {levels}")).exits(0).says("20 games.").says("Won-drawn-lost");
}
