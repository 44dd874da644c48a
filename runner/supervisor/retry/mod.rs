//! Repeats a request to a model until the reply is the model's own, and not the result of a broken
//! or busy server. Between the tries, it checks the server's health, and restarts it or waits as
//! needed. Every question to a model goes through this loop.
//!
//! An *outage* is a request that is lost because of the server. A *health probe* is a simple
//! question with a known answer, which shows whether the server works. A *session* is a period in
//! which the server is considered healthy. A *managed* server is one that the runner starts itself,
//! and a *hosted* model runs at a paid service. A server has *gone blind* if it still answers, but
//! no longer looks at pictures. A session's *baseline* is how the server did on its first health
//! probes.

mod sight;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use aireversi_chat::{Client, Error, Finish, Metadata};
use aireversi_protocol::Unreadable;
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep};

pub use sight::UnconfirmedReplies;

use super::diagnosis::Check;
use super::health::HealthProbe;
use super::server::{ServerError, Session, State};
use super::{Caller, ProgressHook, Quality, RequestResult, Server};
use crate::arbiter::{Failure, StopKind};
use crate::plan::HumanDuration;
use crate::record::{IncidentKind, MAX_CUT_OFF_REPLIES, Purpose};
use crate::secrets::masked;
use crate::text::counted;

/// The maximum number of restarts for one question. This limit and the next two apply to each
/// question and not to the run, so that a run can finish even if its server breaks every few moves.
const MAX_RESTARTS: u32 = 3;
/// The maximum number of retries for one question, if the server cannot be restarted.
const MAX_RETRIES: u32 = 6;
/// The maximum number of times that one question waits for a busy server.
const MAX_WAITS: u32 = 20;

/// The longest pause between two tries, unless the server asks for a longer pause.
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// The longest pause that a busy server may ask for. If it asks for more, the game is postponed.
const MAX_WAIT: Duration = Duration::from_secs(3600);

/// After this many games in a row are left unfinished, the server's other games are not tried.
const MAX_POSTPONED_IN_A_ROW: u32 = 8;

/// After a server was found to stay down, its games are moved to the end of the queue for this
/// long.
const DOWN_COOLDOWN: Duration = Duration::from_secs(600);

/// The details of a discarded reply, which are written to the incident log.
type Evidence = Map<String, Value>;

/// The state of the retry loop for one question.
struct Retry<'a> {
    server: &'a Server,
    caller: Caller<'a>,
    outages: u32,
    waits: u32,
}

