//! Tests of the game screen and of the form for a new game, in a real browser. Several checks share
//! one browser, because it is slow to start.

use serde_json::json;

use crate::browser::{Browser, ENTER, LAPTOP, LEFT, PHONE, SIDEWAYS, Size};
use crate::fake::{ModelEnv, WHOLE_GAME};
use crate::serve::folders;
use crate::single_games::{AFTER_F5, WIPEOUT, one_per_line};
use crate::site::WebServer;
use crate::test_env::*;

const ESCAPE: &str = "\u{e00c}";

struct Page<'a> {
    env: &'a TestEnv,
    browser: Browser,
    site: WebServer,
}

impl<'a> Page<'a> {
    fn start(env: &'a TestEnv) -> Option<Self> {
        let browser = Browser::start(env)?;
        let features = json!([{ "name": "prefers-reduced-motion", "value": "reduce" }]);
        browser.emulate("setEmulatedMedia", json!({ "features": features }));
        Some(Self { env, browser, site: WebServer::start(env, "serve") })
    }

    fn open(&self, path: &str, size: Size) {
        self.browser.visit("about:blank", size);
        self.browser.visit(&format!("{}{path}", self.site.url()), size);
    }

    /// Starts a game without the form, and shows it. Returns the name of its folder.
    fn open_game(&self, request: serde_json::Value, size: Size) -> String {
        let run = self.site.post("games", request).1["run"].as_str().unwrap().to_owned();
        self.open(&format!("#/runs/{run}/0"), size);
        run
    }

    fn is(&self, expression: &str) -> bool {
        self.browser.evaluate(expression) == true
    }

    #[track_caller]
    fn wait_for_discs(&self, discs: [usize; 2]) {
        wait_until("the discs are there", || {
            self.browser.discs() == discs && !self.browser.squares(".legal").is_empty()
        });
    }
}

#[test]
fn a_game_is_played_with_help_reviewed_and_played_on() {
    let env = TestEnv::new();
    let Some(page) = Page::start(&env) else { return };
    the_keyboard_alone_takes_back_and_takes_hints(&page);
    a_mistake_is_retried(&page);
    a_pasted_or_dropped_game_is_reviewed_and_played_on(&page);
    the_report_of_a_game_leads_to_its_mistakes(&page);
}

fn the_keyboard_alone_takes_back_and_takes_hints(page @ Page { browser, env, .. }: &Page) {
    page.open_game(json!({ "players": ["human", "beginner"] }), LAPTOP);
    browser.open_squares();
    browser.keys("u");
    browser.wait_for(".notice", "You have no move to take back.");
    browser.keys(&format!("f5{ENTER}"));
    page.wait_for_discs([3, 3]);
    browser.wait_for("#announcer[aria-live]", "Black 3, White 3");
    browser.keys("?");
    browser.wait_for("#announcer", "Hint: ");
    page.wait_for_discs([3, 3]);
    assert_eq!(browser.squares(".scored"), browser.squares(".legal"));
    assert!(page.is("document.querySelector('.cells .best').ariaLabel.endsWith(', best')"));
    browser.keys("?");
    assert!(browser.squares(".scored").is_empty());
    browser.keys(&format!("{}{ENTER}", browser.squares(".legal")[0]));
    wait_until("two more discs are down", || browser.discs().iter().sum::<usize>() == 8);
    browser.keys("u");
    page.wait_for_discs([3, 3]);
    browser.reload();
    page.wait_for_discs([3, 3]);
    browser.click("#take-back");
    page.wait_for_discs([2, 2]);
    browser.wait_for(".status", "Not rated: 2 take-backs and 1 hint.");
    browser.assert_page_is_clean();
    browser.click("#resign");
    browser.confirm();
    browser.wait_for(".status", "The counts only show the board");
    browser.wait_for(".status", "Not rated");
    assert_eq!(browser.shown_game(env)["help"], json!({ "take_backs": 2, "hints": 1 }));
}

fn a_mistake_is_retried(page @ Page { browser, env, site }: &Page) {
    let run = page.open_game(json!({ "players": ["human", "human"] }), PHONE);
    for turn in 0..WIPEOUT.len() / 2 {
        site.play(&run, turn, &WIPEOUT[2 * turn..][..2]);
    }
    browser.wait_for(".status", "includes the 51 empty squares");
    let review = env.run(&format!("review runs/{run} --player white --json")).exits(0).json();
    let white = &review["players"][0];
    let [played, best] = ["move", "best"].map(|key| white["worst"][0][key].as_str().unwrap());
    browser.wait_for(".losses b", &format!("{:.1}", white["all"]["mean"].as_f64().unwrap()));
    browser.wait_for(".mistakes li", &format!("{} is better", best.to_uppercase()));
    assert_eq!(browser.texts(".graph .mistake").len(), browser.texts(".mistakes li").len());
    browser.keys(LEFT);
    assert_eq!(browser.squares(".chosen"), ["f4"]);
    browser.assert_page_is_clean();

    browser.click(".mistakes:last-child .retry-button");
    assert!(page.is("!document.querySelector('.review').checkVisibility()"));
    assert_eq!(browser.squares(".scored"), [played]);
    for (square, words) in
        [("a1", "not a legal move"), (played, "the move of the game"), (best, "is the best move")]
    {
        browser.keys(&format!("{square}{ENTER}"));
        browser.wait_for("#verdict", words);
    }
    assert_eq!(browser.squares(".scored"), browser.squares(".legal"));
    browser.assert_page_is_clean();
    browser.keys(ESCAPE);
    assert!(page.is("document.activeElement.matches('.retry-button')"));

    let discs = browser.discs();
    browser.click("#play-on");
    browser.wait_for(".status", "Your move, as White");
    page.wait_for_discs(discs);
}

