//! `run.json`: what a folder is for.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::write_whole;
use crate::mistake::Mistake;
use crate::plan::{Agenda, Limits, Plan, Probe, Shard};

const FORMAT: u32 = 1;
pub(super) const RUN_FILE: &str = "run.json";

#[derive(Serialize, Deserialize)]
struct RunFile {
    format: u32,
    /// The version of aireversi-tour that wrote this.
    version: String,
    started: Timestamp,
    #[serde(default, skip_serializing_if = "Limits::is_unlimited")]
    limits: Limits,
    #[serde(skip_serializing_if = "Option::is_none")]
    tournament: Option<Plan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probe: Option<Probe>,
}

pub fn read_agenda(folder: &Path) -> Result<Agenda, Mistake> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let path = folder.join(RUN_FILE);
    let Versioned { format } = read(&path)?;
    if format != FORMAT {
        let cause = format!(
            "{} has format {format}, and this version reads format {FORMAT}",
            path.display()
        );
        return Err(Mistake::new(cause).fix("upgrade aireversi-tour"));
    }
    let RunFile { tournament, probe, .. } = read(&path)?;
    let agenda = tournament.map(Agenda::Tournament).or(probe.map(Agenda::Probe));
    let agenda = agenda.ok_or_else(|| damaged(&path, "it has no `tournament` and no `probe`"))?;
    agenda.flaw().map_or(Ok(agenda), |flaw| Err(damaged(&path, flaw)))
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Mistake> {
    let file = File::open(path).map_err(|error| {
        let fix = "name a folder that `run`, `match`, `play` or `probe` wrote; by default they are under runs/. For shards, name them all, as DIR/*/";
        Mistake::new(format!("cannot read {}: {error}", path.display())).fix(fix)
    })?;
    serde_json::from_reader(BufReader::new(file)).map_err(|error| damaged(path, error))
}

/// The one tournament or probe that all these folders are of, and the shards among them.
pub fn read_common_agenda(folders: &[PathBuf]) -> Result<(Agenda, Vec<Shard>), Mistake> {
    let (agenda, mut shards) = (read_agenda(&folders[0])?, Vec::new());
    shards.extend(agenda.shard());
    for folder in &folders[1..] {
        let other = read_agenda(folder)?;
        if let Some(difference) = agenda.difference(&other) {
            let (first, other, noun) = (folders[0].display(), folder.display(), agenda.noun());
            let cause =
                format!("{first} and {other} hold different {noun}s: they differ in {difference}");
            return Err(Mistake::new(cause).fix("name each by itself"));
        }
        shards.extend(other.shard());
    }
    Ok((agenda, shards))
}

/// A file that is replaced keeps its limits, and the time at which the run began.
pub(super) fn write_agenda(folder: &Path, agenda: &Agenda) -> anyhow::Result<()> {
    let path = folder.join(RUN_FILE);
    let earlier = path.exists().then(|| read::<RunFile>(&path)).transpose()?;
    let mut run = RunFile {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started: earlier.as_ref().map_or_else(Timestamp::now, |earlier| earlier.started),
        limits: earlier.map(|earlier| earlier.limits).unwrap_or_default(),
        tournament: None,
        probe: None,
    };
    match agenda.clone() {
        Agenda::Tournament(plan) => run.tournament = Some(plan),
        Agenda::Probe(probe) => run.probe = Some(probe),
    }
    write(&path, &run)
}

pub fn read_limits(folder: &Path) -> Result<Limits, Mistake> {
    Ok(read::<RunFile>(&folder.join(RUN_FILE))?.limits)
}

pub fn write_limits(folder: &Path, limits: Limits) -> anyhow::Result<()> {
    let path = folder.join(RUN_FILE);
    let run: RunFile = read(&path)?;
    if run.limits == limits { Ok(()) } else { write(&path, &RunFile { limits, ..run }) }
}

fn write(path: &Path, run: &RunFile) -> anyhow::Result<()> {
    write_whole(path, &(serde_json::to_string_pretty(run)? + "\n"))
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Mistake {
    Mistake::new(format!("{} is damaged: {why}", path.display()))
        .fix("restore it as the runner wrote it")
}
