//! Runs the trials of a probe (a run that asks players about fixed positions), and keeps the state
//! that they share. A trial is one task, such as finding a move, given to one player in one
//! position.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::arbiter::{Arbiter, Failure, Response};
use crate::plan::Task;
use crate::schedule::{ScheduledGame, TrialKey};
use crate::supervisor::Admission;

#[derive(Default)]
pub struct TrialRunner {
    /// The player of the trial that started most recently.
    current_player: Mutex<Option<usize>>,
    /// For each player that has been sent `read` (the command to write down the board in a
    /// picture), whether it has ever answered that command.
    has_answered_read: Mutex<HashMap<usize, bool>>,
}

impl TrialRunner {
    /// Prepares the model's server for a trial. If the runner itself starts the server, and the
    /// previous trial had another player, the server is restarted, so that one player's effect on
    /// it does not count against the next. This then waits until the server can take another
    /// request.
    pub async fn prepare_server(
        &self,
        scheduled: &ScheduledGame<'_>,
        admission: &Admission<'_>,
    ) -> anyhow::Result<()> {
        let Some(TrialKey { player, .. }) = scheduled.trial_key else { return Ok(()) };
        let is_new = self.current_player.lock().unwrap().replace(player) != Some(player);
        let spec = scheduled.seats[0].spec;
        if is_new {
            admission.retire_server_of(spec).await?;
        }
        admission.wait_for_slot(spec).await;
        Ok(())
    }

    /// Runs one trial. `saved` holds the answers that were given before the run was resumed. If a
    /// player failed its first `read`, its other `read` trials are skipped: a player that does not
    /// know the command ignores it, and would time out in every position.
    pub async fn run_trial(
        &self,
        arbiter: Arbiter<'_>,
        trial_key: TrialKey,
        saved: Vec<Response>,
    ) -> Result<(), Failure> {
        let is_reading = trial_key.task == Task::Read;
        if is_reading
            && self.has_answered_read.lock().unwrap().get(&trial_key.player) == Some(&false)
        {
            return Ok(
                arbiter.skip_trial(trial_key, "was not asked, since it failed its first `read`")?
            );
        }
        let trial = arbiter.run_trial(trial_key, saved).await?;
        if is_reading {
            *self.has_answered_read.lock().unwrap().entry(trial_key.player).or_default() |=
                trial.fault.is_none();
        }
        Ok(())
    }
}
