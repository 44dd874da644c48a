//! The time limits on a player's replies, and two checks that explain a missing reply: whether a
//! starting player is stuck waiting for input, and whether a player got too little CPU time.

use std::time::Duration;

use crate::plan::{HumanDuration, PlayerSpec};
use crate::process::{CpuTimes, is_waiting_for_input};

/// The time limit for a reply that needs no work, such as the reply to a GTP `play` command.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// How often the runner checks whether a starting player is waiting for input.
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// If a starting player is waiting for input at this many checks in a row, it is taken to be stuck.
const MAX_IDLE_POLLS: u32 = 3;

/// How long a player may take to start before the user is first told that it is still starting.
const FIRST_PROGRESS_AFTER: Duration = Duration::from_secs(3);
/// How often the message that a player is still starting is repeated.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);

/// The fraction of its time that a player must have lost, waiting for a free core, for the machine
/// to count as overloaded.
const OVERLOAD_FRACTION: f64 = 0.2;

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

    /// Returns the time limit for a running player to get ready for another game. A player may load
    /// its files again for each game, so it gets twice the `startup_time` that it needed for an
    /// earlier game, on top of the usual time for a reply.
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

/// Watches a player that is starting, and has not yet sent the reply named by `awaited`.
///
/// This returns only if the player is stuck waiting for more input, so that the caller need not
/// wait until the time limit. Until then, it regularly logs that the player is still starting. It
/// does not enforce `limit`, which is only shown in those messages.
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

/// The CPU time that a player got while it thought about a move. The measurement starts shortly
/// after the question is sent, and `span` is the elapsed time that it covers.
#[derive(Clone, Copy)]
pub struct CpuShare {
    pub times: CpuTimes,
    pub span: Duration,
}

impl CpuShare {
    /// Returns whether other programs kept the player from using its time. Waiting for a core does
    /// not prove that, because a player with more threads than there are cores also waits. Such a
    /// player still gets at least one full core, so the running time must be low too.
    pub fn was_starved(&self) -> bool {
        self.times.waiting > self.span.mul_f64(OVERLOAD_FRACTION)
            && self.times.running < self.span.mul_f64(1.0 - OVERLOAD_FRACTION)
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
    fn overload_is_reported_only_if_the_player_waited_for_other_programs() {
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
