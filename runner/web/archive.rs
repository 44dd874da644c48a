//! Gives the web page access to the run folders that it may show, and to nothing outside them. A
//! run folder holds the settings and results of one tournament, one-off game or probe (a test of
//! players on fixed positions).

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use anyhow::Context;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::finished_game::FinishedGameCache;
use super::run_view::Scoreboard;
use crate::arbiter::GameResult;
use crate::plan::is_run_folder;
use crate::record::{History, find_runs, read_finished, read_run_spec, run_under};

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

    /// Returns the folder of the run with this name, which is its path under the root. Returns
    /// `None` if there is no such run, or the page may not show it.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.only.as_ref().is_none_or(|only| only == name).then(|| run_under(&self.root, name))?
    }

    /// Returns the run's scoreboard, which all of its viewers share.
    pub fn scoreboard(&self, folder: &Path) -> Arc<Scoreboard> {
        self.scoreboards.get_or_insert_with(folder.to_owned(), || Scoreboard::of(folder))
    }

    pub fn finished_game(&self, run: &str, id: u64) -> Arc<FinishedGameCache> {
        self.finished_games.get_or_insert_with((run.to_owned(), id), Default::default)
    }

    /// Returns the folders of all runs that may be shown, except damaged ones. One of those would
    /// stop the whole leaderboard, and the list of runs says what is wrong with it.
    pub fn readable_folders(&self) -> Vec<PathBuf> {
        let read = |folder: &PathBuf| {
            read_finished(folder, &read_run_spec(folder)?, |_| {})?;
            History::read(std::slice::from_ref(folder))
        };
        let folders = self.runs().into_par_iter().map(|(_, folder)| folder);
        folders.filter(|folder| is_run_folder(folder) && read(folder).is_ok()).collect()
    }

    /// Returns the name and the folder of each run that may be shown.
    pub fn runs(&self) -> Vec<(String, PathBuf)> {
        match &self.only {
            Some(name) => Vec::from_iter(self.folder(name).map(|folder| (name.clone(), folder))),
            None => find_runs(&self.root),
        }
    }
}

/// Returns a game's result in the form of `Outcome` in `app/types.d.ts`.
pub fn outcome(game: &GameResult) -> Value {
    json!({ "id": game.id, "players": game.players, "score": game.score, "winner": game.winner(), "metrics": game.metrics, "end": game.end })
}
