//! Keeps a run within its cost limit and its token limit.
//!
//! The cost of a request is known only after it has ended. So each request first gets a
//! [`Reservation`], which is granted only if all requests in progress are expected to fit within
//! the limits. When the request ends, its actual usage is charged.

use std::collections::{BTreeSet, HashMap};

use tokio::sync::watch;

use super::Caller;
use crate::arbiter::{StopKind, StopReason};
use crate::plan::Limits;
use crate::record::{History, PeakUsage, Purpose, Usage};
use crate::text::dollars;

/// The amount, in dollars, by which a total may differ from the cost limit and still count as equal
/// to it. This allows for rounding errors in sums of floating-point prices.
const COST_TOLERANCE: f64 = 1e-9;

pub struct Budget {
    pub limits: Limits,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    spent: Usage,
    players: HashMap<String, PlayerState>,
    /// The ids of the games that are waiting for a reservation. The oldest game goes first, so that
    /// the end of the budget is spent on finishing games instead of starting new games.
    waiting: BTreeSet<Option<u64>>,
}

#[derive(Default)]
struct PlayerState {
    open_requests: u64,
    /// The number of the player's questions whose usage is known. The player may have at most
    /// `counted_questions + 1` requests in progress.
    counted_questions: u64,
    /// The usage that is expected of each request in progress.
    peak: PeakUsage,
}

/// Sets aside part of the budget for one request, until the reservation is dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    caller: Caller<'a>,
    is_granted: bool,
}

impl Budget {
    /// Creates the budget of a run that has already made the requests in `history`.
    pub fn new(limits: Limits, history: &History) -> Self {
        let mut state = State { spent: history.total(), ..State::default() };
        for (name, peak) in history.peaks() {
            state.players.insert(name.clone(), PlayerState { peak, ..PlayerState::default() });
        }
        Self { limits, state: watch::Sender::new(state) }
    }

    /// Waits until the requests in progress and one more request are expected to fit within the
    /// limits. Returns the reason to stop if a limit has already been reached.
    ///
    /// Close to a limit, requests are therefore sent one at a time, so that only the last request
    /// can exceed the limit.
    pub async fn reserve<'a>(&'a self, caller: Caller<'a>) -> Result<Reservation<'a>, StopReason> {
        let mut reservation = Reservation { budget: self, caller, is_granted: false };
        let mut changes = self.state.subscribe();
        loop {
            let mut reached = None;
            reservation.is_granted = self.state.send_if_modified(|state| {
                reached = self.reached_limit(&state.spent);
                state.players.entry(caller.player.to_owned()).or_default();
                state.waiting.insert(caller.game);
                let is_next = state.waiting.first() == Some(&caller.game);
                let fits = reached.is_none() && is_next && self.has_room(state, caller.player);
                if fits {
                    state.waiting.remove(&caller.game);
                    state.player(caller.player).open_requests += 1;
                }
                fits
            });
            if let Some(message) = reached {
                return Err(StopReason { kind: StopKind::Limit, message });
            } else if reservation.is_granted {
                return Ok(reservation);
            }
            changes.changed().await.expect("the budget holds the sender");
        }
    }

    /// Returns a message that names the limit that has been reached, if any.
    fn reached_limit(&self, spent: &Usage) -> Option<String> {
        let cost = self.limits.cost.filter(|limit| spent.charged_cost() + COST_TOLERANCE >= *limit);
        let tokens = self.limits.tokens.filter(|&limit| spent.charged_tokens() >= limit);
        let cost = cost.map(|limit| format!("the cost limit of {} is reached", dollars(limit)));
        cost.or(tokens.map(|limit| format!("the token limit of {limit} is reached")))
    }

