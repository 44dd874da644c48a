//! Tests the contracts of the forge (the tool in which models write programs). A contract lists a
//! program's requirements, and has an automatic check for each. A known good program, the
//! *reference*, must pass every check. Each check must fail on its *mutant*, which is a copy of the
//! reference with a deliberate bug. In the names of the tests, "the game" is the web page that the
//! tower defense contract asks for.

use std::collections::BTreeMap;
use std::fs;

use crate::harness::*;
use crate::test_env::*;

/// Returns the edits that make the mutant of each check, by the check's id. An edit is `[file, old
/// text, new text]`, or `[file]` to delete the file.
fn mutants(contract: &str) -> BTreeMap<String, Vec<Vec<String>>> {
    toml::from_str(
        &fs::read_to_string(repository(&format!("tests/mutants/{contract}.toml"))).unwrap(),
    )
    .unwrap()
}

fn passes_its_reference(contract: &str) -> TestEnv {
    let env = TestEnv::new();
    env.copy_reference(contract, "code");
    let result = env
        .run(&format!("check code --contract {contract} --evidence seen --json"))
        .exits(0)
        .json();
    let mut ids =
        Vec::from_iter(result["checks"].as_array().unwrap().iter().map(|it| text(&it["id"])));
    ids.sort();
    assert!(mutants(contract).keys().eq(ids), "each check has one mutant");
    env
}

/// Asserts that each mutant fails its check. The mutants are split into `parts` shares so that they
/// can run in parallel, and this call tests share number `part`.
fn fails_on_its_mutants(contract: &str, part: usize, parts: usize) {
    let mut survivors = Vec::new();
    for (id, edits) in mutants(contract).into_iter().skip(part).step_by(parts) {
        let env = TestEnv::new();
        env.copy_reference(contract, "code");
        for edit in edits {
            let file = format!("code/{}", edit[0]);
            match &edit[1..] {
                [old, new] => env.write(&file, edited(&env.read(&file), old, new)),
                _ => fs::remove_file(env.path(&file)).unwrap(),
            }
        }
        let result =
            env.run(&format!("check code --contract {contract} --only {id} --json")).json();
        println!("{}", result["checks"][0]);
        survivors.extend((result["checks"][0]["status"] != "failed").then_some(id));
    }
    assert_eq!(survivors, [""; 0]);
}

#[test]
fn the_reference_game_passes_every_check_and_screenshots_are_saved() {
    if can_check(TOWER_DEFENSE_CONTRACT) {
        let env = passes_its_reference(TOWER_DEFENSE_CONTRACT);
        assert!(mutants(TOWER_DEFENSE_CONTRACT).len() >= 38);
        for name in ["start-390x844", "fight-1280x720", "over-1280x720"] {
            assert!(
                fs::read(env.path(&format!("seen/{name}.png"))).unwrap().starts_with(b"\x89PNG")
            );
        }
        env.assert_no_process_is_left();
    }
}

#[test]
fn each_check_of_the_game_fails_on_its_mutant() {
    if can_check(TOWER_DEFENSE_CONTRACT) {
        std::thread::scope(|scope| {
            (0..2).for_each(|part| {
                _ = scope.spawn(move || fails_on_its_mutants(TOWER_DEFENSE_CONTRACT, part, 2))
            })
        });
    }
}

#[test]
fn the_reference_player_passes_every_check_and_each_fails_on_its_mutant() {
    if can_check(PLAYER_CONTRACT) {
        passes_its_reference(PLAYER_CONTRACT);
        fails_on_its_mutants(PLAYER_CONTRACT, 0, 1);
    }
}

#[test]
fn the_reference_score_keeper_passes_every_check_and_each_fails_on_its_mutant() {
    if can_check("score-keeper") {
        passes_its_reference("score-keeper");
        fails_on_its_mutants("score-keeper", 0, 1);
    }
}

