//! Writes the events of a run into its folder.

use std::io::Write;
use std::sync::Mutex;

use anyhow::{Context, ensure};

use super::games::GAMES_FILE;
use super::journal::Journal;
use super::{RunFolder, read_results};
use crate::arbiter::{Event, GameRecord, Listener, Response};
use crate::schedule::{Fixture, GameSet};

pub struct Recorder<'a> {
    folder: &'a RunFolder,
    /// False after a failed write. It may have left half a line, which must stay the last.
    sound: Mutex<bool>,
}

impl<'a> Recorder<'a> {
    /// Also returns the games that the folder already has.
    pub fn open(folder: &'a RunFolder) -> anyhow::Result<(Self, GameSet)> {
        let mut played = GameSet::default();
        let tail = read_results(&folder.path, &folder.plan, |game| _ = played.insert(game.id))?;
        let recorder = Self { folder, sound: Mutex::new(true) };
        tail.mend(&folder.games).with_context(|| recorder.unwritable())?;
        Ok((recorder, played))
    }

    /// The answers that were given in this game before the run stopped.
    pub fn recall(&self, fixture: &Fixture) -> anyhow::Result<Vec<Response>> {
        self.journal(fixture).map_or(Ok(Vec::new()), |journal| journal.recall())
    }

    /// Some file systems report a full disk only now.
    pub fn sync(&self) -> anyhow::Result<()> {
        self.folder.games.sync_data().with_context(|| self.unwritable())
    }

    fn journal(&self, fixture: &Fixture) -> Option<Journal> {
        let costly = fixture.seats.iter().any(|seat| seat.entrant.is_journalled());
        costly.then(|| Journal::of(&self.folder.path, fixture.id))
    }

    fn append(&self, game: &GameRecord) -> anyhow::Result<()> {
        let mut line = serde_json::to_vec(game)?;
        line.push(b'\n');
        let mut sound = self.sound.lock().unwrap();
        ensure!(*sound, self.unwritable());
        let written = (&self.folder.games).write_all(&line);
        *sound = written.is_ok();
        written.with_context(|| self.unwritable())
    }

    fn unwritable(&self) -> String {
        format!("cannot write {}", self.folder.path.join(GAMES_FILE).display())
    }
}

impl Listener for Recorder<'_> {
    fn hear(&self, fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        match event {
            Event::Answered(response) => {
                self.journal(fixture).map_or(Ok(()), |journal| journal.append(response))
            }
            Event::Finished(game) => {
                self.append(game)?;
                if let Some(journal) = self.journal(fixture) {
                    self.sync()?;
                    journal.retire();
                }
                Ok(())
            }
            Event::Started(_) | Event::Played { .. } => Ok(()),
        }
    }
}
