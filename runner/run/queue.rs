//! The games still to be played, and the word to stop.

use std::collections::VecDeque;
use std::sync::Mutex;

use tokio::sync::SetOnce;

use super::Stop;
use crate::schedule::GameSet;

pub struct Queue {
    ids: Mutex<Box<dyn Iterator<Item = u64> + Send>>,
    played: GameSet,
    /// They follow all others.
    postpone: Mutex<VecDeque<u64>>,
    reason: Mutex<Option<Stop>>,
    stopped: SetOnce<()>,
}

impl Queue {
    pub fn new(order: Box<dyn Iterator<Item = u64> + Send>, played: GameSet) -> Self {
        Self {
            ids: Mutex::new(order),
            played,
            postpone: Mutex::default(),
            reason: Mutex::default(),
            stopped: SetOnce::new(),
        }
    }

    /// An id, and whether it has been put off before.
    pub fn next(&self) -> Option<(u64, bool)> {
        let fresh = self.ids.lock().unwrap().find(|&id| !self.played.contains(id));
        let late = || Some((self.postpone.lock().unwrap().pop_front()?, true));
        fresh.map(|id| (id, false)).or_else(late).filter(|_| self.reason.lock().unwrap().is_none())
    }

    pub fn postpone(&self, id: u64) {
        self.postpone.lock().unwrap().push_back(id);
    }

    /// Hands out no more games, and lets those in play go on. The first reason is the one that counts.
    pub fn close(&self, reason: Stop) {
        self.reason.lock().unwrap().get_or_insert(reason);
    }

    /// Also gives up the games in play.
    pub fn stop(&self, reason: Stop) {
        self.close(reason);
        self.give_up_games();
    }

    pub fn give_up_games(&self) {
        let _ = self.stopped.set(());
    }

    pub async fn stopped(&self) {
        self.stopped.wait().await;
    }

    pub fn take_stop(&self) -> Option<Stop> {
        self.reason.lock().unwrap().take()
    }
}