fn a_pasted_or_dropped_game_is_reviewed_and_played_on(page @ Page { browser, .. }: &Page) {
    page.open("", LAPTOP);
    browser.choose(&[("black", "human"), ("white", "human")]);
    browser.press("#start-text", "f5f5");
    browser.wait_for(".preview .problem", "is illegal");
    browser.click("#start");
    browser.wait_for(".problem", "Correct or clear");
    browser.log();
    browser.click("#clear-start");
    browser.press("#start-text", AFTER_F5);
    browser.wait_for(".preview", "White is to move");
    browser.assert_page_is_clean();
    browser.click("#start");
    page.wait_for_discs([4, 1]);
    browser.play("d6");
    browser.click("#copy");
    browser.wait_for(".copied", "Copied");
    assert_eq!(
        browser.evaluate("document.querySelector('.copied input').value"),
        format!("{AFTER_F5} d6")
    );
    browser.click("#resign");
    browser.confirm();
    browser.wait_for("#rematch", "");
    browser.click("#rematch");
    page.wait_for_discs([4, 1]);

    page.open("", PHONE);
    browser.wait_for("#start", "");
    let drop = |text: &str| {
        browser.evaluate(&format!(
            "(data => (data.items.add(new File([{text}], 'games.pgn')), document.body.dispatchEvent(
                new DragEvent('drop', {{ dataTransfer: data, bubbles: true }}))))(new DataTransfer())"
        ))
    };
    drop("'x'.repeat(2 << 20)");
    browser.wait_for(".preview .problem", "limit of 1 MiB");
    let game = |black, moves| format!("[Black \"{black}\"]\n[White \"Ann\"]\n{moves}\n\n");
    drop(&json!(game("Bo", "f5 d6") + &game("<i>Cy</i>", &one_per_line(WHOLE_GAME))).to_string());
    browser.wait_for(".preview", "After 2 moves");
    browser.click("#start-game option:last-child");
    browser.wait_for(".preview", "This game is over");
    browser.assert_page_is_clean();
    browser.click("#review-start");
    browser.reload();
    browser.wait_for(".summary h2", "Worst moves: <i>Cy</i>");
    assert_eq!(browser.texts(".mistakes li").len(), 6);
    browser.click(".mistake-link");
    let discs = browser.discs();
    browser.assert_page_is_clean();
    browser.click("#play-on");
    browser.wait_for(".preview", "is to move");
    browser.click("#start");
    page.wait_for_discs(discs);
}

fn the_report_of_a_game_leads_to_its_mistakes(Page { browser, env, .. }: &Page) {
    env.run("play --black random --white beginner --out one").exits(0);
    browser.open(&env.path("one/report.html"), PHONE);
    browser.keys("\u{e014}");
    assert_eq!(browser.texts(".controls output"), ["Turn 2"]);
    browser.click(".mistake-link");
    browser.wait_for(".judgement", "Loses ");
    browser.assert_page_is_clean();
}

#[test]
fn no_press_is_doubled_or_lost_and_errors_are_plain() {
    let env = TestEnv::new();
    let Some(page) = Page::start(&env) else { return };
    a_double_click_starts_one_game_and_the_board_fits_sideways(&page);
    a_tetris_piece_drops_once_by_mouse_touch_and_key(&page);
    errors_are_shown_in_words_and_stay(&page);
}

fn a_double_click_starts_one_game_and_the_board_fits_sideways(
    page @ Page { browser, env, .. }: &Page,
) {
    page.open("", LAPTOP);
    browser.wait_for("#start", "");
    browser.tap("#start", "mouse", 2);
    page.wait_for_discs([2, 2]);
    browser.tap("#stop", "mouse", 2);
    browser.wait_for("#go-on", "");
    browser.tap("#go-on", "mouse", 2);
    page.wait_for_discs([2, 2]);
    assert!(browser.texts(".problem").is_empty());
    for (button, games) in [("#rematch", 2), ("#swap", 3)] {
        browser.click("#resign");
        browser.confirm();
        browser.wait_for(button, "");
        browser.tap(button, "mouse", 2);
        browser.wait_for(".status", "Your move");
        assert_eq!(folders(env).len(), games);
    }
    for size in [PHONE, SIDEWAYS] {
        page.open(&format!("#/runs/{}/0", folders(env)[2]), size);
        browser.open_squares();
        assert!(page.is(
            "document.querySelector('.playboard').getBoundingClientRect().bottom <= innerHeight"
        ));
        assert!(page.is("[...document.querySelectorAll('.seat b')].every(it => it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight + 1)"));
        browser.assert_page_is_clean();
    }
}

