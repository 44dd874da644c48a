//! What the trials of a probe have to know of each other.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::arbiter::{Arbiter, Failure, Response};
use crate::plan::Task;
use crate::schedule::{ScheduledGame, TrialKey};
use crate::supervisor::Admission;

#[derive(Default)]
pub struct TrialRunner {
    /// The player of the last trial to begin.
    present: Mutex<Option<usize>>,
    /// By player, whether it has ever answered `read`.
    reads: Mutex<HashMap<usize, bool>>,
}

impl TrialRunner {
    /// What one variant has done to a server must not count against the next.
    pub async fn prepare_server(
        &self,
        scheduled: &ScheduledGame<'_>,
        admission: &Admission<'_>,
    ) -> anyhow::Result<()> {
        let Some(TrialKey { player, .. }) = scheduled.trial_key else { return Ok(()) };
        let is_new = self.present.lock().unwrap().replace(player) != Some(player);
        let spec = scheduled.seats[0].spec;
        if is_new {
            admission.retire_server_of(spec).await?;
        }
        admission.wait_for_slot(spec).await;
        Ok(())
    }

    /// A player that does not know `read` ignores it, and would be waited for in every position.
    pub async fn run_trial(
        &self,
        arbiter: Arbiter<'_>,
        trial_key: TrialKey,
        saved: Vec<Response>,
    ) -> Result<(), Failure> {
        let is_reading = trial_key.task == Task::Read;
        if is_reading && self.reads.lock().unwrap().get(&trial_key.player) == Some(&false) {
            return Ok(
                arbiter.skip_trial(trial_key, "was not asked, since it failed its first `read`")?
            );
        }
        let trial = arbiter.run_trial(trial_key, saved).await?;
        if is_reading {
            *self.reads.lock().unwrap().entry(trial_key.player).or_default() |=
                trial.fault.is_none();
        }
        Ok(())
    }
}
