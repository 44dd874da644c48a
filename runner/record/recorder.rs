//! Writes the events of a run into its folder: results, pictures and journals. A result is the
//! record of a finished game or trial (one question about a fixed position). A journal holds the
//! answers given so far in an unfinished game, so that a resumed run need not ask for them again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, ensure};

use super::game_line::write_game;
use super::lines::{SyncedLines, Tail, read_lines};
use super::trials::read_trials;
use super::{RunFolder, read_games};
use crate::arbiter::{Event, GameResult, JournalEntry, Listener};
use crate::plan::RunSpec;
use crate::schedule::{IdSet, ScheduledGame};

pub struct Recorder<'a> {
    folder: &'a RunFolder,
    /// Whether every write to the results file has succeeded. After a failed write, nothing more is
    /// appended. That write may have left a partial line, which can be repaired only while it is
    /// the last line.
    is_intact: Mutex<bool>,
}

/// The initial size in bytes of the buffer for one line of results.
const LINE_CAPACITY: usize = 4096;

/// The advice that is shown for a damaged line in a journal.
const JOURNAL_FIX: &str = "delete that line and those after it; the game then continues from there";

pub(super) fn journal_file(id: u64) -> String {
    format!("journal/{id}.jsonl")
}

/// Returns the ids of the games that have a journal.
pub fn journal_ids(folder: &Path) -> impl Iterator<Item = u64> + use<> {
    let journals = folder.join("journal").read_dir().into_iter().flatten().flatten();
    journals.filter_map(|entry| entry.path().file_stem()?.to_str()?.parse().ok())
}

/// Reads the saved answers of an unfinished game, without changing the journal.
pub fn read_journal(folder: &Path, id: u64) -> anyhow::Result<Vec<JournalEntry>> {
    let mut saved = Vec::new();
    read_lines(&folder.join(journal_file(id)), JOURNAL_FIX, |response, _| {
        saved.push(response);
        Ok(())
    })?;
    Ok(saved)
}

/// Calls `each` for every finished game in a folder. Returns the ids of the finished games or
/// trials, and whether the last line of the results file is complete.
pub fn read_finished(
    folder: &Path,
    run_spec: &RunSpec,
    mut each: impl FnMut(&GameResult),
) -> anyhow::Result<(IdSet, Tail)> {
    let mut played = IdSet::default();
    let mut mark_played = |id| {
        played.insert(id);
        Ok(())
    };
    let tail = match run_spec {
        RunSpec::Tournament(plan) => read_games(folder, plan, |game: GameResult, _| {
            each(&game);
            mark_played(game.id)
        })?,
        RunSpec::Probe(probe) => read_trials(folder, probe, |_, trial, _| mark_played(trial.id))?,
    };
    Ok((played, tail))
}

impl<'a> Recorder<'a> {
    /// Opens the recorder, and repairs a partial last line. Also returns the ids of the finished
    /// games or trials, and calls `each` for every game.
    pub fn open(
        folder: &'a RunFolder,
        each: impl FnMut(&GameResult),
    ) -> anyhow::Result<(Self, IdSet)> {
        let (played, tail) = read_finished(&folder.path(), &folder.run_spec, each)?;
        let recorder = Self { folder, is_intact: Mutex::new(true) };
        tail.repair(&folder.results).with_context(|| recorder.write_error())?;
        Ok((recorder, played))
    }

    /// Returns the answers that were given in this game before the run stopped, and repairs a
    /// partial last line of its journal.
    pub fn saved_answers(&self, scheduled: &ScheduledGame) -> anyhow::Result<Vec<JournalEntry>> {
        let mut saved = Vec::new();
        if let Some(journal) = self.journal(scheduled) {
            journal.read_and_repair(JOURNAL_FIX, |response| saved.push(response))?;
        }
        Ok(saved)
    }

    /// Flushes the results to disk. Some file systems report a full disk only at this point.
    pub fn sync(&self) -> anyhow::Result<()> {
        self.folder.results.sync_data().with_context(|| self.write_error())
    }

    /// Returns the journal of a game's answers. Only a game with a person or a model has one,
    /// because such a game is too costly to start again.
    fn journal(&self, scheduled: &ScheduledGame) -> Option<SyncedLines> {
        let is_costly = scheduled.seats.iter().any(|seat| seat.spec.is_journalled());
        is_costly
            .then(|| SyncedLines::at(self.folder.tracked_path.join(journal_file(scheduled.id))))
    }

    /// Saves a picture atomically, even if two games draw the same picture at once.
    fn save_picture(&self, scheduled: &ScheduledGame, path: &str, png: &[u8]) -> io::Result<()> {
        let path = self.folder.tracked_path.join(path).create_parent()?;
        // The name is a hash of the contents, so a file of the right length is this picture.
        if path.metadata().is_ok_and(|existing| existing.len() == png.len() as u64) {
            return Ok(());
        }
        let temp_path = path.with_file_name(format!("{}.new", scheduled.id));
        // A leftover file with this name might be a symbolic link.
        let _ = fs::remove_file(&temp_path);
        let mut file = File::create_new(&temp_path)?;
        file.write_all(png)?;
        if self.journal(scheduled).is_some() {
            file.sync_data()?;
        }
        fs::rename(temp_path, path)
    }

    /// Saves the result that `write` writes as JSON.
    fn save_result(
        &self,
        scheduled: &ScheduledGame,
        write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> anyhow::Result<()> {
        let mut line = Vec::with_capacity(LINE_CAPACITY);
        write(&mut line)?;
        line.push(b'\n');
        self.append(&line)?;
        if let Some(journal) = self.journal(scheduled) {
            self.sync()?;
            // The results file now has everything that the journal held. A failure to remove the
            // journal is harmless, because a finished game is never resumed.
            let _ = journal.remove();
        }
        Ok(())
    }

    fn append(&self, line: &[u8]) -> anyhow::Result<()> {
        let mut is_intact = self.is_intact.lock().unwrap();
        ensure!(*is_intact, self.write_error());
        let written = (&self.folder.results).write_all(line);
        *is_intact = written.is_ok();
        ensure!(!self.folder.was_deleted(), "{} was deleted", self.folder.results_path().display());
        written.with_context(|| self.write_error())
    }

    fn write_error(&self) -> String {
        format!("cannot write {}", self.folder.results_path().display())
    }
}

impl Listener for Recorder<'_> {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::PictureDrawn { path, png } => {
                self.save_picture(scheduled, path, png).with_context(|| {
                    format!("cannot write {}", self.folder.path().join(path).display())
                })
            }
            Event::Answered(response) => {
                self.journal(scheduled).map_or(Ok(()), |journal| journal.append(response))
            }
            &Event::Helped { help, .. } => {
                let entry = JournalEntry::Help { help };
                self.journal(scheduled).map_or(Ok(()), |journal| journal.append(&entry))
            }
            Event::Voided(answers) => {
                self.journal(scheduled).map_or(Ok(()), |journal| journal.remove_last(*answers))
            }
            Event::Finished(game) => self.save_result(scheduled, |line| write_game(line, game)),
            Event::TrialFinished(trial) => {
                self.save_result(scheduled, |line| serde_json::to_writer(line, trial))
            }
            Event::Started { .. } | Event::Asking { .. } | Event::Played { .. } => Ok(()),
        }
    }
}
