//! What one answer amounts to.

use aireversi_games::{ActionSpace, Move, Position};
use aireversi_protocol::{Answer, Reason, Rejection};

use super::Verdict;

pub struct Ruling {
    pub verdict: Verdict,
    /// The move that it names, legal or not.
    pub chosen: Option<Move>,
    /// What the player is told, unless it has moved or resigned.
    pub rejection: Option<Rejection>,
}

impl Ruling {
    /// `rejected` are the turn's earlier answers. An error is a breach of the protocol.
    pub fn on(
        answer: &Answer,
        actions: &ActionSpace,
        position: &dyn Position,
        rejected: &[Rejection],
    ) -> Result<Self, &'static str> {
        let action = match answer {
            Answer::Move(text) => actions.read(text),
            Answer::Resign | Answer::Unreadable(_) | Answer::Board(_) => None,
            Answer::OutageRetry(_) | Answer::OutageFatal(_) => {
                return Err("claimed an outage, which only a player with a model may");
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
