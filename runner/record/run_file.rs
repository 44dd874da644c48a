//! Reads and writes `run.json`, which describes the tournament or probe (a run that asks players
//! about fixed positions) that a run folder holds.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::write_atomically;
use crate::diagnostic::Diagnostic;
use crate::plan::{Limits, ProbeSpec, RunSpec, Shard, TournamentSpec};

/// The newest format. A run is saved in format 1 unless it uses something that format 2 added.
const FORMAT: u32 = 2;
pub(super) const RUN_FILE: &str = "run.json";

#[derive(Serialize, Deserialize)]
struct RunFile {
    format: u32,
    /// The version of aireversi-tour that wrote this.
    version: String,
    started: Timestamp,
    /// The limits on what the run may spend, in dollars and in tokens.
    #[serde(default, skip_serializing_if = "Limits::is_unlimited")]
    limits: Limits,
    /// The size of the run before each `--extend`: a tournament's `games` setting, or a probe's
    /// number of positions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extended_from: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tournament: Option<TournamentSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    probe: Option<ProbeSpec>,
}

impl RunFile {
    /// Returns the number that `--extend` raises.
    fn size(&self) -> u64 {
        let positions = self.probe.as_ref().map_or(0, |probe| probe.positions.len() as u64);
        self.tournament.as_ref().map_or(positions, |plan| plan.games)
    }
}

pub fn read_run_spec(folder: &Path) -> Result<RunSpec, Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let path = folder.join(RUN_FILE);
    let Versioned { format } = read(&path)?;
    if !(1..=FORMAT).contains(&format) {
        let cause = format!(
            "{} has format {format}, and this version reads formats up to {FORMAT}",
            path.display()
        );
        return Err(Diagnostic::new(cause).fix("upgrade aireversi-tour"));
    }
    let RunFile { tournament, probe, .. } = read(&path)?;
    let run_spec = tournament.map(RunSpec::Tournament).or(probe.map(RunSpec::Probe));
    let mut run_spec =
        run_spec.ok_or_else(|| damaged(&path, "it has no `tournament` and no `probe`"))?;
    run_spec.mark_unequal_clocks();
    run_spec
        .validation_error()
        .map_or(Ok(run_spec), |validation_error| Err(damaged(&path, validation_error)))
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Diagnostic> {
    let file = File::open(path).map_err(|error| {
        let fix = "name a folder that `run`, `match`, `play` or `probe` wrote; by default they are under runs/. For shards, name them all, as DIR/*/";
        Diagnostic::new(format!("cannot read {}: {error}", path.display())).fix(fix)
    })?;
    serde_json::from_reader(BufReader::new(file)).map_err(|error| damaged(path, error))
}

/// Returns the tournament or probe that all the folders share, and the shards (parts of a split
/// tournament) that they hold. Returns an error if the folders hold different runs.
pub fn read_common_run_spec(folders: &[PathBuf]) -> Result<(RunSpec, Vec<Shard>), Diagnostic> {
    let run_spec = read_run_spec(&folders[0])?;
    let mut shards = Vec::new();
    shards.extend(run_spec.shard());
    for folder in &folders[1..] {
        let other = read_run_spec(folder)?;
        // If the project was moved between the two runs, their paths differ. So runs that differ
        // are compared again, with their paths updated to the project's current place.
        let difference_here = |_| {
            let here = |it: &RunSpec| it.clone().relocated(folder);
            here(&run_spec).difference(&here(&other))
        };
        if let Some(difference) = run_spec.difference(&other).and_then(difference_here) {
            let first = folders[0].display();
            let other = folder.display();
            let noun = run_spec.noun();
            let cause =
                format!("{first} and {other} hold different {noun}s: they differ in {difference}");
            return Err(Diagnostic::new(cause).fix("give each folder in a separate command"));
        }
        shards.extend(other.shard());
    }
    Ok((run_spec, shards))
}

/// Writes `run.json`. If the file already exists, its limits and start time are kept, and any
/// growth of the run is recorded as an extension.
pub(super) fn write_run_spec(folder: &Path, run_spec: &RunSpec) -> anyhow::Result<()> {
    let path = folder.join(RUN_FILE);
    let earlier = path.exists().then(|| read::<RunFile>(&path)).transpose()?;
    let mut run = RunFile {
        format: format_of(run_spec),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started: earlier.as_ref().map_or_else(Timestamp::now, |earlier| earlier.started),
        limits: earlier.as_ref().map(|earlier| earlier.limits).unwrap_or_default(),
        extended_from: Vec::new(),
        tournament: None,
        probe: None,
    };
    match run_spec.clone() {
        RunSpec::Tournament(plan) => run.tournament = Some(plan),
        RunSpec::Probe(probe) => run.probe = Some(probe),
    }
    if let Some(earlier) = earlier {
        let outgrown = Some(earlier.size()).filter(|&size| size < run.size());
        run.extended_from = earlier.extended_from.into_iter().chain(outgrown).collect();
    }
    write(&path, &run)
}

/// Returns the oldest format that can hold the run. An older version then refuses exactly the runs
/// that it would misread.
fn format_of(run_spec: &RunSpec) -> u32 {
    let has_new_settings = match run_spec {
        RunSpec::Tournament(plan) => plan.rating.is_some(),
        RunSpec::Probe(probe) => probe.own_positions || probe.is_diagnosis(),
    };
    if has_new_settings || !run_spec.earlier_sizes().is_empty() { 2 } else { 1 }
}

/// The few parts of `run.json` by which runs are sorted and searched.
#[derive(Deserialize)]
pub struct Outline {
    pub started: Timestamp,
    #[serde(rename = "tournament", alias = "probe")]
    spec: SpecOutline,
}

#[derive(Deserialize)]
struct SpecOutline {
    game: Option<String>,
    players: Vec<PlayerOutline>,
}

#[derive(Deserialize)]
struct PlayerOutline {
    name: String,
}

impl Outline {
    /// Returns the names of the game and of the players.
    pub fn names(&self) -> Vec<&str> {
        let players = self.spec.players.iter().map(|player| &*player.name);
        self.spec.game.as_deref().into_iter().chain(players).collect()
    }
}

/// This is much faster than `read_run_spec`, which tells why if the file cannot be read.
pub fn read_outline(folder: &Path) -> Option<Outline> {
    serde_json::from_slice(&std::fs::read(folder.join(RUN_FILE)).ok()?).ok()
}

pub fn read_start_time(folder: &Path) -> Result<Timestamp, Diagnostic> {
    Ok(read::<RunFile>(&folder.join(RUN_FILE))?.started)
}

/// Returns how often the run in these folders was extended.
pub fn count_extensions(folders: &[PathBuf]) -> Result<usize, Diagnostic> {
    folders.iter().try_fold(0, |most, folder| {
        Ok(read::<RunFile>(&folder.join(RUN_FILE))?.extended_from.len().max(most))
    })
}

pub fn read_limits(folder: &Path) -> Result<Limits, Diagnostic> {
    Ok(read::<RunFile>(&folder.join(RUN_FILE))?.limits)
}

pub fn write_limits(folder: &Path, limits: Limits) -> anyhow::Result<()> {
    let path = folder.join(RUN_FILE);
    let run: RunFile = read(&path)?;
    if run.limits == limits { Ok(()) } else { write(&path, &RunFile { limits, ..run }) }
}

fn write(path: &Path, run: &RunFile) -> anyhow::Result<()> {
    write_atomically(path, &(serde_json::to_string_pretty(run)? + "\n"))
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{} is damaged: {why}", path.display()))
        .fix("restore the file that the runner wrote")
}
