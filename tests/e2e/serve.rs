//! Tests of the web server of `serve`, without a browser: which requests it allows, which games it
//! keeps, and how it copes with many viewers.

use std::io::read_to_string;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::fake::ModelEnv;
use crate::site::WebServer;
use crate::test_env::*;

pub fn folders(env: &TestEnv) -> Vec<String> {
    let entries = env.path("runs").read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

pub fn awaits_a_move(view: &Value) -> bool {
    view["question"]["open_moves"][0].is_string()
}

#[test]
fn it_listens_on_loopback_and_refuses_other_sites() {
    let env = TestEnv::new();
    let site = WebServer::start(&env, "serve");
    let host = &site.host;
    let port = site.host.strip_prefix("127.0.0.1:").unwrap();
    let new_game = r#"{"players": ["random", "random"]}"#;
    for headers in [
        format!("Host: evil.example:{port}"),
        format!("Host: localhost.evil.example:{port}"),
        format!("Host: evil.example@{host}"),
        "X-No-Host: 1".to_owned(),
        format!("Host: {host}\r\nOrigin: http://evil.example"),
        format!("Host: {host}\r\nOrigin: http://127.0.0.1:1"),
        format!("Host: {host}\r\nOrigin: null"),
        format!("Host: {host}\r\nSec-Fetch-Site: cross-site"),
    ] {
        assert_eq!(site.ask("GET /api/home", Some(&headers), "").0, 403, "{headers}");
        assert_eq!(site.ask("POST /api/games", Some(&headers), new_game).0, 403, "{headers}");
    }
    let form = format!("Host: {host}\r\nContent-Type: text/plain");
    assert_eq!(site.ask("POST /api/games", Some(&form), new_game).0, 415);
    assert!(!env.path("runs").exists());
    let same_site = format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}");
    assert_eq!(site.ask("POST /api/games", Some(&same_site), new_game).0, 200);
    env.run(&format!("serve --no-browser --port {port}")).exits(2).says("give another --port");
}

#[test]
fn on_another_address_it_serves_only_visitors_who_came_by_the_printed_link() {
    let env = TestEnv::new();
    let token_of = |site: &WebServer| {
        let token =
            || Some(site.running.output().split_once("/?token=")?.1.split_once('\n')?.0.to_owned());
        wait_until("it prints its link", || token().is_some());
        token().unwrap()
    };
    let site = WebServer::start(&env, "serve --listen 0.0.0.0");
    let token = token_of(&site);
    let other = token_of(&WebServer::start(&env, "serve --listen 0.0.0.0"));
    assert!(token.len() == 32 && token != other);
    let first_visit = read_to_string(site.send(&format!("GET /?token={token}"), None, "")).unwrap();
    assert_contains(&first_visit, "location: /\r\n");
    assert_contains(&first_visit, "HttpOnly");
    let cookie = first_visit.split_once("set-cookie: ").unwrap().1.split_once(';').unwrap().0;
    let with = |cookie: &str| format!("Host: {}\r\nCookie: theme=é; {cookie}", site.host);
    let new_game = r#"{"players": ["random", "random"]}"#;
    for wrong in [String::new(), cookie.replace(&token, ""), cookie.replace(&token, &other)] {
        for request in ["GET /", "GET /?token=", &format!("GET /?token={other}"), "GET /api/home"] {
            assert_eq!(site.ask(request, Some(&with(&wrong)), "").0, 403, "{request}");
        }
        assert_eq!(site.ask("POST /api/games", Some(&with(&wrong)), new_game).0, 403);
    }
    assert!(!env.path("runs").exists());
    assert_eq!(site.ask("POST /api/games", Some(&with(cookie)), new_game).0, 200);
}

#[test]
fn it_starts_only_players_known_by_name() {
    let env = TestEnv::new();
    env.bot("bot", PLAY);
    env.write("loose.toml", "command = ['./bot']");
    env.run_with_stdin("play --black human --white ./bot --out runs/saved", "quit\n").exits(3);
    std::fs::remove_file(env.path("bot.started")).unwrap();
    let site = WebServer::start(&env, "serve");
    for name in ["./bot", "bot", "loose.toml", "../loose", env.path("bot").to_str().unwrap()] {
        let (status, answer) = site.post("games", json!({ "players": ["random", name] }));
        assert!(
            status == 422 && answer["error"].as_str().unwrap().contains("there is no player"),
            "{answer}"
        );
    }
    let (status, _) = site.post("runs/saved/orders", json!({ "order": "resume", "pause": false }));
    assert!(status == 422 && !env.path("bot.started").exists());
}

