//! Tests of the single games of `serve`, without a browser: orders out of turn, rematches, and
//! models that stay loaded.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::serve::awaits_a_move;
use crate::single_games::AFTER_F5;
use crate::site::WebServer;
use crate::test_env::*;

impl WebServer {
    /// Waits for the person's turn with this number, and plays in it.
    pub fn play(&self, run: &str, turn: usize, square: &str) {
        self.follow(run).find(awaits_a_move).unwrap();
        let order = json!({ "order": "play", "turn": turn, "move": square });
        wait_until("the move is taken", || self.order(run, order.clone()) == true);
    }

    fn refusal(&self, run: &str, order: &str) -> Value {
        self.post(&format!("runs/{run}/orders"), json!({ "order": order, "turn": 0 })).1["refusal"]
            .take()
    }

    fn rematch(&self, run: &str) -> (u16, Value) {
        self.post(&format!("runs/{run}/rematch"), json!({ "swaps": false, "pause": false }))
    }

    /// Lets `model` make one move, and resigns. Returns the game's folder.
    fn short_game(&self, model: &str) -> String {
        let run = self.start_game([model, "human"]);
        self.follow(&run).find(awaits_a_move).unwrap();
        assert_eq!(self.order(&run, json!({ "order": "resign" })), true);
        assert_eq!(self.follow(&run).last().unwrap()["state"], "finished");
        format!("runs/{run}")
    }
}

#[test]
fn a_person_takes_back_or_resigns_at_once_while_the_opponent_thinks() {
    let env = TestEnv::new();
    env.bot(
        "stuck",
        &format!("if [ -e ../on ]; then {PLAY}; else echo >> ../asked; sleep 300; fi"),
    );
    env.write("players/stuck.toml", "command = ['../stuck']\nclock.move = '5m'");
    let wait_for_question =
        |count| wait_until("the bot thinks", || env.read("asked").len() == count);
    let site = WebServer::start(&env, "serve");
    let run = site.start_game(["human", "stuck"]);
    site.follow(&run).find(awaits_a_move).unwrap();
    assert_eq!(site.refusal(&run, "take_back"), "no_move_to_take_back");
    site.play(&run, 0, "f5");
    wait_for_question(1);
    assert_eq!(site.refusal(&run, "hint"), "out_of_turn");
    env.write("on", "");
    assert_eq!(site.refusal(&run, "take_back"), Value::Null);
    site.play(&run, 0, "d3");
    site.follow(&run).find(awaits_a_move).unwrap();
    std::fs::remove_file(env.path("on")).unwrap();
    site.play(&run, 2, "c4");
    wait_for_question(2);
    assert_eq!(site.refusal(&run, "resign"), Value::Null);
    assert!(site.refusal(&run, "stop").is_string());
    assert_eq!(site.follow(&run).last().unwrap()["result"]["winner"], "stuck");
    let game = &env.games(&format!("runs/{run}"))[0];
    assert_eq!((&game["transcript"], &game["end"]), (&json!("d3c3c4"), &json!("resign")));

    let run = site.start_game(["human", "random"]);
    site.follow(&run).find(awaits_a_move).unwrap();
    assert_eq!(site.refusal(&run, "stop"), Value::Null);
    assert_eq!(site.refusal(&run, "resign"), "not_in_play");
    site.running.signal(Signal::INT);
    site.running.finish().exits(130);
    env.assert_no_process_is_left();
}

