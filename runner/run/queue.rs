//! The games still to be played, and the word to stop.

use std::sync::Mutex;

use tokio::sync::SetOnce;

use super::Stop;
use crate::schedule::GameSet;

pub struct Queue {
    ids: Mutex<Box<dyn Iterator<Item = u64> + Send>>,
    played: GameSet,
    reason: Mutex<Option<Stop>>,
    stopped: SetOnce<()>,
}

impl Queue {
    pub fn new(order: Box<dyn Iterator<Item = u64> + Send>, played: GameSet) -> Self {
        Self { ids: Mutex::new(order), played, reason: Mutex::default(), stopped: SetOnce::new() }
    }

    pub fn next(&self) -> Option<u64> {
        self.ids
            .lock()
            .unwrap()
            .find(|&id| !self.played.contains(id))
            .filter(|_| !self.stopped.initialized())
    }

    /// The first reason is the one that counts.
    pub fn stop(&self, reason: Stop) {
        self.reason.lock().unwrap().get_or_insert(reason);
        let _ = self.stopped.set(());
    }

    pub async fn stopped(&self) {
        self.stopped.wait().await;
    }

    pub fn take_stop(&self) -> Option<Stop> {
        self.reason.lock().unwrap().take()
    }
}