#[test]
fn it_serves_nothing_outside_the_runs_folder() {
    let env = TestEnv::new();
    for out in ["private", "runs/open"] {
        env.run(&format!("play --black pixel --white random --out {out}")).exits(0);
    }
    env.write("runs/open/report.html", "<script>planted</script>");
    let picture = env.games("private")[0]["turns"][0]["image"].as_str().unwrap().to_owned();
    symlink(env.path("private"), env.path("runs/linked")).unwrap();
    symlink(env.path("private").join(&picture), env.path("runs/open/images/ab.png")).unwrap();
    env.run_with_stdin("play --out runs/saved", "f5\nquit\n").exits(3);
    std::fs::rename(env.path("runs/saved/journal/0.jsonl"), env.path("moves")).unwrap();
    symlink(env.path("moves"), env.path("runs/saved/journal/0.jsonl")).unwrap();
    let site = WebServer::start(&env, "serve");
    assert_eq!(site.post("runs/saved/orders", json!({ "order": "resume", "pause": false })).0, 404);
    assert_eq!(site.ask(&format!("GET /runs/open/{picture}"), None, "").0, 200);
    for path in [
        format!("/runs/..%2Fprivate/{picture}"),
        format!("/runs/../private/{picture}"),
        format!("/runs/linked/{picture}"),
        "/runs/linked/report".to_owned(),
        "/runs/open/images/ab.png".to_owned(),
        "/runs/open/images/..%2Frun.json".to_owned(),
        "/runs/open/run.json".to_owned(),
    ] {
        assert_eq!(site.ask(&format!("GET {path}"), None, "").0, 404, "{path}");
    }
    assert!(site.follow("..%2Fprivate").all(|view| view["error"].is_string()));
    let (status, leaderboard) = site.ask("GET /leaderboard", None, "");
    assert_eq!(status, 200);
    assert_contains(&leaderboard, "<h2>Standings</h2>");
    assert!(!leaderboard.contains("linked"));
    let (status, page) = site.ask("GET /runs/open/report", None, "");
    assert!(status == 200 && page.contains("pixel against random") && !page.contains("planted"));
    let (_, list) = site.post("runs", json!({ "words": [], "page": 0 }));
    assert!(list["count"] == 1 && list["runs"][0]["name"] == "open", "{list}");
}

#[test]
fn a_move_counts_once_and_a_stopped_game_resumes_where_it_stood() {
    let env = TestEnv::new();
    let site = WebServer::start(&env, "serve");
    let run = site.start_game(["human", "human"]);
    let play = |site: &WebServer, turn: u32, square: &str| {
        site.follow(&run).find(awaits_a_move).unwrap();
        site.order(&run, json!({ "order": "play", "turn": turn, "move": square }))
    };
    let taken =
        [play(&site, 0, "a1"), play(&site, 0, "f5"), play(&site, 0, "d6"), play(&site, 1, "d6")];
    assert_eq!(taken, [false, true, false, true]);
    site.follow(&run).find(awaits_a_move).unwrap();
    site.running.signal(Signal::INT);
    site.running.finish().exits(130);

    let site = WebServer::start(&env, "serve");
    assert_eq!(site.follow(&run).last().unwrap()["state"], "stopped");
    assert_eq!(site.order(&run, json!({ "order": "resume", "pause": false })), true);
    assert_eq!(play(&site, 2, "c3"), true);
    assert_eq!(site.order(&run, json!({ "order": "resign" })), true);
    assert_eq!(site.follow(&run).last().unwrap()["result"]["winner"], "human");
    assert_eq!(env.games(&format!("runs/{run}"))[0]["transcript"], "f5d6c3");
    wait_until("its report is written", || env.path(&format!("runs/{run}/report.html")).exists());
}

#[test]
fn a_stopped_game_shows_its_pictures_although_another_version_named_them() {
    let env = TestEnv::new();
    let site = WebServer::start(&env, "serve");
    let run = site.start_game(["pixel", "human"]);
    site.follow(&run).find(awaits_a_move).unwrap();
    site.running.signal(Signal::INT);
    site.running.finish().exits(130);
    let images = env.path(&format!("runs/{run}/images"));
    let picture = images.read_dir().unwrap().next().unwrap().unwrap().path();
    // Another version of the program could have saved the picture under another name.
    std::fs::rename(&picture, images.join("0.png")).unwrap();

    let site = WebServer::start(&env, "serve");
    let view = site.follow(&run).last().unwrap();
    let shown = images.join(view["frames"][0]["picture"].as_str().unwrap());
    assert!(std::fs::read(shown).unwrap() == std::fs::read(images.join("0.png")).unwrap());
}

