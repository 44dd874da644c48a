//! The time limits on a player's replies, and what is found out while the player uses its time.

use std::time::Duration;

use crate::plan::{HumanDuration, PlayerSpec};
use crate::process::{CpuTimes, is_waiting_for_input};

/// The time limit for a reply that needs no work, such as the reply to a GTP `play` command.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// How often a player that is starting is inspected.
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A player that waits for input at this many inspections in a row will never answer.
const MAX_IDLE_POLLS: u32 = 3;

const FIRST_PROGRESS_AFTER: Duration = Duration::from_secs(3);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);

/// A player was held up by other programs if it waited for a core for this share of its time.
const LOADED_SHARE: f64 = 0.2;

#[derive(Clone, Copy)]
pub enum TimeLimit {
    /// The time for a move, which is unlimited if it is `None`.
    Move(Option<Duration>),
    /// The time for a reply from a player that may still be loading its files.
    Startup(Duration),
    /// The time for any other reply.
    Reply(Duration),
}

impl TimeLimit {
    pub const REPLY: Self = Self::Reply(REPLY_TIMEOUT);

    pub fn startup(spec: &PlayerSpec) -> Self {
        Self::Startup(spec.startup_timeout())
    }

    /// Returns the limit for starting another game. A player may load its files again for each game,
    /// so it gets twice as long as it took for its first one.
    pub fn next_game(startup_time: Duration) -> Self {
        Self::Reply(REPLY_TIMEOUT + startup_time * 2)
    }

    pub fn duration(self) -> Option<Duration> {
        match self {
            Self::Move(limit) => limit,
            Self::Startup(limit) | Self::Reply(limit) => Some(limit),
        }
    }
}

/// Waits until a starting player turns out to be waiting for more input, although it owes the reply
/// `awaited`. While the player is busy, this reports progress instead.
pub async fn watch_startup(name: &str, process: u32, awaited: &str, limit: Duration) {
    let mut waited = Duration::ZERO;
    let mut next_progress = FIRST_PROGRESS_AFTER;
    let mut idle_polls = 0;
    while idle_polls < MAX_IDLE_POLLS {
        tokio::time::sleep(STARTUP_POLL_INTERVAL).await;
        waited += STARTUP_POLL_INTERVAL;
        idle_polls = if is_waiting_for_input(process) { idle_polls + 1 } else { 0 };
        if waited >= next_progress {
            let hint = match waited == FIRST_PROGRESS_AFTER {
                true => "; if it has nothing to load, check that it answers and flushes its output",
                false => "",
            };
            let [waited, limit] = [waited, limit].map(HumanDuration);
            tracing::info!(
                "{name} is still starting: no {awaited} after {waited} of {limit}{hint}"
            );
            next_progress += PROGRESS_INTERVAL;
        }
    }
}

/// The CPU time that a player got during the last `span` of a move.
#[derive(Clone, Copy)]
pub struct CpuShare {
    pub times: CpuTimes,
    pub span: Duration,
}

impl CpuShare {
    /// Returns whether the machine's load kept the player from using its time. A player with more
    /// threads than cores also waits, but it gets at least one full core.
    pub fn was_starved(&self) -> bool {
        self.times.waiting > self.span.mul_f64(LOADED_SHARE)
            && self.times.running < self.span.mul_f64(1.0 - LOADED_SHARE)
    }

    pub fn describe(&self) -> String {
        let [running, waiting, span] = [self.times.running, self.times.waiting, self.span]
            .map(|time| HumanDuration(Duration::from_millis(time.as_millis() as u64)));
        let share = format!("cpu: it got {running} of CPU time in the last {span}\n");
        if !self.was_starved() {
            return share;
        }
        share
            + &format!(
                "hint: the machine was overloaded, and the player waited {waiting} for a core; \
                 stop other programs, lower --concurrency, or use --nodes\n"
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_is_named_only_if_the_player_waited_for_other_programs() {
        for (running, waiting, was_starved) in
            [(980, 10, false), (0, 0, false), (300, 690, true), (1900, 6000, false)]
        {
            let [running, waiting] = [running, waiting].map(Duration::from_millis);
            let share =
                CpuShare { times: CpuTimes { running, waiting }, span: Duration::from_secs(1) };
            assert_eq!(share.describe().contains("overloaded"), was_starved);
        }
    }
}
