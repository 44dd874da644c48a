//! Tests of what a single game offers in the terminal: take-backs, hints, the review, and a start
//! from any position.

use std::io::Write;

use rustix::process::Signal;
use serde_json::json;

use crate::engines::gtp_engine;
use crate::fake::{ModelEnv, WHOLE_GAME};
use crate::test_env::*;

const BOTH: &str = "play --black human --white human";
/// The shortest game, in which Black takes all discs.
pub const WIPEOUT: &str = "d3c3b3d2e1d6d7e3f4";
/// The position after f5.
pub const AFTER_F5: &str = "---------------------------OX------XXX-------------------------- O";

pub fn one_per_line(transcript: &str) -> String {
    (0..transcript.len()).step_by(2).map(|at| format!("{}\n", &transcript[at..at + 2])).collect()
}

#[test]
fn take_backs_survive_kill_9_and_keep_the_game_out_of_ratings() {
    let env = TestEnv::new();
    let mut running = env.start("play beginner --out runs/helped");
    running.child.stdin.as_mut().unwrap().write_all(b"undo\nf5\nundo\nc4\nhint\nundo\n").unwrap();
    wait_until("the second take-back is shown", || {
        running.output().matches("taken back to move 1").count() == 2
    });
    running.signal(Signal::KILL);
    running.finish().says("You have no move to take back.").says("Hint: ");
    let note = "played with 2 take-backs and 1 hint";
    env.run_with_stdin("resume runs/helped", "undo\nd3\nresign\n")
        .exits(0)
        .says("You have no move to take back.")
        .says(note);
    let game = &env.games("runs/helped")[0];
    assert_eq!(game["help"], json!({ "take_backs": 2, "hints": 1 }));
    assert_eq!(
        (&game["turns"][0]["move"], game["turns"].as_array().unwrap().len()),
        (&json!("d3"), 2)
    );
    env.run("report runs/helped").exits(0).says(note);
    assert_contains(&env.read("runs/helped/report.html"), note);

    env.run_with_stdin("play beginner --out runs/plain", "d3\nresign\n").exits(0);
    assert!(env.games("runs/plain")[0].get("help").is_none());
    env.run_with_stdin("play beginner --transcript f5d6 --out runs/given", "resign\n").exits(0);
    env.run("leaderboard runs")
        .exits(0)
        .says("1 game, from")
        .says(note)
        .says("from a given position");
    env.run("match human beginner --games 2 --openings start --out runs/helped --extend")
        .exits(2)
        .says("cannot become a part of a tournament");
}

#[test]
fn a_take_back_crosses_a_pass_and_works_in_every_game() {
    let env = TestEnv::new();
    // Black must pass after c1, so White moves twice.
    let moves = one_per_line("d3c3b3b2f5a3a1c1e3") + "undo\nundo\nresign\n";
    env.run_with_stdin(&format!("{BOTH} --out pass"), &moves).exits(0);
    assert_eq!(env.games("pass")[0]["transcript"], "d3c3b3b2f5a3a1");

    let hinted = env.run_with_stdin(
        "play --game tictactoe --black human --white human --out marks",
        "a1\nc3\nundo\nhint\nresign\n",
    );
    hinted.exits(0).says(" 2 -1 +0 -1\n").says("Hint: b2 is best");
    assert_eq!(env.games("marks")[0]["transcript"], "a1");

    let tetris = "play tetris --max-pieces 2 --seed 5 --out";
    env.run_with_stdin(&format!("{tetris} direct"), "0,0\n0,4\n")
        .exits(0)
        .says("height of the stack");
    let undone = env.run_with_stdin(&format!("{tetris} undone"), "0,4\nundo\nhint\n0,0\n0,4\n");
    undone.exits(0).says("!!").says("3,0");
    assert_eq!(
        env.games_without_timings("undone")[0]["turns"],
        env.games_without_timings("direct")[0]["turns"]
    );
    assert_eq!(env.games("undone")[0]["metrics"], env.games("direct")[0]["metrics"]);
}

#[test]
fn a_hint_writes_each_legal_moves_score_on_its_square_and_a_tournament_allows_no_help() {
    let env = TestEnv::new();
    let shown = env.run_with_stdin(BOTH, "f5\nhint\n").exits(3).stdout;
    let (board, _) = shown.rsplit_once("Hint: ").unwrap();
    let rows = Vec::from_iter(board.trim_end().lines().rev().take(8));
    let cell = |row: usize, column: usize| rows[8 - row][3 + 3 * column..][..3].trim();
    let squares = (1..=8).flat_map(|row| (0..8).map(move |column| (row, column)));
    let scored = squares.filter(|&(row, column)| cell(row, column).parse::<i32>().is_ok());
    assert_eq!(Vec::from_iter(scored), [(4, 5), (6, 3), (6, 5)]);

    let line = "match human random --games 2 --openings start --out run";
    let refused = env.run_with_stdin(line, "hint\nf5\nundo\nresign\nresign\n").exits(0).stdout;
    assert_eq!(refused.matches("A tournament allows no hint and no undo").count(), 2);
    assert!(!refused.contains("Hint: ") && !env.read("run/games.jsonl").contains("help"));
}

