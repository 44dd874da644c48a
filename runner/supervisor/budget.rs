//! Keeps a run within its cost limit and its token limit.

use tokio::sync::watch;

use crate::arbiter::{StopKind, StopReason};
use crate::plan::Limits;
use crate::record::Usage;
use crate::text::dollars;

/// A sum of prices can miss the limit that it should equal by a rounding error.
const COST_TOLERANCE: f64 = 1e-9;

pub struct Budget {
    pub limits: Limits,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    spent: Usage,
    open_requests: u64,
    /// The most that one request has used, which each open one is expected to use.
    max_cost: f64,
    max_tokens: u64,
}

/// Holds a share of the budget for one request.
pub struct Reservation<'a>(&'a Budget);

impl Budget {
    pub fn new(limits: Limits, spent: Usage) -> Self {
        Self { limits, state: watch::Sender::new(State { spent, ..State::default() }) }
    }

    /// Waits until the open requests and one more are expected to fit within the limits. Near a
    /// limit that makes them go one at a time, so that only the last can pass it.
    pub async fn reserve(&self) -> Result<Reservation<'_>, StopReason> {
        let mut changes = self.state.subscribe();
        loop {
            let mut reached = None;
            let is_reserved = self.state.send_if_modified(|state| {
                reached = self.reached_limit(&state.spent);
                let fits = reached.is_none() && self.has_room(state);
                state.open_requests += u64::from(fits);
                fits
            });
            if let Some(message) = reached {
                return Err(StopReason { kind: StopKind::Limit, message });
            } else if is_reserved {
                return Ok(Reservation(self));
            }
            changes.changed().await.expect("the budget holds the sender");
        }
    }

    fn reached_limit(&self, spent: &Usage) -> Option<String> {
        let cost = self.limits.cost.filter(|limit| spent.cost_or_zero() + COST_TOLERANCE >= *limit);
        let tokens = self.limits.tokens.filter(|&limit| spent.tokens() >= limit);
        let cost = cost.map(|limit| format!("the cost limit of {} is reached", dollars(limit)));
        cost.or(tokens.map(|limit| format!("the token limit of {limit} is reached")))
    }

    fn has_room(&self, state: &State) -> bool {
        let requests = state.open_requests + 1;
        let cost = state.spent.cost_or_zero() + requests as f64 * state.max_cost;
        let tokens = state.spent.tokens().saturating_add(requests.saturating_mul(state.max_tokens));
        state.open_requests == 0
            || (self.limits.cost.is_none_or(|limit| cost <= limit + COST_TOLERANCE)
                && self.limits.tokens.is_none_or(|limit| tokens <= limit))
    }
}

impl Reservation<'_> {
    pub fn charge(&self, usage: &Usage) {
        self.0.state.send_modify(|state| {
            state.spent += usage;
            state.max_cost = state.max_cost.max(usage.cost_or_zero());
            state.max_tokens = state.max_tokens.max(usage.tokens());
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.state.send_modify(|state| state.open_requests -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn no_more_requests_are_open_than_the_limit_can_pay_for() {
        let request = Usage { cost: Some(0.1), ..Usage::default() };
        let budget = Budget::new(Limits { cost: Some(0.4), tokens: None }, Usage::default());
        let reserve = || budget.reserve().now_or_never();
        reserve().unwrap().unwrap().charge(&request);
        let open = Vec::from_iter(std::iter::from_fn(reserve).map(Result::unwrap));
        assert_eq!(open.len(), 3);
        open.into_iter().for_each(|reservation| reservation.charge(&request));
        let reason = reserve().unwrap().err().unwrap();
        assert_eq!(reason.message, "the cost limit of $0.40 is reached");
    }
}
