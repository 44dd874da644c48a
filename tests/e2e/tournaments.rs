//! Tests of a tournament's schedule, clocks and standings.

use std::collections::HashSet;

use aireversi_games::reversi::Reversi;
use aireversi_games::{Game, Status, replay};
use serde_json::{Value, json};

use crate::test_env::*;

const THREE: &str =
    "players = ['random', 'intermediate', 'strongest']\ngames = 12\nclock.nodes = 3000";

/// Returns the first 8 moves of a game, which are its opening.
fn opening(game: &Value) -> &str {
    &game["transcript"].as_str().unwrap()[..16]
}

#[test]
fn one_seed_gives_the_same_games_at_any_concurrency() {
    let env = TestEnv::new();
    env.write("t.toml", THREE);
    let one = env.run("run t.toml --concurrency 1 --out one --json").exits(0).json();
    assert_eq!(env.run("run t.toml --concurrency 7 --out seven --json").exits(0).json(), one);
    assert!(env.games_without_timings("one") == env.games_without_timings("seven"));
    env.run("run t.toml --seed 2 --out other").exits(0);
    assert_ne!(opening(&env.games("one")[0]), opening(&env.games("other")[0]));
}

#[test]
fn the_saved_games_are_legal_and_agree_with_the_standings() {
    let env = TestEnv::new();
    env.write("t.toml", THREE);
    let summary = env.run("run t.toml --out run --json").exits(0).json();
    assert_eq!(env.run("report run --json").exits(0).json(), summary);
    let games = env.games("run");
    for game in &games {
        let mut position = Reversi.start(0);
        replay(
            &mut *position,
            &Reversi.parse_transcript(game["transcript"].as_str().unwrap()).unwrap(),
        )
        .unwrap();
        let Status::Over { winner } = position.status() else { panic!("unfinished: {game}") };
        assert_eq!(
            game["winner"],
            winner.map_or(Value::Null, |seat| game["players"][seat].clone())
        );
        assert_eq!(game["score"], json!(position.score()));
        let moves = game["turns"].as_array().unwrap().iter().filter(|turn| turn["by"] != "pass");
        assert_eq!(
            game["transcript"],
            moves.map(|turn| turn["move"].as_str().unwrap()).collect::<String>()
        );
    }
    // In a round, every two of the three players play one opening with both colours.
    for round in games.chunks(6) {
        assert!(round.iter().all(|game| opening(game) == opening(&round[0])));
        assert_eq!(
            round.iter().map(|game| game["players"].to_string()).collect::<HashSet<_>>().len(),
            6
        );
    }
    assert_eq!(games.iter().map(opening).collect::<HashSet<_>>().len(), 6);
    for (standing, name) in
        summary["standings"].as_array().unwrap().iter().zip(["strongest", "intermediate", "random"])
    {
        assert_eq!((&standing["name"], &standing["games"]), (&json!(name), &json!(24)));
        assert_eq!(standing["wins"], games.iter().filter(|game| game["winner"] == name).count());
    }
    let turns = || games.iter().flat_map(|game| game["turns"].as_array().unwrap());
    assert!(
        turns().any(|turn| turn["by"] == "pass")
            && turns().any(|turn| turn["info"]["exact"] == true)
    );
}

#[test]
fn the_elo_ratings_of_a_gauntlet_are_fitted_to_all_its_games_together() {
    let env = TestEnv::new();
    let players = "players = ['random', 'beginner', 'intermediate', 'advanced']";
    env.write("t.toml", format!("{players}\nformat = 'gauntlet'\nchallengers = ['beginner', 'advanced']\nclock.nodes = 300"));
    let summary = env.run("run t.toml --json").exits(0).json();
    let standings = summary["standings"].as_array().unwrap();
    let pairings = summary["pairings"].as_array().unwrap();
    assert_eq!(pairings.len(), 4);
    let number = |value: &Value| value.as_f64().unwrap();
    let elo = |name: &Value| {
        number(&standings.iter().find(|standing| standing["name"] == *name).unwrap()["elo"])
    };
    // In a gauntlet, each challenger plays every player that is not a challenger. If the ratings
    // are fitted to all games together, each challenger's expected points equal its actual points,
    // so its surplus is 0. The fit adds one virtual draw to the 12 games of each pairing, which
    // makes 13.
    for challenger in ["beginner", "advanced"] {
        let surplus =
            pairings.iter().filter(|pairing| pairing["players"][0] == challenger).map(|pairing| {
                let lead = elo(&pairing["players"][0]) - elo(&pairing["players"][1]);
                number(&pairing["wins"]) + (number(&pairing["draws"]) + 1.0) / 2.0
                    - 13.0 / (1.0 + 10f64.powf(-lead / 400.0))
            });
        assert!(surplus.sum::<f64>().abs() < 1e-5);
    }
}