#[test]
fn the_example_contract_in_the_manual_works_and_mistakes_in_it_are_reported() {
    let env = TestEnv::new();
    let contract = shown_in_manual("toml\nbrief");
    let script = shown_in_manual("js");
    for (file, shown) in [("contract.toml", &contract), ("checks.js", &script)] {
        let bundled = fs::read_to_string(repository(&format!("contracts/score-keeper/{file}")));
        assert!(bundled.unwrap().starts_with(shown), "{file}");
    }
    env.write("own/checks.js", script);
    env.write("own/c.toml", contract.replace("= \"page\"", "= \"pages\""));
    env.run("contract own/c.toml")
        .exits(2)
        .says(r#"category = "pages""#)
        .says("the check `starts` has the category `pages`, which is not in [routes]");
    env.write("own/c.toml", contract.replace("index.html\" = ", "../index.html\" = "));
    env.run("contract own/c.toml").exits(2).says("not a plain file name");
    env.write("own/c.toml", contract.replace("index.html", "page.html"));
    env.run("contract own/c.toml").exits(2).says("the checks load index.html");
    env.write("own/contract.toml", &contract);
    env.run("contract own").exits(0);
    env.write("own/c.toml", contract);
    env.run("contract own/c.toml").exits(0).says("- Both scores start at 0");
    if !can_check(TOWER_DEFENSE_CONTRACT) {
        return;
    }
    let check = || env.run("check code --contract own/c.toml");
    env.write("code/index.html", "<p id=home>0<p id=away>0<p id=result>");
    check().exits(0);
    env.write("code/index.html", "<p id=home>1</p><script>\n  mend(1);\n</script>");
    check()
        .exits(1)
        .says("mend is not defined, at index.html:2:3, in the line `mend(1);`")
        .says(r#"should show "0", but shows "1""#);
    env.write("code/index.html", "Sure! I would be glad to help.");
    check().exits(1).says("it has no HTML tag");
    for (script, why) in [
        ("CHECKS.start = () => {}", "defines the check `starts`"),
        ("}", "is broken"),
        ("CHECKS.starts = () => pres()", "is broken: pres is not defined"),
    ] {
        env.write("own/checks.js", script);
        check().exits(2).says(why);
    }
}

#[test]
fn a_syntax_error_quotes_its_line() {
    for (contract, file) in [(PLAYER_CONTRACT, "bot.py"), (TOWER_DEFENSE_CONTRACT, "script.js")] {
        if can_check(contract) {
            let env = TestEnv::new();
            env.copy_reference(contract, "code");
            env.write(&format!("code/{file}"), "a = 1\né = = 2\n");
            env.run(&format!("check code --contract {contract} --only syntax"))
                .exits(1)
                .says("in the line `é = = 2`");
        }
    }
}

#[test]
fn a_mistake_in_a_contract_for_a_player_is_named() {
    let Some(env) = TestEnv::for_forge() else { return };
    let contract =
        fs::read_to_string(repository("contracts/reversi-player/contract.toml")).unwrap();
    env.copy_reference(PLAYER_CONTRACT, "code");
    for (old, new, exit, message) in [
        (r#"["check", "#, r#"["chek", "#, 2, "`chek {player} --json` is not valid"),
        (r#""{player}", "--json"]"#, r#""{player}"]"#, 2, "add --json"),
        ("/steps/0/passed", "steps/0/passed", 2, r#"write "/steps/0/passed""#),
        ("/steps/0/passed", "/steps/0/pased", 1, r#""passed":true"#),
        (r#"0/passed", is = true"#, r#"0/passed", is = "true""#, 1, r#"and "true" was expected"#),
        (r#"needs = ["greets"]"#, r#"needs = ["grets"]"#, 2, "needs `grets`"),
        (r#""python3", "bot.py""#, r#""python3", "bt.py""#, 2, "bt.py is not in [files]"),
    ] {
        env.write("c.toml", edited(&contract, old, new));
        env.run("check code --contract c.toml --only greets").exits(exit).says(message);
    }
}

#[test]
fn a_restart_button_may_cover_the_canvas_once_the_game_is_over() {
    if can_check(TOWER_DEFENSE_CONTRACT) {
        let env = TestEnv::new();
        env.copy_reference(TOWER_DEFENSE_CONTRACT, "code");
        let cover = "body:has(#game-over:not([hidden])) #restart { position: fixed; inset: 0 }";
        env.write("code/styles.css", env.read("code/styles.css") + cover);
        env.run("check code --contract tower-defense --only game-over-holds,restart").exits(0);
    }
}
