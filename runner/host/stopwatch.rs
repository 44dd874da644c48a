//! Times a player, without charging it for time in which the runner was suspended.

use std::pin::pin;
use std::time::{Duration, Instant};

/// The interval at which the elapsed time is added to the player's total.
pub const TICK: Duration = Duration::from_millis(25);

/// The most time that one tick adds to the player's total. If a tick takes longer, the runner
/// itself was held up by Ctrl-Z, a paused machine or heavy swapping. The player is not charged for
/// that delay, because its answer may have been ready all along.
const MAX_TICK_DELAY: Duration = Duration::from_millis(100);

/// Runs `work`, and returns its output and the time that it took. The output is `None` if `limit`
/// ran out first. If the work is still running after the first `TICK`, `on_first_tick` is called
/// once, with the time used so far.
pub async fn within<T>(
    limit: Option<Duration>,
    work: impl Future<Output = T>,
    on_first_tick: impl FnOnce(Duration),
) -> (Option<T>, Duration) {
    let limit = limit.unwrap_or(Duration::MAX);
    let mut work = pin!(work);
    let mut on_first_tick = Some(on_first_tick);
    let mut used = Duration::ZERO;
    let mut last_tick = Instant::now();
    loop {
        let tick = last_tick + TICK.min(limit - used);
        let outcome = tokio::time::timeout_at(tick.into(), &mut work).await.ok();
        let now = Instant::now();
        used += (now - last_tick).min(MAX_TICK_DELAY);
        last_tick = now;
        if outcome.is_some() || used >= limit {
            return (outcome, used.min(limit));
        }
        if let Some(on_first_tick) = on_first_tick.take() {
            on_first_tick(used);
        }
    }
}
