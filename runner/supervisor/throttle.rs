//! Slows down the requests to a server that reports a rate limit. All requests pause for a while,
//! and fewer are then sent at the same time. Successful requests gradually raise that number again.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// The number of successful requests that raises the limit on concurrent requests by one.
const SUCCESSES_PER_STEP: u32 = 4;

pub struct Throttle {
    max_open: u32,
    state: watch::Sender<State>,
}

struct State {
    /// The number of requests in progress.
    open: u32,
    /// The current limit on concurrent requests, from 1 to `max_open`.
    allowed: u32,
    successes: u32,
    paused_until: Instant,
}

/// Permission to have one request in progress, until the permit is dropped.
pub struct Permit<'a>(&'a Throttle);

impl Throttle {
    pub fn new(max_open: u32) -> Self {
        let state =
            State { open: 0, allowed: max_open, successes: 0, paused_until: Instant::now() };
        Self { max_open, state: watch::Sender::new(state) }
    }

    pub async fn acquire(&self) -> Permit<'_> {
        let mut changes = self.state.subscribe();
        loop {
            let paused_until = changes.borrow_and_update().paused_until;
            if paused_until > Instant::now() {
                sleep_until(paused_until).await;
                continue;
            }
            let is_acquired = self.state.send_if_modified(|state| {
                let has_room = state.open < state.allowed;
                state.open += u32::from(has_room);
                has_room
            });
            if is_acquired {
                return Permit(self);
            }
            changes.changed().await.expect("the throttle holds the sender");
        }
    }

    /// Holds new requests back for `duration`, and returns whether this began a new pause.
    /// Only a new pause halves the limit on concurrent requests, so several
    /// requests that are refused together halve it once.
    pub fn pause(&self, duration: Duration) -> bool {
        let now = Instant::now();
        let mut is_new = false;
        self.state.send_modify(|state| {
            is_new = state.paused_until <= now;
            if is_new {
                state.allowed = (state.allowed / 2).max(1);
                state.successes = 0;
            }
            state.paused_until = state.paused_until.max(now + duration);
        });
        is_new
    }

    pub fn record_success(&self) {
        self.state.send_modify(|state| {
            state.successes = (state.successes + 1) % SUCCESSES_PER_STEP;
            state.allowed = self.max_open.min(state.allowed + u32::from(state.successes == 0));
        });
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.state.send_modify(|state| state.open -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    /// Returns how many requests could start right now.
    fn room(throttle: &Throttle) -> usize {
        Vec::from_iter(std::iter::from_fn(|| throttle.acquire().now_or_never())).len()
    }

    #[tokio::test]
    async fn overlapping_pauses_halve_the_concurrency_once_and_successes_restore_it() {
        let throttle = Throttle::new(8);
        assert!(throttle.pause(Duration::from_millis(500)));
        assert!(!throttle.pause(Duration::ZERO));
        assert_eq!(room(&throttle), 0);
        drop(throttle.acquire().await);
        assert_eq!(room(&throttle), 4);
        (0..100).for_each(|_| throttle.record_success());
        assert_eq!(room(&throttle), 8);
    }
}
