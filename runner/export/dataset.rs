//! Exports pictures with their boards and moves, in the imagefolder layout of Hugging Face's
//! `datasets` library.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use aireversi_games::{Move, View};
use anyhow::Context;
use serde_json::{Value, json};

use super::each_step;
use crate::arbiter::MoveSource;
use crate::assess::Grades;
use crate::diagnostic::Diagnostic;
use crate::plan::RunSpec;

const METADATA_FILE: &str = "metadata.jsonl";

/// Writes up to `max_positions` distinct positions. Returns the number written, and whether the
/// record has more.
pub fn write_dataset(
    folders: &[PathBuf],
    run_spec: &RunSpec,
    view: View,
    max_positions: usize,
    out: &Path,
) -> anyhow::Result<(usize, bool)> {
    if out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Diagnostic::new(format!("{} is not empty", out.display()))
            .fix("name a new folder with --out")
            .into());
    }
    let write = |name: &str, bytes: &[u8]| {
        let path = out.join(name);
        fs::create_dir_all(out)
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    let mut seen = HashSet::new();
    let mut rows = BTreeMap::<String, (String, Value)>::new();
    let mut has_more = false;
    each_step(folders, run_spec, |step, trial| {
        if matches!(step.by, Some(MoveSource::Opening | MoveSource::Pass))
            || has_more
            || !seen.insert(step.position.to_string())
        {
            return Ok(());
        }
        has_more = rows.len() == max_positions;
        if !has_more {
            let file = format!("{:07}.png", rows.len());
            let position = step.position.to_string();
            write(&file, &step.position.picture(&view).png())?;
            let mut row = json!({
                "file_name": file,
                "board": run_spec.game().parse_cells(&position),
                "side": run_spec.game().sides()[step.seat],
                "legal_moves": Vec::from_iter(step.position.legal_moves().iter().map(|legal| legal.name())),
                "game": trial.map_or(step.id, |trial| trial.position as u64),
            });
            for (&key, value) in run_spec.game().info().facts.iter().zip(step.position.facts()) {
                row[key] = json!(value);
            }
            if view.choices {
                row["choices"] =
                    json!(Vec::from_iter(step.position.choices().into_iter().map(Move::name)));
            }
            rows.insert(file, (position, row));
        }
        Ok(())
    })?;
    if rows.is_empty() {
        return Err(Diagnostic::new(format!("{} holds no position yet", folders[0].display()))
            .fix("`resume` it first")
            .into());
    }
    let mut grades = Grades::load(&folders[0], run_spec.game());
    grades.add(rows.values().map(|(position, _)| position.clone()));
    let lines = rows.values_mut().map(|(position, row)| {
        let grade = grades.get(position).context("a position has no grade")?;
        let legal = row["legal_moves"].as_array().into_iter().flatten().filter_map(Value::as_str);
        row["scores"] = json!(Vec::from_iter(legal.map(|name| grade.scores.get(name))));
        (row["best_move"], row["exact"]) = (json!(grade.best().0), json!(grade.exact));
        Ok(format!("{row}\n"))
    });
    write(METADATA_FILE, lines.collect::<anyhow::Result<String>>()?.as_bytes())?;
    Ok((rows.len(), has_more))
}