#[test]
fn repeating_the_same_two_games_does_not_narrow_the_elo_interval() {
    let env = TestEnv::new();
    let line = |games| {
        format!(
            "match advanced intermediate --nodes 2000 --openings start --games {games} --json --out run{games}"
        )
    };
    let [once, often] =
        [2, 40].map(|games| env.run(&line(games)).exits(0).json()["pairings"][0].clone());
    assert_eq!((&often["pairs"], &often["distinct_pairs"]), (&json!(20), &json!(1)));
    assert_eq!((&once["elo_low"], &once["elo_high"]), (&often["elo_low"], &often["elo_high"]));
    env.run("report run40").says("19 pairs of games repeated");
}

#[test]
fn no_more_players_think_at_once_than_there_are_cores() {
    let env = TestEnv::new();
    env.bot(
        "bot",
        &format!("touch thinking/$$; ls thinking | wc -l >> crowd; rm thinking/$$; {PLAY}"),
    );
    std::fs::create_dir(env.path("thinking")).unwrap();
    let cores = std::thread::available_parallelism().unwrap().get();
    env.run(&format!(
        "match ./bot random --games {0} --concurrency {0} --move 30s --out run",
        2 * cores + 4
    ))
    .exits(0);
    assert!(
        env.read("crowd")
            .lines()
            .map(|count| count.trim().parse::<usize>().unwrap())
            .max()
            .unwrap()
            <= cores
    );
    assert!(env.ends("run").iter().all(|end| end == "finished"));
}

#[test]
fn a_game_clock_runs_down_to_a_loss() {
    let env = TestEnv::new();
    env.bot("bot", &format!("sleep 0.3; {PLAY}"));
    env.run("match ./bot random --games 2 --concurrency 1 --time 1s --increment 10ms --margin 100ms --out run").exits(0);
    assert_eq!(env.ends("run"), ["timeout"; 2]);
    let heard = env.read("bot.heard");
    let left = heard
        .lines()
        .filter_map(|line| line.strip_prefix("go time=")?.strip_suffix(" inc=10")?.parse().ok());
    // The bot has the full 1000 ms in the warm-up and at its first move. That move takes 300 ms and
    // earns 10, so at most 710 ms are left for the second.
    assert!(matches!(*left.collect::<Vec<u64>>(), [1000, 1000, ..=710, ..]), "{heard}");
}

#[test]
fn players_hear_their_options_their_own_clock_and_seeds_of_their_own() {
    let env = TestEnv::new();
    env.bot("a", PLAY);
    env.bot("b", PLAY);
    env.write(
        "t.toml",
        "players = ['first', './b']\ngames = 2\nclock.move = '20s'\n[player.first]\ncommand = ['./a']\n\
         clock.nodes = 5\noptions = { style = 'very bold', depth = 3, book = false, weights = [0.5, 1] }",
    );
    env.run("run t.toml --concurrency 1").exits(0);
    let a = env.read("a.heard");
    let b = env.read("b.heard");
    assert_contains(
        &a,
        "hello 1\noption style very bold\noption depth 3\noption book false\noption weights 0.5 1\nnewgame",
    );
    assert!(
        a.contains("go nodes=5\n") && b.contains("go movetime=20000\n") && a.ends_with("quit \n")
    );
    let both = a + &b;
    let seeds = both
        .lines()
        .filter(|line| line.starts_with("newgame"))
        .filter_map(|line| line.rsplit(' ').next());
    assert_eq!(seeds.filter(|&seed| seed != "0").collect::<HashSet<_>>().len(), 4);
    assert_eq!(both.matches("gameover win").count(), both.matches("gameover loss").count());
}

#[test]
fn players_of_the_same_name_get_names_that_tell_them_apart() {
    let env = TestEnv::new();
    env.bot("new/bin/engine", PLAY);
    env.bot("old/bin/engine", PLAY);
    for (players, names) in [
        ("./new/bin/engine old/bin/engine", ["new-engine", "old-engine"]),
        ("random random", ["random", "random-2"]),
    ] {
        let summary = env.run(&format!("match {players} --games 2 --json")).exits(0).json();
        assert_eq!(summary["pairings"][0]["players"], json!(names));
    }
}
