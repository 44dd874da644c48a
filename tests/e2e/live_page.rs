//! Tests of playing and watching games on the web page, in a real browser.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::browser::{Browser, END, ENTER, LAPTOP, LEFT, PHONE};
use crate::fake::ModelEnv;
use crate::page::HOSTILE;
use crate::site::WebServer;
use crate::test_env::*;

impl Browser {
    /// Fills in the form for a new game. Each choice is a drop-down list's id and a value.
    pub fn choose(&self, choices: &[(&str, &str)]) {
        self.wait_for("#start", "");
        for (list, value) in choices {
            self.click(&format!("#{list} option[value='{value}']"));
        }
    }

    /// Returns the names of the squares whose cells match the CSS selector.
    pub fn squares(&self, selector: &str) -> Vec<String> {
        let found = self.evaluate(&format!(
            "[...document.querySelectorAll('.cells {selector}')].map(it => it.dataset.square)"
        ));
        serde_json::from_value(found).unwrap()
    }

    pub fn discs(&self) -> [usize; 2] {
        ["black", "white"].map(|side| self.squares(&format!("[data-disc={side}]")).len())
    }

    /// Waits for the person's turn, or the end of the game. Returns the legal squares.
    pub fn open_squares(&self) -> Vec<String> {
        wait_until("there is something to click", || {
            !self.texts(".cells .legal, #rematch").is_empty()
        });
        self.squares(".legal")
    }

    pub fn play(&self, square: &str) {
        self.click(&format!(".cells [data-square={square}]"));
        wait_until("the disc is down", || {
            !self.squares("[data-disc=\"\"]").iter().any(|empty| empty == square)
        });
    }

    /// Returns the saved record of the game that the page shows.
    pub fn shown_game(&self, env: &TestEnv) -> Value {
        let run = self.evaluate("location.hash.split('/')[2]");
        env.games(&format!("runs/{}", run.as_str().unwrap())).remove(0)
    }
}

#[test]
fn a_whole_game_is_played_by_clicks_with_a_pass_and_a_reload() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    let site = WebServer::start(&env, "serve");
    browser.emulate(
        "setEmulatedMedia",
        json!({ "features": [{ "name": "prefers-reduced-motion", "value": "reduce" }] }),
    );
    for size in [PHONE, LAPTOP] {
        browser.visit(&site.url(), size);
        browser.choose(&[("black", "human"), ("white", "/engine"), ("white-level", "advanced")]);
        browser.assert_page_is_clean();
        browser.click("#start");
        // Black clicks arbitrary legal squares, and plays so badly that a pass nearly always
        // occurs. If none does, the test tries a rematch with other squares.
        for game in 0.. {
            assert_eq!(browser.open_squares(), ["d3", "c4", "f5", "e6"]);
            let mut clicks = Vec::new();
            let mut passes = Vec::new();
            while let Some(square) = browser.open_squares().into_iter().cycle().nth(game + 1) {
                passes.extend(browser.texts(".status .pass"));
                if clicks.len() == 3 {
                    let before =
                        (browser.open_squares(), browser.discs(), browser.squares(".last"));
                    browser.reload();
                    assert_eq!(
                        (browser.open_squares(), browser.discs(), browser.squares(".last")),
                        before
                    );
                    assert_eq!(browser.texts(".count"), before.1.map(|count| count.to_string()));
                    // The first statistic is the engine's search depth.
                    assert_eq!(browser.texts(".figures dd")[0], "7");
                    assert!(browser.evaluate("document.querySelector('.playboard').getBoundingClientRect().bottom <= innerHeight") == true);
                    browser.assert_page_is_clean();
                }
                browser.play(&square);
                clicks.push(square);
            }
            let record = browser.shown_game(&env);
            let blacks = record["turns"]
                .as_array()
                .unwrap()
                .iter()
                .step_by(2)
                .filter(|turn| turn["by"] == "player");
            assert_eq!(json!(Vec::from_iter(blacks.map(|turn| &turn["move"]))), json!(clicks));
            assert_eq!(
                browser.texts(".count"),
                [0, 1].map(|seat| record["score"][seat].to_string())
            );
            let whites =
                record["turns"].as_array().unwrap().iter().rfind(|turn| turn["info"].is_object());
            assert_eq!(whites.unwrap()["info"]["exact"], browser.texts(".figures dd")[3] == "yes");
            wait_until("the review has its graph", || browser.texts(".review .graph").len() == 1);
            browser.assert_page_is_clean();
            if passes.iter().any(|words| words.ends_with("had no legal move, and so had to pass."))
            {
                break;
            }
            assert!(game < 10, "no pass was ever explained");
            browser.click("#rematch");
            wait_until("the rematch is on", || browser.texts("#rematch").is_empty());
        }
    }
}

