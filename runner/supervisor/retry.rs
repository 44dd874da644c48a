//! The one loop that asks a model again until it has a reply that the server is not to blame for.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use aireversi_chat::{Client, Error, Finish, Metadata};
use aireversi_protocol::Unreadable;
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, sleep};

use super::diagnosis::{Check, MAX_CUT_OFF_REPLIES, ServerFacts};
use super::health::HealthProbe;
use super::server::{ServerError, Session, State};
use super::{Attempt, Caller, ProgressHook, Quality, Server};
use crate::arbiter::{Failure, StopKind};
use crate::plan::HumanDuration;
use crate::record::{IncidentKind, Purpose};
use crate::secrets::masked;
use crate::text::counted;

/// These limits hold for one question and not for a run: a server may break on every third move.
const MAX_RESTARTS: u32 = 3;
const MAX_RETRIES: u32 = 6;
const MAX_WAITS: u32 = 20;

const MAX_BACKOFF: Duration = Duration::from_secs(60);
const MAX_WAIT: Duration = Duration::from_secs(3600);

/// After this many games in a row are left unfinished, the server's other games are not tried.
const MAX_POSTPONED_IN_A_ROW: u32 = 8;

/// Other games go first for this long after a server was found to stay down.
const DOWN_COOLDOWN: Duration = Duration::from_secs(600);

type Evidence = Map<String, Value>;

/// The state of one question.
struct Retry<'a> {
    server: &'a Server,
    caller: Caller<'a>,
    outages: u32,
    waits: u32,
}

impl Server {
    /// Calls `request`, which makes one request, until it gives a reply that is the model's own.
    pub async fn retry<T>(
        &self,
        caller: Caller<'_>,
        mut request: impl AsyncFnMut(&Client, ProgressHook<'_>) -> Result<Attempt<T>, Failure>,
    ) -> Result<T, Failure> {
        let mut retry = Retry { server: self, caller, outages: 0, waits: 0 };
        loop {
            let _slot = retry.acquire_slot().await?;
            let session = retry.healthy_session().await?;
            match self.send(caller, &session.client, &mut request).await? {
                Attempt::Failed { error, evidence } => {
                    retry.on_error(&session, error, evidence).await?
                }
                Attempt::Reply { value, quality, metadata, evidence } => {
                    let finish = metadata.as_ref().map(|it| it.finish).unwrap_or_default();
                    if let Some(outage) = retry.find_outage(&session, &quality, finish).await? {
                        retry.record_outage(outage, evidence).await?;
                        continue;
                    }
                    metadata.map_or(Ok(()), |metadata| retry.check_room(&quality, &metadata))?;
                    self.postponed_in_a_row.store(0, Ordering::Relaxed);
                    return Ok(value);
                }
            }
        }
    }

    /// Returns whether it is down, and only someone else can bring it back.
    pub fn is_down(&self) -> bool {
        self.down_at.lock().unwrap().is_some()
    }

    pub fn is_cooling_down(&self) -> bool {
        self.down_at.lock().unwrap().is_some_and(|at| at.elapsed() < DOWN_COOLDOWN)
    }

    pub fn is_given_up(&self) -> bool {
        self.postponed_in_a_row.load(Ordering::Relaxed) >= MAX_POSTPONED_IN_A_ROW
    }
}

impl<'a> Retry<'a> {
    /// After an outage the question has the server to itself, so that a prompt that breaks it
    /// uses up only its own restarts.
    async fn acquire_slot(&self) -> Result<SemaphorePermit<'a>, Failure> {
        let server = self.server;
        let is_suspect = self.outages > 0 && server.can_be_restarted();
        let wanted = if is_suspect { server.model().slots } else { 1 };
        let permit = server.shared.unless_stopped(server.slots.acquire_many(wanted)).await?;
        Ok(permit.expect("the semaphore is never closed"))
    }

    /// Returns the present session, after starting or restarting the server if there is none.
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

