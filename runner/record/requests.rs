//! `requests.jsonl` has one line for every request to a model. Usage and cost are summed from it.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use aireversi_chat::{Finish, Metadata, Served};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::plan::Price;

pub(super) const REQUESTS_FILE: &str = "requests.jsonl";
/// The advice that is shown for a damaged line.
pub(super) const FIX: &str = "delete that line; its request is then left out of the totals";

#[derive(Serialize, Deserialize)]
pub struct RequestRecord {
    /// The time at which the request ended.
    pub time: Timestamp,
    /// The time at which the request was sent. Version 0.1.0 did not save it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<Timestamp>,
    pub player: String,
    /// The id of the game, or of the trial (one question about a fixed position). This is `None`
    /// for a request before the first game or trial.
    pub game: Option<u64>,
    pub purpose: Purpose,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub usage: Usage,
    /// Whether the reply showed that the model thought (reasoned) before it answered.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub thinking: bool,
    /// Whether the model was expected to think, in which case the runner sends a temperature only
    /// if the user set one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expects_thinking: bool,
    /// Whether the model's server had correctly answered a test question about a picture by then.
    /// This is always false for a hosted model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub passed_image_check: bool,
    /// The model, provider and server version that the reply named.
    #[serde(flatten)]
    pub served: Served,
    /// The digest or path of the weights, if the server gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights: Option<String>,
    /// The form of constrained decoding (forcing the reply into JSON) that the request used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
    /// The request fields that the server had refused as unsupported, in this or an earlier request
    /// of the player.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unsupported: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// A real question in a game or a trial.
    Question,
    /// The unscored test question that each model is asked before the first game.
    Warmup,
    /// A simple question with a known answer, which shows whether the server works.
    Health,
    /// A test of whether the server can force replies into the JSON format of an answer.
    Constraint,
}

impl Purpose {
    /// Returns whether the request asks about a position, as opposed to testing the server.
    pub fn shows_a_board(self) -> bool {
        matches!(self, Self::Question | Self::Warmup)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    CutOff,
    /// The model refused, or its server could not parse what it wrote.
    Rejected,
    Failed,
    TimedOut,
    /// The runner stopped waiting for the reply, or was killed.
    Cancelled,
    /// The reply came from a different model or upstream provider than expected, and was thrown
    /// away.
    OtherModel,
}

/// The tokens and money that one or more requests used.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    /// The number of output tokens, including thinking tokens.
    pub output_tokens: u64,
    pub thinking_tokens: u64,
    /// The cost in US dollars. This is `None` if no price is known.
    pub cost: Option<f64>,
    /// The number of requests for which the server reported no token counts, or left out the cost.
    #[serde(default)]
    pub uncounted_requests: u64,
    /// The cost in US dollars that is assumed for the uncounted requests, in addition to `cost`. It
    /// counts against the run's cost limit.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub assumed_cost: f64,
    /// The tokens that are assumed for the uncounted requests, in addition to the known tokens.
    /// They count against the run's token limit.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub assumed_tokens: u64,
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The highest usage of any one request of a player, from which unknown usage is estimated.
#[derive(Clone, Copy, Default)]
pub struct PeakUsage {
    /// The highest cost, in US dollars.
    pub cost: f64,
    pub tokens: u64,
    cost_per_token: f64,
}

impl Outcome {
    pub fn of(finish: Finish) -> Self {
        match finish {
            Finish::Stop => Self::Answered,
            Finish::Length | Finish::ContextFull | Finish::Loop => Self::CutOff,
            Finish::Refusal | Finish::Malformed => Self::Rejected,
        }
    }
}

impl Usage {
    /// Returns the usage of one request. `streamed_tokens` is used if the server sent no count, as
    /// in a broken stream. `was_given_up` means that the runner stopped waiting for the reply. A
    /// provider still bills such a request, so it is marked as uncounted even if none of the reply
    /// arrived.
    pub fn of_request(
        metadata: Option<&Metadata>,
        streamed_tokens: u64,
        was_given_up: bool,
        price: Option<&Price>,
    ) -> Self {
        let mut tokens = metadata.map(|it| it.tokens).unwrap_or_default();
        let was_answered =
            streamed_tokens > 0 || metadata.is_some_and(|it| it.finish == Finish::Stop);
        let is_uncounted = match metadata.map(|it| it.finish) {
            // The client stopped this reply because it kept repeating itself. The client counts the
            // output of such a reply itself, so only the input count can be missing.
            Some(Finish::Loop) => tokens.prompt.is_none(),
            _ => tokens.completion.is_none() && (was_answered || was_given_up),
        };
        let output_tokens = *tokens.completion.get_or_insert(streamed_tokens);
        Self {
            requests: 1,
            input_tokens: tokens.prompt.unwrap_or(0),
            output_tokens,
            thinking_tokens: tokens.thinking.unwrap_or(0),
            cost: metadata.and_then(|it| it.cost).or(price.map(|price| price.cost_of(&tokens))),
            uncounted_requests: is_uncounted.into(),
            ..Self::default()
        }
    }

