//! One turn of the player under study, reduced to what is measured.

use std::borrow::Cow;

use aireversi_games::{Game, Move, Position, Seat};
use aireversi_protocol::Unreadable;

use crate::arbiter::{Attempt, Verdict};
use crate::record::Moment;

#[derive(Clone)]
pub struct Turn {
    /// Turns of one game are alike, and count for less than so many separate ones.
    pub game: u64,
    pub seat: Seat,
    pub position: String,
    /// A bit for each legal move.
    pub legal: u64,
    /// How many of the other moves each objection is made to.
    pub objections: Vec<(&'static str, usize)>,
    pub answers: Vec<Answer>,
    /// The legal move that it found.
    pub own: Option<Move>,
    pub ms: u64,
}

#[derive(Clone)]
pub struct Answer {
    pub named: Option<Move>,
    /// Why it was not played.
    pub rejection: Option<&'static str>,
    /// Whether it was the bare JSON object, if the player says.
    pub strict: Option<bool>,
    pub tokens: Option<u64>,
}

/// The record writes no attempts for a player that needed only its one.
pub fn attempts<'a>(moment: &Moment<'a>) -> Cow<'a, [Attempt]> {
    match (moment.own_move(), &*moment.thinking.attempts) {
        (Some(own), []) => {
            let mut only = Attempt::new(
                Verdict::Legal,
                moment.thinking.ms.unwrap_or(0),
                moment.thinking.info.clone(),
            );
            only.attempted = Some(own.name().to_owned());
            Cow::Owned(vec![only])
        }
        (_, attempts) => Cow::Borrowed(attempts),
    }
}

pub(super) fn bit(named: Move) -> u64 {
    1 << named.index()
}

pub(super) fn legal_bits(position: &dyn Position) -> u64 {
    position.legal_moves().into_iter().map(bit).sum()
}

impl Turn {
    pub fn of(game: &dyn Game, moment: &Moment) -> Self {
        let position = moment.position;
        let answer = |attempt: &Attempt| {
            let named = attempt.attempted.as_ref().and_then(|text| game.parse_move(text));
            let rejection = match attempt.verdict {
                Verdict::Legal => None,
                Verdict::Illegal => named.map(|named| position.objection(named)),
                Verdict::Repeated => Some("repeated"),
                Verdict::Resign => Some("resigned"),
                Verdict::Unreadable => Some(attempt.kind.unwrap_or(Unreadable::Format).word()),
            };
            let tokens = attempt.info.get("tokens");
            Answer {
                named,
                rejection,
                strict: attempt.info.get("strict").and_then(|strict| strict.as_bool()),
                tokens: tokens
                    .and_then(|tokens| tokens.get("completion").unwrap_or(tokens).as_u64()),
            }
        };
        let illegal = game.all_moves().iter().filter(|&&other| !position.is_legal(other));
        let mut objections: Vec<_> = illegal.map(|&other| position.objection(other)).collect();
        objections.sort();
        Self {
            game: moment.id,
            seat: moment.seat,
            position: position.to_string(),
            legal: legal_bits(position),
            objections: objections.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect(),
            answers: attempts(moment).iter().map(answer).collect(),
            own: moment.own_move(),
            ms: moment.thinking.ms.unwrap_or(0),
        }
    }

    pub fn is_legal_at_once(&self) -> bool {
        self.own.is_some() && self.answers.len() == 1
    }
}
