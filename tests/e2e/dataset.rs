//! Tests of `dataset`, which makes training data without a run before it.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use aireversi_games::by_name;
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::*;

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Returns the text of the last part of a row's `prompt` or `completion`.
pub fn text_of(messages: &Value) -> &str {
    let content = &messages[0]["content"];
    content.as_array().map_or(content, |parts| &parts[parts.len() - 1]["text"]).as_str().unwrap()
}

#[test]
fn the_splits_share_no_game_and_no_position_with_each_other_or_with_the_default_probe() {
    for (name, count) in [("reversi", 200), ("tetris", 200), ("tictactoe", 400)] {
        let env = TestEnv::new();
        let game = by_name(name).unwrap();
        env.run(&format!("dataset --game {name} --positions {count} --tasks text --out set"))
            .exits(0);
        env.run(&format!("probe random --game {name} --out probe")).exits(0);
        let [train, test] =
            ["train", "test"].map(|it| json_lines(&env.read(&format!("set/{it}.jsonl"))));
        assert_eq!((train.len(), test.len()), (count * 9 / 10, count / 10));

        let parse = |text: &str| game.parse_position(text).unwrap();
        let position = |row: &Value| parse(row["position"].as_str().unwrap());
        let hashes = |rows: &[Value]| {
            HashSet::<_>::from_iter(rows.iter().map(|it| position(it).canonical_hash()))
        };
        let games =
            |rows: &[Value]| HashSet::<_>::from_iter(rows.iter().map(|it| it["game"].as_u64()));
        let trials = crate::export::rows(&env.run("export probe --format csv").exits(0).stdout);
        let probed =
            HashSet::from_iter(trials.iter().map(|it| parse(&it["board"]).canonical_hash()));
        assert!(
            hashes(&train).is_disjoint(&hashes(&test)) && games(&train).is_disjoint(&games(&test))
        );
        assert!(probed.is_disjoint(&hashes(&train)) && probed.is_disjoint(&hashes(&test)));
        assert_eq!(games(&test).len(), test.len());
        let distinct = HashSet::<_>::from_iter(train.iter().map(|row| row["position"].as_str()));
        assert_eq!(distinct.len(), train.len());
        assert!(train.iter().chain(&test).all(|row| position(row).legal_moves().len() > 1));
        assert!(
            train
                .iter()
                .all(|row| row.get("images").is_none() && row["prompt"][0]["content"].is_string())
        );

        // The test split of any other dataset is safe from this training split too.
        env.run(&format!("dataset --game {name} --positions 40 --test-positions 40 --tasks text --seed 2 --out other")).exits(0);
        assert!(hashes(&json_lines(&env.read("other/test.jsonl"))).is_disjoint(&hashes(&train)));

        let probe = format!("probe random --game {name} --positions set --out tested");
        env.run(&probe).exits(0);
        let asked = crate::export::rows(&env.run("export tested --format csv").exits(0).stdout);
        assert_eq!(
            BTreeSet::from_iter(asked.iter().map(|it| it["board"].replace('.', "-"))),
            BTreeSet::from_iter(test.iter().map(|it| position(it).to_string()))
        );
    }
}

#[test]
fn each_task_has_the_words_and_the_picture_that_a_probe_sends_to_the_player() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.add_to_manifest("[options]\nprompt = 'ja'\nreading = 'grid'");
    let tasks = "--tasks play,read,text,legal,choose";
    env.run(&format!("dataset --player model {tasks} --positions 5 --test-positions 5 --out set"))
        .exits(0);
    env.run("probe model --positions set/test.jsonl --diagnose --skip blank --out run").exits(0);
    let trials = env.lines("run/trials.jsonl");
    for (row, number) in env.lines("set/test.jsonl").iter().zip(0..) {
        let trial =
            trials.iter().find(|it| it["position"] == number && it["task"] == row["task"]).unwrap();
        let info = trial.get("attempts").map_or(&trial["info"], |attempts| &attempts[0]);
        assert_eq!(info["prompt"], text_of(&row["prompt"]));
        let read = |folder: &str, file: &Value| {
            Some(fs::read(env.path(folder).join(file.as_str()?)).unwrap())
        };
        assert!(read("set", &row["images"][0]) == read("run", &trial["image"]), "{row}");
    }
    let requests = env.lines("model.requests");
    let headers = requests[0]["headers"].as_object().unwrap();
    assert_eq!(headers["user-agent"], concat!("aireversi-tour/", env!("CARGO_PKG_VERSION")));
}

#[test]
fn every_format_has_the_same_examples_whatever_the_number_of_threads() {
    let env = TestEnv::new();
    for (format, threads) in [("trl", "1"), ("llama-factory", "2"), ("imagefolder", "3")] {
        let line = format!(
            "dataset --format {format} --positions 20 --tasks play,read --styles default,newspaper --out {format}"
        );
        env.spawn(env.command(BINARY, &line).env("RAYON_NUM_THREADS", threads)).finish().exits(0);
    }
    let [trl, factory, folder] =
        ["trl/train.jsonl", "llama-factory/train.jsonl", "imagefolder/train/metadata.jsonl"]
            .map(|file| json_lines(&env.read(file)));
    let kinds =
        BTreeSet::from_iter(trl.iter().map(|row| format!("{} {}", row["task"], row["style"])));
    assert_eq!((trl.len(), kinds.len()), (18, 4));
    for ((trl, factory), folder) in trl.iter().zip(&factory).zip(&folder) {
        let prompt = text_of(&trl["prompt"]);
        assert_eq!(trl["prompt"][0]["content"][0], json!({ "type": "image" }));
        assert_eq!(factory["messages"][0]["content"], format!("<image>{prompt}"));
        assert_eq!(factory["messages"][1]["content"], text_of(&trl["completion"]));
        assert_eq!((&folder["prompt"], &folder["scores"]), (&json!(prompt), &trl["scores"]));
        let read = |folder: &str, file: &Value| {
            fs::read(env.path(folder).join(file.as_str().unwrap())).unwrap()
        };
        let picture = read("trl", &trl["images"][0]);
        assert!(picture == read("llama-factory", &factory["images"][0]));
        assert!(picture == read("imagefolder/train", &folder["file_name"]));
    }
    let info: Value = serde_json::from_str(&env.read("llama-factory/dataset_info.json")).unwrap();
    assert_eq!(info["reversi_test"]["file_name"], "test.jsonl");
}

#[test]
fn a_request_that_cannot_be_met_is_refused_and_leaves_no_files() {
    let env = TestEnv::new();
    for (options, cause) in [
        ("--format imagefolder --tasks play,text", "needs a picture"),
        ("--game tetris --tasks legal", "has no task `legal`"),
        ("--game tetris --styles wood", "only the default style"),
        ("--tasks text --styles wood", "no picture to give a style"),
        ("--player beginner", "gets no picture"),
        ("--positions 5 --test-positions 6", "raise --positions"),
        ("--game tictactoe --positions 5000", "has only 4520 positions"),
        (
            "--game tictactoe --tasks text --positions 600 --test-positions 600",
            "positions for the split `test`",
        ),
    ] {
        env.run(&format!("dataset {options} --out set")).exits(2).says(cause);
        assert_eq!(env.path("set").read_dir().map_or(0, Iterator::count), 0, "{options}");
    }
    env.run("dataset --game tetris --positions 2 --out set").exits(0);
    env.run("dataset --out set").exits(2).says("set is not empty");
    env.run("probe random --positions set/test.jsonl")
        .exits(2)
        .says("line 1")
        .says("add --game tetris");
}
