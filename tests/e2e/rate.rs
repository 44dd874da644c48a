//! Tests `rate`, which places a player on the ladder of bundled players.

use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::test_env::*;

fn ladder_rating(name: &str) -> f64 {
    let ladder = std::fs::read_to_string(repository("runner/plan/ladder.json")).unwrap();
    let ladder: Value = serde_json::from_str(&ladder).unwrap();
    let rung = ladder["rungs"].as_array().unwrap().iter().find(|it| it["name"] == name);
    rung.unwrap()["elo"].as_f64().unwrap()
}

#[test]
fn a_copy_of_a_rung_is_rated_near_it_in_games_of_its_own() {
    let env = TestEnv::new();
    // The rungs are the bundled players, whatever the user's players are called.
    env.write("players/advanced.toml", "builtin = 'random'");
    let line = "rate 'intermediate[depth=4]' --precision 80 --concurrency 1 --out run --json";
    let results = env.run(line).exits(0).json();
    let elo = |key: &str| results["rating"][key].as_f64().unwrap();
    assert!(
        (elo("elo_low")..elo("elo_high")).contains(&ladder_rating("intermediate")),
        "{results}"
    );
    assert!(elo("elo_high") - elo("elo_low") <= 160.0);
    let games = env.games("run");
    assert!((60..200).contains(&games.len()));
    assert_eq!(results["planned_games"], games.len());
    let plays = |game: &Value| {
        game["players"].as_array().unwrap().contains(&json!("intermediate[depth=4]"))
    };
    assert!(games.iter().all(plays));
    assert_eq!(env.run(line).exits(0).json(), results);
    env.run("report run").exits(0).says("intermediate[depth=4] is rated +");

    let finer = env.run(&format!("{} --extend", line.replace("80", "70"))).exits(0).json();
    assert!(finer["games"].as_u64() > results["games"].as_u64());
    // In a leaderboard, a rung is the same player as the level that it is named after.
    env.run("match intermediate random --games 2 --out other").exits(0);
    let board = env.run("leaderboard run other --json").exits(0).json();
    assert_eq!(board["set_apart"], json!([]));
}

#[test]
fn the_budget_of_games_ends_the_run_and_the_result_says_so() {
    let env = TestEnv::new();
    env.run("rate beginner --games 10 --out run")
        .exits(0)
        .says("beginner-2 is rated")
        .says("needs more games");
    assert_eq!(env.games("run").len(), 10);
}

#[test]
fn a_resumed_run_keeps_the_opponent_of_a_game_with_saved_answers() {
    let Some(env) = ModelEnv::with(json!({ "paced": true })) else { return };
    // The fake answers the warm-up and five moves, and then waits.
    env.write("go", "6");
    let running = env.start("rate model --games 2 --concurrency 1 --out run");
    wait_until("the model waits", || env.board_requests().len() == 7);
    running.signal(rustix::process::Signal::KILL);
    running.finish();
    // A run would begin with this opponent, so the journal is moved to the first rung.
    let journal = env.path("run/journal").read_dir().unwrap().next().unwrap().unwrap().path();
    assert_ne!(journal.file_name().unwrap(), "0.jsonl");
    let first_answer =
        std::fs::read_to_string(&journal).unwrap().lines().next().unwrap().to_owned();
    std::fs::remove_file(journal).unwrap();
    env.write("run/journal/0.jsonl", first_answer + "\n");
    env.write("go", "1000");
    env.run("resume run").exits(0);
    assert_eq!(env.games("run")[0]["players"], json!(["model", "random"]));
    assert_eq!(env.games("run").len(), 2);
}

#[test]
fn a_leaderboard_of_rating_runs_keeps_their_ratings() {
    let env = TestEnv::new();
    // These two are so far apart that they meet few of the same rungs.
    let ratings = ["'beginner[depth=2]'", "'advanced[depth=5]'"].map(|player| {
        env.run(&format!("rate {player} --games 24 --json")).exits(0).json()["rating"].take()
    });
    let board = env.run("leaderboard --json").exits(0).json();
    for rating in ratings {
        let mut standings = board["standings"].as_array().unwrap().iter();
        let row = standings.find(|it| it["name"] == rating["name"]).unwrap();
        assert!((row["elo"].as_f64().unwrap() - rating["elo"].as_f64().unwrap()).abs() < 0.01);
    }
}

#[test]
fn a_player_that_loses_every_game_is_not_played_to_the_end_of_the_budget() {
    let env = TestEnv::new();
    env.bot("illegal", "echo move d4");
    env.run("rate ./illegal --out run").exits(0).says("beyond the ladder").says("illegal move");
    assert!(env.games("run").len() < 150);
}
