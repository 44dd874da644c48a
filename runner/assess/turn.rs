//! The data of one turn that is needed to assess a player.

use std::borrow::Cow;

use aireversi_games::{ActionSpace, Game, Move, ParsedAction, Position, Seat};
use aireversi_protocol::Unreadable;
use fixedbitset::FixedBitSet;

use crate::arbiter::{Attempt, Verdict};
use crate::record::ReplayStep;

#[derive(Clone)]
pub struct Turn {
    /// The id of the game. Turns of the same game are correlated, so they count for less than the
    /// same number of independent turns.
    pub game: u64,
    /// Whether the player met this position in an earlier game against the same opponent. It tends
    /// to give the same answer again, so the turn is no new evidence of sight or skill.
    pub is_repeat: bool,
    pub public_info: PublicInfo,
    pub position: String,
    pub legal: MoveSet,
    /// The number of possible answers, and the number of those that are legal.
    pub answer_counts: (usize, usize),
    /// Each reason why an answer can be illegal here, with the number of possible answers that it
    /// applies to.
    pub illegal_reasons: Vec<(&'static str, usize)>,
    pub answers: Vec<Answer>,
    /// The legal move that the player found by itself. This is `None` if it found none, even if a
    /// random move was then played for it.
    pub own: Option<Move>,
    pub ms: u64,
}

/// The information about a position that even a blind player has.
#[derive(Clone)]
pub struct PublicInfo {
    pub seat: Seat,
    /// What every player is told in words, such as the name of the current Tetris piece.
    pub facts: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Answer {
    /// `None` if the answer was unreadable.
    pub action: Option<ParsedAction>,
    /// The reason why the answer was rejected, if it was.
    pub rejection: Option<&'static str>,
    /// Whether a model's reply was the requested JSON object and nothing else. `None` if the player
    /// does not report this.
    pub strict: Option<bool>,
    pub tokens: Option<u64>,
}

/// Returns the number of output tokens. The `tokens` value in an answer's info is either a number
/// or an object with a count for each kind of token.
pub fn tokens_written(tokens: &serde_json::Value) -> Option<u64> {
    tokens.get("completion").unwrap_or(tokens).as_u64()
}

/// Returns the attempts (answers) of a turn. The saved game may omit them when the first attempt
/// succeeded, so that attempt is reconstructed here.
pub fn attempts<'a>(step: &ReplayStep<'a>) -> Cow<'a, [Attempt]> {
    match (step.own_move(), &*step.log.attempts) {
        (Some(own), []) => {
            let mut only =
                Attempt::new(Verdict::Legal, step.log.ms.unwrap_or(0), step.log.info.clone());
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
        let all =
            ActionSpace::all_answers(game, view).into_iter().filter_map(|word| actions.read(&word));
        let illegal = all.filter(|other| other.legal_in(position).is_none());
        let mut illegal_reasons: Vec<_> =
            illegal.map(|other| other.why_illegal(position)).collect();
        illegal_reasons.sort();
        Self {
            game: step.id,
            is_repeat: false,
            public_info: PublicInfo { seat: step.seat, facts: position.facts() },
            position: position.to_string(),
            legal: legal_moves(position),
            answer_counts: actions.answer_counts(position),
            illegal_reasons: illegal_reasons
                .chunk_by(|a, b| a == b)
                .map(|run| (run[0], run.len()))
                .collect(),
            answers: attempts(step).iter().map(answer).collect(),
            own: step.own_move(),
            ms: step.log.ms.unwrap_or(0),
        }
    }

    /// Returns whether the player's first answer was a legal move.
    pub fn is_legal_at_once(&self) -> bool {
        self.own.is_some() && self.answers.len() == 1
    }
}