#[test]
fn the_keyboard_plays_discs_turn_over_and_a_lost_connection_comes_back() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    let site = WebServer::start(&env, "serve");
    browser.visit(&site.url(), LAPTOP);
    browser.choose(&[("black", "human"), ("white", "human")]);
    browser.click("#start");
    browser.open_squares();
    browser.evaluate("addEventListener('transitionrun', it => { if (it.propertyName === 'transform') window.turned = it.target.parentNode.dataset.square })");
    browser.click(".cells [data-square=a1]");
    browser.wait_for(".status", "A1 is not a legal move");
    browser.press("body", "b2");
    browser.press(":focus", ENTER);
    browser.wait_for(".status", "B2 is not a legal move");
    browser.press("body", "g5");
    browser.press(":focus", &format!("{LEFT}{ENTER}"));
    browser.wait_for(".status", "Your move, as White");
    assert_eq!((browser.discs(), browser.squares(".last")), ([4, 1], vec!["f5".to_owned()]));
    wait_until("the disc turns", || browser.evaluate("window.turned") == "e5");
    browser.assert_page_is_clean();

    let port = site.host.split(':').nth(1).unwrap().to_owned();
    site.running.signal(Signal::KILL);
    site.running.finish();
    browser.wait_for("#connection:not([hidden])", "Connection lost");
    let _site = WebServer::start(&env, &format!("serve --port {port}"));
    browser.wait_for("#go-on", "");
    browser.reload();
    browser.wait_for(".status", "is saved");
    assert_eq!(browser.discs(), [4, 1]);
    browser.click("#go-on");
    browser.wait_for(".status", "Your move, as White");
    assert_eq!(browser.discs(), [4, 1]);
    browser.log();

    browser.click("#resign");
    browser.confirm();
    browser.wait_for(".status", "Black wins: White resigned");
    browser.click("#rematch");
    browser.wait_for(".status", "Your move, as Black");
    assert_eq!((browser.open_squares().len(), browser.discs()), (4, [2, 2]));
    browser.click(".home-link");
    browser.wait_for("#runs li:first-child", "In play");
    browser.click("#runs li:last-child a");
    browser.wait_for(".review h3", "White resigned");
    browser.press("body", &LEFT.repeat(2));
    browser.wait_for(".review h3", "human plays F5");
    browser.assert_page_is_clean();
}

#[test]
fn a_slow_model_is_shown_loading_and_then_thinking() {
    let behaviour = json!({ "load_seconds": 4, "thinks": [9000, 0], "thoughts": "field", "token_seconds": 0.2 });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    let Some(browser) = Browser::start(&env) else { return };
    let site = WebServer::start(&env, "serve");
    browser.visit(&site.url(), LAPTOP);
    browser.choose(&[("black", "model"), ("white", "human")]);
    browser.click("#start");
    browser.wait_for(".activity", "Loading the model");
    browser.wait_for(".activity", "Thinking: ");
    let first = browser.texts(".activity");
    wait_until("the tokens have grown", || browser.texts(".activity") != first);
    browser.assert_page_is_clean();
}

#[test]
fn a_models_rejected_answers_server_restart_and_random_move_appear_as_they_happen() {
    for size in [PHONE, LAPTOP] {
        // The fake server answers only as many board questions as the file `go` says. The first
        // is the warm-up question, which is asked before the game.
        let behaviour = json!({ "replies": ["B1", "", "A1", "", HOSTILE], "faults": { "3": "empty" }, "paced": true });
        let Some(env) = ModelEnv::with(behaviour) else { return };
        let Some(browser) = Browser::start(&env) else { return };
        env.write("players/seer.toml", "extends = 'model'\nattempts = 3\nview.legal_marks = false");
        env.write("go", "1");
        let site = WebServer::start(&env, "serve");
        browser.visit(&site.url(), size);
        browser.choose(&[("black", "seer"), ("white", "human")]);
        browser.click("#aid");
        browser.click("#start");
        browser.wait_for(".model-panel h3", "attempt 1");
        browser.wait_for(".seat b", "seer [rings]");
        wait_until("the picture is there", || {
            browser.evaluate("document.querySelector('.model-panel img').naturalWidth") == 128
        });

        env.write("go", "2");
        browser.wait_for(".model-panel h3", "attempt 2");
        assert_eq!(
            (browser.texts(".attempts .tag"), browser.squares(".rejected")),
            (vec!["illegal".to_owned()], vec!["a1".to_owned()])
        );
        assert_contains(&browser.texts(".attempts small")[0], "temperature 0.1");
        env.write("go", "3");
        browser.wait_for(".server", "1 restart");
        assert_eq!(browser.texts(".attempts li").len(), 1, "an outage is no attempt");
        env.write("go", "4");
        browser.wait_for(".model-panel h3", "attempt 3");
        assert_eq!(browser.texts(".reply")[1], HOSTILE.replace('\x1b', "\\u{1b}"));
        env.write("go", "5");
        browser.wait_for(".model-panel h3", "is played at random");
        assert!(!browser.open_squares().is_empty() && browser.squares(".rejected") == ["a1", "b1"]);
        assert_eq!(browser.texts(".attempts .tag"), ["illegal", "unreadable: format", "illegal"]);
        assert_eq!(browser.evaluate("[window.owned, document.images.length]"), json!([null, 1]));
        browser.assert_page_is_clean();
    }
}