    /// Returns whether some counts are missing, so that the true usage may be higher.
    pub fn is_estimate(&self) -> bool {
        self.uncounted_requests > 0
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn cost_or_zero(&self) -> f64 {
        self.cost.unwrap_or(0.0)
    }

    /// Returns the cost that counts against the cost limit.
    pub fn charged_cost(&self) -> f64 {
        self.cost_or_zero() + self.assumed_cost
    }

    /// Returns the tokens that count against the token limit.
    pub fn charged_tokens(&self) -> u64 {
        self.tokens().saturating_add(self.assumed_tokens)
    }
}

impl AddAssign<&Self> for Usage {
    fn add_assign(&mut self, more: &Self) {
        for (sum, more) in [
            (&mut self.requests, more.requests),
            (&mut self.input_tokens, more.input_tokens),
            (&mut self.output_tokens, more.output_tokens),
            (&mut self.thinking_tokens, more.thinking_tokens),
            (&mut self.uncounted_requests, more.uncounted_requests),
            (&mut self.assumed_tokens, more.assumed_tokens),
        ] {
            *sum = sum.saturating_add(more);
        }
        self.cost = more.cost.map(|more| round_cost(self.cost_or_zero() + more)).or(self.cost);
        self.assumed_cost += more.assumed_cost;
    }
}

/// Rounds a sum of costs to 12 decimal places, so that floating-point errors do not make it depend
/// on the order of the additions. For example, fifty costs of one cent come to exactly 0.5.
fn round_cost(cost: f64) -> f64 {
    (cost * 1e12).round() / 1e12
}

impl PeakUsage {
    pub fn update(&mut self, usage: &Usage) {
        self.cost = self.cost.max(usage.cost_or_zero());
        self.tokens = self.tokens.max(usage.tokens());
        if !usage.is_estimate() && usage.tokens() > 0 {
            let cost_per_token = usage.cost_or_zero() / usage.tokens() as f64;
            self.cost_per_token = self.cost_per_token.max(cost_per_token);
        }
    }

    /// Adds an estimate to `usage` if the server did not report the request's cost or tokens.
    ///
    /// The request is assumed to cost as much as the player's most expensive request so far, or
    /// more if its length suggests that. Without this estimate, a server that often breaks off its
    /// replies could take a run far past its limits.
    pub fn fill_in(&self, usage: &mut Usage) {
        let lacks_cost = usage.cost.is_none() && self.cost > 0.0 && usage.tokens() > 0;
        if usage.is_estimate() || lacks_cost {
            let cost = self.cost.max(usage.tokens() as f64 * self.cost_per_token);
            usage.assumed_cost = (cost - usage.cost_or_zero()).max(0.0);
        }
        if usage.is_estimate() {
            usage.assumed_tokens = self.tokens.saturating_sub(usage.tokens());
        }
        usage.uncounted_requests |= u64::from(lacks_cost);
    }
}
