//! Tests of `export`, which writes a run as CSV or as a dataset of board pictures.
//!
//! A probe asks players about fixed positions, and a trial is one task in one of those positions. A
//! fallback is a random move that is played for a player who found no legal one. To grade a move is
//! to compare its score with that of the best move.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use crate::fake::{ModelEnv, WHOLE_GAME};
use crate::page::HOSTILE;
use crate::test_env::*;

pub fn rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_has_every_game_turn_and_answer_and_no_spreadsheet_formula() {
    let Some(env) = ModelEnv::with(json!({ "replies": [HOSTILE, "-\"B1\",\r\n最善", "@G1"] }))
    else {
        return;
    };
    env.play("--games 2").exits(0);
    let games = env.games("run");
    let turns = env.model_turns();
    let listed = rows(&env.run("export run --format csv").exits(0).stdout);
    let first = listed.iter().find(|row| row["game"] == "0").unwrap();
    assert_eq!((listed.len(), &*first["black"]), (2, "model"));
    assert_eq!(
        (json!(first["transcript"]), first["white_score"].clone()),
        (games[0]["transcript"].clone(), games[0]["score"][1].to_string())
    );

    env.run("export run --format csv --out sheets").exits(0);
    let [all_turns, answers] =
        ["turns", "answers"].map(|name| rows(&env.read(&format!("sheets/{name}.csv"))));
    assert_eq!(
        all_turns.len(),
        games.iter().map(|game| game["turns"].as_array().unwrap().len()).sum::<usize>()
    );
    assert!(all_turns.iter().any(|row| row["by"] == "fallback"));
    for row in &all_turns {
        assert_eq!(row["discs_lost"].is_empty(), row["by"] != "player", "{row:?}");
    }
    for game in &listed {
        let turns = || all_turns.iter().filter(|turn| turn["game"] == game["game"]);
        for side in ["black", "white"] {
            for (column, by) in [("own_moves", "player"), ("fallback_moves", "fallback")] {
                let count = turns().filter(|turn| turn["side"] == side && turn["by"] == by).count();
                assert_eq!(game[&format!("{side}_{column}")], count.to_string());
            }
        }
        let fallbacks = turns().filter(|turn| turn["by"] == "fallback");
        let numbers = Vec::from_iter(fallbacks.map(|turn| turn["turn"].as_str()));
        assert_eq!(game["fallback_turns"], numbers.join(" "));
    }
    let replies = Vec::from_iter(
        answers.iter().filter(|row| row["player"] == "model").map(|row| row["reply"].as_str()),
    );
    assert_eq!(
        replies.len(),
        turns.iter().map(|turn| turn["attempts"].as_array().unwrap().len()).sum::<usize>()
    );
    assert!(
        replies.contains(&&*format!("'{}", HOSTILE.replace('\x1b', "\\u{1b}")))
            && replies.contains(&"'-\"B1\",\n最善")
    );
    let mut cells = all_turns.iter().chain(&answers).flat_map(HashMap::values);
    assert!(
        cells.all(|cell| !cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok())
    );
    env.run("export run --format csv --out sheets").exits(2).says("games.csv exists");
}

