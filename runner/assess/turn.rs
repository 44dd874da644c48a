//! One turn of the player under study, reduced to what is measured.

use std::borrow::Cow;

use aireversi_games::{ActionSpace, Game, Move, ParsedAction, Position, Seat};
use aireversi_protocol::Unreadable;
use fixedbitset::FixedBitSet;

use crate::arbiter::{Attempt, Verdict};
use crate::record::ReplayStep;

#[derive(Clone)]
pub struct Turn {
    /// Turns of one game are alike, and count for less than so many separate ones.
    pub game: u64,
    pub told: PublicInfo,
    pub position: String,
    pub legal: MoveSet,
    /// How many answers can be written, and how many of them are legal.
    pub odds: (usize, usize),
    /// How many of the other answers each objection is made to.
    pub objections: Vec<(&'static str, usize)>,
    pub answers: Vec<Answer>,
    /// The legal move that it found.
    pub own: Option<Move>,
    pub ms: u64,
}

/// What even a blind player knows.
#[derive(Clone)]
pub struct PublicInfo {
    pub seat: Seat,
    pub facts: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Answer {
    /// `None` if it was unreadable.
    pub action: Option<ParsedAction>,
    /// Why it was not played.
    pub rejection: Option<&'static str>,
    /// Whether it was the bare JSON object, if the player says.
    pub strict: Option<bool>,
    pub tokens: Option<u64>,
}

/// From the `tokens` of an answer's info, which are a number or are told apart by kind.
pub fn tokens_written(tokens: &serde_json::Value) -> Option<u64> {
    tokens.get("completion").unwrap_or(tokens).as_u64()
}

/// The record writes no attempts for a player that needed only its one.
pub fn attempts<'a>(step: &ReplayStep<'a>) -> Cow<'a, [Attempt]> {
    match (step.own_move(), &*step.thinking.attempts) {
        (Some(own), []) => {
            let mut only = Attempt::new(
                Verdict::Legal,
                step.thinking.ms.unwrap_or(0),
                step.thinking.info.clone(),
            );
            only.attempted = Some(own.name().to_owned());
            Cow::Owned(vec![only])
        }
        (_, attempts) => Cow::Borrowed(attempts),
    }
}

/// A set of moves, by their indices.
pub type MoveSet = FixedBitSet;

pub(super) fn legal_moves(position: &dyn Position) -> MoveSet {
    position.legal_moves().into_iter().map(Move::index).collect()
}

impl Turn {
    pub fn of(game: &dyn Game, step: &ReplayStep) -> Self {
        let position = step.position;
        let view = step.player.view.as_ref();
        let actions = ActionSpace::new(game, position, view);
        let answer = |attempt: &Attempt| {
            let action = attempt.attempted.as_ref().and_then(|text| actions.read(text));
            let rejection = match attempt.verdict {
                Verdict::Legal => None,
                Verdict::Illegal => action.as_ref().map(|action| action.why_illegal(position)),
                Verdict::Repeated => Some("repeated"),
                Verdict::Resign => Some("resigned"),
                Verdict::Unreadable
                    if attempt.info.get("finish").is_some_and(|it| it == "refusal") =>
                {
                    Some("refused")
                }
                Verdict::Unreadable => Some(attempt.kind.unwrap_or(Unreadable::Format).word()),
            };
            Answer {
                action,
                rejection,
                strict: attempt.info.get("strict").and_then(|strict| strict.as_bool()),
                tokens: attempt.info.get("tokens").and_then(tokens_written),
            }
        };
        let all = ActionSpace::words(game, view).into_iter().filter_map(|word| actions.read(&word));
        let illegal = all.filter(|other| other.legal_in(position).is_none());
        let mut objections: Vec<_> = illegal.map(|other| other.why_illegal(position)).collect();
        objections.sort();
        Self {
            game: step.id,
            told: PublicInfo { seat: step.seat, facts: position.facts() },
            position: position.to_string(),
            legal: legal_moves(position),
            odds: actions.odds(position),
            objections: objections.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect(),
            answers: attempts(step).iter().map(answer).collect(),
            own: step.own_move(),
            ms: step.thinking.ms.unwrap_or(0),
        }
    }

    pub fn is_legal_at_once(&self) -> bool {
        self.own.is_some() && self.answers.len() == 1
    }
}
