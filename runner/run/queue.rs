//! The queue of games that remain to be played, and the signal to stop.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::sync::SetOnce;

use super::Stop;
use crate::schedule::IdSet;

/// Returns the ids in the order of play, including those that are played already.
pub type NextId<'a> = Box<dyn Fn() -> Option<u64> + Sync + 'a>;

pub struct Queue<'a> {
    next_id: NextId<'a>,
    played: IdSet,
    /// The games that were put off because a model's server was failing. They are played after all
    /// others.
    postponed: Mutex<VecDeque<u64>>,
    /// The reason why the queue was closed, or `None` while it is open.
    reason: Mutex<Option<Stop>>,
    /// This is set when the running games must be aborted.
    stopped: SetOnce<()>,
}

impl<'a> Queue<'a> {
    pub fn new(next_id: NextId<'a>, played: IdSet) -> Self {
        Self {
            next_id,
            played,
            postponed: Mutex::default(),
            reason: Mutex::default(),
            stopped: SetOnce::new(),
        }
    }

    /// Returns the next id and whether it was postponed before. Returns `None` if the queue is
    /// empty or closed.
    pub fn next(&self) -> Option<(u64, bool)> {
        let unplayed = std::iter::from_fn(&self.next_id).find(|&id| !self.played.contains(id));
        let next_postponed = || Some((self.postponed.lock().unwrap().pop_front()?, true));
        unplayed
            .map(|id| (id, false))
            .or_else(next_postponed)
            .filter(|_| self.reason.lock().unwrap().is_none())
    }

    pub fn postpone(&self, id: u64) {
        self.postponed.lock().unwrap().push_back(id);
    }

    /// Stops handing out games, but lets the running games finish. Only the first reason is kept.
    pub fn close(&self, reason: Stop) {
        self.reason.lock().unwrap().get_or_insert(reason);
    }

    /// Closes the queue, and also aborts the running games.
    pub fn stop(&self, reason: Stop) {
        self.close(reason);
        self.abort_games();
    }

    pub fn abort_games(&self) {
        let _ = self.stopped.set(());
    }

    /// Waits until the running games must be aborted. `close` alone does not end the wait.
    pub async fn wait_for_abort(&self) {
        self.stopped.wait().await;
    }

    /// Removes and returns the reason why the queue was closed.
    pub fn take_close_reason(&self) -> Option<Stop> {
        self.reason.lock().unwrap().take()
    }
}
