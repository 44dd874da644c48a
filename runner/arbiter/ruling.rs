//! Decides whether one answer is a legal move, a resignation, or has to be rejected.

use aireversi_games::{ActionSpace, Move, Position};
use aireversi_protocol::{Answer, Reason, Rejection};

use super::Verdict;

pub struct Ruling {
    pub verdict: Verdict,
    /// The move that the answer names, whether or not it is legal.
    pub chosen: Option<Move>,
    /// The rejection to send to the player. This is `None` after a legal move or a resignation.
    pub rejection: Option<Rejection>,
}

impl Ruling {
    /// Classifies an answer, given the earlier `rejected` answers of this turn. Returns an error if
    /// the answer breaks the protocol.
    pub fn on(
        answer: &Answer,
        actions: &ActionSpace,
        position: &dyn Position,
        rejected: &[Rejection],
    ) -> Result<Self, &'static str> {
        let action = match answer {
            Answer::Move(text) => actions.read(text),
            Answer::Resign | Answer::Unreadable(_) | Answer::Board(_) => None,
            // An outage is a request that a model's server failed to answer. `host/model.rs`
            // intercepts the outages of players with a model, so an outage that gets this far comes
            // from a player without one.
            Answer::OutageRetry(_) | Answer::OutageFatal(_) => {
                return Err("reported an outage, but only a player with a [model] can have one");
            }
        };
        let (verdict, reason) = match &action {
            None if matches!(answer, Answer::Resign) => (Verdict::Resign, None),
            None => (Verdict::Unreadable, Some(Reason::Unreadable)),
            Some(action) if action.legal_in(position).is_some() => (Verdict::Legal, None),
            Some(action) if rejected.iter().any(|old| old.attempted == action.word) => {
                (Verdict::Repeated, Some(Reason::Repeated))
            }
            Some(_) => (Verdict::Illegal, Some(Reason::Illegal)),
        };
        let attempted = || action.as_ref().map_or("-", |action| &action.word).to_owned();
        let rejection = reason.map(|reason| Rejection { attempted: attempted(), reason });
        Ok(Self { verdict, chosen: action.and_then(|action| action.named), rejection })
    }
}
