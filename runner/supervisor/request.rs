//! Sends a single request to a model server. The request first waits for the rate limit and the
//! budget. The user is shown its progress. Whether it succeeds, fails or is cancelled, it is
//! charged to the budget and written to the request log.

use std::sync::atomic::Ordering;

use aireversi_chat::{ChatRequest, Client, Completion, Error, Finish, Metadata, Progress};
use aireversi_protocol::Unreadable;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::Server;
use super::activity::{ActivityGuard, Phase};
use super::budget::Reservation;
use crate::arbiter::{Failure, StopKind};
use crate::plan::{ModelHost, Price};
use crate::record::{Outcome, Purpose, RequestRecord, Usage};
use crate::text::shortened;

/// The maximum length of a name that a server reports, such as that of its model. Longer names are
/// shortened, because they are stored with every request.
const MAX_NAME_BYTES: usize = 300;

/// The player that makes a request, and the purpose of the request.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub player: &'a str,
    /// The id of the game or trial (one question about a fixed position), or `None` for a request
    /// before the first game or trial.
    pub game: Option<u64>,
    pub purpose: Purpose,
    /// The name of the kind of constrained decoding (forcing the reply into JSON) that the request
    /// uses, for the request log.
    pub constraint: Option<&'a str>,
}

pub type ProgressHook<'a> = &'a dyn Fn(Progress);

/// The result of one request, as classified by the code that made it.
pub enum RequestResult<T> {
    Reply {
        /// The value that [`Server::retry`] returns, unless the server turns out to be broken.
        value: T,
        quality: Quality,
        /// The reply's token counts and other metadata, or `None` if there was no reply from the
        /// model.
        metadata: Option<Metadata>,
        /// The details of the reply that are written to the incident log, if the reply is discarded
        /// as an outage, which is a failure of the server and not of the model.
        evidence: Map<String, Value>,
    },
    Failed {
        error: Error,
        evidence: Map<String, Value>,
    },
}

/// The caller's assessment of a reply, which decides whether the server's health is checked.
pub enum Quality {
    /// The caller can use the reply, which shows that the server is healthy.
    Usable,
    Unreadable(Unreadable),
    /// The player's process hung or crashed, which its server may have caused.
    PlayerFault(String),
}

impl<'a> Caller<'a> {
    pub fn new(player: &'a str, game: Option<u64>, purpose: Purpose) -> Self {
        Self { player, game, purpose, constraint: None }
    }
}

impl RequestResult<Completion> {
    /// Sends a request directly from the runner, and not through a player's process. Any reply with
    /// readable text counts as usable, unless it is a refusal or is malformed.
    pub async fn of(
        client: &Client,
        request: &ChatRequest<'_>,
        progress: ProgressHook<'_>,
    ) -> Self {
        let reply = match client.complete(request, progress).await {
            Ok(reply) => reply,
            Err(error) => return Self::Failed { error, evidence: Map::new() },
        };
        let quality = match reply.metadata.finish {
            Finish::Refusal | Finish::Malformed => Quality::Unreadable(Unreadable::Format),
            _ if reply.is_garbled() => Quality::Unreadable(Unreadable::Garbled),
            _ if reply.is_empty() => Quality::Unreadable(Unreadable::Empty),
            _ => Quality::Usable,
        };
        Self::Reply {
            quality,
            metadata: Some(reply.metadata.clone()),
            evidence: Map::from_iter([("reply".to_owned(), reply.content.as_str().into())]),
            value: reply,
        }
    }

    /// Converts the server's rejection of a request into a usable reply with the value `Err`, so
    /// that the rejection does not stop the run. This is for callers that test whether the server
    /// supports constrained decoding, and can go on without it.
    pub fn allow_rejection(self) -> RequestResult<Result<Completion, String>> {
        match self {
            Self::Reply { value, quality, metadata, evidence } => {
                RequestResult::Reply { value: Ok(value), quality, metadata, evidence }
            }
            Self::Failed { error: Error::BadRequest(cause), evidence } => RequestResult::Reply {
                value: Err(cause),
                quality: Quality::Usable,
                metadata: None,
                evidence,
            },
            Self::Failed { error, evidence } => RequestResult::Failed { error, evidence },
        }
    }
}

