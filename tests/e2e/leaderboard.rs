//! Tests `leaderboard`, which compares the players of several runs and files of games.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::fake::{ModelEnv, ONLY_PLAY_TASK, WHOLE_GAME};
use crate::test_env::*;

fn leaderboard(env: &TestEnv, arguments: &str) -> Value {
    env.run(&format!("leaderboard {arguments} --json")).exits(0).json()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

/// Fits ratings by Zermelo's iteration, which the runner does not use. Each pairing gets one virtual
/// draw, and the mean rating is 0.
fn independent_fit(games: &[Value]) -> BTreeMap<String, f64> {
    let mut points = BTreeMap::<[&str; 2], f64>::new();
    for game in games {
        let [black, white] = [0, 1].map(|seat| game["players"][seat].as_str().unwrap());
        for [own, other] in [[black, white], [white, black]] {
            let score = game["winner"].as_str().map_or(0.5, |winner| f64::from(winner == own));
            *points.entry([own, other]).or_insert(0.5) += score;
        }
    }
    let mut odds = BTreeMap::from_iter(points.keys().map(|[own, _]| (*own, 1.0)));
    for _ in 0..5000 {
        for player in Vec::from_iter(odds.keys().copied()) {
            let own = || points.iter().filter(|([own, _], _)| *own == player);
            let weights = own().map(|(&[a, b], won)| (won + points[&[b, a]]) / (odds[a] + odds[b]));
            odds.insert(player, own().map(|(_, won)| won).sum::<f64>() / weights.sum::<f64>());
        }
    }
    let mean = odds.values().map(|it: &f64| it.log10()).sum::<f64>() / odds.len() as f64;
    odds.into_iter().map(|(name, it)| (name.to_owned(), 400.0 * (it.log10() - mean))).collect()
}

#[test]
fn runs_and_a_file_that_share_single_players_give_one_joint_fit_and_repeats_count_once() {
    let env = TestEnv::new();
    env.run("match random beginner --games 40 --out runs/a").exits(0);
    env.run("match 'advanced[depth=1]' beginner --games 20 --out runs/deeper/b").exits(0);
    env.run("match 'advanced[depth=1]' intermediate --games 30 --out c").exits(0);
    env.write("c.pgn", env.run("export c --format pgn").exits(0).stdout);
    let expected =
        independent_fit(&["runs/a", "runs/deeper/b", "c"].map(|it| env.games(it)).concat());
    let joint = leaderboard(&env, "runs c.pgn");
    assert_eq!((&joint["games"], names(&joint["standings"]).len()), (&json!(90), 4));
    for player in joint["standings"].as_array().unwrap() {
        let elo = expected[player["name"].as_str().unwrap()];
        assert!((player["elo"].as_f64().unwrap() - elo).abs() < 0.01, "{player} is not {elo}");
    }
    // The pairs of the file are found again, so its intervals are those of its run.
    assert_eq!(joint["standings"], leaderboard(&env, "runs c")["standings"]);

    env.write("a.ggf", env.run("export runs/a --format ggf").exits(0).stdout);
    env.run("match random beginner --games 10 --out again").exits(0);
    let repeated = leaderboard(&env, "runs runs/a c.pgn a.ggf again c");
    assert_eq!((&repeated["games"], &repeated["repeated_games"]), (&json!(90), &json!(80)));
    assert_eq!(repeated["standings"], joint["standings"]);
}

#[test]
fn the_leaderboard_of_one_tournament_or_its_shards_has_the_standings_of_its_report() {
    let env = TestEnv::new();
    // The two players without randomness repeat their games, which count as often as in a report.
    let players = "players = ['random', 'advanced[depth=1]', 'advanced[depth=2]']";
    env.write("t.toml", format!("{players}\ngames = 8\nopenings = 'start'\nanchor = 'random'"));
    let report = env.run("run t.toml --out whole --json").exits(0).json();
    for shard in 1..=2 {
        env.run(&format!("run t.toml --shard {shard}/2 --out shards/{shard}")).exits(0);
    }
    for path in ["whole", "shards"] {
        assert_eq!(
            leaderboard(&env, &format!("{path} --anchor random"))["standings"],
            report["standings"]
        );
    }
    env.run("leaderboard whole --anchor rando").exits(2).says("random");
}

#[test]
fn two_versions_get_two_rows_and_a_copy_in_another_folder_gets_none() {
    let env = TestEnv::new();
    let play = |path: &str, run: &str| {
        env.run(&format!("match {path} random --games 2 --move 30s --seed {run} --out runs/{run}"))
            .exits(0);
    };
    env.bot("bot", "echo move $first");
    play("./bot", "1");
    env.script("elsewhere/renamed", env.read("bot").split_once('\n').unwrap().1.trim_end());
    assert_eq!(env.read("elsewhere/renamed"), env.read("bot"));
    play("elsewhere/renamed", "2");
    env.bot("bot", "echo move $first; true");
    play("./bot", "3");
    env.write("old.pgn", env.run("export runs/1 --format pgn").exits(0).stdout);
    let board = leaderboard(&env, "runs old.pgn");
    assert_eq!(names(&board["origins"]), ["bot v1", "random", "bot v2", "bot v3"]);
    // The file does not say which version played, but its games are those of the first.
    assert_eq!((&board["games"], names(&board["standings"]).len()), (&json!(6), 3));
    assert_eq!(board["origins"][0]["names"], json!(["bot", "renamed"]));
    env.run("leaderboard runs").exits(0).says("bot v2, first seen in runs/3, differs in");
}

#[test]
fn what_cannot_be_compared_is_set_apart_with_the_reason() {
    let env = TestEnv::new();
    env.run("match random beginner --games 2 --out runs/a").exits(0);
    env.run("match random intermediate --games 2 --out runs/b").exits(0);
    env.run("match 'advanced[depth=1]' 'advanced[depth=2]' --games 2 --out runs/c").exits(0);
    env.run("match random perfect --games 2 --out runs/d").exits(0);
    env.run("match random stacker --games 1 --max-pieces 5 --out runs/e").exits(0);
    env.write("runs/f/run.json", "{");
    env.write("runs/f/games.jsonl", "");
    env.run("match random advanced --games 2 --out runs/g").exits(0);
    env.write("runs/g/games.jsonl", env.read("runs/g/games.jsonl") + "junk\n");
    env.write("plain.txt", WHOLE_GAME);
    let text = env.run("leaderboard runs plain.txt").exits(0).stdout;
    for reason in [
        "advanced[depth=1], advanced[depth=2]: no game links them",
        "runs/d: its game is tictactoe",
        "runs/e: games of tetris have no opponent",
        "runs/f: it cannot be read",
        "runs/g: it cannot be read",
        "4 games, from",
        "1 game of plain.txt: the names of both players are needed",
    ] {
        assert_contains(&text, reason);
    }
    assert_eq!(
        names(&leaderboard(&env, "runs --game tictactoe")["standings"]),
        ["perfect", "random"]
    );
    assert_eq!(
        names(&leaderboard(&env, "runs --anchor 'advanced[depth=1]'")["standings"]).len(),
        2
    );
    env.run("leaderboard runs/f").exits(2).says("is damaged");
    env.run("leaderboard plain.txt").exits(2).says("there is nothing to compare");
    env.run("leaderboard missing").exits(2).says("cannot read missing");
}

#[test]
fn probes_are_compared_on_the_positions_that_they_share() {
    let Some(env) = ModelEnv::with(json!({ "cost": 0.002 })) else { return };
    env.run(&format!("probe model --positions 12 {ONLY_PLAY_TASK} --out runs/a")).exits(0);
    env.run("probe intermediate --positions 20 --out runs/b").exits(0);
    env.run("probe beginner --positions 20 --seed 5 --out runs/c").exits(0);
    let board = leaderboard(&env, "runs");
    assert_eq!(
        (names(&board["players"]), &board["positions"]),
        (vec!["intermediate", "model"], &json!(12))
    );
    assert_eq!(names(&board["set_apart"]), ["beginner"]);
    let alone = env.run("probe intermediate --positions 12 --out alone --json").exits(0).json();
    assert_eq!(board["players"][0]["loss"], alone["players"][0]["loss"]);
    assert!((board["players"][1]["cost_per_move"]["mean"].as_f64().unwrap() - 0.002).abs() < 1e-9);
    assert_contains(&env.read("leaderboard/leaderboard.html"), "Discs lost a move against cost");
    assert_contains(&env.read("leaderboard/leaderboard.md"), "$2.00");
    assert_contains(&env.read("leaderboard/leaderboard.csv"), "\nprobes,2,model,rings,12,1.0,");
}

#[test]
fn a_name_from_a_file_stays_text_in_every_output() {
    let env = TestEnv::new();
    let tags = "[Black \"=1+1|<img src=x>\"]\n[White \"b\u{1b}[2J\"]\n";
    let moves = Vec::from_iter((0..60).map(|it| &WHOLE_GAME[2 * it..][..2])).join(" ");
    env.write("games.pgn", format!("{tags}\n{moves}\n"));
    let text = env.run("leaderboard games.pgn").exits(0).stdout;
    let file = |kind: &str| env.read(&format!("leaderboard/leaderboard.{kind}"));
    assert!([text, file("html"), file("md"), file("csv")].iter().all(|it| !it.contains('\u{1b}')));
    assert!(!file("html").contains("<img"));
    assert_contains(&file("md"), r"=1+1\|\<img src=x\>");
    assert_contains(&file("csv"), ",'=1+1|");
}
