//! Tests of the output that other programs read: shell completions, JSON schemas for editors, and
//! text that goes to pipes and files.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::test_env::*;

/// A sample of command lines that print something.
const LINES: [&str; 12] = [
    "--help",
    "players",
    "init",
    "check random",
    "match random beginner --games 2 --out run",
    "report run",
    "export run --format csv --rows turns",
    "play --black random --white beginner",
    "analyse --transcript f5 --depth 2",
    "openings 3 --plies 4",
    "schema tournament",
    "completions zsh",
];

#[test]
fn a_closed_output_pipe_does_not_make_a_command_fail() {
    let env = TestEnv::new();
    for line in LINES {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = env.command(BINARY, line);
        let status = command
            .stdin(Stdio::null())
            .stderr(writer.try_clone().unwrap())
            .stdout(writer)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{line}");
    }
    assert_eq!(env.games("run").len(), 2);
}

#[test]
fn a_file_gets_no_colour_unless_it_is_forced_and_no_color_overrides_that() {
    let env = TestEnv::new();
    let is_coloured = |line: &str, variables: &[&str]| {
        let mut command = env.command(BINARY, line);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        let result = env.spawn(&mut command).finish();
        (result.stdout + &result.stderr).contains(['\x1b', '\r'])
    };
    for line in LINES {
        assert!(!is_coloured(line, &[]), "{line}");
    }
    for line in ["--help", "run missing.toml", "play column-4"] {
        assert!(
            is_coloured(line, &["CLICOLOR_FORCE"])
                && !is_coloured(line, &["CLICOLOR_FORCE", "NO_COLOR"]),
            "{line}"
        );
    }
}

#[test]
fn completions_offer_commands_and_options_and_nothing_internal() {
    let env = TestEnv::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = env.run(&format!("completions {shell}")).exits(0).says("max-pieces").stdout;
        assert!(!script.contains("watchdog"), "{shell}");
        env.write(shell, script);
    }
    if has("bash") {
        for (before, typed, offered) in [
            ("match", "--sp", "--sprt --sprt-model"),
            ("match", "beg", "beginner"),
            ("match --game", "te", "tetris"),
        ] {
            let last = before.rsplit(' ').next().unwrap();
            let tab = format!(
                "source ./bash; COMP_WORDS=(aireversi-tour {before} {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
            $(complete -p aireversi-tour | grep -o '_a[^ ]*') aireversi-tour {typed} {last}; echo ${{COMPREPLY[*]}}"
            );
            let result = env.spawn(env.command("bash", "-c").arg(tab)).finish().exits(0);
            assert_eq!(result.stdout.trim(), offered);
        }
    }
}

#[test]
fn a_schema_describes_every_key_and_allows_no_other() {
    let env = TestEnv::new();
    for (kind, key) in [
        ("tournament", "players"),
        ("probe", "vary"),
        ("manifest", "command"),
        ("prompt", "question"),
    ] {
        let schema = env.run(&format!("schema {kind}")).exits(0).json();
        assert!(
            schema["properties"].get(key).is_some() && !schema.to_string().contains("\"api_key\"")
        );
        let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
        for (table, keys) in tables.filter_map(|it| Some((it, it["properties"].as_object()?))) {
            assert_eq!(table["additionalProperties"], Value::Bool(false), "{table}");
            assert!(keys.values().all(|key| key["description"].is_string()), "{table}");
        }
    }
}

#[test]
fn a_schema_knows_the_games_and_the_limits() {
    let keys = &TestEnv::new().run("schema tournament").exits(0).json()["properties"];
    assert_eq!(
        (&keys["game"]["enum"], &keys["max_pieces"]["maximum"]),
        (&json!(["reversi", "tetris", "tictactoe"]), &json!(100_000))
    );
}

#[test]
fn a_tilde_that_the_shell_did_not_expand_still_means_the_home_folder() {
    let env = TestEnv::new();
    env.run("match random beginner --games 2 --out=~/結果").exits(0);
    env.run("report '~/結果' --html '~/r.html'").exits(0);
    assert!(env.path("home/r.html").exists() && !env.path("~").exists());
}
