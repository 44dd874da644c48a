//! The games still to be played, and the word to stop.

use std::sync::{Mutex, OnceLock};

use tokio::sync::SetOnce;

use super::Stop;
use crate::schedule::GameSet;

pub struct Queue {
    ids: Mutex<Box<dyn Iterator<Item = u64> + Send>>,
    played: GameSet,
    reason: OnceLock<Stop>,
    stopped: SetOnce<()>,
}

impl Queue {
    pub fn new(order: Box<dyn Iterator<Item = u64> + Send>, played: GameSet) -> Self {
        Self { ids: Mutex::new(order), played, reason: OnceLock::new(), stopped: SetOnce::new() }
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
        if self.reason.set(reason).is_ok() {
            let _ = self.stopped.set(());
        }
    }

    pub async fn stopped(&self) {
        self.stopped.wait().await;
    }

    pub fn into_stop(self) -> Option<Stop> {
        self.reason.into_inner()
    }
}