#[test]
fn a_take_back_restores_the_clocks_and_a_gtp_engine_is_told_the_new_moves() {
    let env = TestEnv::new();
    env.bot("bot", PLAY);
    env.run_with_stdin("play ./bot --time 60s --increment 20s", "f5\nundo\nf5\n").exits(3);
    let heard = env.read("bot.heard");
    let questions = Vec::from_iter(heard.lines().filter(|line| line.starts_with("go ")));
    assert_eq!(questions[questions.len() - 2..], ["go time=60000 inc=20000"; 2]);

    gtp_engine(&env, ":");
    env.write("players/gtp.toml", "command = ['../engine']\nprotocol = 'gtp'\nclock.move = '30s'");
    env.run_with_stdin("play gtp --out run", "f5\nundo\nd3\nresign\n").exits(0);
    let heard = env.read("players/heard");
    assert_eq!(heard.rsplit_once("clear_board").unwrap().1.matches("play ").count(), 1);
    assert_contains(heard.rsplit_once("clear_board").unwrap().1, "play black d3");
    assert_eq!(env.games("run")[0]["turns"][1]["by"], "player");
}

#[test]
fn a_resumed_game_asks_a_model_for_no_reply_again_after_a_take_back() {
    let Some(env) = ModelEnv::with(json!({})) else { return };
    env.run_with_stdin("play model --out run", "f5\nundo\nd3\n").exits(3);
    // Each command asks one test question too.
    assert_eq!(env.board_requests().len(), 3);
    env.run_with_stdin("resume run", "undo\nresign\n").exits(0);
    assert_eq!(env.board_requests().len(), 4);
    let game = &env.games("run")[0];
    assert_eq!((&game["transcript"], &game["own_moves"][1]["turns"]), (&json!(""), &json!(0)));
}

#[test]
fn a_finished_game_is_reviewed_and_its_report_has_no_ratings() {
    let env = TestEnv::new();
    let played =
        env.run_with_stdin(&format!("{BOTH} --out run"), &one_per_line(WIPEOUT)).exits(0).stdout;
    let report = env.run("report run").exits(0).stdout;
    let page = env.read("run/report.html");
    let review = env.run("review run --player white --json").exits(0).json();
    let white = &review["players"][0];
    assert_contains(&played, report.trim());
    assert_contains(&report, "The lead of black after each move");
    assert_contains(&report, &format!("1. Move {}: ", white["worst"][0]["number"]));
    for text in [&report, &page] {
        assert_contains(text, "human wins, 64-0");
        assert_contains(text, "includes the 51 empty squares");
        assert_contains(text, "Worst moves");
        assert_contains(text, &format!("{:.1}", white["all"]["mean"].as_f64().unwrap()));
        assert!(!text.contains("Elo"));
    }
}

#[test]
fn a_game_starts_from_moves_a_position_or_a_file() {
    let env = TestEnv::new();
    env.write("two.txt", format!("f5f6\n\n{WHOLE_GAME}\n"));
    for (index, (flags, start, transcript)) in [
        ("--transcript 'F5 d6'".to_owned(), None, "f5d6"),
        (format!("--position '{AFTER_F5}'"), Some(AFTER_F5), ""),
        (format!("--transcript '{AFTER_F5} d6c3' --plies 1"), Some(AFTER_F5), "d6"),
        ("--from two.txt --number 2 --plies 3".to_owned(), None, "c4c3f5"),
        (
            "--game tictactoe --position 'X-------- O' --transcript b2".to_owned(),
            Some("X-------- O"),
            "b2",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        env.run_with_stdin(&format!("{BOTH} {flags} --out {index}"), "undo\n")
            .exits(3)
            .says("no move to take back");
        env.run_with_stdin(&format!("resume {index}"), "resign\n").exits(0);
        let game = &env.games(&index.to_string())[0];
        assert_eq!(
            (game["start"].as_str(), game["transcript"].as_str()),
            (start, Some(transcript))
        );
    }
    for (flags, words) in [
        ("--transcript f5f5", "move 2, f5, is illegal"),
        ("--transcript ''", "holds no game"),
        ("--from two.txt", "choose one with --number, from 1 to 2"),
        ("--from two.txt --number 2", "already over"),
        ("--from missing.pgn", "cannot read missing.pgn"),
        ("--transcript f5 --plies 2", "only 1 move"),
        ("--plies 2", "add --transcript"),
        ("tetris --transcript 0,0", "always starts from an empty board"),
    ] {
        env.run(&format!("play {flags}")).exits(2).says(words);
    }
    assert!(!env.path("runs").exists());
}
