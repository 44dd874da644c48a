//! Tests of the main loop of the forge (the tool in which models write programs). A model plans a
//! program, writes it, repairs it until its checks pass, and reviews it. Here a fake model gives
//! the replies in `script`, in order. A repair that makes the program worse is *quarantined*: it is
//! saved, but not used.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::*;
use crate::test_env::*;

const RUN: &str = "run job.toml --out run";

fn bot() -> String {
    reference(PLAYER_CONTRACT, "bot.py")
}

fn losing_bot() -> String {
    edited(&bot(), "max(legal", "min(legal")
}

fn stages(env: &TestEnv) -> Vec<Value> {
    env.events("call").into_iter().map(|call| call["stage"].clone()).collect()
}

#[test]
fn a_flawed_game_is_repaired_and_an_edit_that_duplicates_a_function_is_refused() {
    let Some(env) = TestEnv::for_forge().filter(|_| can_check(TOWER_DEFENSE_CONTRACT)) else {
        return;
    };
    let names = ["index.html", "styles.css", "script.js"];
    let [page, style, script] = names.map(|name| reference(TOWER_DEFENSE_CONTRACT, name));
    // This bug drops every segment of the enemies' path, so that towers can be built on the path.
    let buggy_code = "segments.filter((it) => it.length > 2).some(";
    let copy =
        &script[script.find("function isOnPath").unwrap()..script.find("function build").unwrap()];
    let replies = [
        plan(&names),
        code(&page),
        code(&edited(&style, "  width: 100%;\n", "")),
        code(&edited(&script, "segments.some(", buggy_code)),
        code(&style),
        patch("script.js", "function build(", &format!("{copy}function build(")),
        patch("script.js", "function build(", &format!("{copy}function build(")),
        code(copy),
        json!(APPROVAL),
    ];
    env.job(TOWER_DEFENSE_CONTRACT, "", json!({ "script": replies }));
    let summary = env.run(&format!("{RUN} --json")).exits(0).json();
    assert_eq!((&summary["version"], &summary["checks_passed"]), (&json!(3), &summary["checks"]));
    assert_eq!(names.map(|name| env.read(&format!("run/work/{name}"))), [page, style, script]);
    assert_contains(text(&env.events("refused")[0]["why"]), "second copy");
    // The small file is written again. For the large one, the same refusal twice ends the edits.
    let repairs = ["rewrite styles.css", "repair", "repair", "rewrite functions of script.js"];
    assert_eq!(stages(&env)[4..8], repairs);

    // The layout bug and the logic bug are repaired in separate rounds. Each prompt contains only
    // the failures and the files of its own bug.
    let calls = env.events("call");
    let [layout, logic] = [4, 5].map(|call| text(&calls[call]["prompt"]));
    assert!(
        layout.contains("at 390x844, it is 600x600")
            && layout.contains("styles.css:\n```")
            && !layout.contains("built a tower")
    );
    assert!(logic.contains("built a tower") && !logic.contains("styles.css:\n```"));
    assert!(env.path("run/evidence/1/start-390x844.png").exists());
    assert!(summary["stages"]["repair"]["tokens_per_second"].as_f64() > Some(0.0));
}

