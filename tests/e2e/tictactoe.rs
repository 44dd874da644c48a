//! Tests of tic-tac-toe, whose short games and few positions are edge cases for the runner.

use serde_json::json;

use crate::browser::{Browser, LAPTOP, PHONE};
use crate::fake::{ModelEnv, ONLY_PLAY_TASK};
use crate::site::WebServer;
use crate::test_env::*;

#[test]
fn perfect_play_never_loses_and_a_bot_passes_check() {
    let env = TestEnv::new();
    env.bot("first", PLAY);
    env.run("check ./first --game tictactoe").exits(0);
    let line = "match perfect random --game tictactoe --games 200 --json";
    let best = &env.run(line).exits(0).json()["standings"][0];
    assert!(best["name"] == "perfect" && best["losses"] == 0 && best["wins"].as_u64() > Some(100));
    env.run("match perfect random --game reversi").exits(2).says("tictactoe");
}

#[test]
fn a_probe_has_exact_grades_and_no_more_positions_than_exist() {
    let env = TestEnv::new();
    // A probe asks players about fixed positions, and grades each move against the best one.
    let line = "probe perfect random --game tictactoe --positions 300 --json";
    let report = env.run(line).exits(0).json();
    let choice = &report["players"][0]["playing"]["choice"];
    assert!(choice["lost"]["mean"] == 0.0 && choice["exact"] == choice["moves"], "{choice}");
    assert_eq!(report["players"][0]["plays"], "better_than_random");
    assert_ne!(report["players"][1]["plays"], "better_than_random");
    env.run("probe random --game tictactoe --positions 5000").exits(2).says("4520");
}

#[test]
fn a_blind_model_is_not_credited_with_sight() {
    let squares =
        ["A1", "C3", "B2", "A3", "C1", "B1", "A2"].map(|it| json!({ "move": it }).to_string());
    let Some(env) = ModelEnv::with(json!({ "replies": squares })) else { return };
    let line = format!("probe model --game tictactoe --positions 100 {ONLY_PLAY_TASK} --json");
    let player = &env.run(&line).exits(0).json()["players"][0];
    assert!(player["sees"] == false && player["playing"]["unreadable"] == 0, "{player}");
}

#[test]
fn a_person_plays_in_the_terminal() {
    let env = TestEnv::new();
    let moves = "a1\nb1\nc1\na2\nb2\nc2\na3\nb3\nc3\n";
    env.run_with_stdin("play --game tictactoe --seed 1 --out run", moves).exits(0);
    let game = &env.games("run")[0];
    assert_eq!(game["players"], json!(["human", "perfect"]));
    assert!(game["end"] == "finished" && game["winner"] != "human", "{game}");
}

#[test]
fn a_game_is_played_and_replayed_on_the_page() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    let site = WebServer::start(&env, "serve");
    browser.visit(&site.url(), PHONE);
    browser.wait_for("#start", "");
    browser.click("#game option[value=tictactoe]");
    browser.click("#start");
    wait_until("the game is over", || {
        browser.evaluate("document.querySelector('.squares .legal')?.click()");
        !browser.texts("#rematch").is_empty()
    });
    browser.assert_page_is_clean();

    env.run("match perfect random --game tictactoe --games 4 --out run").exits(0);
    browser.open(&env.path("run/report.html"), LAPTOP);
    assert_eq!(browser.texts(".noughts [data-square]").len(), 9);
    browser.assert_page_is_clean();
}
