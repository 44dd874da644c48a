//! Finds a player's files again after their folder was renamed, or copied to another machine.
//!
//! A run records the absolute paths of its players' files, so those paths are out of date after a
//! move. This module looks for the files in likely places, and rewrites the paths in the spec (the
//! run's saved settings).

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::fingerprint::is_interpreter;
use super::{FileMonitor, ModelHost, PlayerSpec, Program, RunSpec, bundled_model, is_run_folder};

/// The recorded path of a folder or a program, and the path that it has now.
struct Rename {
    old: PathBuf,
    new: PathBuf,
}

impl RunSpec {
    /// Returns the spec with its recorded paths replaced by the paths that the files have now.
    ///
    /// Files are looked for relative to the run folder, the working folder, the home folder and all
    /// their ancestors. Missing programs are also looked for on the PATH. If a file has a recorded
    /// hash, a candidate must have the same hash. For a path without a hash, such as a working
    /// folder or an interpreter, a candidate only has to exist.
    pub fn relocated(mut self, run_folder: &Path) -> Self {
        let run_folder = run_folder.canonicalize().unwrap_or_default();
        let starts = [Some(run_folder.clone()), std::env::current_dir().ok(), std::env::home_dir()];
        let ancestors = starts.iter().flatten().flat_map(|start| start.ancestors());
        let mut bases = Vec::from_iter(ancestors.map(Path::to_owned));
        let mut hashed = self.players().iter().flat_map(|player| player.fingerprint.sha256.keys());
        if hashed.any(|file| bundled_model::is_bundled(file)) {
            // The model that ships inside the runner is unpacked into the user's cache folder. That
            // folder may have been emptied, or be elsewhere on this machine.
            match bundled_model::unpack() {
                Ok(folder) => bases.push(folder),
                Err(error) => tracing::warn!("{}", anyhow::Error::from(error)),
            }
        }
        let monitor = FileMonitor::default();
        for player in self.players_mut() {
            // A player's files can be in several folders that were moved separately. Each iteration
            // finds one such folder, so one iteration per path is enough.
            for _ in 0..player.paths().len() {
                let Some(rename) = player.find_rename(&bases, &run_folder, &monitor) else { break };
                tracing::info!(
                    "for {}, {} is now {}",
                    player.name,
                    rename.old.display(),
                    rename.new.display()
                );
                let mut spec = json!(player);
                rename.apply(&mut spec);
                *player = serde_json::from_value(spec).expect("only paths have changed");
            }
        }
        self
    }
}

impl PlayerSpec {
    /// Returns every path that the player needs, with its hash if it has one.
    fn paths(&self) -> Vec<(&Path, Option<&str>)> {
        let hashed = self.fingerprint.program_files().chain(&self.fingerprint.data_sha256);
        let mut paths = Vec::from_iter(hashed.map(|(path, hash)| (&**path, Some(&**hash))));
        let mut others = Vec::from_iter(self.cwd.as_deref());
        if let Program::Command(words) = &self.program {
            others.extend(Some(Path::new(&words[0])).filter(|program| is_interpreter(program)));
        }
        match self.model.as_ref().map(|model| &model.host) {
            Some(ModelHost::Managed(managed)) => others.extend(managed.cwd.as_deref()),
            Some(ModelHost::Remote { restart: Some(restart), .. }) => {
                others.extend([Path::new(&restart.command[0]), &restart.cwd]);
            }
            _ => {}
        }
        paths.extend(others.into_iter().map(|path| (path, None)));
        paths
    }

    /// Finds the first of the player's paths that should be replaced, and returns the rename that
    /// replaces it. `bases` are the folders that may be the new location of one of its ancestors.
    fn find_rename(
        &self,
        bases: &[PathBuf],
        run_folder: &Path,
        monitor: &FileMonitor,
    ) -> Option<Rename> {
        self.paths().into_iter().find_map(|(path, hash)| {
            let matches = |path: &Path| hash.map_or(path.exists(), |it| monitor.has_hash(path, it));
            let is_missing = !path.exists();
            // If the file still exists, the search ends at the first base that is one of its
            // ancestors. An identical file elsewhere in the same project is a duplicate, and does
            // not mean that the project moved.
            let is_other_project =
                |base: &&PathBuf| is_missing || (hash.is_some() && !path.starts_with(base));
            let bases = bases.iter().take_while(is_other_project);
            // This assumes that the ancestor `old` was moved, and looks for a base that has a
            // matching file at the same relative path.
            let in_base = |old: &Path| {
                let rest = path.strip_prefix(old).ok().filter(|rest| !rest.starts_with(".."))?;
                // If the file is still at its old path and unchanged, a copy is used instead only
                // if the run folder was copied with it, as by `cp -r old new`.
                let is_copy_of_old = |base: &Path| {
                    run_folder.strip_prefix(base).is_ok_and(|run| is_run_folder(&old.join(run)))
                };
                let new = bases.clone().find(|base| {
                    matches(&base.join(rest)) && (is_copy_of_old(base) || !matches(path))
                })?;
                Some(Rename { old: old.to_owned(), new: new.clone() })
            };
            let on_path = || {
                let new =
                    which::which(path.file_name()?).ok().filter(|it| is_missing && matches(it))?;
                Some(Rename { old: path.to_owned(), new })
            };
            // The ancestors are tried from the outermost inwards, without the root. This tries the
            // longest relative path first, which is the least likely to match by coincidence.
            let parents =
                Vec::from_iter(path.ancestors().skip(1).filter(|it| it.parent().is_some()));
            parents.into_iter().rev().find_map(in_base).or_else(on_path)
        })
    }
}

impl Rename {
    /// Rewrites every path in a player's JSON, also in keys and in arguments such as `--net=PATH`.
    fn apply(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.applied_to(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.apply(field));
                let renamed = |(key, field): (String, Value)| (self.applied_to(&key), field);
                *fields = std::mem::take(fields).into_iter().map(renamed).collect();
            }
            _ => {}
        }
    }

    /// Returns the text with this rename applied, if the text is a path in the old folder or an
    /// argument such as `--net=PATH` with such a path. Any other text is returned unchanged.
    fn applied_to(&self, text: &str) -> String {
        let start = text.find("=/").filter(|_| !text.starts_with('/')).map_or(0, |at| at + 1);
        let (flag, old) = text.split_at(start);
        let new = Path::new(old).strip_prefix(&self.old).map(|rest| self.new.join(rest));
        // A path is kept if its file exists only in the old folder, because that file was not
        // moved.
        match new.ok().filter(|new| new.exists() || !Path::new(old).exists()) {
            Some(new) => format!("{flag}{}", PathBuf::from_iter(new.components()).display()),
            None => text.to_owned(),
        }
    }
}
