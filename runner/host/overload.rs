//! Decides whether a player ran out of time by its own fault, or because other programs kept it
//! waiting for a core.
//!
//! A player that waited for a core might have been too slow anyway. So the runner gives it
//! overtime: if the player spent 300 ms waiting for a core, the runner listens for 300 ms past the
//! time limit. A player that answers in the overtime was the victim of the load. A player that
//! sleeps, hangs or is too slow does not answer.

use std::pin::Pin;
use std::time::Duration;

use super::stopwatch::{TICK, within};
use crate::plan::HumanDuration;
use crate::process::{CpuTimes, is_runnable};

/// The overtime is at most this long, plus `MAX_OVERTIME_FACTOR` times the player's time limit. If
/// the overtime has still not made up for the player's waiting by then, the player is hardly
/// getting any CPU time, and the load is blamed.
const MAX_OVERTIME_BASE: Duration = Duration::from_secs(60);
const MAX_OVERTIME_FACTOR: u32 = 10;

/// Measures the CPU time that a process gets while it works on one reply.
pub struct CpuMeter {
    process: u32,
    first_times: CpuTimes,
    /// The time that the player had already used when `first_times` was read.
    first_used: Duration,
}

/// The CPU time that a player got during the elapsed time `span`.
#[derive(Clone, Copy)]
pub struct CpuShare {
    times: CpuTimes,
    span: Duration,
}

impl CpuMeter {
    /// Starts to measure a player that has already spent the time `used` on this reply.
    pub fn start(process: u32, used: Duration) -> Option<Self> {
        Some(Self { process, first_times: CpuTimes::of(process)?, first_used: used })
    }

    /// Returns the CPU time that the player has got since `start`. `used` is the time that it has
    /// spent on this reply so far.
    pub fn share(&self, used: Duration) -> Option<CpuShare> {
        let times = CpuTimes::of(self.process)?.since(self.first_times);
        Some(CpuShare { times, span: used - self.first_used })
    }

    /// Returns whether the player missed its `limit` only because of other programs. `reply` is the
    /// reply that is overdue. If the limit is the rest of the player's time for the game,
    /// `lost_earlier` is the time that other programs took from it in earlier moves.
    pub async fn was_starved<T, E>(
        &self,
        mut reply: Pin<&mut impl Future<Output = Result<T, E>>>,
        limit: Duration,
        lost_earlier: Duration,
    ) -> bool {
        let mut overtime = Duration::ZERO;
        let mut lost = Duration::ZERO;
        let mut last_running = None;
        let mut outcome: Option<Result<T, E>> = None;
        while overtime < MAX_OVERTIME_BASE + limit * MAX_OVERTIME_FACTOR {
            let Some(share) = self.share(limit + overtime) else { return false };
            // The times of a thread disappear when it ends, so an earlier reading may be higher.
            lost = lost.max(share.lost_to_load());
            let is_owed_time = overtime < lost_earlier + lost;
            if let Some(outcome) = outcome {
                return outcome.is_ok() && is_owed_time;
            }
            // The system adds a wait for a core to its count only when the wait ends. So `lost` may
            // be too low if the player is ready to run but has not run since the last reading, and
            // the overtime then continues.
            let has_run = last_running.is_some_and(|last| last != share.times.running);
            if !is_owed_time && (has_run || !is_runnable(self.process)) {
                return false;
            }
            last_running = Some(share.times.running);
            let (arrived, waited) = within(Some(TICK), reply.as_mut(), drop).await;
            outcome = arrived;
            overtime += waited;
        }
        true
    }
}

impl CpuShare {
    /// Returns the time that other programs took from the player. A player with more threads than
    /// there are cores also waits for its own threads, so only time in which it did not run counts.
    pub fn lost_to_load(&self) -> Duration {
        self.times.waiting.min(self.span.saturating_sub(self.times.running))
    }

    pub fn describe(&self) -> String {
        let [running, span] = [self.times.running, self.span]
            .map(|time| HumanDuration(Duration::from_millis(time.as_millis() as u64)));
        format!("cpu: it got {running} of CPU time in the last {span}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_wait_for_other_programs_counts_as_lost() {
        for (running, waiting, lost) in [(980, 10, 10), (0, 0, 0), (300, 690, 690), (1900, 6000, 0)]
        {
            let [running, waiting, lost] = [running, waiting, lost].map(Duration::from_millis);
            let share =
                CpuShare { times: CpuTimes { running, waiting }, span: Duration::from_secs(1) };
            assert_eq!(share.lost_to_load(), lost);
        }
    }
}
