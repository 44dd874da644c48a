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
use crate::plan::Agenda;
use crate::schedule::{Fixture, GameSet};

pub struct Recorder<'a> {
    folder: &'a RunFolder,
    /// False after a failed write. It may have left half a line, which must stay the last.
    sound: Mutex<bool>,
}

const USUAL_LINE: usize = 4096;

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
    agenda: &Agenda,
    mut each: impl FnMut(&GameResult),
) -> anyhow::Result<(GameSet, Tail)> {
    let mut played = GameSet::default();
    let mut note = |id| {
        played.insert(id);
        Ok(())
    };
    let tail = match agenda {
        Agenda::Tournament(plan) => read_games(folder, plan, |game: GameResult, _| {
            each(&game);
            note(game.id)
        })?,
        Agenda::Probe(probe) => read_trials(folder, probe, |_, trial, _| note(trial.id))?,
    };
    Ok((played, tail))
}

impl<'a> Recorder<'a> {
    /// Also returns the games or trials that the folder already has, and passes on each game.
    pub fn open(
        folder: &'a RunFolder,
        each: impl FnMut(&GameResult),
    ) -> anyhow::Result<(Self, GameSet)> {
        let (played, tail) = read_finished(&folder.path, &folder.agenda, each)?;
        let recorder = Self { folder, sound: Mutex::new(true) };
        tail.mend(&folder.results).with_context(|| recorder.unwritable())?;
        Ok((recorder, played))
    }

    /// The answers that were given in this game before the run stopped.
    pub fn recall(&self, fixture: &Fixture) -> anyhow::Result<Vec<Response>> {
        let mut saved = Vec::new();
        if let Some(journal) = self.journal(fixture) {
            journal.recall(JOURNAL_FIX, |response| saved.push(response))?;
        }
        Ok(saved)
    }

    /// Some file systems report a full disk only now.
    pub fn sync(&self) -> anyhow::Result<()> {
        self.folder.results.sync_data().with_context(|| self.unwritable())
    }

    /// The answers so far, for a game that is too costly to start again.
    fn journal(&self, fixture: &Fixture) -> Option<SyncedLines> {
        let costly = fixture.seats.iter().any(|seat| seat.entrant.is_journalled());
        costly.then(|| SyncedLines::at(journal_path(&self.folder.path, fixture.id)))
    }

    /// A picture appears whole or not at all, even if two games draw it at once.
    fn keep_picture(&self, fixture: &Fixture, path: &str, png: &[u8]) -> io::Result<()> {
        let path = self.folder.path.join(path);
        if path.metadata().is_ok_and(|kept| kept.len() == png.len() as u64) {
            return Ok(());
        }
        fs::create_dir_all(path.with_file_name(""))?;
        let draft = path.with_file_name(format!("{}.new", fixture.id));
        // What was left under that name might be a link.
        let _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(png)?;
        if self.journal(fixture).is_some() {
            file.sync_data()?;
        }
        fs::rename(draft, path)
    }

    fn conclude(&self, fixture: &Fixture, result: &impl Serialize) -> anyhow::Result<()> {
        self.append(result)?;
        if let Some(journal) = self.journal(fixture) {
            self.sync()?;
            // The record has all that it held. If it stays, it is never read again.
            let _ = journal.remove();
        }
        Ok(())
    }

    fn append(&self, result: &impl Serialize) -> anyhow::Result<()> {
        let mut line = Vec::with_capacity(USUAL_LINE);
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
    fn hear(&self, fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::Drew { path, png } => self
                .keep_picture(fixture, path, png)
                .with_context(|| format!("cannot write {}", self.folder.path.join(path).display())),
            Event::Answered(response) => {
                self.journal(fixture).map_or(Ok(()), |journal| journal.append(response))
            }
            Event::Finished(game) => self.conclude(fixture, game),
            Event::Tried(trial) => self.conclude(fixture, trial),
            Event::Started { .. } | Event::Asking { .. } | Event::Played { .. } => Ok(()),
        }
    }
}
