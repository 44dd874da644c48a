//! Tests of the list of runs that `serve` gives to its page.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::site::WebServer;
use crate::test_env::*;

fn search(site: &WebServer, words: &str, page: usize) -> Value {
    site.post("runs", json!({ "words": Vec::from_iter(words.split(' ')), "page": page })).1
}

pub fn copy_run(env: &TestEnv, from: &str, to: &str) {
    for file in ["run.json", "games.jsonl"] {
        env.write(&format!("{to}/{file}"), env.read(&format!("{from}/{file}")));
    }
}

#[test]
fn every_run_is_found_with_its_start_and_its_state() {
    let env = TestEnv::new();
    env.run("play --black random --white beginner --out private").exits(0);
    env.run("match random intermediate --games 4 --shard 1/2 --out runs/cup/one").exits(0);
    env.run("match random beginner --games 300 --out runs/large").exits(0);
    env.run_with_stdin("play --out runs/cup/saved", "f5\nquit\n").exits(3);
    for name in (0..110).map(|it| format!("copy-{it}")).chain(["spec", "line"].map(String::from)) {
        copy_run(&env, "private", &format!("runs/{name}"));
    }
    env.write("runs/spec/run.json", "{");
    env.write("runs/line/games.jsonl", "nonsense\n");
    symlink(env.path(""), env.path("runs/out")).unwrap();
    symlink(env.path("private"), env.path("runs/cup/linked")).unwrap();
    let site = WebServer::start(&env, "serve");
    let only = |words: &str| {
        let mut found = search(&site, words, 0);
        assert_eq!(found["count"], 1, "{found}");
        found["runs"][0].take()
    };

    let pages = (0..3).flat_map(|page| search(&site, "", page)["runs"].as_array().unwrap().clone());
    let names = std::collections::HashSet::<_>::from_iter(pages.map(|run| run["name"].to_string()));
    assert_eq!((names.len(), &search(&site, "", 99)["page"]), (115, &json!(2)));
    let original: Value = serde_json::from_str(&env.read("private/run.json")).unwrap();
    assert_eq!(only("COPY-109 beginner reversi")["started"], original["started"]);
    for (name, why) in [("spec", "run.json is damaged"), ("line", "games.jsonl:1 is damaged")] {
        assert_eq!(only(name)["state"], "damaged");
        assert_contains(only(name)["problem"]["text"].as_str().unwrap(), why);
    }
    let shard = only("cup intermediate random");
    assert!(shard["name"] == "cup/one" && shard["shard"] == "1/2" && shard["state"] == "finished");
    assert!(only("large")["state"].is_null());
    assert_contains(&site.ask("GET /api/runs/large/state", None, "").1, "finished");

    assert_eq!(only("saved")["state"], "stopped");
    assert_eq!(site.order("cup%2Fsaved", json!({ "order": "resume", "pause": false })), true);
    assert_eq!(only("saved")["state"], "running");
    assert_eq!(site.order("cup%2Fsaved", json!({ "order": "stop" })), true);

    for name in ["out%2Fprivate", "cup%2Flinked", "cup%2F..%2F..%2Fprivate", "cup%2F.%2Fone"] {
        assert_eq!(site.ask(&format!("GET /api/runs/{name}/state"), None, "").0, 404, "{name}");
    }
    std::fs::remove_dir_all(env.path("runs/large")).unwrap();
    let (status, leaderboard) = site.ask("GET /leaderboard", None, "");
    assert!(status == 200 && leaderboard.contains("intermediate"), "{leaderboard}");
}

#[test]
fn a_run_that_failed_for_good_is_not_offered_for_resuming() {
    let Some(env) = ModelEnv::with(json!({ "thinks": [5000, 0] })) else { return };
    env.add_to_manifest("[options]\nmax_tokens = 20");
    env.run("play --black model --white random --out runs/game").exits(1).says("all cut off");
    let site = WebServer::start(&env, "serve");
    assert_eq!(search(&site, "", 0)["runs"][0]["state"], "failed");
    assert_eq!(site.follow("game").last().unwrap()["problem"]["kind"], "cut_off");
    // The runner goes on with a model that names a move before it is cut off.
    let journal = env.read("runs/game/journal/0.jsonl");
    env.write(
        "runs/game/journal/0.jsonl",
        journal.replace(r#""unreadable":"empty""#, r#""move":"a1""#),
    );
    assert_eq!(search(&site, "", 0)["runs"][0]["state"], "stopped");
}
