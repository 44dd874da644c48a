//! The time limits on a player's replies, and the check whether a starting player is stuck waiting
//! for input.

use std::time::Duration;

use super::hints::WAITS_FOR_INPUT;
use crate::arbiter::Question;
use crate::plan::{HumanDuration, PlayerSpec};
use crate::process::{Idleness, idleness};

/// The time limit for a reply that needs no work, such as the reply to a GTP `play` command.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

/// How often the runner checks whether a starting player is waiting for input.
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A starting player counts as stuck once this many checks in a row have found it waiting for
/// input.
const MAX_IDLE_POLLS: u32 = 3;

/// How long a player may take to start before the user is first told that it is still starting.
const FIRST_PROGRESS_AFTER: Duration = Duration::from_secs(3);
/// How often the message that a player is still starting is repeated.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum TimeLimit {
    /// The time for a move, which is unlimited if it is `None`.
    Move(Option<Duration>),
    /// The time for a move that may take all that is left of the player's time for the game.
    RestOfGame(Duration),
    /// The time for a reply from a player that may still be loading its files.
    Startup(Duration),
    /// The time for any other reply.
    Reply(Duration),
}

impl TimeLimit {
    pub const REPLY: Self = Self::Reply(REPLY_TIMEOUT);

    pub fn for_answer(question: &Question) -> Self {
        let go = question.go;
        let is_game_time = go.time.is_some_and(|left| go.movetime.is_none_or(|time| left < time));
        match question.limit {
            Some(limit) if is_game_time => Self::RestOfGame(limit),
            limit => Self::Move(limit),
        }
    }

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
            Self::RestOfGame(limit) | Self::Startup(limit) | Self::Reply(limit) => Some(limit),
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
    let mut reading_polls = 0;
    let mut idle_polls = 0;
    while reading_polls < MAX_IDLE_POLLS {
        tokio::time::sleep(STARTUP_POLL_INTERVAL).await;
        waited += STARTUP_POLL_INTERVAL;
        let idleness = idleness(process);
        reading_polls = if idleness == Some(Idleness::ReadsInput) { reading_polls + 1 } else { 0 };
        // A player that waits in an event loop may be waiting for a download or another program,
        // and not for input. So the user gets a warning, but the runner keeps waiting. The count
        // stops at the limit, so that the warning is shown only once.
        if idle_polls < MAX_IDLE_POLLS {
            idle_polls = if idleness == Some(Idleness::AwaitsEvent) { idle_polls + 1 } else { 0 };
            if idle_polls == MAX_IDLE_POLLS {
                tracing::warn!(
                    "{name} has sent no {awaited}, and seems to be waiting for more input\n\
                     hint: {WAITS_FOR_INPUT}"
                );
            }
        }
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