    /// Returns whether `player` may start another request now.
    fn has_room(&self, state: &State, player: &str) -> bool {
        let Limits { cost: cost_limit, tokens: token_limit } = self.limits;
        let is_idle = state.players.values().all(|it| it.open_requests == 0);
        if is_idle || (cost_limit.is_none() && token_limit.is_none()) {
            return true;
        }
        let mut cost = state.spent.charged_cost();
        let mut tokens = state.spent.charged_tokens();
        for (name, it) in &state.players {
            let requests = it.open_requests + u64::from(name == player);
            cost += requests as f64 * it.peak.cost;
            tokens = tokens.saturating_add(requests.saturating_mul(it.peak.tokens));
        }
        // A few replies are a poor guide to the cost of the next reply. So a player starts with one
        // request at a time, and gets one more for each question whose usage is known.
        let asker = &state.players[player];
        asker.open_requests <= asker.counted_questions
            && cost_limit.is_none_or(|limit| cost <= limit + COST_TOLERANCE)
            && token_limit.is_none_or(|limit| tokens <= limit)
    }
}

impl State {
    fn player(&mut self, name: &str) -> &mut PlayerState {
        self.players.get_mut(name).expect("`reserve` has added it")
    }
}

impl PlayerState {
    /// Updates the player's peak usage and its count of questions with a finished request.
    fn learn_from(&mut self, usage: &Usage, purpose: Purpose) {
        self.peak.update(usage);
        let is_counted = usage.cost_or_zero() > 0.0 || (!usage.is_estimate() && usage.tokens() > 0);
        self.counted_questions += u64::from(is_counted && purpose == Purpose::Question);
    }
}

impl Reservation<'_> {
    /// Charges a finished request to the budget. If the server did not report the full usage, an
    /// estimate is first added to `usage`.
    pub fn charge(&self, usage: &mut Usage) {
        self.budget.state.send_modify(|state| {
            let player = state.player(self.caller.player);
            player.peak.fill_in(usage);
            player.learn_from(usage, self.caller.purpose);
            state.spent += usage;
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.state.send_modify(|state| {
            if self.is_granted {
                state.player(self.caller.player).open_requests -= 1;
            } else {
                state.waiting.remove(&self.caller.game);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    fn budget(cost: f64) -> Budget {
        Budget::new(Limits { cost: Some(cost), tokens: None }, &History::default())
    }

    fn question(game: u64) -> Caller<'static> {
        Caller::new("model", Some(game), Purpose::Question)
    }

    fn reserve_all(budget: &Budget) -> Vec<Reservation<'_>> {
        std::iter::from_fn(|| budget.reserve(question(0)).now_or_never()?.ok()).collect()
    }

    fn ten_cents() -> Usage {
        Usage { cost: Some(0.1), output_tokens: 100, ..Usage::default() }
    }

    #[test]
    fn the_open_requests_double_until_the_limit_can_pay_for_no_more() {
        let budget = budget(1.0);
        let rounds = [(); 5].map(|()| {
            let open = reserve_all(&budget);
            open.iter().for_each(|reservation| reservation.charge(&mut ten_cents()));
            open.len()
        });
        assert_eq!(rounds, [1, 2, 4, 3, 0]);
        let reason = budget.reserve(question(0)).now_or_never().unwrap().err().unwrap();
        assert_eq!(reason.message, "the cost limit of $1.00 is reached");
    }

    #[test]
    fn a_request_of_unknown_cost_is_charged_the_highest_cost_so_far_or_by_its_length() {
        let broken = Usage { uncounted_requests: 1, ..Usage::default() };
        for (mut usage, expected) in [
            (broken, (0.1, 100)),
            (Usage { output_tokens: 500, ..broken }, (0.5, 500)),
            (Usage { output_tokens: 10, ..Usage::default() }, (0.1, 10)),
            (Usage::default(), (0.0, 0)),
        ] {
            let budget = budget(1.0);
            reserve_all(&budget)[0].charge(&mut ten_cents());
            reserve_all(&budget)[0].charge(&mut usage);
            assert_eq!((usage.charged_cost(), usage.charged_tokens()), expected);
        }
    }

    #[test]
    fn the_oldest_waiting_game_gets_the_next_reservation() {
        let budget = budget(1.0);
        let open = reserve_all(&budget);
        let mut late = pin!(budget.reserve(question(9)));
        let mut early = pin!(budget.reserve(question(2)));
        assert!((&mut late).now_or_never().is_none() && (&mut early).now_or_never().is_none());
        drop(open);
        assert!(late.now_or_never().is_none());
        assert!(early.now_or_never().is_some());
    }
}
