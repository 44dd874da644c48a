//! Tests of `report.html`, the report of a run, in a real browser.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::browser::{Browser, END, LAPTOP, LEFT, PHONE};
use crate::fake::ModelEnv;
use crate::test_env::*;

/// A text that, unless it is escaped, runs a script in a page, clears a terminal, and is a formula
/// in a spreadsheet.
pub const HOSTILE: &str = "=1+1 </script><script>window.owned=1</script><!-- <img src=x onerror='window.owned=1'> \x1b[2J";

fn pixels(png: &[u8]) -> Vec<u8> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(png));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

#[test]
fn a_tournaments_page_has_its_standings_and_replays_its_games() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    env.write("t.toml", "players = ['random', 'intermediate', 'beginner']\ngames = 2");
    let summary = env.run("run t.toml --out run --json").exits(0).json();
    let game = &env.games("run")[3];
    for size in [PHONE, LAPTOP] {
        browser.open(&env.path("run/report.html"), size);
        let ranked =
            summary["standings"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        assert_eq!(browser.texts("#standings tbody th:nth-child(2)"), Vec::from_iter(ranked));
        let dots = browser.evaluate(
            "[...document.querySelectorAll('#standings .value')].map(it => it.offsetLeft)",
        );
        assert!(dots[0].as_i64() > dots[2].as_i64(), "{dots}");
        assert_eq!(browser.texts("#cross-table td").len(), 9);

        browser.click("option:nth-child(4)");
        assert_eq!(browser.texts(".controls output"), ["Turn 9"]);
        browser.click("button[aria-label=Forward]");
        let played = game["turns"][9]["move"].as_str().unwrap();
        assert_eq!(
            browser.evaluate("document.querySelector('.played').parentNode.dataset.square"),
            played
        );
        assert_contains(&browser.texts(".judgement")[0], "a random move loses");
        browser.click(".graph");
        // The click is in the middle of the graph, so it selects a turn in the thirties.
        assert_contains(&browser.texts(".controls output")[0], "Turn 3");
        browser.press(".viewer", END);
        let discs = [".disc.black", ".disc.white"].map(|side| browser.texts(side).len());
        assert_eq!(json!(discs), game["score"]);
        assert_contains(
            &browser.texts(".panel h3")[0],
            &format!("{} wins", game["winner"].as_str().unwrap()),
        );
        browser.press(".viewer", LEFT);
        assert_eq!(browser.texts(".played").len(), 1);
        browser.assert_page_is_clean();
    }
}

#[test]
fn a_models_turn_shows_its_picture_and_its_reply_is_escaped() {
    let Some(env) = ModelEnv::with(json!({ "replies": [HOSTILE], "faults": { "3": "empty" } }))
    else {
        return;
    };
    let Some(browser) = Browser::start(&env) else { return };
    let name = "<i>m&m";
    env.write(&format!("players/{name}.toml"), "extends = 'model'\nattempts = 2");
    let result = env
        .run(&format!("-v match '{name}' random --games 2 --openings late.txt --out run"))
        .exits(0);
    let shown = HOSTILE.replace('\x1b', "\\u{1b}");
    assert!(
        !format!("{}{}{}", result.stdout, result.stderr, env.read("run/report.html"))
            .contains('\x1b')
    );
    assert_contains(&result.stderr, "=1+1 </script>");
    for size in [PHONE, LAPTOP] {
        browser.open(&env.path("run/report.html"), size);
        assert_eq!(browser.texts("h1"), [format!("{name} against random")]);
        assert_eq!(browser.texts(".reply"), [shown.as_str(); 2]);
        assert_contains(&browser.texts(".panel h3")[0], "finds no legal move, so");
        assert_eq!(
            browser.evaluate("[window.owned, document.images.length, document.scripts.length]"),
            json!([null, 1, 2])
        );
        assert_eq!(browser.texts("#incidents .tag"), ["outage", "restart"]);
        browser.assert_page_is_clean();
    }
    let url = browser.evaluate("document.images[0].src");
    let embedded =
        BASE64_STANDARD.decode(url.as_str().unwrap().split_once(',').unwrap().1).unwrap();
    let sent =
        fs::read(env.path("run").join(env.model_turns()[0]["image"].as_str().unwrap())).unwrap();
    assert!(
        pixels(&embedded) == pixels(&sent)
            && browser.evaluate("document.images[0].naturalWidth") == 128
    );
}

#[test]
fn a_probes_page_has_verdicts_charts_an_error_map_and_each_reading() {
    let Some(env) =
        ModelEnv::with(json!({ "replies": ["D3"], "reading": "black: A1\nwhite: none" }))
    else {
        return;
    };
    let Some(browser) = Browser::start(&env) else { return };
    // A probe asks each player to move in fixed positions, and to read (write down) each board. The
    // bundled player `pixel` reads pictures without error.
    let found = env.run("probe model pixel --positions 12 --out run --json").exits(0).json();
    for size in [PHONE, LAPTOP] {
        browser.open(&env.path("run/report.html"), size);
        assert_eq!(
            json!(browser.texts("#verdicts div:not(.conclusion) dd")),
            json!([0, 1].map(|player| &found["players"][player]["verdict"]))
        );
        let marks = browser.evaluate(
            "['.value', '.mark'].map(part => document.querySelector(`#finding-a-legal-move tr:last-child td:last-child ${part}`))
                .map(it => it.offsetLeft / it.parentNode.offsetWidth)",
        );
        let chance = found["players"][1]["playing"]["own"]["chance"].as_f64().unwrap();
        assert!(
            marks[0].as_f64() > Some(0.98) && (marks[1].as_f64().unwrap() - chance).abs() < 0.02,
            "{marks}"
        );
        let errors = browser.texts(".map .heat");
        // Only a player that misreads has a map of error percentages. Square 27 is d4, which is
        // never empty.
        assert!(errors[27] == "100" && errors.len() == 64, "{errors:?}");
        browser.click("option:nth-child(2)");
        let wrong = browser.texts(".board .wrong").len();
        assert_contains(&browser.texts(".panel h3")[0], &format!("misreads {wrong} of the cells"));
        browser.assert_page_is_clean();
    }
}

#[test]
fn a_large_runs_page_embeds_some_games_says_how_many_and_adds_those_asked_for() {
    let env = TestEnv::new();
    env.bot_failing_once("flaky", "exit 1");
    env.run("match ./flaky random --games 60 --out run").exits(0).says("with report.html");
    let selection = "32 of the 60 games are here: 1 forfeit, then the earliest 31 of the rest. ";
    assert_contains(&env.read("run/report.html"), selection);
    env.run("report run").exits(0);
    assert!(!env.read("run/report.html").contains("not graded yet"));
    let page = env.read("run/report.html");
    assert!(
        page.contains("32 of the 60 games are here")
            && page.contains("lost by crashing")
            && !page.contains("Game 57:")
    );
    env.run("report run --game 57 --html other.html").exits(0);
    assert!(env.read("other.html").contains("Game 57:") && env.read("run/report.html") == page);
    assert_contains(&env.read("other.html"), "are here: 1 by request, then 1 forfeit, then the");
    env.run("report run --game 60").exits(2).says("has no game 60");
    env.run("report run --html run/games.jsonl").exits(2);
}
