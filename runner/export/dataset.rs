//! Pictures with their boards and moves, in the imagefolder layout of Hugging Face's `datasets`.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use aireversi_games::{Move, View};
use anyhow::Context;
use serde_json::{Value, json};

use super::each_moment;
use crate::arbiter::By;
use crate::assess::Grades;
use crate::mistake::Mistake;
use crate::plan::Agenda;

const METADATA_FILE: &str = "metadata.jsonl";

/// Writes up to `most` distinct positions, and returns how many, and whether there are more.
pub fn write_dataset(
    (folders, agenda): (&[PathBuf], &Agenda),
    view: View,
    most: usize,
    out: &Path,
) -> anyhow::Result<(usize, bool)> {
    if out.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Mistake::new(format!("{} is not empty", out.display()))
            .fix("name a new folder with --out")
            .into());
    }
    let write = |name: &str, bytes: &[u8]| {
        let path = out.join(name);
        fs::create_dir_all(out)
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))
    };
    let (mut seen, mut rows, mut has_more) =
        (HashSet::new(), BTreeMap::<String, (String, Value)>::new(), false);
    each_moment(folders, agenda, |moment, trial| {
        if matches!(moment.by, Some(By::Opening | By::Pass))
            || has_more
            || !seen.insert(moment.position.to_string())
        {
            return Ok(());
        }
        has_more = rows.len() == most;
        if !has_more {
            let (file, position) = (format!("{:07}.png", rows.len()), moment.position.to_string());
            write(&file, &moment.position.picture(&view).png())?;
            let mut row = json!({
                "file_name": file,
                "board": agenda.game().parse_cells(&position),
                "side": agenda.game().sides()[moment.seat],
                "legal_moves": Vec::from_iter(moment.position.legal_moves().iter().map(|legal| legal.name())),
                "game": trial.map_or(moment.id, |trial| trial.position as u64),
            });
            for (&key, value) in agenda.game().info().facts.iter().zip(moment.position.facts()) {
                row[key] = json!(value);
            }
            if view.choices {
                row["choices"] =
                    json!(Vec::from_iter(moment.position.choices().into_iter().map(Move::name)));
            }
            rows.insert(file, (position, row));
        }
        Ok(())
    })?;
    if rows.is_empty() {
        return Err(Mistake::new(format!("{} holds no position yet", folders[0].display()))
            .fix("`resume` it first")
            .into());
    }
    let mut grades = Grades::beside(&folders[0], agenda.game());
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
