//! Tests of the bundled Reversi engine, and of its commands: `perft`, `solve`, `bench`, `analyse`,
//! `openings` and `engine`.

use serde_json::{Value, json};

use crate::test_env::*;

#[test]
fn perft_prints_the_published_count() {
    assert_eq!(TestEnv::new().run("perft 9").exits(0).stdout, "3005288\n");
}

#[test]
fn solve_scores_moves_passes_and_finished_games() {
    let env = TestEnv::new();
    let rest = "-".repeat(61);
    env.write(
        "p.obf",
        format!("% three\r\nXO-{rest} X; C1:+64;\r\n\r\nXO-{rest} O;\r\nOO-{rest} X\r\n"),
    );
    let result = env.run("solve p.obf --json").exits(0);
    let solved = result.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: Vec<_> = solved.map(|line| json!([line["move"], line["score"]])).collect();
    assert_eq!(found, [json!(["c1", 64]), json!(["pass", -64]), json!([null, -64])]);

    env.write("p.obf", format!("XO-{rest} X\nXO{rest} X\n"));
    assert_eq!(env.run("solve p.obf").exits(2).says("p.obf:2:1").says("63 squares").stdout, "");
}

/// After a deliberate change to the search, raise the search crate's `ENGINE_REVISION`, and update
/// both numbers here.
#[test]
fn the_bench_node_count_is_that_of_this_revision() {
    let nodes = TestEnv::new().run("bench --json").exits(0).json()["nodes"].as_u64();
    assert_eq!((aireversi_search::ENGINE_REVISION, nodes), (7, Some(114_678_462)));
}

#[test]
fn solve_takes_a_transcript() {
    let solved = TestEnv::new().run("solve --transcript d3c3b3d2e1d6d7e3 --json").exits(0).json();
    assert_eq!([&solved["move"], &solved["score"]], [&json!("f4"), &json!(64)]);
}

#[test]
fn the_strongest_level_answers_a_request_without_limits() {
    let start = "---------------------------OX------XO--------------------------- X";
    let input = format!("hello 1\nnewgame reversi black 1\nboard {start}\nlegal d3 c4 f5 e6\ngo\n");
    TestEnv::new().run_with_stdin("engine --protocol line", &input).exits(0).says("\nmove ");
}

#[test]
fn analyse_scores_every_move() {
    let env = TestEnv::new();
    let analysis =
        env.run("analyse --transcript d3c3b3d2e1d6d7e3 --depth 4 --json").exits(0).json();
    assert_eq!(
        (
            &analysis["moves"][0]["move"],
            &analysis["moves"][0]["score"],
            &analysis["moves"][0]["exact"]
        ),
        (&json!("f4"), &json!(64.0), &json!(true))
    );
    assert_eq!(
        (&analysis["moves"][1]["depth"], &analysis["moves"][1]["exact"]),
        (&json!(4), &json!(false))
    );
    env.run("analyse --transcript d3c3b3d2e1d6d7e3f4").exits(0).says("over: Black 64, White 0");
    env.write("p.obf", format!("OX{} X", ".".repeat(62)));
    assert_eq!(env.run("analyse p.obf --json").exits(0).json()["moves"][0]["score"], -64.0);
    env.run("analyse --transcript f5 --nodes 1000").exits(0).says("White (O) to move").says("d6");
}

#[test]
fn the_strongest_level_plays_perfectly_from_20_empty_squares_also_with_two_threads() {
    let env = TestEnv::new();
    // An opening of 40 moves, at two characters each, leaves 20 empty squares.
    env.write("late.txt", &crate::fake::WHOLE_GAME[..2 * 40]);
    env.write("players/twin.toml", "extends = 'strongest'\noptions.threads = 2");
    env.run("match twin strongest --games 2 --openings late.txt --move 1m --out run").exits(0);
    let games = env.games("run");
    assert_eq!(games[0]["score"], games[1]["score"]);
    let turns = games.iter().flat_map(|game| game["turns"].as_array().unwrap());
    assert!(turns.filter(|turn| turn["by"] == "player").all(|turn| turn["info"]["exact"] == true));
}

#[test]
fn openings_writes_a_file_that_a_match_can_use() {
    let env = TestEnv::new();
    env.write("book.txt", env.run("openings 2 --plies 5").exits(0).stdout);
    env.run("match random beginner --games 4 --openings book.txt --out run").exits(0);
    let games = env.games("run");
    assert!(
        env.read("book.txt").lines().all(|line| games
            .iter()
            .any(|game| game["transcript"].as_str().unwrap()[..10] == *line))
    );
}

#[test]
fn openings_are_the_same_on_any_number_of_cores() {
    let env = TestEnv::new();
    let [one, five] = ["1", "5"].map(|threads| {
        let mut command = env.command(BINARY, "openings 30 --plies 6 --seed 7");
        env.spawn(command.env("RAYON_NUM_THREADS", threads)).finish().exits(0).stdout
    });
    assert!(one == five && one.lines().count() == 30);
}

#[test]
fn a_ping_ends_a_long_nboard_analysis() {
    let env = TestEnv::new();
    env.write("game.txt", &crate::fake::WHOLE_GAME[..2 * 20]);
    let game = env.run("export game.txt --format ggf").exits(0).stdout;
    let script = format!("set game {game}analyze\nping 1\nset depth 1\nanalyze\n");
    let said = env.run_with_stdin("engine --protocol nboard --move 200ms", &script).exits(0).stdout;
    let (before, after) = said.split_once("pong 1\n").unwrap();
    // The analysis works backwards from move 20, so the first one was stopped before its end.
    assert!(before.contains("analysis 20 ") && !before.contains("analysis 0 "), "{said}");
    assert_eq!(after.matches("analysis ").count(), 21);
}
