//! Hosts a player that uses a model. The player is a process that speaks the runner's line
//! protocol, and sends its own requests to the model's server. If a request fails because of the
//! server, the question is asked again, so that the failure does not count against the player.

use std::time::Duration;

use aireversi_chat::{Client, Error, Metadata, Progress, Served};
use aireversi_protocol::{Answer, NewGame, Request};
use aireversi_vision::Constraint;
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::line::LinePlayer;
use super::{HostContext, constraint};
use crate::arbiter::{Failure, Player, PlayerFault, Question, Response, TurnLog};
use crate::plan::PlayerSpec;
use crate::record::Purpose;
use crate::supervisor::{Caller, ProgressHook, Quality, RequestResult, Server, UnconfirmedReplies};
use crate::text::shortened;

/// The extra time that a player gets, after its request has timed out, to report the timeout.
const REPORT_GRACE: Duration = Duration::from_secs(5);

const MAX_ERROR_BYTES: usize = 600;

pub struct ModelPlayer<'a> {
    player: LinePlayer<'a>,
    spec: &'a PlayerSpec,
    server: &'a Server,
    /// The game in progress, which is announced again if the process is replaced during the game.
    game: CurrentGame,
    /// The server URL that was last sent to the process in this game.
    endpoint: Option<String>,
    /// Whether the process hung or crashed at its last question.
    has_failed: bool,
    /// The replies of the current turn. They count only once `confirm_turn` has ruled out that a
    /// broken server gave them.
    unconfirmed: UnconfirmedReplies,
}

#[derive(Clone, Default)]
struct CurrentGame {
    name: String,
    side: String,
    seed: u64,
}

/// An `info` line that only reports the progress of a reply.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgressInfo {
    progress: Progress,
}

impl<'a> ModelPlayer<'a> {
    pub fn new(context: &'a HostContext, spec: &'a PlayerSpec, server: &'a Server) -> Self {
        Self {
            player: LinePlayer::new(context, spec),
            spec,
            server,
            game: CurrentGame::default(),
            endpoint: None,
            has_failed: false,
            unconfirmed: UnconfirmedReplies::default(),
        }
    }

    /// Returns the time after which the player's process counts as hung. The bundled vision player
    /// (the runner's own program for asking models) detects a silent server itself, so it has a
    /// limit only if the user set a timeout.
    fn hang_timeout(&self) -> Option<Duration> {
        let settings = &self.spec.model.as_ref()?.client;
        let default = (!self.spec.is_vision_player()).then(|| settings.first_token_timeout());
        settings.timeout().or(default).map(|timeout| timeout + REPORT_GRACE)
    }

