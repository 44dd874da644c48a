//! A player that asks a model. Only answers that the server is not to blame for reach the arbiter.

use std::time::Duration;

use aireversi_protocol::{Answer, NewGame, Request, Unreadable};
use async_trait::async_trait;
use serde_json::{Map, Value};

use super::line::LinePlayer;
use super::{Venue, constraint};
use crate::arbiter::{Failure, Player, Question, Response};
use crate::plan::{Builtin, Entrant, Program};
use crate::supervisor::{Inquiry, Server, Slot};
use crate::text::shortened;

/// How long after the request's own timeout the player has to report it.
const REPORTING: Duration = Duration::from_secs(5);

pub struct ModelPlayer<'a> {
    player: LinePlayer<'a>,
    entrant: &'a Entrant,
    server: &'a Server,
    /// The game in progress, for a process that has to be replaced in the middle of it.
    game: (String, String, u64),
    /// The endpoint that the process has been told in this game.
    told: Option<String>,
}

impl<'a> ModelPlayer<'a> {
    pub fn new(venue: &'a Venue, entrant: &'a Entrant, server: &'a Server) -> Self {
        Self {
            player: LinePlayer::new(venue, entrant),
            entrant,
            server,
            game: Default::default(),
            told: None,
        }
    }

    /// What the bundled vision player needs that is not in its manifest's options.
    async fn briefing(&self, game: Option<u64>) -> Result<Vec<(&'static str, String)>, Failure> {
        let (Program::Builtin(Builtin::Vision), Some(model)) =
            (&self.entrant.program, &self.entrant.model)
        else {
            return Ok(Vec::new());
        };
        let mut options = vec![("client", serde_json::json!(model.client).to_string())];
        if !self.entrant.options.contains_key("constraint") {
            options.push((
                "constraint",
                constraint::find(self.server, self.entrant, game).await?.word().to_owned(),
            ));
        }
        Ok(options)
    }

    /// `None` if the request was lost to the server, and is to be made again.
    async fn judge(
        &mut self,
        outcome: Result<Response, Failure>,
        (inquiry, slot): (&mut Inquiry<'_>, &Slot<'_>),
    ) -> Result<Option<Response>, Failure> {
        let response = match outcome {
            Ok(response) => response,
            // It may have hung or crashed only because its server did.
            Err(Failure::Fault(fault)) => {
                let Some(finding) = inquiry.examine(slot).await? else {
                    return Err(fault.into());
                };
                self.player.dismiss().await;
                inquiry
                    .suffer(
                        format!("{} {}, and {finding}", self.entrant.name, fault.cause),
                        Map::new(),
                    )
                    .await?;
                let (game, side, seed) = self.game.clone();
                return self
                    .start_game(NewGame { game: &game, side: &side, seed })
                    .await
                    .map(|()| None);
            }
            Err(other) => return Err(other),
        };
        let error = response
            .info
            .get("error")
            .and_then(Value::as_str)
            .map_or("the request failed".to_owned(), |error| shortened(error, 400));
        match response.answer {
            Answer::Move(_) | Answer::Board(_) | Answer::Resign => {
                slot.heard_words();
                return Ok(Some(response));
            }
            Answer::OutageFatal(cause) => return Err(inquiry.refusal(&shortened(&cause, 600))),
            Answer::OutageRetry(Some(ms)) => {
                inquiry.wait(Some(Duration::from_millis(ms)), &error, response.info).await?
            }
            Answer::OutageRetry(None) => {
                let finding = inquiry.examine(slot).await?;
                let sound = match error.contains("timeout") {
                    true => {
                        "the server passes its probes; if the model is just slow, raise `timeout` under [model]"
                    }
                    false => "the server passes its probes",
                };
                inquiry
                    .suffer(
                        format!("{error}, and {}", finding.as_deref().unwrap_or(sound)),
                        response.info,
                    )
                    .await?;
            }
            Answer::Unreadable(kind) => {
                let finding = match inquiry.examine(slot).await? {
                    None if kind == Unreadable::Garbled => inquiry.condemn_if_changed(slot).await?,
                    finding => finding,
                };
                let Some(finding) = finding else { return Ok(Some(response)) };
                inquiry
                    .suffer(
                        format!("a reply was unreadable ({}), and {finding}", kind.word()),
                        response.info,
                    )
                    .await?;
            }
        }
        Ok(None)
    }
}

#[async_trait(?Send)]
impl Player for ModelPlayer<'_> {
    async fn start_game(&mut self, game: NewGame<'_>) -> Result<(), Failure> {
        (self.game, self.told) = ((game.game.to_owned(), game.side.to_owned(), game.seed), None);
        self.player.start_game(game).await
    }

    async fn ask(&mut self, question: &Question<'_>) -> Result<Response, Failure> {
        let briefing = self.briefing(question.game).await?;
        let timeout =
            self.entrant.model.as_ref().map(|model| Duration::from_millis(model.client.timeout_ms));
        let question = Question {
            limit: question.limit.or(timeout.map(|timeout| timeout + REPORTING)),
            ..*question
        };
        let mut inquiry = self.server.inquiry(question.game);
        loop {
            let slot = inquiry.slot().await?;
            if self.told.as_ref() != Some(&slot.endpoint) {
                briefing
                    .iter()
                    .for_each(|(key, value)| self.player.queue(Request::Option(key, value)));
                self.player
                    .queue(Request::Option("endpoint", self.told.insert(slot.endpoint.clone())));
            }
            let outcome = self.player.ask(&question).await;
            if let Some(response) = self.judge(outcome, (&mut inquiry, &slot)).await? {
                inquiry.succeed();
                return Ok(response);
            }
        }
    }

    async fn end_game(&mut self, result: &str) {
        self.player.end_game(result).await;
    }

    async fn dismiss(&mut self) -> String {
        self.player.dismiss().await
    }

    async fn leave(&mut self) {
        self.player.leave().await;
    }
}