impl Server {
    /// Asks a model one question, and returns the model's reply.
    ///
    /// `request` must make exactly one request. It is called again after each outage, rate limit or
    /// refused field. If the question exceeds a retry limit, this returns `Failure::Postponed`, and
    /// the game stays unfinished.
    pub async fn retry<T>(
        &self,
        caller: Caller<'_>,
        request: impl AsyncFnMut(&Client, ProgressHook<'_>) -> Result<RequestResult<T>, Failure>,
    ) -> Result<T, Failure> {
        self.retry_within_turn(caller, &mut UnconfirmedReplies::default(), request).await
    }

    /// Does the same as [`Server::retry`], and notes in `replies` which session gave the reply.
    /// After the player's turn, [`Server::confirm`] uses that to check that the server had not gone
    /// blind.
    pub async fn retry_within_turn<T>(
        &self,
        caller: Caller<'_>,
        replies: &mut UnconfirmedReplies,
        mut request: impl AsyncFnMut(&Client, ProgressHook<'_>) -> Result<RequestResult<T>, Failure>,
    ) -> Result<T, Failure> {
        let mut retry = Retry { server: self, caller, outages: 0, waits: 0 };
        loop {
            let _slot = retry.acquire_slot().await?;
            let session = retry.healthy_session().await?;
            match self.send(caller, &session.client, &mut request).await? {
                RequestResult::Failed { error, evidence } => {
                    retry.on_error(&session, error, evidence).await?
                }
                RequestResult::Reply { value, quality, metadata, evidence } => {
                    let finish = metadata.as_ref().map(|it| it.finish).unwrap_or_default();
                    if let Some(outage) = retry.find_outage(&session, &quality, finish).await? {
                        retry.record_outage(outage, evidence).await?;
                        continue;
                    }
                    metadata.map_or(Ok(()), |metadata| retry.check_room(&quality, &metadata))?;
                    self.postponed_in_a_row.store(0, Ordering::Relaxed);
                    replies.sessions.push(session);
                    return Ok(value);
                }
            }
        }
    }

    /// Returns whether the server is down, and the runner has no way to restart it.
    pub fn is_down(&self) -> bool {
        self.down_at.lock().unwrap().is_some()
    }

    /// Returns whether the server was found down so recently that other games should be played
    /// first.
    pub fn is_cooling_down(&self) -> bool {
        self.down_at.lock().unwrap().is_some_and(|at| at.elapsed() < DOWN_COOLDOWN)
    }

    /// Returns whether so many of the server's games in a row were left unfinished that its
    /// remaining games should be skipped.
    pub fn is_given_up(&self) -> bool {
        self.postponed_in_a_row.load(Ordering::Relaxed) >= MAX_POSTPONED_IN_A_ROW
    }
}

impl<'a> Retry<'a> {
    /// Waits for a free slot (capacity for one request) on the server.
    ///
    /// After an outage of a server that can be restarted, this takes all slots, so that the
    /// question is repeated alone. If this question is what breaks the server, it then uses up only
    /// its own restarts, and not those of other games' questions.
    async fn acquire_slot(&self) -> Result<SemaphorePermit<'a>, Failure> {
        let server = self.server;
        let is_suspect = self.outages > 0 && server.can_be_restarted();
        let wanted = if is_suspect { server.model().slots } else { 1 };
        let permit = server.shared.unless_stopped(server.slots.acquire_many(wanted)).await?;
        Ok(permit.expect("the semaphore is never closed"))
    }

    /// Returns the server's current session. If there is no session, this first starts or restarts
    /// the server as needed, and checks its health.
    async fn healthy_session(&mut self) -> Result<Arc<Session>, Failure> {
        let server = self.server;
        let mut state = server.state.lock().await;
        if state.has_died() {
            let outage = self.mark_broken(&mut state, "it ended between two questions").await?;
            self.log_outage(outage, Map::new())?;
        }
        loop {
            if let Some(session) = &state.session {
                return Ok(session.clone());
            }
            let error = match server.bring_up(&mut state, &self.caller).await {
                Ok(()) => continue,
                Err(ServerError::Stop(failure)) => return Err(failure),
                Err(ServerError::Request(error)) => error,
            };
            let has_worked = state.baseline.is_some() || server.has_worked_earlier;
            if matches!(error, Error::Unreachable(_)) && !has_worked && !server.can_be_restarted() {
                let cause = format!("{error}; start the server, or correct `url`");
                return Err(self.stop(StopKind::Misconfigured, &cause));
            }
            let Some(cause) = self.recover(error, Map::new())? else { continue };
            let outage = self.mark_broken(&mut state, &cause).await?;
            match self.record_outage(outage, Map::new()).await {
                Err(Failure::Postponed(why)) if !has_worked => {
                    return Err(Failure::stopped(StopKind::Misconfigured, why));
                }
                Err(postponed @ Failure::Postponed(_)) if !server.can_be_restarted() => {
                    *server.down_at.lock().unwrap() = Some(Instant::now());
                    return Err(postponed);
                }
                recorded => recorded?,
            }
        }
    }

    /// Handles the error of a request. Returns the cause if the error is an outage, which the
    /// caller must then handle. Returns `None` if the request can simply be sent again, and `Err`
    /// if the run must stop or the game must be postponed.
    fn recover(&mut self, error: Error, evidence: Evidence) -> Result<Option<String>, Failure> {
        match error {
            Error::Failed(cause) | Error::Unreachable(cause) => return Ok(Some(cause)),
            Error::Busy { wait, cause } => self.pause(wait, &cause, evidence)?,
            Error::Unsupported { field, cause } => {
                self.server.stop_sending(field, &cause, self.caller.game)?;
            }
            Error::ContextFull(cause) => return Err(self.context_is_full(&cause)),
            Error::Exhausted(cause) => return Err(self.stop(StopKind::Unavailable, &cause)),
            Error::BadRequest(cause) | Error::Fatal(cause) => {
                return Err(self.stop(StopKind::Misconfigured, &cause));
            }
        }
        Ok(None)
    }

    async fn on_error(
        &mut self,
        session: &Arc<Session>,
        error: Error,
        evidence: Evidence,
    ) -> Result<(), Failure> {
        let Some(cause) = self.recover(error, evidence.clone())? else { return Ok(()) };
        // A server that cannot be restarted gets no health probe after the first failure. Sending
        // the question again shows just as well whether the server works.
        if self.outages == 0 && !self.server.can_be_restarted() {
            return self.record_outage(cause, evidence).await;
        }
        let text_if_healthy = if cause.contains("idle timeout") {
            "the server passes its probes; if the model is just slow, raise `idle_timeout` under [model]"
        } else if cause.contains("timeout") {
            "the server passes its probes; if the model is just slow, raise `timeout` under [model]"
        } else {
            "the server passes its probes"
        };
        let finding = self.check_health(session, Check::Full).await?;
        let outage = format!("{cause}, and {}", finding.as_deref().unwrap_or(text_if_healthy));
        self.record_outage(outage, evidence).await
    }

    /// Decides whether a reply counts as an outage, with health probes if necessary. Returns a
    /// description of the outage, or `None` if the reply is the model's own.
    async fn find_outage(
        &mut self,
        session: &Arc<Session>,
        quality: &Quality,
        finish: Finish,
    ) -> Result<Option<String>, Failure> {
        let server = self.server;
        let has_answered = session.has_answered.load(Ordering::Relaxed);
        let is_hosted = server.model().is_hosted();
        let check = server.replies.lock().unwrap().check_for(quality, finish, is_hosted);
        let symptom = match quality {
            Quality::Usable => {
                session
                    .has_answered
                    .fetch_or(self.caller.purpose.shows_a_board(), Ordering::Relaxed);
                return Ok(None);
            }
            Quality::Unreadable(kind) => format!("a reply was unreadable ({})", kind.word()),
            Quality::PlayerFault(cause) => format!("{} {cause}", self.caller.player),
        };
        let mut finding = self.check_health(session, check).await?;
        // If the server has given a usable reply since it started, noise (a garbled reply) means
        // that it has broken, even if it passes the short health probes. If it has not, the noise
        // is taken to be the model's own, because a restart would not help.
        let is_noise = matches!(quality, Quality::Unreadable(Unreadable::Garbled));
        if finding.is_none() && is_noise && has_answered && server.can_be_restarted() {
            let mut state = server.state.lock().await;
            let reason = "its earlier replies were readable";
            finding = Some(match state.is_current(session) {
                true => self.mark_broken(&mut state, reason).await?,
                false => reason.to_owned(),
            });
        }
        Ok(finding.map(|finding| format!("{symptom}, and {finding}")))
    }

    /// Sends the health probes that `check` calls for. If the server fails them, this marks it as
    /// broken and returns what is wrong. Otherwise it returns `None`.
    async fn check_health(
        &mut self,
        session: &Arc<Session>,
        check: Check,
    ) -> Result<Option<String>, Failure> {
        if check == Check::None {
            return Ok(None);
        }
        let asked_at = Instant::now();
        let mut state = self.server.state.lock().await;
        if !state.is_current(session) {
            return Ok(Some("another game found it broken".to_owned()));
        }
        // If another game began a successful health probe while this game was waiting for the lock,
        // no further probe is needed.
        while state.healthy_at.is_none_or(|at| at < asked_at) {
            let begun = Instant::now();
            match self.probe(&state, session, check).await {
                // This probe tests only the picture, so it cannot stand in for a full one.
                Ok(()) if check == Check::Sight => break,
                Ok(()) => state.healthy_at = Some(begun),
                Err(ServerError::Stop(failure)) => return Err(failure),
                Err(ServerError::Request(error)) => {
                    if let Some(cause) = self.recover(error, Map::new())? {
                        return Ok(Some(self.mark_broken(&mut state, &cause).await?));
                    }
                }
            }
        }
        Ok(None)
    }

    async fn probe(
        &self,
        state: &State,
        session: &Session,
        check: Check,
    ) -> Result<(), ServerError> {
        if state.has_died() {
            return Err(Error::Failed("its process has ended".to_owned()).into());
        }
        // llama-server answers a request for its model list at once, even while it is computing. So
        // this detects a frozen server without waiting for a health probe to time out.
        if self.server.model().is_managed()
            && let Err(error) = session.client.models().await
        {
            return Err(Error::Failed(format!("it does not list its model: {error}")).into());
        }
        let probe = HealthProbe::new(self.server, &session.client, &self.caller);
        if check == Check::Full {
            probe.check_text(session.baseline).await?;
        }
        let sight = probe.check_sight(session.baseline).await;
        let is_blind = matches!(sight, Err(ServerError::Request(Error::Failed(_))));
        session.has_gone_blind.fetch_or(is_blind, Ordering::Relaxed);
        sight
    }

    /// Stops the run if the context or the token limit is too small for the model to finish its
    /// replies. The results would otherwise measure that setting instead of the model.
    fn check_room(&self, quality: &Quality, metadata: &Metadata) -> Result<(), Failure> {
        let is_noise = matches!(quality, Quality::Unreadable(Unreadable::Garbled));
        // The runner sends test requests to find out whether the server can force replies into
        // JSON. A small model may fill its context in such a test and still have enough room in
        // games. So a full context in a test is ignored, unless the model was thinking.
        let needs_room = self.caller.purpose.shows_a_board() || metadata.thinking;
        // The user cannot raise the context of a hosted model, so a full context is treated like a
        // reply that reached the token limit.
        let finish = match metadata.finish {
            Finish::ContextFull if self.server.model().is_hosted() => Finish::Length,
            finish => finish,
        };
        if finish == Finish::ContextFull && needs_room && !is_noise {
            let written = counted(metadata.tokens.completion.unwrap_or(0), "token");
            return Err(
                self.context_is_full(&format!("a reply filled its context after {written}"))
            );
        }
        // The requests of the forge (the tool in which models write programs) belong to no game.
        // They are not counted here, because the forge handles cut-off replies itself.
        let is_in_game = self.caller.game.is_some() || self.caller.purpose == Purpose::Warmup;
        if self.caller.purpose.shows_a_board()
            && is_in_game
            && self.server.replies.lock().unwrap().count_and_check_cut_offs(quality, finish)
        {
            let limit = match self.server.user(self.caller.player).max_tokens {
                Some(_) => "remove or raise `max_tokens`",
                None => "override the server's own limit with a high `max_tokens`",
            };
            let fix =
                format!(r#"{limit} under [options], or set thinking = "off", and begin a new run"#);
            let cause = format!("its first {MAX_CUT_OFF_REPLIES} replies were all cut off; {fix}");
            return Err(self.stop(StopKind::NeedsNewRun, &cause));
        }
        Ok(())
    }

    fn context_is_full(&self, cause: &str) -> Failure {
        let fix = match self.server.model().is_managed() {
            true => r#"raise the context with args = ["-c", "65536"] or more under [model]"#,
            false => self.server.dialect.lock().unwrap().provider.backend().context_fix(),
        };
        let other = "or begin a new run with a `max_tokens` (under [options]) that is small enough for the context, so that a longer reply counts as a failed attempt";
        self.stop(StopKind::Misconfigured, &format!("{cause}; {fix}, {other}"))
    }

    /// Counts an outage, and waits before the next try unless the server is managed.
    async fn record_outage(&mut self, detail: String, evidence: Evidence) -> Result<(), Failure> {
        self.count_outage(detail, evidence)?;
        if !self.server.model().is_managed() {
            self.server.shared.unless_stopped(sleep(backoff(self.outages))).await?;
        }
        Ok(())
    }

    /// Logs an outage. If the question has had too many, this returns `Failure::Postponed`.
    fn count_outage(&mut self, detail: String, evidence: Evidence) -> Result<(), Failure> {
        let max = if self.server.can_be_restarted() { MAX_RESTARTS } else { MAX_RETRIES };
        self.log_outage(detail.clone(), evidence)?;
        self.outages += 1;
        if self.outages > max {
            let times = counted(self.outages.into(), "time");
            return Err(
                self.postpone(format!("failed {times} on one question; the last time, {detail}"))
            );
        }
        Ok(())
    }

    /// Pauses all requests to a busy server, for the time that the server `asked` for. If it named
    /// no time, the pause doubles with each wait of this question.
    fn pause(
        &mut self,
        asked: Option<Duration>,
        cause: &str,
        evidence: Evidence,
    ) -> Result<(), Failure> {
        self.waits += 1;
        let duration = asked.filter(|asked| !asked.is_zero()).unwrap_or(backoff(self.waits));
        if self.waits > MAX_WAITS || duration > MAX_WAIT {
            return Err(self.postpone(format!("stays busy ({cause})")));
        }
        let detail = format!("{cause}; waiting {}", HumanDuration(duration));
        if self.server.throttle.pause(duration) {
            tracing::warn!("the server of {} is busy: {detail}", self.server.name());
        }
        // The log lists a busy server among the outages, although its waits have their own limit.
        Ok(self.server.record_incident(IncidentKind::Outage, self.caller.game, detail, evidence)?)
    }

    async fn mark_broken(&self, state: &mut State, finding: &str) -> anyhow::Result<String> {
        self.server.replies.lock().unwrap().reset_unreadable_streak();
        Ok(match self.server.mark_broken(state).await? {
            Some(exit) => format!("{finding}\nThe process {exit}"),
            None => finding.to_owned(),
        })
    }

    fn log_outage(&self, detail: String, evidence: Evidence) -> anyhow::Result<()> {
        tracing::warn!("outage of {}: {}", self.server.name(), detail.lines().next().unwrap_or(""));
        self.server.record_incident(IncidentKind::Outage, self.caller.game, detail, evidence)
    }

    fn stop(&self, kind: StopKind, cause: &str) -> Failure {
        Failure::stopped(
            kind,
            masked(format!("the model of {} cannot be used: {cause}", self.caller.player)),
        )
    }

    /// Logs that the game is left unfinished, and returns the failure that postpones it.
    fn postpone(&self, what_it_did: String) -> Failure {
        let why = format!("the server of {} {what_it_did}", self.server.name());
        self.server.postponed_in_a_row.fetch_add(1, Ordering::Relaxed);
        let kind = IncidentKind::Postponed;
        match self.server.record_incident(kind, self.caller.game, why.clone(), Map::new()) {
            Ok(()) => Failure::Postponed(why),
            Err(error) => error.into(),
        }
    }
}

/// Returns the pause after the `count`th failure: 1 s, 2 s, 4 s and so on, up to `MAX_BACKOFF`.
fn backoff(count: u32) -> Duration {
    Duration::from_secs(2u64.saturating_pow(count - 1)).min(MAX_BACKOFF)
}
