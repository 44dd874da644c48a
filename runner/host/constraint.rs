//! Finding the form of constrained decoding that a server obeys. It is found once for a run, so
//! that all of a model's games are played alike.

use aireversi_chat::Error;
use aireversi_vision::{Constraint, DEFAULT_MAX_TOKENS, Prompt, Shape};
use anyhow::Context;
use serde_json::Map;

use crate::arbiter::Failure;
use crate::plan::Entrant;
use crate::supervisor::Server;

/// A form that breaks the server this often is taken not to work.
const MOST_BREAKAGES: u32 = 2;

pub async fn find(
    server: &Server,
    entrant: &Entrant,
    game: Option<u64>,
) -> Result<Constraint, Failure> {
    let option = |key| entrant.options.get(key).and_then(|value| value.as_str());
    let prompt = serde_json::from_str::<Prompt>(option("prompt").unwrap_or(""))
        .context("the plan holds no prompt")?;
    let max_tokens = option("max_tokens")
        .and_then(|text| text.parse().ok())
        .unwrap_or(0)
        .max(DEFAULT_MAX_TOKENS);
    let (mut known, key) =
        (server.constraints.lock().await, serde_json::json!(prompt.answer).to_string());
    if let Some(&found) = known.get(&key) {
        return Ok(found);
    }
    let mut found = Constraint::Off;
    for candidate in Constraint::CANDIDATES {
        if works(server, game, candidate, (&prompt.answer, max_tokens)).await? {
            found = candidate;
            break;
        }
    }
    known.insert(key, found);
    Ok(found)
}

async fn works(
    server: &Server,
    game: Option<u64>,
    candidate: Constraint,
    (shape, max_tokens): (&Shape, u32),
) -> Result<bool, Failure> {
    let (mut inquiry, mut failures) = (server.inquiry(game), 0);
    while failures < MOST_BREAKAGES {
        let slot = inquiry.slot().await?;
        let trial = candidate.trial(shape, slot.prober.temperature(), max_tokens);
        match slot.prober.client().complete(trial).await {
            Ok(reply) if !reply.is_empty() && !reply.is_garbled() => {
                return Ok(candidate.passed(shape, &reply));
            }
            Err(Error::Refused(_)) => return Ok(false),
            Err(Error::Busy { wait, cause }) => inquiry.wait(wait, &cause, Map::new()).await?,
            _ => {
                failures += 1;
                if let Some(finding) = inquiry.examine(&slot).await? {
                    inquiry
                        .suffer(
                            format!(
                                "a trial of the {} constraint failed, and {finding}",
                                candidate.word()
                            ),
                            Map::new(),
                        )
                        .await?;
                }
            }
        }
    }
    Ok(false)
}
