//! Ends a run when its SPRT has a verdict. An SPRT (sequential probability ratio test) compares two
//! players, and stops as soon as the games so far are enough for a decision.

use std::sync::Mutex;

use super::progress::Progress;
use super::{Queue, Stop};
use crate::arbiter::{Event, Listener};
use crate::schedule::ScheduledGame;
use crate::sprt::SprtState;

pub struct SprtWatch<'a> {
    pub sprt_state: Mutex<SprtState<'a>>,
    pub queue: &'a Queue,
    pub progress: &'a Progress,
}

impl Listener for SprtWatch<'_> {
    fn on_event(&self, _scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        if let Event::Finished(game) = event {
            let mut sprt_state = self.sprt_state.lock().unwrap();
            sprt_state.add(&game.result);
            self.progress.set_status(sprt_state.outcome().standing());
            if sprt_state.has_ended() {
                self.queue.stop(Stop::Decided);
            }
        }
        Ok(())
    }
}
