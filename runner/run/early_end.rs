//! Ends a tournament as soon as its games so far are enough. Two kinds of run can end early: an
//! SPRT (sequential probability ratio test), which compares two players, and a run that rates one
//! player to a given precision.

use std::sync::Mutex;

use super::ladder::OpponentPicker;
use super::progress::Progress;
use super::{Queue, Stop};
use crate::arbiter::{Event, GameResult, Listener};
use crate::plan::RunSpec;
use crate::schedule::ScheduledGame;
use crate::sprt::SprtState;

pub enum EarlyEnd<'a> {
    Sprt(Box<Mutex<SprtState<'a>>>),
    Rating(Box<OpponentPicker<'a>>),
}

pub struct EarlyEndWatch<'a, 'spec> {
    pub early_end: &'a EarlyEnd<'spec>,
    pub queue: &'a Queue<'a>,
    pub progress: &'a Progress,
}

impl<'a> EarlyEnd<'a> {
    /// Returns `None` if the run always plays all its games.
    pub fn of(run_spec: &'a RunSpec) -> Option<Self> {
        let RunSpec::Tournament(plan) = run_spec else { return None };
        let sprt = SprtState::of(plan).map(|state| Self::Sprt(Box::new(state.into())));
        sprt.or_else(|| OpponentPicker::of(plan).map(|picker| Self::Rating(picker.into())))
    }

    /// Returns the name of this kind of run, with its article.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Sprt(_) => "an SPRT",
            Self::Rating(_) => "a rating run",
        }
    }

    pub fn add(&self, game: &GameResult) {
        match self {
            Self::Sprt(state) => state.lock().unwrap().add(game),
            Self::Rating(picker) => picker.add(game),
        }
    }

    pub fn has_ended(&self) -> bool {
        match self {
            Self::Sprt(state) => state.lock().unwrap().has_ended(),
            Self::Rating(picker) => picker.has_ended(),
        }
    }

    fn standing(&self) -> String {
        match self {
            Self::Sprt(state) => state.lock().unwrap().outcome().standing().to_string(),
            Self::Rating(picker) => picker.standing().to_string(),
        }
    }
}

impl Listener for EarlyEndWatch<'_, '_> {
    fn on_event(&self, _scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        if let Event::Finished(game) = event {
            self.early_end.add(&game.result);
            self.progress.set_status(self.early_end.standing());
            if self.early_end.has_ended() {
                self.queue.stop(Stop::Decided);
            }
        }
        Ok(())
    }
}
