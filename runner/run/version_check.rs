//! Keeps a game out of the record if a data file of one of its players, such as its weights, has
//! changed. A running player may read its files again at any time, so the game may have been played
//! by the new version.

use crate::arbiter::{Event, Listener};
use crate::plan::{FileMonitor, PlayerSpec, is_code};
use crate::schedule::ScheduledGame;

/// Fails at the end of a game if a data file of one of its players has changed. It must come before
/// the recorder in the list of listeners, so that such a game is not saved.
pub struct VersionCheck<'a> {
    files: &'a FileMonitor,
    /// The players that have data files. Changed code matters only when a player is started, and is
    /// checked then.
    players: Vec<PlayerSpec>,
}

impl<'a> VersionCheck<'a> {
    pub fn new(files: &'a FileMonitor, players: &[PlayerSpec]) -> Self {
        let mut players = players.to_vec();
        players.retain_mut(|PlayerSpec { fingerprint, .. }| {
            fingerprint.sha256.retain(|file, _| !is_code(file));
            !fingerprint.sha256.is_empty() || !fingerprint.data_sha256.is_empty()
        });
        Self { files, players }
    }
}

impl Listener for VersionCheck<'_> {
    fn on_event(&self, scheduled: &ScheduledGame, event: &Event) -> anyhow::Result<()> {
        if matches!(event, Event::Finished(_) | Event::TrialFinished(_)) {
            let is_seated =
                |it: &&PlayerSpec| scheduled.seats.iter().any(|seat| seat.spec.name == it.name);
            for player in self.players.iter().filter(is_seated) {
                self.files.check_program_files(player)?;
                self.files.check_data(player)?;
            }
        }
        Ok(())
    }
}
