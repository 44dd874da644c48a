//! Confirms after each turn that a local server still sees pictures.
//!
//! A server that has gone blind still sends well-formed moves, so no reply shows the fault. The
//! replies of a turn therefore count only if the server then passes the image probe, which is a
//! question about a picture with a known answer. The probe is sent once per turn and not after each
//! attempt, so that later attempts can reuse the server's cached encoding of the board picture.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Map, Value, json};

use super::Retry;
use crate::arbiter::{Failure, TurnLog};
use crate::supervisor::diagnosis::Check;
use crate::supervisor::health::HealthProbe;
use crate::supervisor::server::{ServerError, Session};
use crate::supervisor::{Caller, Server};

/// Tracks the model's replies in the current turn, until the image probe has confirmed them.
#[derive(Default)]
pub struct UnconfirmedReplies {
    /// The session in which each reply was given. A session lasts from when a server passes its
    /// health probes until it is found broken or is stopped.
    pub(super) sessions: Vec<Arc<Session>>,
    /// How many times this turn's replies have been discarded because the server had gone blind.
    outages: u32,
}

impl UnconfirmedReplies {
    pub fn clear(&mut self) {
        self.sessions.clear();
    }
}

impl Server {
    /// Returns whether the replies of a turn count. If they do not, this records an outage (a
    /// failure of the server), with the turn's `log` as evidence.
    pub async fn confirm(
        &self,
        caller: Caller<'_>,
        replies: &mut UnconfirmedReplies,
        log: &TurnLog,
    ) -> Result<bool, Failure> {
        let UnconfirmedReplies { sessions, outages } = std::mem::take(replies);
        let passed_image_check = self.passed_image_check.load(Ordering::Relaxed);
        let Some(session) = sessions.last().filter(|_| passed_image_check) else { return Ok(true) };
        let mut retry = Retry { server: self, caller, outages, waits: 0 };
        let finding = retry.check_sight(session).await?;
        if !sessions.iter().any(|it| it.has_gone_blind.load(Ordering::Relaxed)) {
            // The server has not gone blind. Any other fault would have been visible in the
            // replies, so a fault that the probe found began after them, and they still count.
            finding.map_or(Ok(()), |finding| retry.log_outage(finding, Map::new()))?;
            return Ok(true);
        }
        let finding = finding.unwrap_or_else(|| "it had failed the image probe".to_owned());
        let Value::Object(evidence) = json!(log) else { unreachable!("a log is a struct") };
        retry
            .count_outage(format!("the replies of a turn are void, because {finding}"), evidence)?;
        replies.outages = retry.outages;
        Ok(false)
    }
}

impl Retry<'_> {
    /// Sends the image probe, unless the session has ended. If the server fails it, this marks the
    /// server as broken and returns what is wrong.
    async fn check_sight(&mut self, session: &Arc<Session>) -> Result<Option<String>, Failure> {
        let _slot = self.acquire_slot().await?;
        let state = self.server.state.lock().await;
        if !state.is_current(session) {
            return Ok(None);
        }
        let is_running = !state.has_died();
        // This probe is sent without the lock, because holding it would delay every other game. If
        // the probe fails, `check_health` repeats it with the lock held.
        drop(state);
        if is_running {
            let probe = HealthProbe::new(self.server, &session.client, &self.caller);
            match probe.check_sight(session.baseline).await {
                Ok(()) => return Ok(None),
                Err(ServerError::Stop(failure)) => return Err(failure),
                Err(ServerError::Request(_)) => {}
            }
        }
        self.check_health(session, Check::Sight).await
    }
}
