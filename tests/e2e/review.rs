//! Tests of the command `review`.

use serde_json::{Value, json};

use crate::migration::copy_fixture;
use crate::test_env::*;

/// White loses all its discs in nine moves.
const WIPEOUT: &str = "d3c3b3d2e1d6d7e3f4";

/// Black has to pass after the eighth move.
const WITH_PASS: &str = "d3c3b3b2f5a3a1c1e3";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn column(rows: &Value, key: &str) -> Value {
    list(rows).iter().map(|row| row[key].clone()).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn review(env: &TestEnv, arguments: &str) -> Value {
    env.run(&format!("review {arguments} --json")).exits(0).json()
}

fn pgn(black: &str, white: &str, moves: &str) -> String {
    let moves = Vec::from_iter((0..moves.len()).step_by(2).map(|at| &moves[at..at + 2])).join(" ");
    format!("[Black \"{black}\"]\n[White \"{white}\"]\n{moves}\n\n")
}

#[test]
fn the_worst_move_of_a_transcript_is_drawn_with_the_better_one() {
    let env = TestEnv::new();
    let arguments = format!("--transcript {WIPEOUT} --player white --worst 1");
    let found = review(&env, &arguments);
    assert_eq!(column(&found["moves"], "number"), json!([1, 2, 3, 4, 5, 6, 7, 8, 9]));
    assert_eq!(found["moves"][8]["score"], 64.0);
    let worst = &found["players"][0]["worst"][0];
    assert_eq!((&worst["number"], &worst["move"]), (&json!(8), &json!("e3")));
    assert_eq!((&worst["score"], &worst["side"]), (&json!(64.0), &json!("white")));

    let best = worst["best"].as_str().unwrap();
    let shown = env.run(&format!("review {arguments}")).exits(0).says("Game 1, move 8: white");
    let shown = shown.says("e3 (?) loses an estimated").says(&format!("{best} (!) is better"));
    let shown = shown.says("Random loses").says(found["grader"].as_str().unwrap());
    let board = Vec::from_iter(shown.stdout.lines().skip_while(|it| !it.starts_with("    a  b")));
    let cell = |square: &[u8]| {
        board[usize::from(square[1] - b'0')].as_bytes()[4 + 3 * usize::from(square[0] - b'a')]
    };
    assert_eq!([cell(b"e3"), cell(best.as_bytes())], *b"?!");
}

#[test]
fn an_exact_loss_is_the_one_that_analyse_finds_and_only_choices_count() {
    let env = TestEnv::new();
    env.run("match random beginner --games 2 --out run").exits(0);
    let game = &env.games("run")[1];
    let found = review(&env, "run --game 1");
    let turns = list(&game["turns"]).iter().filter(|turn| turn["move"] != "pass");
    assert_eq!(column(&found["moves"], "by"), Value::from_iter(turns.map(|it| it["by"].clone())));

    let exact = Vec::from_iter(list(&found["moves"]).iter().filter(|it| it["exact"] == true));
    let positions = exact.iter().map(|it| format!("{}\n", it["position"].as_str().unwrap()));
    env.write("exact.obf", String::from_iter(positions));
    let analysed = env.run("analyse exact.obf --depth 60 --json").exits(0).stdout;
    assert_eq!((exact.len(), analysed.lines().count()), (14, 14));
    for (graded, line) in exact.iter().zip(analysed.lines()) {
        let scores = serde_json::from_str::<Value>(line).unwrap()["moves"].take();
        let score = |key| {
            number(&list(&scores).iter().find(|it| it["move"] == graded[key]).unwrap()["score"])
        };
        assert_eq!(score("best"), number(&scores[0]["score"]));
        assert_eq!(number(&graded["loss"]), score("best") - score("move"));
        assert_eq!(graded["is_choice"], list(&scores).len() > 1);
    }
    assert_eq!(number(&exact[13]["score"]), number(&game["score"][0]) - number(&game["score"][1]));

    assert_eq!(
        (&found["moves"][0]["by"], &found["moves"][0]["is_choice"]),
        (&json!("opening"), &json!(false))
    );
    for player in list(&found["players"]) {
        let is_counted = |it: &&Value| it["player"] == player["name"] && it["is_choice"] == true;
        let losses = Vec::from_iter(
            list(&found["moves"]).iter().filter(is_counted).map(|it| number(&it["loss"])),
        );
        assert_eq!(player["all"]["moves"], losses.len());
        assert_eq!(player["all"]["mean"], losses.iter().sum::<f64>() / losses.len() as f64);
        assert_eq!(player["worst"][0]["loss"], losses.into_iter().fold(0.0, f64::max));
        assert_eq!(column(&player["phases"], "phase"), json!(["opening", "middle", "endgame"]));
    }
    env.run("review run --game 1").exits(0).says("treat the moves as independent");
}

#[test]
fn a_file_is_reviewed_by_name_side_or_game_and_a_repeated_mistake_is_listed_once() {
    let env = TestEnv::new();
    let games = [("Ann", "Bob", WITH_PASS), ("Ann", "Bob", WIPEOUT), ("E\u{1b}ve", "Bob", WIPEOUT)];
    env.write("games.pgn", games.map(|(black, white, moves)| pgn(black, white, moves)).concat());
    let found = review(&env, "games.pgn");
    assert_eq!(column(&found["players"], "games"), json!([2, 3, 1]));
    assert!(found.get("moves").is_none() && !env.path("grades.jsonl").exists());
    let shown = env.run("review games.pgn").exits(0);
    assert!(!shown.stdout.contains('\u{1b}'));
    shown.says("1. Game 2, move 8: Bob as white against Ann (played 2 times in this position)");

    let sides = review(&env, "games.pgn --player Black --player Ann");
    assert_eq!(column(&sides["players"], "name"), json!(["black", "Ann"]));
    assert_eq!(column(&sides["players"], "games"), json!([3, 2]));
    let last = &review(&env, "games.pgn games.pgn --game 4")["moves"][8];
    assert_eq!((&last["number"], &last["player"]), (&json!(9), &json!("Bob")));
}

#[test]
fn many_players_are_reviewed_as_one_in_a_sample_of_their_games() {
    let env = TestEnv::new();
    let games = (0..210).map(|game| pgn(&format!("p{game}"), "q", "f5d6"));
    env.write("games.pgn", String::from_iter(games));
    let shown = env.run("review games.pgn").exits(0).says("one of: `q`, `p0`").says("203 others");
    shown.says("all players: a random sample of 200 of the 210 games");
    let found = &review(&env, "games.pgn --player q --max-games 7")["players"][0];
    assert_eq!((&found["games"], &found["total_games"]), (&json!(7), &json!(210)));
}

#[test]
fn the_person_is_reviewed_by_default_once_the_game_has_ended() {
    let env = TestEnv::new();
    env.run_with_stdin("play random --out run", "d3\nquit\n");
    env.run("review run").exits(2).says("no finished game").says("resume run");
    env.run_with_stdin("resume run", "resign\n").exits(0);
    let found = review(&env, "run");
    assert_eq!(column(&found["players"], "name"), json!(["human"]));
    assert_eq!(column(&found["moves"], "player"), json!(["human", "random"]));
    assert_eq!(found["players"][0]["failures"], 0);
}

#[test]
fn fallback_moves_are_left_out_in_a_run_and_in_its_export() {
    let env = TestEnv::new();
    env.bot("mute", "echo 'move d4'");
    env.write("players/mute.toml", "command = [\"../mute\"]\non_failure = \"random\"");
    env.run("match mute random --games 2 --out run").exits(0);
    let found = &review(&env, "run --player mute")["players"][0];
    assert!(found["all"].is_null() && list(&found["worst"]).is_empty());
    assert!(number(&found["failures"]) > 20.0);
    env.run("review run --player mute").exits(0).says("nothing to grade");
    env.write("run.pgn", env.run("export run --format pgn").exits(0).stdout);
    assert_eq!(review(&env, "run.pgn --player mute")["players"][0]["failures"], found["failures"]);
}

#[test]
fn the_mean_loss_in_a_probe_is_that_of_its_report() {
    let env = TestEnv::new();
    let report = env.run("probe random --positions 30 --out run --json").exits(0).json();
    let choice = &report["players"][0]["playing"]["choice"];
    let all = &review(&env, "run")["players"][0]["all"];
    assert_eq!((&all["moves"], &all["exact"]), (&choice["moves"], &choice["exact"]));
    for key in ["mean", "low", "high"] {
        assert!((number(&all[key]) - number(&choice["lost"][key])).abs() < 1e-5, "{key}");
    }
    assert!((number(&all["chance"]) - number(&choice["chance"])).abs() < 1e-5);
    env.run("review run").exits(0).says("1. Trial ").says("all 30 trials");
    env.run("review run --game 0").exits(2).says("a probe has no games");
}

#[test]
fn shards_are_merged_and_the_other_games_are_drawn_with_marks() {
    let env = TestEnv::new();
    for shard in [1, 2] {
        let game = "--game tictactoe --games 12";
        env.run(&format!("match random perfect {game} --shard {shard}/2 --out s{shard}")).exits(0);
    }
    let found = review(&env, "s1 s2 s1");
    assert_eq!(column(&found["players"], "games"), json!([12, 12]));
    assert_eq!(found["players"][1]["worst"], json!([]));
    let shown = env.run("review s1 s2 --worst 1").exits(0).says("(?) loses exactly").stdout;
    assert_eq!((shown.matches("  ?").count(), shown.matches("  !").count()), (1, 1), "{shown}");

    env.run("match random stacker --game tetris --games 2 --max-pieces 12 --out tetris").exits(0);
    let shown =
        env.run("review tetris --player random --worst 1").exits(0).says("Phase (height)").stdout;
    let rows = shown.lines().filter_map(|line| line.strip_prefix(" |"));
    let cells = Vec::from_iter(rows.flat_map(|row| row.as_bytes()[..20].chunks(2)));
    let marked = |mark| cells.iter().filter(|cell| cell.contains(mark)).count();
    assert_eq!((marked(&b'?'), marked(&b'!')), (4, 4), "{shown}");
}

#[test]
fn saved_grades_of_an_earlier_grader_are_used_only_if_they_cover_the_review() {
    let env = TestEnv::new();
    let report = copy_fixture(&env, "graded");
    let saved = env.read("run/grades.jsonl");
    let assessed = &report["players"][0];
    let found = review(&env, &format!("run --player {}", assessed["name"]));
    assert_eq!(
        (&found["grader"], env.read("run/grades.jsonl")),
        (&json!("v3-d6-e14"), saved.clone())
    );
    let mean = number(&assessed["playing"]["choice"]["lost"]["mean"]);
    assert!((number(&found["players"][0]["all"]["mean"]) - mean).abs() < 1e-5);

    // One missing position rules the earlier grader out for all.
    let needed = found["players"][0]["worst"][0]["position"].as_str().unwrap();
    let kept = saved.split_inclusive('\n').filter(|line| !line.contains(needed));
    env.write("run/grades.jsonl", String::from_iter(kept));
    let regraded =
        env.run("review run --json").exits(0).says("graded by the current grader").json();
    assert_ne!(regraded["grader"], found["grader"]);
    let cache = env.read("run/grades.jsonl");
    assert_eq!(review(&env, "run"), regraded);
    assert_eq!(env.read("run/grades.jsonl"), cache);
}

#[test]
fn bad_input_is_refused_with_a_fix() {
    let env = TestEnv::new();
    env.write("games.pgn", pgn("Alice", "Bob", WIPEOUT));
    env.write("illegal.txt", "f5d6\nf5a1\n");
    env.write("folder/file", "");
    for (arguments, words) in [
        ("games.pgn --player alise", "did you mean `Alice`?"),
        ("games.pgn --player zzz", "name a side, or a player: `Alice`, `Bob`"),
        ("games.pgn --game 0", "the lowest id is 1"),
        ("games.pgn --max-games 0", "--max-games"),
        ("games.pgn folder", "in a separate command"),
        ("folder", "run.json"),
        ("missing.pgn", "cannot read missing.pgn"),
        ("illegal.txt", "illegal.txt:2"),
        ("--transcript f5a1", "move 2, a1, is illegal"),
        ("--transcript ''", "no moves to review"),
    ] {
        env.run(&format!("review {arguments}")).exits(2).says(words);
    }
}
