//! `perft`, `solve` and `openings`.

use serde_json::{Value, json};

use crate::arena::*;

#[test]
fn perft_prints_the_published_count() {
    assert_eq!(Arena::new().run("perft 9").exits(0).stdout, "3005288\n");
}

#[test]
fn solve_scores_moves_passes_and_finished_games() {
    let arena = Arena::new();
    let rest = "-".repeat(61);
    arena.write(
        "p.obf",
        format!("% three\r\nXO-{rest} X; C1:+64;\r\n\r\nXO-{rest} O;\r\nOO-{rest} X\r\n"),
    );
    let ran = arena.run("solve p.obf --json").exits(0);
    let solved = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: Vec<_> = solved.map(|line| json!([line["move"], line["score"]])).collect();
    assert_eq!(found, [json!(["c1", 64]), json!(["pass", -64]), json!([null, -64])]);

    arena.write("p.obf", format!("XO-{rest} X\nXO{rest} X\n"));
    assert_eq!(arena.run("solve p.obf").exits(2).says("p.obf:2:1").says("63 squares").stdout, "");
}

#[test]
fn openings_writes_a_file_that_a_match_can_use() {
    let arena = Arena::new();
    arena.write("book.txt", arena.run("openings 2 --plies 5").exits(0).stdout);
    arena.run("match random beginner --games 4 --openings book.txt --out run").exits(0);
    let games = arena.games("run");
    assert!(
        arena.read("book.txt").lines().all(|line| games
            .iter()
            .any(|game| game["transcript"].as_str().unwrap()[..10] == *line))
    );
}