    /// Deals with every error but an outage, whose cause it returns.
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
        // If nothing could be done about a broken server, asking again is as good as a probe.
        if self.outages == 0 && !self.server.can_be_restarted() {
            return self.record_outage(cause, evidence).await;
        }
        let healthy = if cause.contains("idle timeout") {
            "the server passes its probes; if the model is just slow, raise `idle_timeout` under [model]"
        } else if cause.contains("timeout") {
            "the server passes its probes; if the model is just slow, raise `timeout` under [model]"
        } else {
            "the server passes its probes"
        };
        let finding = self.check_health(session, Check::Full).await?;
        let outage = format!("{cause}, and {}", finding.as_deref().unwrap_or(healthy));
        self.record_outage(outage, evidence).await
    }

    /// Returns what is wrong with the server, or `None` if the reply is the model's own.
    async fn find_outage(
        &mut self,
        session: &Arc<Session>,
        quality: &Quality,
        finish: Finish,
    ) -> Result<Option<String>, Failure> {
        let server = self.server;
        let has_answered = session.has_answered.load(Ordering::Relaxed);
        let sees_images = server.user(self.caller.player).sees_images;
        let facts = ServerFacts {
            is_hosted: server.model().is_hosted(),
            may_have_gone_blind: has_answered && sees_images && session.baseline.proves_sight(),
        };
        let check = server.replies.lock().unwrap().check_for(quality, finish, facts);
        let symptom = match quality {
            Quality::Usable => {
                session.has_answered.fetch_or(self.is_real_question(), Ordering::Relaxed);
                return Ok(None);
            }
            Quality::Unreadable(kind) => format!("a reply was unreadable ({})", kind.word()),
            Quality::PlayerFault(cause) => format!("{} {cause}", self.caller.player),
        };
        let mut finding = self.check_health(session, check).await?;
        // Noise from a server that has answered in words is a breakage, even if it passes its
        // short probes. Noise from a fresh one is the model's own.
        let is_noise = matches!(quality, Quality::Unreadable(Unreadable::Garbled));
        if finding.is_none() && is_noise && has_answered && server.can_be_restarted() {
            let mut state = server.state.lock().await;
            let change = "it had answered in words before";
            finding = Some(match state.is_in(session) {
                true => self.mark_broken(&mut state, change).await?,
                false => change.to_owned(),
            });
        }
        Ok(finding.map(|finding| format!("{symptom}, and {finding}")))
    }

    /// Returns what is wrong with the server, or `None` if it is healthy.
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
        if !state.is_in(session) {
            return Ok(Some("another game found it broken".to_owned()));
        }
        // A probe that another game began in the meantime serves for this one too.
        while state.healthy_at.is_none_or(|at| at < asked_at) {
            let begun = Instant::now();
            match self.probe(&state, session, check).await {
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
        // llama-server lists its model at once even while it computes, unless it is frozen.
        if self.server.model().is_managed()
            && let Err(error) = session.client.models().await
        {
            return Err(Error::Failed(format!("it does not list its model: {error}")).into());
        }
        let probe = HealthProbe::new(self.server, &session.client, &self.caller);
        match check {
            Check::Sight => probe.check_sight(session.baseline).await,
            _ => probe.check(session.baseline).await,
        }
    }

    /// Stops the run if its settings leave the model no room to answer, since the results would
    /// then measure the settings.
    fn check_room(&self, quality: &Quality, metadata: &Metadata) -> Result<(), Failure> {
        let is_noise = matches!(quality, Quality::Unreadable(Unreadable::Garbled));
        // A small model may ramble in a constraint trial, which says nothing of its games.
        let needs_room = self.is_real_question() || metadata.thinking;
        // Nobody can give a hosted model more room than its provider does.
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
        // The forge has its own way to deal with a reply that is cut off.
        let is_in_game = self.caller.game.is_some() || self.caller.purpose == Purpose::Warmup;
        if self.is_real_question()
            && is_in_game
            && self.server.replies.lock().unwrap().are_all_cut_off(quality, finish)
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
        let other = "or begin a new run with a `max_tokens` that fits under [options], so that a longer reply counts as a failed attempt";
        self.stop(StopKind::Misconfigured, &format!("{cause}; {fix}, {other}"))
    }

    fn is_real_question(&self) -> bool {
        matches!(self.caller.purpose, Purpose::Question | Purpose::Warmup)
    }

    /// Counts a request that was lost to the server. This fails once too many have been lost.
    async fn record_outage(&mut self, detail: String, evidence: Evidence) -> Result<(), Failure> {
        let max = if self.server.can_be_restarted() { MAX_RESTARTS } else { MAX_RETRIES };
        self.log_outage(detail.clone(), evidence)?;
        self.outages += 1;
        if self.outages > max {
            let times = counted(self.outages.into(), "time");
            return Err(
                self.postpone(format!("failed {times} on one question; the last time, {detail}"))
            );
        }
        if !self.server.model().is_managed() {
            self.server.shared.unless_stopped(sleep(backoff(self.outages))).await?;
        }
        Ok(())
    }

    /// Holds the server's requests back for as long as it asks, or else for longer each time.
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
        Ok(self.server.record_incident(IncidentKind::Outage, self.caller.game, detail, evidence)?)
    }

    async fn mark_broken(&self, state: &mut State, finding: &str) -> anyhow::Result<String> {
        self.server.replies.lock().unwrap().forget_failures();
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

/// Returns 1 s, 2 s, 4 s and so on.
fn backoff(count: u32) -> Duration {
    Duration::from_secs(2u64.saturating_pow(count - 1)).min(MAX_BACKOFF)
}