#[test]
fn a_rematch_has_the_same_players_each_with_its_own_aids() {
    let env = TestEnv::new();
    // An aid is a hint that is drawn in a player's picture, such as rings on the legal moves. A
    // player with that aid has `[rings]` after its name.
    env.write("players/pixel-2.toml", "extends = 'pixel'\nview.legal_marks = true");
    let site = WebServer::start(&env, "serve");
    for (second, labels) in
        [("pixel-2", ["pixel-2 [rings]", "pixel"]), ("pixel", ["pixel", "pixel-2"])]
    {
        let run = site.start_game(["pixel", second]);
        let (_, again) =
            site.post(&format!("runs/{run}/rematch"), json!({ "swaps": true, "pause": false }));
        let view = site.follow(again["run"].as_str().unwrap()).last().unwrap();
        assert_eq!([0, 1].map(|seat| view["players"][seat]["label"].clone()), labels);
    }
}

#[test]
fn the_keep_option_removes_only_old_one_off_games_that_are_not_in_play() {
    let env = TestEnv::new();
    let site = WebServer::start(&env, "serve --keep 2");
    let in_play = site.start_game(["human", "random"]);
    env.run("match random beginner --games 2").exits(0);
    env.run("play --black random --white beginner --out runs/00000000-named").exits(0);
    let spared = folders(&env);
    let mut played = Vec::new();
    for _ in 0..3 {
        played.push(site.start_game(["random", "beginner"]));
        site.follow(played.last().unwrap()).last();
    }
    assert!(played.is_sorted() && spared.contains(&in_play));
    wait_until("the oldest is gone", || folders(&env) == [&spared[..], &played[1..]].concat());
    wait_until("the last has its report", || {
        env.path(&format!("runs/{}/report.html", played[2])).exists()
    });
    env.run("play --black random --white beginner --keep 1").exits(0);
    let left = folders(&env);
    assert!(left[..3] == spared && left.len() == 4 && left[3] > played[2], "{left:?}");
    site.order(&in_play, json!({ "order": "stop" }));
    site.running.signal(Signal::INT);
    site.running.finish();
    assert_eq!(folders(&env), left, "a game that was just saved is the newest");
}

#[test]
fn a_hundred_viewers_are_served_and_stalled_ones_hold_nothing_up() {
    // The replies are far larger than the buffers of a socket.
    let reply = format!("{} A1", "I am thinking about it. ".repeat(4000));
    let Some(env) = ModelEnv::with(json!({ "replies": [reply], "paced": true })) else { return };
    // With `paced`, the fake model server answers only as many questions about a board as the
    // number in the file `go`.
    env.write("go", "1");
    let site = WebServer::start(&env, "serve");
    let run = site.start_game(["model", "random"]);
    let stall = |_| site.send(&format!("GET /api/runs/{run}/games/0"), None, "");
    let mut stalled = Vec::from_iter((0..20).map(stall));
    let before = peak_memory(site.running.child.id()).unwrap();
    env.write("go", "999");
    wait_until("the game has ended", || env.games(&format!("runs/{run}")).len() == 1);
    // These viewers are a whole game behind, which is the worst case.
    stalled.extend((0..20).map(stall));
    let frames = site.follow(&run).map(|view| view["frames"].as_array().unwrap().len());
    let turns = env.games(&format!("runs/{run}"))[0]["turns"].as_array().unwrap().len();
    assert_eq!(frames.sum::<usize>(), turns + 1);
    let replies_mb = env.read(&format!("runs/{run}/games.jsonl")).len() as u64 >> 20;
    let grown = peak_memory(site.running.child.id()).unwrap() - before;
    println!("the server grew by {grown} MB");
    assert!(
        replies_mb >= 10 && grown < replies_mb * stalled.len() as u64 / 2,
        "{grown} MB for {replies_mb} MB of replies"
    );

    let run = site.start_game(["human", "random"]);
    let mut viewers = Vec::from_iter((0..100).map(|_| site.follow(&run)));
    assert!(viewers.iter_mut().all(|views| views.any(|view| awaits_a_move(&view))));
    site.order(&run, json!({ "order": "play", "turn": 0, "move": "f5" }));
    assert!(viewers.iter_mut().all(|views| views.any(|view| view["frames"][0]["move"] == "f5")));
    site.order(&run, json!({ "order": "resign" }));
    assert!(viewers.into_iter().all(|views| views.last().unwrap()["result"]["end"] == "resign"));
    site.running.signal(Signal::TERM);
    site.running.finish().exits(130);
    env.assert_no_process_is_left();
}

#[test]
fn it_opens_the_browser_at_its_address() {
    let env = TestEnv::new();
    env.script("browser", r#"echo "$1" > opened"#);
    let serving =
        env.spawn(env.command(BINARY, "serve --port 0").env("BROWSER", env.path("browser")));
    wait_until("the browser is opened", || env.read("opened").ends_with('\n'));
    wait_until("the address is printed", || serving.output().contains(env.read("opened").trim()));
    env.run("match random beginner --port 1").exits(2).says("add --watch");
}