fn a_tetris_piece_drops_once_by_mouse_touch_and_key(page @ Page { browser, .. }: &Page) {
    page.open_game(json!({ "game": "tetris", "players": ["human"] }), LAPTOP);
    let wait_for_piece = |piece: u32| {
        browser.wait_for(".status", &format!("Place piece {piece} /"));
        browser.wait_for(".ghost", "");
    };
    wait_for_piece(1);
    browser.tap(".shaft", "mouse", 2);
    wait_for_piece(2);
    browser.click("#resign");
    browser.dismiss();
    browser.keys("0 ");
    wait_for_piece(3);
    browser.click("#hint");
    browser.wait_for(".well .score", "");
    wait_for_piece(3);
    browser.keys("0 ");
    wait_for_piece(4);
    // The mouse rests on the well, while the keys have moved the piece away from it.
    browser.evaluate("document.querySelector('.shaft').addEventListener('pointermove', it => it.stopImmediatePropagation(), true)");
    browser.keys("0");
    browser.tap(".shaft", "mouse", 1);
    wait_for_piece(5);
    // The keys put the piece where the finger then lands.
    browser.keys("6");
    browser.tap(".shaft", "touch", 2);
    wait_for_piece(6);
    browser.click("#take-back");
    wait_for_piece(5);
    browser.click("#resign");
    browser.confirm();
    browser.wait_for(".status", "4 pieces");
    browser.wait_for(".retry-button", "");
    browser.click(".retry-button");
    browser.keys(" ");
    wait_until("the try is judged", || {
        page.is("document.querySelector('#verdict').className !== ''")
    });
    browser.assert_page_is_clean();
}

fn errors_are_shown_in_words_and_stay(page @ Page { browser, env, .. }: &Page) {
    env.write("players/gone.toml", "extends = 'random'");
    env.run_with_stdin("play gone --out runs/stopped", "f5\n").exits(3);
    std::fs::remove_file(env.path("players/gone.toml")).unwrap();
    page.open("#/runs/stopped/0", LAPTOP);
    browser.wait_for("#go-on", "");
    browser.click("#go-on");
    browser.wait_for(".problem", "there is no player `gone`");
    // A stopped game is fetched again and again. The message must outlast that.
    let fetches = || browser.evaluate("performance.getEntriesByType('resource').length");
    let before = fetches();
    wait_until("the game is fetched again", || fetches() != before);
    assert_eq!(browser.texts(".problem").len(), 1);

    let run = page.open_game(json!({ "players": ["human", "random"] }), LAPTOP);
    browser.open_squares();
    std::fs::remove_dir_all(env.path(&format!("runs/{run}"))).unwrap();
    browser.click(".cells [data-square=f5]");
    browser.wait_for(".status", "was deleted");
    for path in ["#/runs/nowhere/0", "runs/nowhere/report"] {
        page.open(path, PHONE);
        browser.wait_for(".problem", "may have been deleted");
        assert!(!browser.texts("main")[0].contains('{'));
    }
}

#[test]
fn a_models_forfeit_outage_and_settings_are_shown_in_words() {
    let behaviour = json!({ "replies": ["A1"], "faults": { "3": "empty" }, "paced": true });
    let Some(env) = ModelEnv::with(behaviour) else { return };
    env.write("players/strict.toml", "extends = 'model'\nattempts = 2\non_failure = 'forfeit'");
    env.write("go", "2");
    let Some(page) = Page::start(&env) else { return };
    let browser = &page.browser;
    page.open("", LAPTOP);
    browser.choose(&[("black", "strict")]);
    assert!(page.is("aid.checked"));
    browser.click("#aid");
    browser.choose(&[("black", "model"), ("black", "strict"), ("white", "human")]);
    assert!(!page.is("aid.checked"));
    browser.click("#start");
    browser.wait_for(".model-panel h3", "attempt 2");
    browser.click(".attempts summary");
    env.write("go", "99");
    browser.wait_for(".model-panel h3", "forfeits the game");
    browser.wait_for(".review", "");
    assert_eq!(browser.texts(".model-panel details[open] summary"), ["Prompt"]);
    assert_eq!(browser.texts(".strip small"), ["forfeit"]);
    assert_eq!(browser.texts(".trouble details:not([open]) summary"), ["Technical details"]);
    browser.reload();
    browser.wait_for(".server", "1 restart");
    browser.assert_page_is_clean();

    env.write("model.gguf", "{}");
    let server = env.serve();
    page.open_game(json!({ "players": ["human", "model"] }), PHONE);
    browser.open_squares();
    assert_eq!(browser.texts(".server .tag"), ["server ready"]);
    drop(server);
    browser.play("f5");
    browser.wait_for(".advice", "Check that the server is running");
    browser.assert_page_is_clean();
    browser.click("#take-back");
    page.wait_for_discs([2, 2]);
    let facts = "drawAttempt({ verdict: 'legal', random: true }, 0).textContent";
    assert_contains(browser.evaluate(facts).as_str().unwrap(), "a random move, as this level");
}
