//! Measures how fast a model writes, so that a slow model is not made to reason for many minutes
//! before each reply.

use std::cell::Cell;
use std::time::{Duration, Instant};

use aireversi_chat::{ChatRequest, Client, Progress};
use aireversi_tour::toolkit::{Caller, Failure, ProgressHook, RequestResult, Server, TEXT_PROBE};

/// A default reasoning budget is cut to what the model writes in this time.
const MAX_REASONING_TIME: Duration = Duration::from_secs(60);

/// If that is fewer tokens than this, the model does not reason at all. Its thoughts would be cut
/// off before they led anywhere.
const MIN_USEFUL_REASONING_TOKENS: f64 = 1024.0;

const SAMPLE_TOKENS: u32 = 32;

/// Returns the most tokens that the model should spend on reasoning.
pub async fn max_reasoning(server: &Server, caller: Caller<'_>) -> Result<u32, Failure> {
    let request = ChatRequest {
        text: TEXT_PROBE.question,
        max_tokens: Some(SAMPLE_TOKENS),
        ..ChatRequest::default()
    };
    // The time runs from the first token, so that it leaves out loading the model and reading the
    // prompt.
    let first = Cell::new(None);
    let speed = Cell::new(None);
    let send = async |client: &Client, on_progress: ProgressHook<'_>| {
        first.set(None);
        let note = |progress: Progress| {
            match first.get() {
                None => first.set(Some((Instant::now(), progress.tokens))),
                Some((at, tokens)) => {
                    speed.set(Some((progress.tokens - tokens) as f64 / at.elapsed().as_secs_f64()))
                }
            }
            on_progress(progress);
        };
        Ok(RequestResult::of(client, &request, &note).await.allow_rejection())
    };
    // A rejected request leaves the speed unknown.
    let _ = server.retry(caller, send).await?;
    // Without a second report of progress, the model is fast, or does not reason in the open.
    let Some(speed) = speed.get() else { return Ok(u32::MAX) };
    let tokens = speed * MAX_REASONING_TIME.as_secs_f64();
    if tokens < MIN_USEFUL_REASONING_TOKENS {
        tracing::info!(
            "the model writes {speed:.1} tokens a second, so it will not reason unless the job sets `reasoning`"
        );
        return Ok(0);
    }
    Ok(tokens as u32)
}
