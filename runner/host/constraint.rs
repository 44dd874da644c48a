//! Chooses the constraint for a model player. A constraint is a request field that makes the server
//! force the reply into the JSON format of an answer (constrained decoding).
//!
//! Servers support different forms of constraint, and some forms keep a model from thinking
//! (writing out its reasoning) before it answers. Test requests find a form that the server obeys
//! and that still lets the model think. The choice is made once per run, so that all of a player's
//! games use the same constraint.

use aireversi_chat::{ChatRequest, Client, Completion, Error, Finish, Thinking};
use aireversi_vision::{AnswerSchema, Constraint, Prompt};
use anyhow::Context;
use serde_json::json;

use crate::arbiter::{Failure, StopKind};
use crate::plan::PlayerSpec;
use crate::record::Purpose;
use crate::supervisor::{Caller, ProgressHook, RequestResult, Server};

/// A constraint counts as not working once this many test requests have failed or returned no
/// readable text.
const MAX_FAILED_TEST_REQUESTS: u32 = 3;

struct ConstraintTester<'a> {
    server: &'a Server,
    caller: Caller<'a>,
    schema: AnswerSchema,
    request: ChatRequest<'static>,
    /// Whether the model thinks without a constraint. This is `None` until it has been tested.
    thinks: Option<bool>,
}

/// Returns the constraint to use for the player. In order of priority, this is the one that it used
/// before the run was resumed, the one that the user chose, or the first that passes a test.
pub async fn find(
    server: &Server,
    player: &PlayerSpec,
    game: Option<u64>,
) -> Result<Constraint, Failure> {
    if let Some(&earlier) = server.earlier_constraints.get(&player.name) {
        return Ok(earlier);
    }
    let chosen = player.option("constraint").and_then(|name| name.parse().ok());
    // The user's choice is taken untested, except for a grammar. That form always prevents
    // thinking, so it is refused below if the model thinks.
    if let Some(chosen) = chosen.filter(|&chosen| chosen != Constraint::Grammar) {
        return Ok(chosen);
    }
    let key = cache_key(player)?;
    let mut known = server.constraints.lock().await;
    if let Some(&found) = known.get(&key) {
        return Ok(found);
    }
    let mut tester = ConstraintTester {
        server,
        caller: Caller::new(&player.name, game, Purpose::Constraint),
        schema: answer_schema(player)?,
        request: ChatRequest { thinking: player.thinking(), ..server.test_request() },
        thinks: None,
    };
    let found = match chosen {
        Some(chosen) if tester.thinks().await? => {
            return Err(prevents_thinking_error(player, chosen));
        }
        Some(chosen) => chosen,
        None => tester.first_that_works().await?,
    };
    known.insert(key, found);
    Ok(found)
}

/// Turns off a constraint that kept the model from thinking when it was asked the warm-up question
/// before the first game. Returns an error instead if the user chose that constraint.
pub async fn turn_off(
    server: &Server,
    player: &PlayerSpec,
    constraint: Constraint,
) -> Result<(), Failure> {
    if player.option("constraint").is_some_and(|name| name == constraint.name()) {
        return Err(prevents_thinking_error(player, constraint));
    }
    server.constraints.lock().await.insert(cache_key(player)?, Constraint::Off);
    Ok(())
}

fn prevents_thinking_error(player: &PlayerSpec, constraint: Constraint) -> Failure {
    let message = format!(
        r#"constraint = "{}" would keep {} from thinking; remove it, or set thinking = "off""#,
        constraint.name(),
        player.name
    );
    Failure::stopped(StopKind::Misconfigured, message)
}

fn answer_schema(player: &PlayerSpec) -> anyhow::Result<AnswerSchema> {
    let prompt = serde_json::from_str::<Prompt>(player.option("prompt").unwrap_or(""));
    Ok(prompt.context("the player's settings have no valid prompt")?.answer)
}

/// Returns a key made of the settings that affect which constraint works. Players that share a
/// server and have the same key get the same constraint, so it is tested only once.
fn cache_key(player: &PlayerSpec) -> anyhow::Result<String> {
    let extra = player.model.as_ref().map(|model| &model.client.extra);
    let options = ["thinking", "constraint"].map(|key| player.option(key));
    Ok(json!([answer_schema(player)?, options, extra]).to_string())
}

impl ConstraintTester<'_> {
    /// Returns the first constraint that the server enforces and that does not stop the model from
    /// thinking, or `Off` if there is none.
    async fn first_that_works(&mut self) -> Result<Constraint, Failure> {
        let is_asked_to_think = self.request.thinking.is_some_and(|it| it != Thinking::Off);
        for candidate in Constraint::CANDIDATES {
            // A grammar applies from the first token, so it prevents thinking. It is also skipped
            // if thinking was requested, because a model may think only about hard questions.
            if candidate == Constraint::Grammar && (is_asked_to_think || self.thinks().await?) {
                continue;
            }
            let Some(reply) = self.ask(candidate).await? else { continue };
            let keeps_thinking = reply.metadata.thinking;
            if candidate.is_enforced(&self.schema, &reply)
                && (keeps_thinking || !self.thinks().await?)
            {
                return Ok(candidate);
            }
        }
        Ok(Constraint::Off)
    }

    async fn thinks(&mut self) -> Result<bool, Failure> {
        if self.thinks.is_none() {
            let reply = self.ask(Constraint::Off).await?;
            self.thinks = Some(reply.is_some_and(|reply| reply.metadata.thinking));
        }
        Ok(self.thinks == Some(true))
    }

    /// Sends a test request with the constraint. Returns `None` if the server rejects the
    /// constraint, or keeps failing with it.
    async fn ask(&self, candidate: Constraint) -> Result<Option<Completion>, Failure> {
        let test_request = candidate.test_request(&self.schema, &self.request);
        let mut failures = 0;
        while failures < MAX_FAILED_TEST_REQUESTS {
            let request = async |client: &Client, on_progress: ProgressHook<'_>| {
                let mut attempt = RequestResult::of(client, &test_request, on_progress).await;
                if let RequestResult::Failed { error: error @ Error::Failed(_), .. } = &mut attempt
                {
                    failures += 1;
                    if failures >= MAX_FAILED_TEST_REQUESTS {
                        // Reporting the last failure as a rejection ends the retries.
                        *error = Error::BadRequest(error.to_string());
                    }
                }
                Ok(attempt.allow_rejection())
            };
            let Ok(reply) = self.server.retry(self.caller, request).await? else { break };
            let has_text = !reply.is_empty() && !reply.is_garbled();
            if (has_text || reply.metadata.thinking) && reply.metadata.finish != Finish::Malformed {
                return Ok(Some(reply));
            }
            failures += 1;
        }
        Ok(None)
    }
}
