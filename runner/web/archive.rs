//! Gives the web page access to the run folders that it may show, and to nothing outside them. A
//! run folder holds the settings and results of one tournament, one-off game or probe (a test of
//! players on fixed positions).

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use anyhow::Context;
use serde_json::{Value, json};

use super::finished_game::FinishedGameCache;
use super::run_view::Scoreboard;
use crate::arbiter::GameResult;
use crate::plan::{PlayerSpec, RunSpec};
use crate::record::{is_run_without_links, read_games, read_run_spec, written_at};

const MAX_LISTED: usize = 200;

pub struct Archive {
    root: PathBuf,
    /// If set, the only folder in `root` that may be shown.
    only: Option<String>,
    scoreboards: SharedMap<PathBuf, Scoreboard>,
    finished_games: SharedMap<(String, u64), FinishedGameCache>,
}

/// Values that several viewers share. A value is dropped after its last viewer has left.
struct SharedMap<K, V>(Mutex<HashMap<K, Weak<V>>>);

impl<K: Eq + Hash, V> SharedMap<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get_or_insert_with(&self, key: K, create: impl FnOnce() -> V) -> Arc<V> {
        let mut values = self.0.lock().unwrap();
        values.retain(|_, value| value.strong_count() > 0);
        let entry = values.entry(key).or_default();
        let value = entry.upgrade().unwrap_or_else(|| Arc::new(create()));
        *entry = Arc::downgrade(&value);
        value
    }
}

impl Archive {
    pub fn all_in(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            only: None,
            scoreboards: SharedMap::new(),
            finished_games: SharedMap::new(),
        }
    }

    /// Creates an archive of a single folder. Also returns the name by which the page refers to
    /// that folder.
    pub fn only(folder: &Path) -> anyhow::Result<(Self, String)> {
        let folder = folder.canonicalize()?;
        let name = folder
            .file_name()
            .and_then(|name| name.to_str())
            .context("the folder's name is not UTF-8")?;
        Ok((
            Self { only: Some(name.to_owned()), ..Self::all_in(&folder.with_file_name("")) },
            name.to_owned(),
        ))
    }

    /// Returns the path of the run with this name. Returns `None` if the name is not a plain folder
    /// name, the page may not show that folder, or the folder has no run or contains symbolic
    /// links.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        let is_plain = Path::new(name).file_name().is_some_and(|file| file == name);
        let is_shown = is_plain && self.only.as_ref().is_none_or(|only| only == name);
        Some(self.root.join(name)).filter(|folder| is_shown && is_run_without_links(folder))
    }

    /// Returns the run's scoreboard, which all of its viewers share.
    pub fn scoreboard(&self, folder: &Path) -> Arc<Scoreboard> {
        self.scoreboards.get_or_insert_with(folder.to_owned(), || Scoreboard::of(folder))
    }

    pub fn finished_game(&self, run: &str, id: u64) -> Arc<FinishedGameCache> {
        self.finished_games.get_or_insert_with((run.to_owned(), id), Default::default)
    }

    /// Returns the folders of all runs that may be shown.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.runs().map(|(_, folder)| folder).collect()
    }

    fn runs(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let entries = self.root.read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter_map(|name| self.folder(&name).map(|folder| (name, folder)))
    }

    /// Returns the newest runs, and the total number of runs.
    pub fn list(&self) -> (Vec<Value>, usize) {
        let dated = |(name, folder): (String, PathBuf)| Some((written_at(&folder)?, name, folder));
        let mut runs = Vec::from_iter(self.runs().filter_map(dated));
        runs.sort();
        let describe = |(started, name, folder): &(jiff::Timestamp, String, PathBuf)| {
            let run_spec = read_run_spec(folder).ok()?;
            let mut result = None;
            if let (true, RunSpec::Tournament(plan)) = (run_spec.is_one_game(), &run_spec) {
                let keep = |game: GameResult, _| {
                    result = Some(outcome(&game));
                    Ok(())
                };
                read_games(folder, plan, keep).ok()?;
            }
            let players = Vec::from_iter(run_spec.players().iter().map(PlayerSpec::label));
            let kind = if run_spec.is_one_game() { "game" } else { run_spec.noun() };
            Some(
                json!({ "name": name, "kind": kind, "game": run_spec.game().name(), "started": started, "players": players, "result": result }),
            )
        };
        (runs.iter().rev().take(MAX_LISTED).filter_map(describe).collect(), runs.len())
    }
}

/// Returns a game's result in the form of `Outcome` in `app/types.d.ts`.
pub fn outcome(game: &GameResult) -> Value {
    json!({ "id": game.id, "players": game.players, "score": game.score, "winner": game.winner(), "metrics": game.metrics, "end": game.end })
}
