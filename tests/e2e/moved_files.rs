//! Tests that a run survives when its folder, or the project folder around it, is moved, deleted or
//! damaged.

use std::fs;

use rustix::process::Signal;

use crate::test_env::*;

fn run_in(env: &TestEnv, folder: &str, line: &str) -> RunResult {
    env.spawn(env.command(BINARY, line).current_dir(env.path(folder))).finish()
}

#[test]
fn a_renamed_or_copied_project_resumes_and_extends() {
    let line = "match bot random --move 30s --out runs/first";
    for relocate in ["mv old new", "cp -r old new", "cp -r old new && echo 2 > old/net.bin"] {
        let env = TestEnv::new();
        env.bot("old/engine", PLAY);
        env.write("old/net.bin", "1");
        env.write("old/players/bot.toml", "command = ['sh', '../engine', '--net=../net.bin']");
        run_in(&env, "old", &format!("{line} --games 2")).exits(0);
        env.spawn(env.command("sh", "-c").arg(relocate)).finish().exits(0);
        env.write("new/runs/first/games.jsonl", "");
        let starts_of_original = env.read("old/engine.started");
        env.run("resume new/runs/first").exits(0);
        assert_eq!(env.read("old/engine.started"), starts_of_original);
        run_in(&env, "new", &format!("{line} --games 4 --extend")).exits(0);
        assert_eq!(env.ends("new/runs/first"), ["finished"; 4]);

        fs::rename(env.path("new"), env.path("newer")).unwrap();
        let _ = fs::remove_dir_all(env.path("old"));
        env.write("newer/net.bin", "3");
        env.write("newer/runs/first/games.jsonl", "");
        env.run("resume newer/runs/first").exits(2).says("net.bin has changed");
    }
}

/// Starts a match whose second game waits until the file `continue` exists.
fn start_paused_match(env: &TestEnv) -> Running {
    let pause = "if [ -s run/games.jsonl ]; then touch paused; until [ -e continue ]; do sleep 0.01; done; fi";
    env.bot("bot", &format!("{pause}; echo thinking >&2; {PLAY}"));
    let running = env.start("match ./bot pixel --games 4 --concurrency 1 --move 1h --out run");
    wait_until("the second game has begun", || env.path("paused").exists());
    running
}

#[test]
fn a_run_follows_its_folder_when_that_is_renamed() {
    let env = TestEnv::new();
    let running = start_paused_match(&env);
    fs::rename(env.path("run"), env.path("renamed")).unwrap();
    env.write("continue", "");
    running.finish().exits(0).says("renamed, with report.html");
    assert!(!env.path("run").exists() && env.path("renamed/report.html").exists());
    for game in env.games("renamed") {
        let mut images =
            game["turns"].as_array().unwrap().iter().flat_map(|it| it["image"].as_str());
        assert!(images.all(|image| env.path("renamed").join(image).exists()));
    }
}

#[test]
fn the_games_of_a_deleted_folder_are_saved_in_a_new_one() {
    let env = TestEnv::new();
    let running = start_paused_match(&env);
    let first = env.games("run").remove(0);
    fs::remove_dir_all(env.path("run")).unwrap();
    env.write("continue", "");
    let result = running.finish().exits(1).says("was deleted");
    let recovered = result.stderr.split_whitespace().last().unwrap();
    env.run(&format!("resume {recovered}")).exits(0);
    assert!(!env.path("run").exists());
    assert_eq!((env.games(recovered).len(), &env.games(recovered)[0]), (4, &first));
}

#[test]
fn sighup_stops_the_run_and_writes_the_report_except_under_nohup() {
    let env = TestEnv::new();
    let running = start_paused_match(&env);
    running.signal(Signal::HUP);
    running.finish().exits(130).says("1 of 4 games");
    assert!(env.path("run/report.html").exists());

    fs::remove_file(env.path("paused")).unwrap();
    let running = env.spawn(env.command("nohup", "").args([BINARY, "resume", "run"]));
    wait_until("the second game has begun again", || env.path("paused").exists());
    running.signal(Signal::HUP);
    env.write("continue", "");
    running.finish().exits(0);
}

#[test]
fn damaged_pictures_are_drawn_again() {
    let env = TestEnv::new();
    env.run("match pixel random --games 2 --out games").exits(0);
    env.run("probe pixel --positions 3 --out trials").exits(0);
    for (command, run) in [("report", "games"), ("resume", "games"), ("report", "trials")] {
        let files = env.path(run).join("images").read_dir().unwrap().map(|it| it.unwrap().path());
        let pictures = Vec::from_iter(files.map(|file| (fs::read(&file).unwrap(), file)));
        for (index, (png, file)) in pictures.iter().enumerate() {
            fs::write(file, [&png[..0], &png[..50], &vec![0; png.len()]][index % 3]).unwrap();
        }
        env.run(&format!("{command} {run}")).exits(0).says("drawn again");
        assert!(pictures.iter().all(|(png, file)| fs::read(file).unwrap() == *png));
    }
    let count = || env.path("games/images").read_dir().unwrap().count();
    let before = count();
    fs::remove_dir_all(env.path("games/images")).unwrap();
    env.run("report games").exits(0);
    assert_eq!(count(), before);
}
