//! Tests that a saved run keeps its grades, and that no output mixes those of two graders. A grader
//! is one version of the engine that scores the legal moves of a position.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::export::rows;
use crate::fake::WHOLE_GAME;
use crate::migration::{assert_holds, copy_fixture};
use crate::test_env::*;

/// The grader of version 0.1.0, which wrote the fixtures.
const OLD: &str = "v3-d6-e14";
const REGRADED: &str = "so all are graded by the current grader";

/// Scores are raised by this much to mark them as saved ones. No real score is as high.
const MARK: f64 = 1000.0;

fn current() -> String {
    let [version, depth, empties] = aireversi_search::EVALUATOR.revision;
    format!("v{version}-d{depth}-e{empties}")
}

fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Marks the saved grades, and removes those that `is_kept` rejects. Returns the new file.
fn mark_grades(env: &TestEnv, is_kept: impl Fn(&Value) -> bool) -> String {
    let mut text = String::new();
    for mut line in parse_lines(&env.read("run/grades.jsonl")).into_iter().filter(is_kept) {
        for score in line["scores"].as_object_mut().unwrap().values_mut() {
            *score = json!(score.as_f64().unwrap() + MARK);
        }
        text += &format!("{line}\n");
    }
    env.write("run/grades.jsonl", &text);
    text
}

fn is_marked(score: &Value) -> bool {
    score.as_f64().unwrap() > MARK / 2.0
}

/// Asserts that the page names this grader, and that all scores of its replays are by it.
#[track_caller]
fn assert_page_is_by(env: &TestEnv, grader: &str) {
    let page = env.read("run/report.html");
    assert_contains(&page, &format!("grader <code>{grader}</code>"));
    let data = page.split(r#"id="replaySet">"#).nth(1).unwrap().split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let grades = data["grades"].as_object().unwrap().values();
    let scores = grades.flat_map(|grade| grade["scores"].as_object().unwrap().values());
    assert_eq!(BTreeSet::from_iter(scores.map(is_marked)), [grader == OLD].into());
}

/// Asserts that both exports with grades are wholly by this grader, and say so if it is a new one.
#[track_caller]
fn assert_exports_are_by(env: &TestEnv, grader: &str) {
    let csv = env.run("export run --format csv --rows turns").exits(0);
    for row in rows(&csv.stdout) {
        assert_eq!(row["grader"], if row["by"] == "pass" { "" } else { grader });
    }
    let dataset = env.run("export run --format dataset --out boards").exits(0);
    for line in parse_lines(&env.read("boards/metadata.jsonl")) {
        assert_eq!(line["grader"], grader);
        assert_eq!(is_marked(&line["scores"][0]), grader == OLD);
    }
    for export in [csv, dataset] {
        assert_eq!(export.stderr.matches(REGRADED).count(), usize::from(grader != OLD));
    }
}

#[test]
fn a_saved_run_keeps_its_grades_in_every_output() {
    let env = TestEnv::new();
    let mut old = copy_fixture(&env, "graded");
    let report = env.run("report run --json").exits(0);
    // The upper bound of 0.1.0 was 2.96. It is now that of the same 19 losses and one random move's.
    old["players"][0]["playing"]["choice"]["lost"]["high"] = json!(4.1441109946001085);
    // The verdict of 0.1.0 had no level of skill.
    assert_holds(&report.json(), &old, &["verdict"], "graded");
    assert!(report.json()["grader"] == OLD && !report.stderr.contains(REGRADED));

    let saved = mark_grades(&env, |_| true);
    env.run("report run").exits(0);
    assert_page_is_by(&env, OLD);
    assert_exports_are_by(&env, OLD);
    assert_eq!(env.read("run/grades.jsonl"), saved);
}

#[test]
fn the_page_describes_the_method_of_the_grader_that_it_uses() {
    let env = TestEnv::new();
    copy_fixture(&env, "probe");
    env.write("run/grades.jsonl", env.read("run/grades.jsonl").replace("[3,6,14]", "[2,3,9]"));
    assert_eq!(env.run("report run --json").exits(0).json()["grader"], "v2-d3-e9");
    let page = env.read("run/report.html");
    let method = "by a search of 3 plies, and exactly from 9 empty squares";
    assert_eq!([method, " plies, and"].map(|words| page.matches(words).count()), [2, 2]);
}

#[test]
fn an_export_that_needs_more_grades_leaves_the_report_as_it_was() {
    let env = TestEnv::new();
    copy_fixture(&env, "graded");
    // The tables need only the positions in which `pixel` moved.
    let turns = rows(&env.run("export run --format csv --rows turns").exits(0).stdout);
    let own = turns.iter().filter(|row| row["player"] == "pixel");
    let own = Vec::from_iter(own.map(|row| json!(row["board"].replace('.', "-"))));
    let saved = mark_grades(&env, |line| own.contains(&line["position"]));
    let before = env.run("report run --json").exits(0).json();
    assert_exports_are_by(&env, &current());
    assert!(env.read("run/grades.jsonl").starts_with(&saved));

    assert_eq!(env.run("report run --json").exits(0).json(), before);
    assert_page_is_by(&env, OLD);
    assert_contains(&env.read("run/report.html"), "Some scores are missing in 2 games");
}

#[test]
fn an_extended_run_is_graded_wholly_by_the_current_grader() {
    for (fixture, line) in [
        ("graded", "match pixel random --games 4 --openings late.txt"),
        // This also shows that the default probe begins with the positions of version 0.1.0.
        ("probe", "probe pixel random --positions 4"),
    ] {
        let env = TestEnv::new();
        copy_fixture(&env, fixture);
        env.write("late.txt", &WHOLE_GAME[..2 * 42]);
        let saved = mark_grades(&env, |_| true);
        let extended = env.run(&format!("{line} --out run --extend --json")).exits(0);
        assert_eq!(extended.json()["grader"], current());
        assert_eq!(extended.stderr.matches(REGRADED).count(), 1);
        assert_page_is_by(&env, &current());
        assert!(env.read("run/grades.jsonl").starts_with(&saved));

        std::fs::remove_file(env.path("run/grades.jsonl")).unwrap();
        assert_eq!(env.run("report run --json").exits(0).json(), extended.json());
    }
}

#[test]
fn replays_choose_the_grader_of_a_page_that_has_no_other_grades() {
    let env = TestEnv::new();
    copy_fixture(&env, "graded");
    // Only a player with a picture or a model has tables of grades.
    let mut run: Value = serde_json::from_str(&env.read("run/run.json")).unwrap();
    run["tournament"]["players"][0]["view"].take();
    env.write("run/run.json", run.to_string());
    let saved = mark_grades(&env, |_| true);
    assert!(env.run("report run --json").exits(0).json()["grader"].is_null());
    assert_page_is_by(&env, OLD);

    env.write("run/grades.jsonl", saved.split_once('\n').unwrap().1);
    env.run("report run").exits(0).says(REGRADED);
    assert_page_is_by(&env, &current());
}
