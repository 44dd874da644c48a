//! Walks through every screen of the live page in Japanese, and checks its language, its use by
//! keyboard and its accessibility.

use std::fs;

use regex_lite::Regex;
use serde_json::json;

use crate::browser::{Browser, ENTER, LAPTOP, PHONE, SIDEWAYS};
use crate::fake::ModelEnv;
use crate::run_list::copy_run;
use crate::site::WebServer;
use crate::test_env::*;

/// Returns the texts and labels that have two English words in a row, a capitalised one, or a bundled
/// player's English name. Commands, technical details and players' output are left out.
const ENGLISH: &str = r"(() => {
    const texts = [document.title];
    for (const element of document.querySelectorAll('body *:not(pre, code, noscript)')) {
        texts.push(...['aria-label', 'title', 'alt', 'placeholder', 'label'].map(it => element.getAttribute(it)));
        texts.push(...[...element.childNodes].map(it => it.data));
    }
    const english = /\b[A-Za-z][a-z]+,? [a-z]{2,}\b|\b(?!Elo|Enter)[A-Z][a-z]{2,}\b|\b(human|beginner|intermediate|random)\b/;
    return texts.filter(it => english.test(it?.replace(/^\d{8}-\S+/, '') ?? ''));
})()";

/// Returns axe's serious and critical faults. In the dark theme, only the colours can differ.
const FAULTS: &str = "axe.run({ resultTypes: ['violations'], ...(matchMedia('(prefers-color-scheme: dark)').matches && { runOnly: ['color-contrast', 'link-in-text-block'] }) })
    .then(found => found.violations.filter(it => ['serious', 'critical'].includes(it.impact))
    .flatMap(it => it.nodes.map(node => `${node.html.slice(0, 200)}: ${node.failureSummary}`)))";

/// Returns the script of axe-core. Without it, the check is reported as skipped, or fails in CI.
fn axe_script() -> Option<String> {
    let path = std::env::var_os("AIREVERSI_AXE");
    if path.is_none() {
        assert!(std::env::var_os("AIREVERSI_CI").is_none(), "AIREVERSI_AXE must be set in CI");
        skip("AIREVERSI_AXE does not name axe.min.js, so accessibility is not checked");
    }
    path.map(|path| fs::read_to_string(path).unwrap())
}

fn has_japanese(text: &str) -> bool {
    text.chars().any(|c| c >= '\u{3000}')
}

#[test]
fn every_text_and_bundled_description_has_a_translation() {
    let files_in = |folder: &str, extension: &'static str| {
        let paths =
            repository(folder).read_dir().into_iter().flatten().map(|it| it.unwrap().path());
        let wanted = paths.filter(move |path| path.extension().is_some_and(|it| it == extension));
        wanted.map(|path| fs::read_to_string(path).unwrap())
    };
    for manifest in files_in("players", "toml") {
        assert!(
            manifest.lines().any(|it| it.starts_with("description_ja") && has_japanese(it)),
            "{manifest}"
        );
    }
    let games = repository("games/src").read_dir().unwrap();
    let games = games.map(|it| format!("games/src/{}/web", it.unwrap().file_name().display()));
    let folders = games.chain(["runner/web/app", "runner/report/page/viewer"].map(String::from));
    // The type checker makes sure that each call has two arguments.
    let literal = r#"("[^"]*"|`[^`]*`)"#;
    let call = Regex::new(&format!(r"\bt\(\s*{literal},\s*{literal}")).unwrap();
    let insertion = Regex::new(r"\$\{[^}]*\}").unwrap();
    let has_word = |text: &str| {
        insertion
            .replace_all(text, "")
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|it| it.len() > 1)
    };
    let mut count = 0;
    for script in folders.flat_map(|folder| files_in(&folder, "js")) {
        for found in call.captures_iter(&script) {
            assert!(!has_word(&found[1]) || has_japanese(&found[2]), "{}", &found[0]);
            count += 1;
        }
    }
    assert!(count > 200, "only {count} texts were found");
}

