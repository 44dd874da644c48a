//! Openings from the files of other programs, and games for them.

use serde_json::{Value, json};

use crate::fake::WHOLE_GAME;
use crate::test_env::*;

/// Black has to pass.
const POSITION: &str = "X-O------O------OOXX-------XX------XXX-------------------------- X";

fn key(games: &[Value], key: &str) -> Vec<Value> {
    games.iter().map(|game| game[key].clone()).collect()
}

#[test]
fn exported_games_convert_to_each_other_and_serve_as_openings() {
    let env = TestEnv::new();
    env.bot_failing_once("a]\"b", "exit 1");
    env.run(r#"match './a]"b' random --games 6 --concurrency 1 --out run"#).exits(0);
    let games = env.games("run");
    let formats = ["ggf", "pgn", "transcripts"];
    for format in formats {
        env.write(
            &format!("g.{format}"),
            env.run(&format!("export run --format {format}")).exits(0).stdout,
        );
    }
    assert_eq!(
        json!(Vec::from_iter(env.read("g.transcripts").lines())),
        json!(key(&games, "transcript"))
    );
    for from in ["ggf", "pgn"] {
        for to in formats {
            let result = env
                .run(&format!("export g.{from} --format {to}"))
                .exits(0)
                .says("6 games, all legal; all 5 that");
            assert_eq!(result.stdout, env.read(&format!("g.{to}")));
        }
    }
    let openings = |games: &[Value]| {
        Vec::from_iter(
            games.iter().map(|game| game["transcript"].as_str().unwrap()[..16].to_owned()),
        )
    };
    for format in formats {
        let line = format!(
            "match random beginner --games 6 --openings g.{format} --no-shuffle --out {format}"
        );
        env.run(&line).exits(2).says("--plies 8");
        env.run(&format!("{line} --plies 8")).exits(0).says("give 3 different openings");
        assert_eq!(openings(&env.games(format)), openings(&games));
    }
}

#[test]
fn wthor_and_other_board_sizes_are_read_and_damage_is_placed() {
    let env = TestEnv::new();
    let mut file = vec![0; 16 + 8];
    file[4] = 1;
    file.extend(
        WHOLE_GAME
            .as_bytes()
            .chunks(2)
            .map(|square| 10 * (square[1] - b'0') + square[0] - b'a' + 1),
    );
    env.write("G.WTB", &file);
    assert_eq!(
        env.run("export G.WTB --format transcripts")
            .exits(0)
            .says("1 of the 1 that were played out end with another score")
            .stdout
            .trim(),
        WHOLE_GAME
    );
    file[16 + 8 + 2] = 11;
    env.write("G.WTB", &file);
    env.run("export G.WTB --format ggf")
        .exits(2)
        .says("in game 1 of G.WTB, move 3, a1, is illegal");
    env.write("G.WTB", &file[..50]);
    env.run("match random beginner --openings G.WTB --plies 4")
        .exits(2)
        .says("no whole WTHOR file");

    env.write("g.ggf", b"(;GM[Othello]TY[10]B[j1];)\r\n(;GM[Othello]PB[Fran\xe7ois]B[f5];)");
    assert_eq!(
        env.run("export g.ggf --format transcripts").exits(0).says("skipped 1 game").stdout,
        "f5\n"
    );
    env.write("g.pgn", "[Black \"a\"]\n1. f5 d6\n2. z9");
    env.run("export g.pgn --format ggf").exits(2).says("g.pgn:3:4");
}

#[test]
fn games_begin_from_positions_except_over_gtp() {
    let env = TestEnv::new();
    env.write("p.obf", format!("{POSITION}; E3:+0;\n"));
    for protocol in ["gtp", "nboard"] {
        env.write(&format!("players/{protocol}.toml"), format!("command = ['{BINARY}', 'engine', '--protocol', '{protocol}', '--nodes', '2000']\nprotocol = '{protocol}'\nclock.move = '1m'"));
    }
    env.run("match gtp random --openings p.obf")
        .exits(2)
        .says("gtp speaks GTP, which cannot set one");
    env.run("match nboard random --games 2 --openings p.obf --out run").exits(0);
    let games = env.games("run");
    assert_eq!(
        (key(&games, "start"), env.ends("run")),
        (vec![json!(POSITION); 2], vec!["finished".to_owned(); 2])
    );
    assert_eq!(games[0]["turns"][0]["by"], "pass");
    env.write("g.pgn", env.run("export run --format pgn").exits(0).stdout);
    let converted = env.run("export g.pgn --format transcripts").exits(0).says("all 2 that");
    assert_contains(
        &converted.stdout,
        &format!("{POSITION} {}\n", games[0]["transcript"].as_str().unwrap()),
    );
}

#[test]
fn the_engine_plays_the_same_games_over_every_protocol() {
    let env = TestEnv::new();
    let transcripts = ["line", "gtp", "nboard"].map(|protocol| {
        let command = format!("command = ['{BINARY}', 'engine', '--protocol', '{protocol}', '--level', '2', '--move', '1m']");
        env.write("players/ours.toml", format!("{command}\nprotocol = '{protocol}'\nclock.move = '1m'"));
        env.run("check ours").exits(0);
        env.run(&format!("match ours random --games 10 --out {protocol}")).exits(0);
        assert_eq!(env.ends(protocol), ["finished"; 10]);
        key(&env.games(protocol), "transcript")
    });
    assert!(transcripts[0] == transcripts[1] && transcripts[0] == transcripts[2]);
}
