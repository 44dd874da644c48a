//! Ends a run when its SPRT has a verdict.

use std::sync::Mutex;

use super::progress::Progress;
use super::{Queue, Stop};
use crate::arbiter::{Event, Listener};
use crate::schedule::Fixture;
use crate::sequence::Sequence;

pub struct SprtWatch<'a> {
    pub sequence: Mutex<Sequence>,
    pub queue: &'a Queue,
    pub progress: &'a Progress,
}

impl Listener for SprtWatch<'_> {
    fn hear(&self, _fixture: &Fixture, event: &Event) -> anyhow::Result<()> {
        if let Event::Finished(game) = event {
            let mut sequence = self.sequence.lock().unwrap();
            sequence.add(&game.result);
            self.progress.remark(sequence.outcome().standing());
            if sequence.has_ended() {
                self.queue.stop(Stop::Decided);
            }
        }
        Ok(())
    }
}