#[test]
fn every_screen_is_japanese_accessible_and_usable_by_keyboard() {
    let Some(env) = ModelEnv::with(json!({ "replies": ["A1", "D3"] })) else { return };
    let Some(browser) = Browser::start(&env) else { return };
    let axe = axe_script();
    browser.emulate("setUserAgentOverride", json!({ "userAgent": "test", "acceptLanguage": "ja" }));
    let check = |screen: &str| {
        assert_eq!(browser.evaluate(ENGLISH), json!([]), "{screen}");
        browser.log();
        browser.assert_page_is_clean();
        let Some(axe) = &axe else { return };
        if browser.evaluate("'axe' in window") == false {
            browser.evaluate(&format!("(() => {{ {axe} }})()"));
        }
        for scheme in ["dark", "light"] {
            let features = json!([
                { "name": "prefers-color-scheme", "value": scheme },
                { "name": "prefers-reduced-motion", "value": "reduce" },
            ]);
            browser.emulate("setEmulatedMedia", json!({ "features": features }));
            assert_eq!(browser.evaluate(FAULTS), json!([]), "{screen}, {scheme}");
        }
    };
    let has_focus = |selector: &str| {
        let matches = format!("document.activeElement.matches({})", json!(selector));
        wait_until(&format!("{selector} has the focus"), || browser.evaluate(&matches) == true);
    };

    // The bot plays one pair of games at once, and then a move for each line of the file `moves`.
    let wait = r#"[ "$(grep -c newgame "$0.heard")" -le 3 ] || { asked=$((asked + 1)); while [ "$(wc -l < moves)" -lt $asked ]; do sleep 0.02; done; }"#;
    env.bot("slow", &format!("{wait}; {PLAY}"));
    env.write("moves", "");
    env.write("t.toml", "players = ['./slow', 'random']\ngames = 4\nclock.move = '2m'");
    let watched = WebServer::start(&env, "run t.toml --watch --concurrency 1 --out runs/cup/t");
    browser.visit(&watched.url(), PHONE);
    browser.wait_for("#extent", "4 局中 2 局");
    browser.wait_for("#in-play a", "slow");
    assert_eq!(browser.texts("#state"), ["進行中"]);
    check("tournament");
    let [elo, interval, forfeits] =
        ["[data-title=Elo]", ".plotted", "[data-title=反則負け]"].map(|cell| {
            browser.evaluate(&format!("document.querySelector('td{cell}').getBoundingClientRect()"))
        });
    assert!(elo["x"] == interval["x"] && elo["y"].as_f64() < interval["y"].as_f64());
    assert!(forfeits["width"].as_f64() > Some(0.0));
    // A move arrives between the press on a board and its release.
    browser.evaluate("document.querySelector('#in-play a').scrollIntoView()");
    browser.click_slowly("#in-play a", || {
        env.write("moves", "\n");
        wait_until("a redraw waits", || browser.evaluate("Slot.waiting?.size > 0") == true);
    });
    browser.wait_for(".status", "slowが考えています");

    copy_run(&env, "runs/cup/t", "runs/damaged");
    env.write("runs/damaged/run.json", "{");
    env.write("players/keyless.toml", "builtin = 'vision'\n[model]\nurl = 'http://127.0.0.1:1/v1'\nname = 'a'\napi_key_env = 'NO_SUCH_KEY'");
    let site = WebServer::start(&env, "serve");
    browser.visit(&site.url(), LAPTOP);
    browser.wait_for("#runs .state", "進行中");
    browser.wait_for("#runs .why", "壊れています");
    browser.choose(&[("black", "keyless")]);
    browser.wait_for(".not-ready", "環境変数が設定されていません");
    browser.press("#start-text", "f5a1");
    browser.wait_for(".preview .problem", "打てない手");
    check("home");
    watched.running.signal(rustix::process::Signal::KILL);
    browser.press("#search", "cup ランダム");
    browser.wait_for("#listed", "1 件中");
    browser.press("#runs a", ENTER);
    browser.wait_for("#advice", "aireversi-tour resume runs/cup/t");
    assert_eq!(browser.texts("#state"), ["中断中"]);
    has_focus("main");
    browser.evaluate("history.back()");
    browser.wait_for("#listed", "1 件中");

    browser.choose(&[("black", "model"), ("white", "human")]);
    browser.press("#start", ENTER);
    browser.open_squares();
    has_focus(".cells button");
    check("game with a model");
    browser.keys(&format!("c3{ENTER}"));
    browser.wait_for(".strip button + button", "");
    browser.press("#resign", ENTER);
    browser.confirm();
    browser.wait_for(".review", "悪手");
    has_focus(".talk .actions");
    check("review");

    for (game, players, size) in
        [("tetris", json!(["human"]), SIDEWAYS), ("tictactoe", json!(["human", "perfect"]), PHONE)]
    {
        let (_, answer) = site.post("games", json!({ "game": game, "players": players }));
        browser.visit(&format!("{}#/runs/{}/0", site.url(), answer["run"].as_str().unwrap()), size);
        has_focus(&format!(".{game} .play-board *"));
        check(game);
    }
    browser.visit(&format!("{}#/runs/nowhere", site.url()), PHONE);
    browser.wait_for(".problem", "見つかりません");
    check("error");
    for (player, words) in
        [("nobody", "プレイヤーは見つかりません"), ("smolvlm", "ファイルがありません")]
    {
        let start =
            format!("ask('/games', {{ players: ['human', '{player}'] }}).catch(it => it.message)");
        assert_contains(browser.evaluate(&start).as_str().unwrap(), words);
    }
    let translated =
        |text: &str| browser.evaluate(&format!("runnerError({}).message", json!(text)));
    env.script("llama-server", "exit 1");
    let dead = env.run("play model").stderr;
    assert_contains(translated(&dead).as_str().unwrap(), "モデルを起動できません");
    let mut command = env.command(crate::BINARY, "play tiny-vlm");
    let missing =
        env.spawn(command.env("PATH", env.path("nowhere")).env_remove("LLAMA_BIN")).finish().stderr;
    assert_contains(translated(&missing).as_str().unwrap(), "llama.cpp をインストール");
    site.running.signal(rustix::process::Signal::KILL);
    site.running.finish();
    browser.click(".home-link");
    browser.wait_for(".problem", "ランナーが応答しません");
}
