//! Writes the events of a run into its folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, ensure};
use serde::Serialize;

use super::lines::{SyncedLines, Tail, read_lines};
use super::trials::read_trials;
use super::{RunFolder, read_games};
use crate::arbiter::{Event, GameResult, Listener, Response};
use crate::plan::RunSpec;
use crate::schedule::{GameSet, ScheduledGame};

pub struct Recorder<'a> {
    folder: &'a RunFolder,
    /// False after a failed write. It may have left half a line, which must stay the last.
    sound: Mutex<bool>,
}

const LINE_CAPACITY: usize = 4096;

const JOURNAL_FIX: &str = "delete that line and those after it; the game then goes on from there";

pub(super) fn journal_path(folder: &Path, id: u64) -> PathBuf {
    folder.join(format!("journal/{id}.jsonl"))
}

/// The saved answers of an unfinished game, for those who only look.
pub fn read_journal(folder: &Path, id: u64) -> anyhow::Result<Vec<Response>> {
    let mut saved = Vec::new();
    read_lines(&journal_path(folder, id), JOURNAL_FIX, |response, _| {
        saved.push(response);
        Ok(())
    })?;
    Ok(saved)
}

/// Returns the games or trials that a folder has, and passes on each game.
pub fn read_finished(
    folder: &Path,
    run_spec: &RunSpec,
    mut each: impl FnMut(&GameResult),
) -> anyhow::Result<(GameSet, Tail)> {
    let mut played = GameSet::default();
    let mut note = |id| {
        played.insert(id);
        Ok(())
    };
    let tail = match run_spec {
        RunSpec::Tournament(plan) => read_games(folder, plan, |game: GameResult, _| {
            each(&game);
            note(game.id)
        })?,
        RunSpec::Probe(probe) => read_trials(folder, probe, |_, trial, _| note(trial.id))?,
    };
    Ok((played, tail))
}

impl<'a> Recorder<'a> {
    /// Also returns the games or trials that the folder already has, and passes on each game.
    pub fn open(
        folder: &'a RunFolder,
        each: impl FnMut(&GameResult),
    ) -> anyhow::Result<(Self, GameSet)> {
        let (played, tail) = read_finished(&folder.path, &folder.run_spec, each)?;
        let recorder = Self { folder, sound: Mutex::new(true) };
        tail.mend(&folder.results).with_context(|| recorder.unwritable())?;
        Ok((recorder, played))
    }

    /// The answers that were given in this game before the run stopped.
    pub fn recall(&self, scheduled: &ScheduledGame) -> anyhow::Result<Vec<Response>> {
        let mut saved = Vec::new();
        if let Some(journal) = self.journal(scheduled) {
            journal.recall(JOURNAL_FIX, |response| saved.push(response))?;
        }
        Ok(saved)
    }

    /// Some file systems report a full disk only now.
    pub fn sync(&self) -> anyhow::Result<()> {
        self.folder.results.sync_data().with_context(|| self.unwritable())
    }

    /// The answers so far, for a game that is too costly to start again.
    fn journal(&self, scheduled: &ScheduledGame) -> Option<SyncedLines> {
        let costly = scheduled.seats.iter().any(|seat| seat.spec.is_journalled());
        costly.then(|| SyncedLines::at(journal_path(&self.folder.path, scheduled.id)))
    }

    /// A picture appears whole or not at all, even if two games draw it at once.
    fn keep_picture(&self, scheduled: &ScheduledGame, path: &str, png: &[u8]) -> io::Result<()> {
        let path = self.folder.path.join(path);
        if path.metadata().is_ok_and(|kept| kept.len() == png.len() as u64) {
            return Ok(());
        }
        fs::create_dir_all(path.with_file_name(""))?;
        let draft = path.with_file_name(format!("{}.new", scheduled.id));
        // What was left under that name might be a link.
        let _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(png)?;
        if self.journal(scheduled).is_some() {
            file.sync_data()?;
        }
        fs::rename(draft, path)
    }

    fn conclude(&self, scheduled: &ScheduledGame, result: &impl Serialize) -> anyhow::Result<()> {
        self.append(result)?;
        if let Some(journal) = self.journal(scheduled) {
            self.sync()?;
            // The record has all that it held. If it stays, it is never read again.
            let _ = journal.remove();
        }
        Ok(())
    }

    fn append(&self, result: &impl Serialize) -> anyhow::Result<()> {
        let mut line = Vec::with_capacity(LINE_CAPACITY);
        serde_json::to_writer(&mut line, result)?;
        line.push(b'\n');
        let mut sound = self.sound.lock().unwrap();
        ensure!(*sound, self.unwritable());
        let written = (&self.folder.results).write_all(&line);
        *sound = written.is_ok();
        written.with_context(|| self.unwritable())
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}", self.folder.results_path().display())
    }
}

impl Listener for Recorder<'_> {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::Drew { path, png } => self
                .keep_picture(scheduled, path, png)
                .with_context(|| format!("cannot write {}", self.folder.path.join(path).display())),
            Event::Answered(response) => {
                self.journal(scheduled).map_or(Ok(()), |journal| journal.append(response))
            }
            Event::Finished(game) => self.conclude(scheduled, game),
            Event::TrialFinished(trial) => self.conclude(scheduled, trial),
            Event::Started { .. } | Event::Asking { .. } | Event::Played { .. } => Ok(()),
        }
    }
}
