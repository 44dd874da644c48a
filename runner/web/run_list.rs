//! Searches the runs that the page may show, and describes them one page at a time.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::archive::outcome;
use super::live::Problem;
use crate::plan::{PlayerSpec, RunSpec};
use crate::record::{
    is_being_played, read_finished, read_outline, read_run_spec, results_size, written_at,
};
use crate::report::standings;
use crate::schedule::RunSchedule;

const PAGE_SIZE: usize = 50;

/// The page asks separately for the state of a run with more bytes of results than this, so that
/// a large run does not hold up the list.
const MAX_READ_AT_ONCE: u64 = 256 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A run must have each of these in its folder's name, its game, its players or its date.
    words: Vec<String>,
    /// The first page is 0. A page past the end stands for the last one.
    page: usize,
}

/// Returns `RunPage` of `app/types.d.ts`, with the newest run first.
pub fn search(runs: Vec<(String, PathBuf)>, Search { words, page }: Search) -> Value {
    let words = Vec::from_iter(words.iter().map(|word| word.to_lowercase()));
    let zone = TimeZone::system();
    let dated_match = |(name, folder): (String, PathBuf)| {
        let (started, about) = match read_outline(&folder) {
            Some(outline) => (outline.started, outline.names().join(" ")),
            None => (written_at(&folder).unwrap_or_default(), String::new()),
        };
        // The date can also be searched in the forms in which the list shows it.
        let dates = zone.to_datetime(started).strftime("%Y-%m-%d %b %-d, %Y年%-m月%-d日");
        let text = format!("{name} {about} {dates}").to_lowercase();
        words.iter().all(|word| text.contains(word)).then_some((Reverse(started), name, folder))
    };
    let mut found: Vec<_> = runs.into_par_iter().filter_map(dated_match).collect();
    found.sort();
    let page = page.min(found.len().saturating_sub(1) / PAGE_SIZE);
    let skipped = page * PAGE_SIZE;
    let shown = found.par_iter().skip(skipped).take(PAGE_SIZE);
    let runs: Vec<_> =
        shown.map(|(Reverse(started), name, folder)| describe(name, *started, folder)).collect();
    json!({ "runs": runs, "page": page, "skipped": skipped, "count": found.len() })
}

/// Returns `ListedRun` of `app/types.d.ts`.
fn describe(name: &str, started: Timestamp, folder: &Path) -> Value {
    let run_spec = read_run_spec(folder).ok();
    let is_large = run_spec.is_some() && results_size(folder) > MAX_READ_AT_ONCE;
    let mut run = if is_large { json!({}) } else { state(folder) };
    (run["name"], run["started"]) = (json!(name), json!(started));
    if let Some(run_spec) = run_spec {
        run["kind"] = json!(if run_spec.is_one_game() { "game" } else { run_spec.noun() });
        run["game"] = json!(run_spec.game().name());
        run["players"] = run_spec.players().iter().map(PlayerSpec::label).collect();
        run["shard"] = json!(run_spec.shard().map(|shard| shard.to_string()));
    }
    run
}

/// Returns the fields of `ListedRun` that depend on the run's results.
pub fn state(folder: &Path) -> Value {
    read_state(folder)
        .unwrap_or_else(|error| json!({ "state": "damaged", "problem": Problem::of_error(&error) }))
}

fn read_state(folder: &Path) -> anyhow::Result<Value> {
    // The lock is tried first. A run that ends in between is then not taken for a stopped one.
    let is_running = is_being_played(folder);
    let run_spec = read_run_spec(folder)?;
    let mut result = None;
    let (finished, _) = read_finished(folder, &run_spec, |game| {
        result = run_spec.is_one_game().then(|| outcome(game));
    })?;
    let done = finished.count();
    let total = match &run_spec {
        // These runs end as soon as their games are enough.
        RunSpec::Tournament(plan)
            if plan.shard.is_none() && (plan.sprt.is_some() || plan.rating.is_some()) =>
        {
            standings(folder, plan, |_| {})?.planned_games
        }
        _ => RunSchedule::of(&run_spec).total(),
    };
    let (state, problem) = run_state(folder, &run_spec, done >= total, is_running)?;
    Ok(
        json!({ "state": state, "problem": problem, "result": result, "done": done, "total": total }),
    )
}

/// Returns `RunState` of `app/types.d.ts`, with the reason if the run cannot be resumed.
pub fn run_state(
    folder: &Path,
    run_spec: &RunSpec,
    is_complete: bool,
    is_running: bool,
) -> anyhow::Result<(&'static str, Option<Problem>)> {
    if is_complete || is_running {
        return Ok((if is_complete { "finished" } else { "running" }, None));
    }
    let problem = Problem::of_record(folder, run_spec)?;
    Ok((if problem.is_some() { "failed" } else { "stopped" }, problem))
}
