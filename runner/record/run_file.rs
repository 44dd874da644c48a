//! `run.json`: what a folder is for.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::write_whole;
use crate::mistake::Mistake;
use crate::plan::{Agenda, Plan, Probe, Shard};

const FORMAT: u32 = 1;
pub(super) const RUN_FILE: &str = "run.json";

#[derive(Serialize, Deserialize)]
struct RunFile {
    format: u32,
    /// The version of aireversi-tour that wrote this.
    version: String,
    started: Timestamp,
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

/// A file that is replaced passes on when the run began.
pub(super) fn write_agenda(folder: &Path, agenda: &Agenda) -> anyhow::Result<()> {
    let path = folder.join(RUN_FILE);
    let started = if path.exists() { read::<RunFile>(&path)?.started } else { Timestamp::now() };
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let (tournament, probe) = match agenda.clone() {
        Agenda::Tournament(plan) => (Some(plan), None),
        Agenda::Probe(probe) => (None, Some(probe)),
    };
    let run = RunFile { format: FORMAT, version, started, tournament, probe };
    write_whole(&path, &(serde_json::to_string_pretty(&run)? + "\n"))
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Mistake {
    Mistake::new(format!("{} is damaged: {why}", path.display()))
        .fix("restore it as the runner wrote it")
}
