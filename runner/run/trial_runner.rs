//! Runs the trials of a probe (a run that asks players about fixed positions), and keeps the state
//! that they share. A trial is one task, such as finding a move, given to one player in one
//! position.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::arbiter::{Arbiter, Failure, JournalEntry, Termination};
use crate::plan::Task;
use crate::schedule::{ScheduledGame, TrialKey};
use crate::supervisor::Admission;

/// A player that has never answered `read` is not asked again after this many faults. One crash
/// may be an accident, but a player that fails every time would be restarted for every position.
const MAX_READ_FAULTS: u32 = 3;

/// What a player has done so far with `read`, the command to write down the board in a picture.
#[derive(Default)]
struct ReadHistory {
    has_answered: bool,
    has_timed_out: bool,
    faults: u32,
}

impl ReadHistory {
    fn add(&mut self, fault: Option<Termination>) {
        self.has_answered |= fault.is_none();
        self.has_timed_out |= fault == Some(Termination::Timeout);
        self.faults += u32::from(fault.is_some());
    }

    /// Returns whether the player seems not to support `read`. One timeout is enough, because a
    /// player that ignores the command would make the run wait in every position.
    fn seems_unsupported(&self) -> bool {
        !self.has_answered && (self.has_timed_out || self.faults >= MAX_READ_FAULTS)
    }
}

#[derive(Default)]
pub struct TrialRunner {
    /// The player of the trial that started most recently.
    current_player: Mutex<Option<usize>>,
    /// The history of each player that has been sent `read`.
    reads: Mutex<HashMap<usize, ReadHistory>>,
}

impl TrialRunner {
    /// Prepares the model's server for a trial. If the runner itself starts the server, and the
    /// previous trial had another player, the server is restarted, so that any state that the
    /// previous player left in it cannot affect this player's results. This then waits until the
    /// server can take another request.
    pub async fn prepare_server(
        &self,
        scheduled: &ScheduledGame<'_>,
        admission: &Admission<'_>,
    ) -> anyhow::Result<()> {
        let Some(TrialKey { player, .. }) = scheduled.trial_key else { return Ok(()) };
        let is_new = self.current_player.lock().unwrap().replace(player) != Some(player);
        let spec = scheduled.seats[0].spec;
        if is_new {
            admission.stop_server_of(spec).await?;
        }
        admission.wait_for_slot(spec).await;
        Ok(())
    }

    /// Runs one trial. `saved` holds the answers that were given before the run was resumed. If a
    /// player seems not to support `read`, its other `read` trials are skipped.
    pub async fn run_trial(
        &self,
        arbiter: Arbiter<'_>,
        trial_key: TrialKey,
        saved: Vec<JournalEntry>,
    ) -> Result<(), Failure> {
        let is_reading = trial_key.task == Task::Read;
        if is_reading
            && self
                .reads
                .lock()
                .unwrap()
                .get(&trial_key.player)
                .is_some_and(ReadHistory::seems_unsupported)
        {
            return Ok(arbiter
                .skip_trial(trial_key, "was not asked, since it has never answered `read`")?);
        }
        let fault = arbiter.run_trial(trial_key, saved).await?;
        if is_reading {
            self.reads.lock().unwrap().entry(trial_key.player).or_default().add(fault);
        }
        Ok(())
    }
}