#[test]
fn the_csv_of_games_is_read_back_with_its_results_and_forfeits() {
    let env = TestEnv::new();
    env.bot("crasher", r#"printf 'f5d6\nf5f6\n"(;GM[Othello];)\n' >&2; exit 3"#);
    env.bot("cheater", "echo move d4");
    env.bot("quitter", "echo resign");
    env.write("t.toml", "players = ['random', 'beginner', './crasher', './cheater', './quitter']\ngames = 2\nclock.move = '30s'");
    env.run("run t.toml --out run").exits(0);
    let table = env.run("export run --format csv").exits(0).stdout;
    for end in ["finished", "crash", "illegal", "resign"] {
        assert!(rows(&table).iter().any(|row| row["end"] == end), "{end}");
    }
    env.write("games.csv", table);
    for format in ["ggf", "pgn", "transcripts"] {
        let export =
            |source| env.run(&format!("export {source} --format {format}")).exits(0).stdout;
        assert_eq!(export("games.csv"), export("run"));
    }
}

#[test]
fn every_move_is_graded_although_no_report_has_graded_it() {
    let env = TestEnv::new();
    env.run("match random perfect --game tictactoe --games 200 --out run").exits(0);
    _ = fs::remove_file(env.path("run/grades.jsonl"));
    let export = env.run("export run --format csv --rows turns").exits(0);
    let turns = rows(&export.stdout);
    assert_contains(&export.stderr, &format!("grading {} turns", turns.len()));
    let loss_column = turns[0].keys().find(|name| name.ends_with("_lost")).unwrap();
    for turn in &turns {
        assert!(!turn["best_move"].is_empty(), "{turn:?}");
        assert_eq!(turn[loss_column].is_empty(), turn["by"] != "player", "{turn:?}");
        if turn["player"] == "perfect" && turn["by"] == "player" {
            assert_eq!(turn[loss_column], "0.0");
        }
    }
    let again = env.run("export run --format csv --rows turns").exits(0);
    assert!(again.stdout == export.stdout && again.stderr.is_empty());
}

#[test]
fn a_dataset_leaves_out_the_positions_of_the_default_probe() {
    let env = TestEnv::new();
    env.run("probe random --out test").exits(0);
    env.run("export test --format dataset --out boards").exits(2).says("(100 in all) is held out");
    assert!(!env.path("boards").exists());

    env.run("probe random --game tictactoe --out small-test").exits(0);
    env.run("probe random --game tictactoe --positions 200 --out run").exits(0);
    let export = env.run("export run --format dataset --out boards").exits(0);
    let metadata = env.read("boards/metadata.jsonl");
    let left_out = 200 - metadata.lines().count();
    // The first 100 positions are left out, and so are later ones that are rotations or reflections
    // of them.
    assert!(left_out > 100);
    export.says(&format!("left out {left_out} positions")).says("the first 100 positions");
    for trial in rows(&env.run("export small-test --format csv").exits(0).stdout) {
        assert!(!metadata.contains(&format!("\"{}\"", trial["board"][..9].replace('.', "-"))));
    }
}

#[test]
fn a_probe_exports_its_trials() {
    let env = TestEnv::new();
    env.run("probe pixel --positions 2 --skip blank --out run").exits(0);
    let trials = rows(&env.run("export run --format csv").exits(0).stdout);
    let read = trials.iter().find(|row| row["task"] == "read").unwrap();
    assert!(trials.len() == 4 && read["read"] == read["board"][..64], "{trials:?}");
    env.run("export run --format csv --rows games").exits(2).says("a probe has no games");
}

#[test]
fn a_dataset_pairs_each_picture_with_its_board_and_best_move() {
    let env = TestEnv::new();
    // An opening of 50 moves, at two characters each, keeps the games short.
    env.write("late.txt", &WHOLE_GAME[..2 * 50]);
    env.run("match random beginner --games 2 --openings late.txt --out run").exits(0);
    env.run("export run --format dataset --out boards --positions 4")
        .exits(0)
        .says("the record has more");
    let rows: Vec<Value> = env
        .read("boards/metadata.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!((rows.len(), env.path("boards").read_dir().unwrap().count()), (4, 5));

    env.run(&format!("render --transcript {} -o first.png", &WHOLE_GAME[..2 * 50])).exits(0);
    let picture =
        fs::read(env.path("boards").join(rows[0]["file_name"].as_str().unwrap())).unwrap();
    assert!(picture == fs::read(env.path("first.png")).unwrap());
    for row in &rows {
        let side = if row["side"] == "black" { 'X' } else { 'O' };
        env.write("one.obf", format!("{} {side}", row["board"].as_str().unwrap()));
        let best = row["legal_moves"]
            .as_array()
            .unwrap()
            .iter()
            .position(|it| *it == row["best_move"])
            .unwrap();
        assert_eq!(
            row["scores"][best].as_f64(),
            env.run("solve one.obf --json").json()["score"].as_f64()
        );
        assert_eq!(row["exact"], true);
    }
    env.run("export run --format dataset --out boards").exits(2).says("is not empty");
}

#[test]
fn a_saved_game_with_an_illegal_move_is_refused_with_its_line_number() {
    let env = TestEnv::new();
    env.run("match random beginner --games 2 --openings start --concurrency 1 --out run").exits(0);
    let mut games = env.games("run");
    games[1]["turns"][0]["move"] = json!("a1");
    env.write("run/games.jsonl", format!("{}\n{}\n", games[0], games[1]));
    for command in ["report run", "export run --format csv --rows turns"] {
        env.run(command).exits(2).says("games.jsonl:2 is damaged: its turns break the rules");
    }
}
