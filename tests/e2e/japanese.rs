//! Tests of reports and leaderboards in Japanese, and of the links from their figures to replays.

use serde_json::json;

use crate::browser::{Browser, END, LAPTOP, PHONE};
use crate::fake::ModelEnv;
use crate::test_env::*;

/// The names of players, files and units, which a Japanese page shows as they are.
const NAMES: &str = "aireversi tour Elo nElo LOS LLR SPRT JSON UTC Dellacherie ms incidents jsonl \
    random beginner intermediate advanced expert master champion strongest stacker pixel column \
    model crasher tetris ladder depth";

/// Returns the page's text and labels, without commands, players' output and quoted records.
const SHOWN_TEXT: &str = "(() => {
    const page = document.querySelector('#page').cloneNode(true);
    page.innerHTML = page.innerHTML.replace(/記録は「.*?」/g, '');
    page.querySelectorAll('code, pre, noscript, [lang=en]').forEach(it => it.remove());
    const texts = [document.title];
    for (const element of page.querySelectorAll('*')) {
        texts.push(...['aria-label', 'title', 'alt', 'data-title'].map(it => element.getAttribute(it)));
        texts.push(...[...element.childNodes].map(it => it.data));
    }
    return texts.join('\\n');
})()";

fn japanese_browser(env: &TestEnv) -> Option<Browser> {
    let browser = Browser::start(env)?;
    browser.emulate("setUserAgentOverride", json!({ "userAgent": "test", "acceptLanguage": "ja" }));
    Some(browser)
}

#[track_caller]
fn assert_is_japanese(browser: &Browser, expected: &str) {
    assert_eq!(browser.evaluate("document.documentElement.lang"), "ja");
    let text = browser.evaluate(SHOWN_TEXT);
    let text = text.as_str().unwrap();
    assert_contains(text, expected);
    let is_english = |word: &str| word.len() > 1 && !NAMES.split(' ').any(|name| name == word);
    let has_english = |line: &&str| line.split(|c: char| !c.is_ascii_alphabetic()).any(is_english);
    assert_eq!(Vec::from_iter(text.lines().filter(has_english)), [""; 0]);
    browser.assert_page_is_clean();
}

#[test]
fn no_english_is_left_in_any_kind_of_report() {
    let Some(env) = ModelEnv::with(json!({
        "replies": ["D3"], "reading": "black: A1\nwhite: none", "faults": { "3": "empty" }
    })) else {
        return;
    };
    let Some(browser) = japanese_browser(&env) else { return };
    env.bot("crash.sh", "exit 1");
    env.write("players/crasher.toml", "command = ['../crash.sh']");
    let late = "games = 2\nopenings = 'late.txt'";
    env.write("all.toml", format!("players = ['random', 'beginner', 'crasher']\n{late}"));
    env.write(
        "solo.toml",
        "game = 'tetris'\nplayers = ['random', 'stacker']\ngames = 3\nmax_pieces = 20",
    );
    let sprt = "match beginner random --sprt 0,50 --games 4 --openings late.txt";
    let runs = [
        ("all", "run all.toml", "異常終了で"),
        ("sprt", sprt, "random に対する beginner のリード"),
        ("ladder", "rate beginner --games 4", "beginner-2 のレーティングは"),
        ("tetris", "run solo.toml", "ミノの順番は全員同じです"),
        ("probe", "probe model pixel --positions 10 --diagnose", "最初につまずくのは"),
    ];
    for (folder, command, expected) in runs {
        env.run(&format!("{command} --out {folder}"));
        browser.open(&env.path(&format!("{folder}/report.html")), PHONE);
        assert_is_japanese(&browser, expected);
        browser.press(".viewer", END);
        assert_is_japanese(&browser, expected);
    }
    env.run("leaderboard all tetris probe").exits(0);
    browser.open(&env.path("leaderboard/leaderboard.html"), PHONE);
    assert_is_japanese(&browser, "テトリスには対戦相手がいない");
    browser.click(".languages [lang=en]");
    assert_eq!(browser.texts("html:lang(en) h1"), ["Leaderboard"]);
}

#[test]
fn a_figure_leads_to_its_positions_which_keep_their_numbers() {
    let env = TestEnv::new();
    let Some(browser) = Browser::start(&env) else { return };
    env.run("probe random pixel --positions 4 --out run").exits(0);
    let trials = env.read("run/trials.jsonl");
    let is_unfinished =
        |line: &str| line.contains(r#""player":"pixel","task":"read","position":1,"#);
    let kept = trials.split_inclusive('\n').filter(|line| !is_unfinished(line));
    env.write("run/trials.jsonl", String::from_iter(kept));
    env.run("report run").exits(0);
    browser.open(&env.path("run/report.html"), LAPTOP);
    browser.click("#reading-the-board a");
    assert_eq!(browser.texts("option:checked"), ["pixel: reading the board"]);
    browser.click("button[aria-label=Forward]");
    assert_eq!(browser.texts(".controls output"), ["Position 3"]);
    browser.click("#finding-a-legal-move a");
    assert_eq!(browser.texts("option:checked"), ["random: finding a move"]);
    assert_eq!(browser.texts(".controls output"), ["Position 3"]);
}
