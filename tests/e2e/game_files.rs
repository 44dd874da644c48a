//! Tests of the Reversi file formats of other programs, such as GGF, PGN and WTHOR: reading games
//! and openings from them, and exporting games to them.

use serde_json::{Value, json};

use crate::fake::WHOLE_GAME;
use crate::test_env::*;

/// A position in which Black has to pass.
const POSITION: &str = "X-O------O------OOXX-------XX------XXX-------------------------- X";

/// Returns each game's value for `key`.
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
fn wthor_is_read_other_board_sizes_are_skipped_and_errors_say_where() {
    let env = TestEnv::new();
    // A WTHOR file has a header of 16 bytes, whose byte 4 counts the games. Each game has a header
    // of 8 bytes, and then one byte for each move: 10 * row + column.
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
        .says("not a complete WTHOR file");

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

/// Runs each command that takes a file of games or positions.
fn run_every_reader(env: &TestEnv, file: &str) -> [RunResult; 5] {
    let openings = format!("players = ['random', 'beginner']\ngames = 2\nopenings = '{file}'");
    env.write("t.toml", openings);
    [
        format!("export {file} --format transcripts"),
        format!("solve {file} --json"),
        format!("analyse {file} --depth 1 --json"),
        format!("match random beginner --games 2 --openings {file} --out match-{file}"),
        format!("run t.toml --out run-{file}"),
    ]
    .map(|line| env.run(&line))
}

#[test]
fn every_command_reads_the_same_game_from_every_form() {
    let env = TestEnv::new();
    let moves = &WHOLE_GAME[..2 * 54];
    let squares = Vec::from_iter((0..54).map(|index| &moves[2 * index..][..2]));
    let pairs = squares.chunks(2).zip(1..);
    let numbered = String::from_iter(pairs.map(|(pair, at)| format!("{at}. {}\n", pair.join(" "))));
    let analysis = env.run(&format!("analyse --transcript {moves} --depth 1 --json")).exits(0);
    let position = analysis.json()["position"].as_str().unwrap().to_owned();
    let rows = Vec::from_iter((0..8).map(|row| &position[8 * row..][..8])).join("\n");
    let files = [
        ("edax.pgn", format!("[Date \"2001.??.??\"]\n[Date \"0.0.0\"]\n\n{numbered}*\n"), moves),
        ("sheet.csv", format!("Week 3;;\r\nBlack;White;Moves\r\nAl;Bo;{moves}\r\n"), moves),
        ("game.stxt", format!("{moves}\nRound: 2\nBlack: Al\nNotes: \n"), moves),
        ("diagram.txt", format!("{rows}\n{} to move\n", &position[65..]), &position),
    ];
    for (file, text, entry) in files {
        env.write(file, text);
        let [export, solve, analyse, ..] = run_every_reader(&env, file).map(|it| it.exits(0));
        assert_eq!(export.stdout, format!("{entry}\n"));
        assert_eq!(solve.json()["empties"], 6);
        assert_eq!(analyse.json()["position"], position);
        for game in ["match", "run"].iter().flat_map(|it| env.games(&format!("{it}-{file}"))) {
            let opening = game.get("start").unwrap_or(&game["transcript"]).as_str().unwrap();
            assert!(opening.starts_with(entry), "{file} gives {opening}");
        }
    }
}

#[test]
fn every_command_names_what_a_refused_file_seems_to_be() {
    let env = TestEnv::new();
    let files: [(&str, &[u8], [&str; 2]); 5] = [
        ("n.pgn", b"[Black \"a\"]\n1. 56 64 *", ["written as numbers", "n.pgn:2:4"]),
        ("m.txt", b"f5d6\nc5c6d6\n", ["mirrored start", "m.txt:2:1"]),
        ("s.csv", b"Al,Bo,40,24\n", ["seems to be a table", "add a column named transcript"]),
        ("q.json", br#"{"position": {"moves": []}}"#, ["Othello Quest", "as in f5d6c3"]),
        ("b.xlsx", b"PK\x03\x04\0\0", ["spreadsheet workbook", "save the sheet as CSV"]),
    ];
    for (file, bytes, [cause, place_or_fix]) in files {
        env.write(file, bytes);
        for result in run_every_reader(&env, file) {
            assert_eq!(result.exits(2).says(cause).says(place_or_fix).stdout, "");
        }
    }
}

#[test]
fn exports_mark_each_fallback_move_and_count_them_for_its_player() {
    let env = TestEnv::new();
    // A fallback is a random move that is played for a player who found no legal one.
    // The bot finds a move of its own only when one of its three guesses is legal.
    let guesses = "case $rest in attempt=2*) echo move b2 ;; attempt=3*) echo move g7 ;; *) echo move a1 ;; esac";
    env.bot("bot", guesses);
    env.write("players/guesser.toml", "command = ['../bot']\nattempts = 3\non_failure = 'random'");
    env.run("match guesser random --games 2 --concurrency 1 --move 30s --out run").exits(0);
    let export = |from: &str, to: &str| env.run(&format!("export {from} --format {to}")).exits(0);
    let ggf = export("run", "ggf").stdout;
    let pgn = export("run", "pgn").stdout;
    let games = env.games("run");
    let written = Vec::from_iter(ggf.lines().zip(pgn.split("[Event").skip(1)));
    assert_eq!(written.len(), 2);
    for (game, (ggf, pgn)) in games.iter().zip(written) {
        let turns = game["turns"].as_array().unwrap().iter().filter(|it| it["by"] == "fallback");
        let fallbacks = Vec::from_iter(turns.map(|it| it["move"].as_str().unwrap().to_uppercase()));
        assert!(!fallbacks.is_empty());
        for (text, mark) in [(ggf, "]CO[fallback]"), (pgn, " {fallback}")] {
            let marked = text.match_indices(mark).map(|(at, _)| &text[at - 2..at]);
            assert_eq!(Vec::from_iter(marked), fallbacks);
        }
        let [black, white] =
            [0, 1].map(|seat| if game["players"][seat] == "guesser" { fallbacks.len() } else { 0 });
        assert_contains(ggf, &format!("CO[random fallback moves: Black {black}, White {white}]"));
        assert_contains(
            pgn,
            &format!("[BlackFallbacks \"{black}\"]\n[WhiteFallbacks \"{white}\"]"),
        );
    }
    env.write("g.ggf", &ggf);
    env.write("g.pgn", &pgn);
    assert_eq!(export("g.ggf", "pgn").stdout, pgn);
    assert_eq!(export("g.pgn", "ggf").stdout, ggf);

    let transcripts = export("run", "transcripts").stdout;
    assert_eq!(json!(Vec::from_iter(transcripts.lines())), json!(key(&games, "transcript")));
    env.write("g.csv", export("run", "csv").stdout);
    assert_eq!(export("g.csv", "transcripts").stdout, transcripts);
    assert_eq!(export("g.csv", "pgn").stdout, pgn);
}
