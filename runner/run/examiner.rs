//! What the trials of a probe have to know of each other.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::arbiter::{Failure, Response, Table};
use crate::plan::Task;
use crate::schedule::{Errand, Fixture};
use crate::supervisor::Admission;

#[derive(Default)]
pub struct Examiner {
    /// The player of the last trial to begin.
    present: Mutex<Option<usize>>,
    /// By player, whether it has ever answered `read`.
    reads: Mutex<HashMap<usize, bool>>,
}

impl Examiner {
    /// What one variant has done to a server must not count against the next.
    pub async fn make_way(
        &self,
        fixture: &Fixture<'_>,
        admission: &Admission<'_>,
    ) -> anyhow::Result<()> {
        let Some(Errand { player, .. }) = fixture.errand else { return Ok(()) };
        let is_new = self.present.lock().unwrap().replace(player) != Some(player);
        let entrant = fixture.seats[0].entrant;
        if is_new {
            admission.retire_server_of(entrant).await?;
        }
        admission.wait_for_slot(entrant).await;
        Ok(())
    }

    /// A player that does not know `read` ignores it, and would be waited for in every position.
    pub async fn examine(
        &self,
        table: Table<'_>,
        errand: Errand,
        saved: Vec<Response>,
    ) -> Result<(), Failure> {
        let is_reading = errand.task == Task::Read;
        if is_reading && self.reads.lock().unwrap().get(&errand.player) == Some(&false) {
            return Ok(table.excuse(errand, "was not asked, since it failed its first `read`")?);
        }
        let trial = table.examine(errand, saved).await?;
        if is_reading {
            *self.reads.lock().unwrap().entry(errand.player).or_default() |= trial.fault.is_none();
        }
        Ok(())
    }
}