#[test]
fn a_tournament_is_watched_live_and_browsed_afterwards() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    // The bot waits in its third game until the file `on` exists.
    env.bot("slow", &format!(r#"while [ "$(grep -c newgame "$0.heard")" -gt 3 ] && [ ! -e on ]; do sleep 0.02; done; {PLAY}"#));
    env.write("t.toml", "players = ['./slow', 'random']\ngames = 4\nclock.move = '2m'");
    let site = WebServer::start(&env, "run t.toml --watch --concurrency 1 --out runs/t");
    for size in [PHONE, LAPTOP] {
        browser.visit(&site.url(), size);
        browser.wait_for("#extent", "2 of 4 games");
        browser.wait_for("#in-play a", "slow");
        assert_eq!(
            (browser.texts("#standings tbody tr").len(), browser.texts("#recent li").len()),
            (2, 2)
        );
        browser.assert_page_is_clean();
        browser.click("#in-play a");
        browser.wait_for(".status", "slow is thinking");
        assert!(
            browser.discs().iter().sum::<usize>() == 12
                && browser.texts("#resign, #stop").is_empty()
        );
        browser.assert_page_is_clean();
    }
    assert_eq!(site.post("games", json!({ "players": ["random", "random"] })).0, 422);
    assert_eq!(site.post("runs/t/orders", json!({ "order": "stop" })).0, 404);
    browser.click(".actions a");
    browser.wait_for("#extent", "2 of 4 games");
    env.write("on", "");
    browser.wait_for("#extent", "4 of 4 games");
    site.running.finish().exits(0);
    browser.assert_page_is_clean();

    let site = WebServer::start(&env, "serve");
    browser.visit(&site.url(), PHONE);
    browser.wait_for("#runs", "Tournament of 2 players");
    browser.click("#runs a");
    browser.wait_for("#recent li", "#3");
    browser.click("#recent a");
    browser.wait_for(".review output", "Turn 9");
    browser.press("body", END);
    assert_eq!(
        browser.texts(".count"),
        [0, 1].map(|seat| env.games("runs/t")[3]["score"][seat].to_string())
    );
    browser.assert_page_is_clean();
}

#[test]
fn the_page_follows_the_browsers_language_and_colours_and_says_why_a_player_cannot_start() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    env.script("dies", "echo no weights >&2; exit 1");
    env.write("players/broken.toml", "command = ['../dies']");
    let site = WebServer::start(&env, "serve");
    let background_red = |scheme: &str| {
        browser.emulate(
            "setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
        browser
            .evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
            .as_u64()
    };
    browser.emulate(
        "setUserAgentOverride",
        json!({ "userAgent": "test", "acceptLanguage": "fr,ja-JP,en" }),
    );
    browser.visit(&site.url(), PHONE);
    browser.choose(&[("white", "smolvlm")]);
    assert_eq!(
        (browser.texts("h1"), browser.evaluate("document.documentElement.lang")),
        (vec!["新しい対局".to_owned()], json!("ja"))
    );
    assert!(background_red("light") > Some(200) && background_red("dark") < Some(50));
    browser.click("#start");
    browser.wait_for(".problem", "hf download");
    browser.log();

    browser.choose(&[("white", "broken")]);
    browser.click("#start");
    browser.wait_for(".game .problem", "no weights");
    browser.wait_for(".game .problem", "aireversi-tour check");
    assert_eq!(env.path("runs").read_dir().unwrap().count(), 0);
    browser.assert_page_is_clean();
}
