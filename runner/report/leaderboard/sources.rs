//! Finds and opens the records that a leaderboard is made from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use aireversi_games::reversi::Reversi;
use aireversi_games::{GAMES, Game};
use jiff::Timestamp;
use rayon::prelude::*;

use super::imported::ImportedFile;
use super::{LeaderboardOptions, SetApart};
use crate::diagnostic::Diagnostic;
use crate::plan::{RunSpec, is_run_folder};
use crate::record::{History, read_run_spec, read_start_time};
use crate::text::{term, tr};

/// The files with these extensions are read when a folder is searched. A file that the user names
/// may have any.
const GAME_FILE_EXTENSIONS: [&str; 2] = ["pgn", "ggf"];

pub struct Sources {
    pub game: &'static dyn Game,
    /// The runs, oldest first.
    pub runs: Vec<Run>,
    pub files: Vec<ImportedFile>,
}

pub struct Run {
    /// The run's folder, or those of its shards.
    pub folders: Vec<PathBuf>,
    pub spec: RunSpec,
    pub history: History,
    started: Timestamp,
    /// Whether damage in this run ends the command, instead of setting the run apart.
    is_required: bool,
}

/// The error for a run that is to be set apart, because its folder turned out to be damaged.
#[derive(Debug, thiserror::Error)]
#[error("a run is damaged")]
pub struct DamagedRun(pub Vec<PathBuf>);

impl Run {
    /// Returns the error to report if reading this run has failed.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        if self.is_required { error } else { DamagedRun(self.folders.clone()).into() }
    }
}

/// The path of a run folder or of a game file.
struct Found {
    path: PathBuf,
    /// Whether the user named it. A record that was only found in a folder is set apart if it cannot
    /// be read, so that it does not block all the others.
    is_named: bool,
}

enum Record {
    Run(Box<Run>),
    File(ImportedFile),
}

impl Sources {
    /// Reads the records of one game, by default of the one that has the most. The `damaged`
    /// folders are set apart.
    pub fn find(
        paths: &[PathBuf],
        options: &LeaderboardOptions,
        damaged: &[PathBuf],
        set_apart: &mut Vec<SetApart>,
    ) -> anyhow::Result<Self> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        for path in paths {
            search(path, options.requires_named_records, &mut seen, &mut found)?;
        }
        let opened: Vec<_> = found.par_iter().map(Record::open).collect();
        let mut records = Vec::new();
        for (Found { path, is_named }, record) in found.iter().zip(opened) {
            match record {
                Ok(record) if !damaged.contains(path) => records.push((path, record)),
                Err(error) if *is_named => return Err(error),
                _ => set_apart.push(SetApart::of_path(
                    path,
                    tr!(
                        "it cannot be read; name it by itself to see why",
                        "読み込めません。これだけを指定すると理由が分かります"
                    ),
                )),
            }
        }
        let count = |game: &&dyn Game| {
            records.iter().filter(|(_, record)| record.game().name() == game.name()).count()
        };
        // `max_by_key` returns the last of equal items, so reversing makes the first game win a tie.
        let game =
            options.game.or(GAMES.iter().copied().rev().max_by_key(count)).unwrap_or(&Reversi);
        let mut sources = Self { game, runs: Vec::new(), files: Vec::new() };
        for (path, record) in records {
            let name = record.game().name();
            match record {
                Record::Run(run) if run.spec.game().is_solo() && run.spec.noun() != "probe" => {
                    let reason = tr!(
                        "games of {} have no opponent, and so give no ratings",
                        "{}には対戦相手がいないため、レーティングを付けられません",
                        term(name)
                    );
                    set_apart.push(SetApart::of_path(path, reason));
                }
                _ if name != game.name() => {
                    let reason = tr!(
                        "its game is {}, which `--game {name}` shows",
                        "{}の記録です。`--game {name}` で表示できます",
                        term(name)
                    );
                    set_apart.push(SetApart::of_path(path, reason));
                }
                Record::Run(run) => sources.add_run(*run)?,
                Record::File(file) => {
                    set_apart.extend(file.unused_games());
                    sources.files.push(file);
                }
            }
        }
        sources.runs.sort_by_key(|run| run.started);
        Ok(sources)
    }

    /// Adds a run. The shards of one tournament become one run, as they do in a report.
    fn add_run(&mut self, run: Run) -> anyhow::Result<()> {
        let is_sibling = |other: &&mut Run| {
            other.spec.shard().and(run.spec.shard()).is_some()
                && other.spec.difference(&run.spec).is_none()
        };
        match self.runs.iter_mut().find(is_sibling) {
            Some(sibling) => {
                sibling.folders.extend(run.folders);
                sibling.history = History::read(&sibling.folders)?;
            }
            None => self.runs.push(run),
        }
        Ok(())
    }
}

impl Record {
    fn open(Found { path, is_named }: &Found) -> anyhow::Result<Self> {
        if !path.is_dir() {
            return Ok(Self::File(ImportedFile::read(path)?));
        }
        let folders = vec![path.to_owned()];
        let mut spec = read_run_spec(path)?;
        let history = History::read(&folders)?;
        history.annotate(&mut spec);
        Ok(Self::Run(Box::new(Run {
            folders,
            spec,
            history,
            started: read_start_time(path)?,
            is_required: *is_named,
        })))
    }

    fn game(&self) -> &'static dyn Game {
        match self {
            Self::Run(run) => run.spec.game(),
            Self::File(_) => &Reversi,
        }
    }
}

/// Adds the records at or under `path`. `seen` holds the real paths that were visited, so that no
/// record is read twice and no cycle of links is followed.
fn search(
    path: &Path,
    is_named: bool,
    seen: &mut HashSet<PathBuf>,
    found: &mut Vec<Found>,
) -> Result<(), Diagnostic> {
    let unreadable = |error| {
        Diagnostic::new(format!("cannot read {}: {error}", path.display()))
            .fix("name run folders, folders that hold them, or files of games")
    };
    if !seen.insert(path.canonicalize().map_err(unreadable)?) {
        return Ok(());
    }
    if !path.is_dir() || is_run_folder(path) {
        found.push(Found { path: path.to_owned(), is_named });
        return Ok(());
    }
    let entries = path.read_dir().map_err(unreadable)?.flatten();
    let visible = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut entries = Vec::from_iter(visible.map(|entry| entry.path()));
    entries.sort();
    for entry in entries {
        let extension = entry.extension().unwrap_or_default();
        let is_game_file = GAME_FILE_EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it));
        if entry.is_dir() || (is_game_file && entry.is_file()) {
            search(&entry, false, seen, found)?;
        }
    }
    Ok(())
}