/// A request that has been sent. If it is dropped before its result has been recorded, it is
/// recorded as cancelled.
struct OpenRequest<'a> {
    server: &'a Server,
    caller: Caller<'a>,
    reservation: Reservation<'a>,
    activity: ActivityGuard<'a>,
    sent: Timestamp,
    /// Whether the request has begun, and its result has not been recorded yet.
    is_pending: bool,
}

impl Server {
    /// Makes one request by calling `request`, and records its outcome and usage. A request that
    /// fails is returned as `RequestResult::Failed`. `Err` is for failures that a retry cannot fix,
    /// for example that a limit is reached or a different model has answered.
    #[tracing::instrument(name = "request", level = "debug", skip_all, fields(player = caller.player, purpose = ?caller.purpose))]
    pub(super) async fn send<T>(
        &self,
        caller: Caller<'_>,
        client: &Client,
        request: impl AsyncFnOnce(&Client, ProgressHook<'_>) -> Result<RequestResult<T>, Failure>,
    ) -> Result<RequestResult<T>, Failure> {
        let shared = &*self.shared;
        let _permit = shared.unless_stopped(self.throttle.acquire()).await?;
        let reservation = shared.unless_stopped(shared.budget.reserve(caller)).await??;
        let activity = shared.activity.begin(&caller, Phase::Waiting);
        let mut open = OpenRequest {
            server: self,
            caller,
            reservation,
            activity,
            sent: Timestamp::now(),
            is_pending: false,
        };
        open.begin()?;

        let mut client = client.with_settings(&self.user(caller.player).model.client);
        client.dialect = self.dialect.lock().unwrap().clone();
        self.pin_upstream(&caller, &mut client);
        let attempt = request(&client, &|progress| open.activity.update(progress)).await?;
        let RequestResult::Reply { metadata: Some(metadata), evidence, .. } = &attempt else {
            let is_timeout =
                matches!(&attempt, RequestResult::Failed { error, .. } if error.is_timeout());
            let outcome = if is_timeout { Outcome::TimedOut } else { Outcome::Failed };
            open.record(open.describe(outcome, None))?;
            return Ok(attempt);
        };
        self.throttle.record_success();
        if metadata.thinking {
            self.note_thinking(&caller);
        }
        let mut record = open.describe(Outcome::of(metadata.finish), Some(metadata));
        record.weights = self.read_loaded_model(&client).await;
        let change = self.identity.lock().unwrap().update(&record);
        // A router such as OpenRouter passes each request on to an upstream provider. A reply is
        // misrouted if it comes from a different provider than the one chosen for this player.
        let upstream = record.served.provider.as_deref().filter(|_| change.is_none());
        let misrouted = upstream.and_then(|it| self.check_upstream(&caller, &client, it));
        if change.is_some() || misrouted.is_some() {
            record.outcome = Outcome::OtherModel;
        }
        let is_countable = self.check_countable(&caller, &record);
        open.record(record)?;
        if let Some(change) = change {
            let fix = "serve the first one again to go on, or begin a new run for the other";
            let message = format!("the model of {} has changed: {change}; {fix}", caller.player);
            return Err(Failure::stopped(StopKind::Unavailable, message));
        }
        if let Some(error) = misrouted {
            return Ok(RequestResult::Failed { error, evidence: evidence.clone() });
        }
        is_countable.map(|()| attempt)
    }

    /// Asks the server which weights it has loaded, and returns their path or digest. Also saves
    /// the server's context size in `self.dialect`, which holds what the runner has learned about
    /// the server.
    ///
    /// The model name in a reply is not enough to detect a change of model, because Ollama only
    /// repeats the name from the request.
    async fn read_loaded_model(&self, client: &Client) -> Option<String> {
        // If the runner started the server with a local file, it has already hashed that file, and
        // the weights cannot change while the server runs.
        if matches!(&self.model().host, ModelHost::Managed(it) if it.hub_repository().is_none()) {
            return None;
        }
        let loaded = client.dialect.provider.backend().loaded_model(client).await.ok()?;
        let mut dialect = self.dialect.lock().unwrap();
        dialect.context = loaded.context.or(dialect.context);
        dialect.defaults.extend(loaded.max_tokens.map(|it| ("max_tokens".to_owned(), it.into())));
        loaded.weights.map(|weights| shortened(&weights, MAX_NAME_BYTES))
    }

    /// Fails if the run has a cost or token limit, but the server does not report the token counts
    /// or the cost that are needed to enforce it. Only the requests before the first game are
    /// checked.
    fn check_countable(&self, caller: &Caller, record: &RequestRecord) -> Result<(), Failure> {
        let limits = self.shared.budget.limits;
        let player = caller.player;
        let model = &self.user(player).model;
        let has_tokens = !record.usage.is_estimate();
        let has_cost = record.usage.cost.is_some() && (has_tokens || model.price.is_none());
        let is_free = model.is_managed() && model.price.is_none();
        let message = if caller.game.is_some() || record.outcome != Outcome::Answered {
            return Ok(());
        } else if limits.cost.is_some() && !has_cost && !is_free && model.price.is_none() {
            Price::missing_for(player)
        } else if (limits.cost.is_some() && !has_cost && !is_free)
            || (limits.tokens.is_some() && !has_tokens)
        {
            format!("cannot enforce the limit, because {player} reports no token counts")
        } else {
            return Ok(());
        };
        Err(Failure::stopped(StopKind::Misconfigured, message))
    }
}

impl OpenRequest<'_> {
    /// Saves the request before it is sent, so that it is counted even if the runner is killed.
    fn begin(&mut self) -> anyhow::Result<()> {
        if let Some(log) = &self.server.shared.requests {
            log.begin(&self.describe(Outcome::Cancelled, None))?;
        }
        self.is_pending = true;
        Ok(())
    }

