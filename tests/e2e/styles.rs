//! Tests of `[view] style`, which gives the picture of a Reversi board another look.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::test_env::*;

/// Creates the player `seer`, which gets a picture and always answers a1.
fn with_seer(view: &str) -> TestEnv {
    let env = TestEnv::new();
    env.bot_with_warmup("bot", "echo move a1");
    let keys = "command = ['../bot']\nsees = 'image'\nattempts = 1\nclock.move = '30s'";
    env.write("players/seer.toml", format!("{keys}\n[view]\nsize = 128\n{view}"));
    env
}

fn rendered(env: &TestEnv, arguments: &str) -> Vec<u8> {
    env.run(&format!("render {arguments} -o board.png")).exits(0);
    std::fs::read(env.path("board.png")).unwrap()
}

#[test]
fn a_player_gets_the_picture_of_its_style_and_the_results_say_so() {
    let env = with_seer("style = 'wood'");
    let line = "match 'seer[style=photo]' seer --games 2 --openings start --out run";
    env.run(line).exits(0).says("seer[style=photo] [photo").says("seer [wood");
    let heard = env.read("bot.heard");
    for player in ["seer", "'seer[style=photo]'"] {
        let picture = BASE64_STANDARD.encode(rendered(&env, &format!("--player {player}")));
        assert!(heard.contains(&picture), "{player}");
    }
    let pictures = ["default", "wood", "newspaper", "photo"]
        .map(|style| rendered(&env, &format!("--player 'seer[style={style}]'")));
    assert_eq!(pictures[0], rendered(&env, "--player 'pixel[size=128]'"));
    assert_eq!(BTreeSet::from(pictures).len(), 4);
}

#[test]
fn a_probe_varies_the_style_of_every_player_but_pixel() {
    let env = with_seer("");
    env.write(
        "probe.toml",
        "players = ['seer', 'pixel[size=128]']\npositions = 2\nskip = ['read', 'blank']\n\
         grid.style = ['default', 'newspaper']",
    );
    let report = env.run("probe probe.toml --out run --json").exits(0).json();
    let players = report["players"].as_array().unwrap();
    let aids_of = |name: &str| &players.iter().find(|it| it["name"] == name).unwrap()["aids"];
    assert_eq!(players.len(), 3);
    assert_eq!(aids_of("seer style=newspaper"), &json!(["newspaper"]));
    assert_eq!(aids_of("seer style=default"), aids_of("pixel[size=128]"));
    // The default style is left out of the record, as in a run of an earlier version.
    assert_eq!(env.read("run/run.json").matches(r#""style":"#).count(), 1);
}

#[test]
fn a_style_is_refused_or_ignored_where_it_cannot_work() {
    let env = with_seer("style = 'wood'");
    env.run("match 'pixel[style=wood]' random").exits(2).says("only pictures in the default style");
    env.run("match 'seer[style=wod]' random").exits(2).says("did you mean `wood`?");
    env.run("match 'seer[style=wood]' random --game tetris")
        .exits(2)
        .says("the picture of tetris has no setting `style`");
    // A manifest serves every game, so there a game without styles ignores the key.
    let result = env.run("match seer random --game tictactoe --games 2").exits(0);
    assert!(!result.stdout.contains("wood"), "{}", result.stdout);
}