#[test]
fn a_rematch_keeps_the_start_and_settings_in_brackets_unless_they_may_name_a_file() {
    let env = TestEnv::new();
    let line = format!(
        "play --white human --black 'advanced[depth=3]' --position '{AFTER_F5}' --out runs/saved"
    );
    env.run_with_stdin(&line, "").exits(3);
    env.bot("bot", PLAY);
    env.write("players/mine.toml", "command = ['../bot']");
    env.write("secret", "private words");
    env.run_with_stdin("play 'mine[book=../secret]' --out runs/foreign", "").exits(3);
    std::fs::remove_file(env.path("bot.started")).unwrap();
    let site = WebServer::start(&env, "serve");
    assert_eq!(site.order("saved", json!({ "order": "resume", "pause": false })), true);
    for run in ["saved", site.rematch("saved").1["run"].as_str().unwrap()] {
        let view = site.follow(run).find(awaits_a_move).unwrap();
        assert_eq!(view["now"]["position"], AFTER_F5);
        assert_eq!(view["players"][0]["name"], "advanced[depth=3]");
    }

    assert_eq!(site.rematch("foreign").0, 422);
    for name in [
        "mine[book=net]",
        "mine[book=[1,'../secret']]",
        "mine[a b=1]",
        "tiny-vlm[prompt=secret]",
        "./bot[depth=1]",
    ] {
        let (status, answer) = site.post("games", json!({ "players": ["human", name] }));
        let error = answer["error"].as_str().unwrap_or_default();
        assert!(
            status == 422 && (error.contains("may name a file") || error.contains("no player")),
            "{answer}"
        );
    }
    assert!(!env.path("bot.started").exists());
    site.start_game(["human", "mine[depth=2,attempts=3]"]);

    // Another aid than the rings must not bring the rings.
    let run = site.start_game(["pixel[coordinates=cells]", "human"]);
    let again = site.rematch(&run).1;
    let view = site.follow(again["run"].as_str().unwrap()).next().unwrap();
    assert_eq!(view["players"][0]["view"]["legal_marks"], false);

    let import = |name: &str, bytes: &[u8]| {
        site.post(
            "imports",
            json!({ "game": "reversi", "name": name, "base64": BASE64_STANDARD.encode(bytes) }),
        )
    };
    assert_contains(import("secret", b"").1["error"].as_str().unwrap(), "holds no game");
    assert_contains(
        import("big", &[b' '; (1 << 20) + 1]).1["error"].as_str().unwrap(),
        "limit of 1 MiB",
    );
    assert_eq!(site.post("games", json!({ "players": ["human", "human"], "start": "a1" })).0, 422);
}

#[test]
fn a_model_stays_loaded_until_it_changes_another_is_needed_or_serve_ends() {
    let Some(env) = ModelEnv::with(json!({ "faults": { "4": "crash" } })) else { return };
    env.add_model("other", json!({}));
    let lives = || {
        let describe = |it: &Value| format!("{} {}", it["model"], it["event"]).replace('"', "");
        Vec::from_iter(env.lines("lives").iter().map(describe))
    };
    let site = WebServer::start(&env, "serve");
    let first = site.short_game("model");
    // The server crashes at this game's question, after it has been taken over.
    let second = site.short_game("model");
    let incidents = |run: &str| env.lines(&format!("{run}/incidents.jsonl"));
    assert_contains(incidents(&second)[0]["detail"].as_str().unwrap(), "was still loaded");
    assert_eq!((incidents(&first).len(), &incidents(&second)[2]["event"]), (1, &json!("restart")));
    let has_crash =
        |run: &&String| env.read(&format!("{run}/logs/model.server.log")).contains("GGML_ASSERT");
    assert_eq!([&first, &second].iter().map(has_crash).collect::<Vec<_>>(), [false, true]);
    let questions =
        |run: &str| env.read(&format!("{run}/requests.jsonl")).matches(r#""question""#).count();
    assert_eq!([questions(&first), questions(&second)], [1, 2]);
    assert_eq!(lives(), ["model start"; 2]);

    site.short_game("other");
    env.add_model("other", json!({ "think_seconds": 0 }));
    site.short_game("other");
    site.running.signal(Signal::INT);
    site.running.finish().exits(130);
    assert_eq!(
        lives()[2..],
        ["model stop", "other start", "other stop", "other start", "other stop"]
    );
    env.assert_no_process_is_left();
}

#[test]
fn the_real_tiny_vlm_is_loaded_once_for_two_games_and_unloaded_when_idle_or_orphaned() {
    if !has("llama-server") {
        return;
    }
    let env = TestEnv::new();
    let site = WebServer::start(&env, "serve");
    site.short_game("tiny-vlm");
    let second = site.short_game("tiny-vlm");
    assert_contains(&env.read(&format!("{second}/incidents.jsonl")), "was still loaded");
    assert_eq!(env.games(&second)[0]["turns"][0]["by"], "player");
    site.running.signal(Signal::KILL);
    env.assert_no_process_is_left();

    let site = WebServer::start(&env, "serve --keep-loaded 100ms");
    site.short_game("tiny-vlm");
    wait_until("it is unloaded", || crate::tiny_vlm::server_process(&env).is_none());
}