    fn describe(&self, outcome: Outcome, metadata: Option<&Metadata>) -> RequestRecord {
        let user = self.server.user(self.caller.player);
        let model = &user.model;
        let was_given_up = matches!(outcome, Outcome::TimedOut | Outcome::Cancelled);
        let mut served = metadata.map(|it| it.served.clone()).unwrap_or_default();
        if model.is_managed() && metadata.is_some() {
            // A managed server (one that the runner starts) reports the random name that it was
            // started with, so the model's real name is recorded instead.
            served.model = Some(model.client.name.clone());
        }
        for name in
            [&mut served.model, &mut served.provider, &mut served.build].into_iter().flatten()
        {
            *name = shortened(name, MAX_NAME_BYTES);
        }
        RequestRecord {
            time: Timestamp::now(),
            sent: Some(self.sent),
            player: self.caller.player.to_owned(),
            game: self.caller.game,
            purpose: self.caller.purpose,
            outcome,
            usage: Usage::of_request(
                metadata,
                self.activity.tokens(),
                was_given_up,
                model.price.as_ref(),
            ),
            thinking: metadata.is_some_and(|it| it.thinking),
            expects_thinking: self.server.expects_thinking(&self.caller),
            passed_image_check: self.server.passed_image_check.load(Ordering::Relaxed),
            served,
            weights: None,
            constraint: self.caller.constraint.map(str::to_owned),
            unsupported: self.server.dialect.lock().unwrap().unsupported_for(user.thinking),
        }
    }

    fn record(&mut self, mut record: RequestRecord) -> anyhow::Result<()> {
        self.is_pending = false;
        tracing::debug!(outcome = ?record.outcome, tokens = record.usage.tokens(), "the request has ended");
        self.reservation.charge(&mut record.usage);
        self.server.shared.requests.as_ref().map_or(Ok(()), |log| log.end(&record))
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if self.is_pending
            && let Err(error) = self.record(self.describe(Outcome::Cancelled, None))
        {
            tracing::warn!("{error:#}");
        }
    }
}