    async fn ask_until_answered(
        &mut self,
        question: &Question<'_>,
        constraint: Option<Constraint>,
        purpose: Purpose,
    ) -> Result<Response, Failure> {
        let server = self.server;
        let caller = Caller {
            player: &self.spec.name,
            game: question.game,
            purpose,
            constraint: constraint.map(Constraint::name),
        };
        let mut unconfirmed = std::mem::take(&mut self.unconfirmed);
        if question.rejected.is_empty() {
            unconfirmed.clear();
        }
        let request = async |client: &Client, on_progress: ProgressHook<'_>| {
            let expects_thinking = server.expects_thinking(&caller);
            self.request(question, constraint, expects_thinking, client, on_progress).await
        };
        let response = server.retry_within_turn(caller, &mut unconfirmed, request).await??;
        self.unconfirmed = unconfirmed;
        Ok(response)
    }

    /// Asks the process the question once, which makes it send one request to the server. A
    /// `constraint` is a request field that makes the server force the reply into the format of an
    /// answer. Only the bundled vision player is given one.
    async fn request(
        &mut self,
        question: &Question<'_>,
        constraint: Option<Constraint>,
        expects_thinking: bool,
        client: &Client,
        on_progress: ProgressHook<'_>,
    ) -> Result<RequestResult<Result<Response, PlayerFault>>, Failure> {
        if self.has_failed {
            self.player.kill().await;
            let CurrentGame { name, side, seed } = self.game.clone();
            self.start_game(NewGame { game: &name, side: &side, seed }).await?;
        }
        if let Some((constraint, model)) = constraint.zip(self.spec.model.as_ref()) {
            self.player.queue(Request::Option("client", &json!(model.client).to_string()));
            self.player.queue(Request::Option("dialect", &json!(client.dialect).to_string()));
            self.player.queue(Request::Option("constraint", constraint.name()));
        }
        // The low default temperatures make a model repeat itself while it thinks, so the server's
        // own temperature is used instead.
        if expects_thinking && self.spec.has_default_temperatures() {
            self.player.queue(Request::Option("temperatures", ""));
        }
        let endpoint = client.endpoint().as_str();
        if self.endpoint.as_deref() != Some(endpoint) {
            self.player
                .queue(Request::Option("endpoint", self.endpoint.insert(endpoint.to_owned())));
        }
        let take_progress = |json: &str| {
            serde_json::from_str(json)
                .map(|ProgressInfo { progress }| on_progress(progress))
                .is_ok()
        };
        match self.player.ask_with(question, take_progress).await {
            Ok(response) => Ok(self.classify(response)),
            Err(Failure::Fault(fault)) => {
                self.has_failed = true;
                let quality = Quality::PlayerFault(fault.cause.clone());
                Ok(RequestResult::Reply {
                    value: Err(fault),
                    quality,
                    metadata: None,
                    evidence: Map::new(),
                })
            }
            Err(failure) => Err(failure),
        }
    }

    /// Converts the player's response into a `RequestResult`, from which the supervisor (the code
    /// that watches over the server) decides whether to accept the reply or to ask again.
    fn classify(&self, mut response: Response) -> RequestResult<Result<Response, PlayerFault>> {
        let quality = match &response.answer {
            Answer::Move(_) | Answer::Board(_) | Answer::Resign => Quality::Usable,
            Answer::Unreadable(kind) => Quality::Unreadable(*kind),
            Answer::OutageRetry(_) | Answer::OutageFatal(_) => {
                return RequestResult::Failed {
                    error: self.take_error(&mut response),
                    evidence: response.info,
                };
            }
        };
        let is_usable = matches!(quality, Quality::Usable);
        RequestResult::Reply {
            quality,
            metadata: Some(self.metadata(&response.info)),
            evidence: if is_usable { Map::new() } else { response.info.clone() },
            value: Ok(response),
        }
    }

    /// Returns the error for a response that reports an outage: a request lost because of the
    /// server. The bundled vision player sends a structured error, which is removed from the
    /// `info`.
    fn take_error(&self, response: &mut Response) -> Error {
        if self.spec.is_vision_player()
            && let Some(Ok(error)) =
                response.info.shift_remove("failure").map(serde_json::from_value)
        {
            return error;
        }
        let cause =
            response.info.get("error").and_then(Value::as_str).unwrap_or("the request failed");
        let cause = shortened(cause, MAX_ERROR_BYTES);
        match &response.answer {
            Answer::OutageFatal(cause) => Error::Fatal(shortened(cause, MAX_ERROR_BYTES)),
            Answer::OutageRetry(Some(ms)) => {
                Error::Busy { wait: Some(Duration::from_millis(*ms)), cause }
            }
            _ => Error::Failed(cause),
        }
    }

    /// Extracts the metadata from an answer's `info`. For a third-party program, only the keys that
    /// the protocol documents are read.
    fn metadata(&self, info: &Map<String, Value>) -> Metadata {
        if self.spec.is_vision_player() {
            return Metadata::deserialize(info).unwrap_or_default();
        }
        let value = |key| info.get(key).unwrap_or(&Value::Null);
        let mut tokens = aireversi_chat::Tokens::deserialize(value("tokens")).unwrap_or_default();
        tokens.completion = tokens.completion.or(value("tokens").as_u64());
        let has_thoughts = value("reasoning").as_str().is_some_and(|text| !text.trim().is_empty());
        Metadata {
            finish: Default::default(),
            thinking: has_thoughts || tokens.thinking.is_some_and(|tokens| tokens > 0),
            tokens,
            cost: value("cost").as_f64().filter(|&cost| cost >= 0.0),
            served: Served::default(),
        }
    }
}

#[async_trait(?Send)]
impl Player for ModelPlayer<'_> {
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure> {
        self.game =
            CurrentGame { name: game.game.to_owned(), side: game.side.to_owned(), seed: game.seed };
        self.endpoint = None;
        self.has_failed = false;
        self.player.start_game(game).await
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let spec = self.spec;
        let server = self.server;
        let constraint = match spec.is_vision_player() {
            true => Some(constraint::find(server, spec, question.game).await?),
            false => None,
        };
        let question = Question { limit: question.limit.or(self.hang_timeout()), ..*question };
        if question.game.is_some() {
            return self.ask_until_answered(&question, constraint, Purpose::Question).await;
        }
        let response = self.ask_until_answered(&question, constraint, Purpose::Warmup).await?;
        // A question outside any game is the warm-up question, which tests the model before the run
        // starts. A constraint can keep a model from thinking. The `constraint` module tests for
        // that with easy questions, but some models think only about hard ones. So if the model did
        // not think here, it is asked again without the constraint. If it then thinks, the
        // constraint is turned off. A resumed run keeps the constraint that it had.
        if let Some(constraint) = constraint.filter(|&it| it != Constraint::Off)
            && !self.metadata(&response.info).thinking
            && !server.earlier_constraints.contains_key(&spec.name)
            && server.may_think(spec.thinking()).await
        {
            let off = Some(Constraint::Off);
            let unconstrained =
                self.ask_until_answered(&question, off, Purpose::Constraint).await?;
            if self.metadata(&unconstrained.info).thinking {
                constraint::turn_off(server, spec, constraint).await?;
                return Ok(unconstrained);
            }
        }
        Ok(response)
    }

    async fn confirm_turn(&mut self, game: u64, log: &TurnLog) -> Result<bool, Failure> {
        let caller = Caller::new(&self.spec.name, Some(game), Purpose::Question);
        self.server.confirm(caller, &mut self.unconfirmed, log).await
    }

    async fn end_game(&mut self, result: &str) {
        self.player.end_game(result).await;
    }

    async fn kill(&mut self) -> String {
        self.player.kill().await
    }

    async fn quit(&mut self) {
        self.player.quit().await;
    }
}