#[test]
fn broken_and_worse_versions_are_quarantined_and_the_player_enters_a_match() {
    let Some(env) = TestEnv::for_forge() else { return };
    let severe = json!({ "findings": [{ "file": "bot.py", "problem": "It has no name", "severity": "severe" }], "verdict": "pass" });
    let replies = [
        code("def broken(:\n"),
        code(&losing_bot()),
        code(&edited(&bot(), "max(legal", "max((legal")),
        code(&edited(&bot(), r#"print("ready""#, r#"print("error""#)),
        code(&bot()),
        json!(severe.to_string()),
        code(&edited(&bot(), r#"print("hello""#, r#"print("hello smith""#)),
        json!(APPROVAL),
    ];
    env.job(PLAYER_CONTRACT, "", json!({ "script": replies }));
    env.run(RUN)
        .exits(0)
        .says("version 3 is quarantined")
        .says("aireversi-tour match run/job.toml");
    let rewrite = "rewrite bot.py";
    assert_eq!(stages(&env)[2..], [rewrite, rewrite, rewrite, "review", rewrite, "review"]);
    assert_contains(&env.read("run/quarantine/2/bot.py"), "max((legal");
    assert_contains(&env.read("run/quarantine/3/bot.py"), r#"print("error""#);
    let calls = env.events("call");
    assert_contains(text(&calls[1]["prompt"]), "refused: bot.py has a syntax error: line 1");
    assert_contains(text(&env.events("quarantined")[1]["why"]), "broke this: It answers newgame");
    assert!(!text(&calls[4]["prompt"]).contains("undone"));
    assert_contains(text(&calls[6]["prompt"]), "It has no name");
    let evidence = text(&calls[2]["prompt"]);
    assert_contains(evidence, "expected: `move a8`, because a8 is a corner");
    assert_contains(evidence, "it printed: `move g2`");
    assert_contains(evidence, "legal = ['g1', 'g2', 'h2', 'a7', 'a8', 'f8']");
    env.run("tour check run/job.toml --move 30s").exits(0).says("it calls itself smith");
    env.run("tour match run/job.toml beginner --games 2 --move 30s --out m").exits(0);
    assert_contains(&env.read("m/run.json"), r#""sandbox": true"#);
}

#[test]
fn a_stuck_run_starts_afresh_and_keeps_the_best_version() {
    let Some(env) = TestEnv::for_forge() else { return };
    // The bot is slow to read its next line, so the referee kills it first if it can.
    let refusal = r#"print("error no", flush=True); __import__("time").sleep(0.2)"#;
    let refusing = edited(&bot(), r#"print("ready", flush=True)"#, refusal);
    let worse = edited(&bot(), r#"print("hello", flush=True)"#, "break");
    let commented = |text: &str, number| code(&format!("{text}# {number}\n"));
    let replies = [
        code(&refusing),
        commented(&refusing, 1),
        commented(&refusing, 2),
        code(&worse),
        commented(&worse, 1),
        commented(&worse, 2),
        code(&bot()),
        json!(APPROVAL),
    ];
    env.job(PLAYER_CONTRACT, "rounds = 3", json!({ "script": replies }));
    let summary = env.run(&format!("{RUN} --json")).exits(1).json();
    assert_eq!((&summary["version"], env.read("run/work/bot.py")), (&json!(1), refusing.clone()));
    assert_eq!(stages(&env)[1..], ["rewrite bot.py", "rewrite bot.py", "write bot.py afresh"]);

    env.job(PLAYER_CONTRACT, "", json!({ "script": replies }));
    env.run(RUN).exits(0);
    let prompts =
        Vec::from_iter(env.events("call").iter().map(|it| text(&it["prompt"]).to_owned()));
    assert_contains(&prompts[1], "after it read `newgame reversi black 1`:");
    assert_contains(&prompts[1], "word = 'newgame'");
    assert_eq!(env.events("quarantined")[0]["why"], "it made nothing better");
    assert!(prompts[3].contains("An earlier attempt failed") && !prompts[3].contains("def main"));
    // The new file is repaired twice, and then the better one again.
    assert!(prompts[5].contains(&worse) && prompts[6].contains(&refusing));
}

#[test]
fn a_request_for_edits_says_why_the_last_repair_was_undone() {
    let Some(env) = TestEnv::for_forge() else { return };
    let large =
        format!("def main():\n    return 1\n{}", "# This line adds to the size.\n".repeat(200));
    let useless = patch("bot.py", "return 1", "return 2");
    let replies = [code(&large), useless.clone(), code("def main():\n    return 3\n"), useless];
    env.job(PLAYER_CONTRACT, "rounds = 3", json!({ "script": replies }));
    env.run(RUN).exits(1);
    assert_eq!(stages(&env)[1..], ["repair", "rewrite functions of bot.py", "repair"]);
    assert_contains(text(&env.events("call")[3]["prompt"]), "undone: it made nothing better");
}

#[test]
fn a_fragment_does_not_replace_a_file_even_if_it_fails_in_another_way() {
    let Some(env) = TestEnv::for_forge() else { return };
    let silent = edited(&bot(), r#"print("hello", flush=True)"#, "break");
    env.job(PLAYER_CONTRACT, "rounds = 1", json!({ "script": [code(&silent), "Sorry"] }));
    env.run(RUN).exits(1).says("it dropped most of bot.py").says("(round 1 of 1)");
    assert_eq!(env.read("run/work/bot.py"), silent);
}

#[test]
fn a_repairer_that_argues_at_length_is_stopped_and_asked_again() {
    let Some(env) = TestEnv::for_forge() else { return };
    let argument = String::from_iter((0..1000).map(|step| format!("Wait, is it line {step}? ")));
    let replies = [code(&losing_bot()), json!(argument), code(&bot()), json!(APPROVAL)];
    env.job(PLAYER_CONTRACT, "", json!({ "script": replies, "token_seconds": 0.01 }));
    env.run(RUN).exits(0);
    let calls = env.events("call");
    assert!(text(&calls[1]["reply"]).len() < argument.len());
    assert_contains(text(&calls[2]["prompt"]), "refused: it has a long text and no code block");
}

#[test]
fn a_model_that_only_reasons_is_retried_with_smaller_reasoning_budgets_and_then_given_up_on() {
    let Some(env) = TestEnv::for_forge() else { return };
    let reasoning_only =
        json!({ "content": "", "reasoning_content": "Let me think about corners" });
    env.job(PLAYER_CONTRACT, "", json!({ "script": [reasoning_only, "<think>And edges", reasoning_only, code(&bot()), APPROVAL], "make": "llama" }));
    let result = env.run(RUN).exits(1).says("the writer was given up on after 3 attempts");
    result.says("all reasoning").says("aireversi-forge check run --only files");
    let budgets = env
        .questions("model")
        .into_iter()
        .map(|it| json!([it["max_tokens"], it["thinking_budget_tokens"]]));
    assert_eq!(json!(Vec::from_iter(budgets)), json!([[9216, 1024], [8704, 512], [8192, 0]]));
    assert_eq!(env.events("call")[0]["reasoning"], "Let me think about corners");
    assert!(!env.path("run/job.toml").exists());

    for _ in 0..2 {
        env.run("resume run").exits(0);
    }
    assert_eq!(stages(&env)[3..], ["write bot.py", "review"]);
}

#[test]
fn a_failed_run_names_its_failing_check_and_a_person_can_finish_it() {
    let Some(env) = TestEnv::for_forge() else { return };
    let replies = [code(&losing_bot()), code(&losing_bot()), json!(APPROVAL)];
    env.job(PLAYER_CONTRACT, "rounds = 1\nretries = 0", json!({ "script": replies }));
    let summary = env.run(&format!("{RUN} --json")).exits(1).json();
    let command =
        text(&summary["failing"][0]["reproduce"]).strip_prefix("aireversi-forge ").unwrap();
    env.run(command).exits(1).says("FAILED beats-random").says("and lost ").says("0 of 1 check");

    // Saving a file with a byte order mark and CRLF line endings does not count as an edit.
    let as_notepad_saves = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    env.write("run/work/bot.py", as_notepad_saves(losing_bot()));
    assert_eq!(env.run("resume run --json").exits(1).json(), summary);
    env.write("run/work/bot.py", as_notepad_saves(bot()));
    for _ in 0..2 {
        env.run("resume run").exits(0).says("A person edited bot.py.");
    }
    assert_eq!((env.events("edited_by_person").len(), env.questions("model").len()), (1, 3));
    assert_eq!(
        [1, 2].map(|version| env.read(&format!("run/versions/{version}/bot.py"))),
        [losing_bot(), bot()]
    );
}

#[test]
fn after_a_kill_nothing_is_asked_twice_and_an_edit_in_mid_run_is_kept() {
    let Some(env) = TestEnv::for_forge() else { return };
    // The forge is killed while it waits for the reply `lost`. After it is resumed, it waits for
    // the reply `late`. A person edits the file meanwhile, so the repair in `late` must not be
    // applied.
    let lost = json!("never sent");
    let late = code(&edited(&bot(), "max(legal", "sorted(legal"));
    let replies = [code(&losing_bot()), lost, late, json!(APPROVAL)];
    env.job(PLAYER_CONTRACT, "", json!({ "script": replies, "paced": true }));
    // With `paced`, the fake server answers request number n only when the file `go` holds n or
    // more.
    env.write("go", "1");
    let running = env.start(RUN);
    wait_until("it asks for a repair", || env.questions("model").len() == 2);
    env.run("resume run").exits(2).says("another runner is using");
    running.signal(Signal::KILL);
    running.finish();
    env.assert_no_process_is_left();

    let running = env.start("resume run");
    wait_until("it asks again", || env.questions("model").len() == 3);
    env.write("run/work/bot.py", bot());
    env.write("go", "9");
    running.finish().exits(0);
    assert_eq!(stages(&env), ["write bot.py", "rewrite bot.py", "review"]);
    assert_eq!((env.read("run/work/bot.py"), env.events("checked").len()), (bot(), 2));
}

#[test]
fn the_bundled_and_documented_jobs_are_valid_apart_from_their_missing_models() {
    let env = TestEnv::new();
    env.write("shown.toml", shown_in_manual("toml"));
    for job in [
        env.path("shown.toml"),
        repository("jobs/reversi-player.toml"),
        repository("jobs/score-keeper.toml"),
    ] {
        let result = env.run(&format!("run '{}'", job.display())).exits(2);
        let mut errors = result.stderr.lines().filter_map(|line| line.strip_prefix("error: "));
        assert!(
            errors.all(|it| it.ends_with(".gguf") || it.contains("not on the PATH")),
            "{}",
            result.stderr
        );
    }
    assert!(aireversi_forge::Job::read(&repository("jobs/tower-defense.toml")).is_ok());
    for name in ["run", "resume", "check", "contract", "schema", "completions"] {
        env.run(&format!("{name} --help")).exits(0).says(&format!("  aireversi-forge {name}"));
    }
}

#[test]
fn mistakes_in_a_job_are_shown_with_their_place_before_any_folder_is_made() {
    let Some(env) = TestEnv::for_forge() else { return };
    for (contract, keys, why) in [
        ("tower-defence", "", "did you mean `tower-defense`?"),
        (PLAYER_CONTRACT, "round = 3", "did you mean `rounds`?"),
        (PLAYER_CONTRACT, "context = 4096\nwriter.max_tokens = 4000", "or raise `context`"),
        (PLAYER_CONTRACT, "writer.max_tokens = 20000", "must be from 1 to 14336"),
    ] {
        env.job(contract, keys, json!({}));
        env.run(RUN).exits(2).says(why).says("job.toml:");
    }
    env.write("job.toml", "contract = 'reversi-player'");
    env.run(RUN).exits(2).says("the repairer has no model");
    assert!(!env.path("run").exists());
}
