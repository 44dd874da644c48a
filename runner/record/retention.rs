//! Removes the folders of old runs that consist of just one game, if the user has limited how many
//! are kept.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::games::GAMES_FILE;
use super::naming::is_generated_name;
use super::recorder::journal_file;
use super::run_file::read_run_spec;

/// Removes all but the `count` most recently played one-game runs under `runs`. The folder `latest`
/// counts as the most recent.
///
/// A folder that the user named is neither counted nor removed. A game that is being played right
/// now is not removed either, but one that was left unfinished may be.
pub fn keep_newest_games(runs: &Path, count: usize, latest: &Path) -> io::Result<()> {
    let mut games = Vec::new();
    for entry in runs.read_dir()? {
        let entry = entry?;
        let is_ours = entry.file_type()?.is_dir()
            && entry.file_name().to_str().is_some_and(is_generated_name);
        if is_ours && read_run_spec(&entry.path()).is_ok_and(|run_spec| run_spec.is_one_game()) {
            games.push(entry.path());
        }
    }
    let played_at = |folder: &Path| {
        let files = [folder.join(GAMES_FILE), folder.join(journal_file(0))];
        files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max()
    };
    games.sort_by_cached_key(|folder| (folder == latest, played_at(folder), folder.clone()));
    for folder in games.iter().rev().skip(count) {
        // A runner keeps this file locked while it plays the game.
        if let Ok(lock) = File::open(folder.join(GAMES_FILE))
            && lock.try_lock().is_ok()
        {
            fs::remove_dir_all(folder)?;
        }
    }
    Ok(())
}
