//! What a player's answer stands for: a move, or the number of one in its picture.

use std::borrow::Cow;

use crate::{Game, Move, Position, View};

/// The answers that one player can give in one position.
pub struct ActionSpace<'a> {
    game: &'a dyn Game,
    /// `None` if the player names its move.
    choices: Option<Vec<Move>>,
}

/// An answer that is well written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedAction {
    /// In its usual spelling.
    pub word: Cow<'static, str>,
    /// `None` for numbers that stand for no move.
    pub named: Option<Move>,
}

fn has_choices(view: Option<&View>) -> bool {
    view.is_some_and(|view| view.choices)
}

impl<'a> ActionSpace<'a> {
    /// For a player with this view, or with none.
    pub fn new(game: &'a dyn Game, position: &dyn Position, view: Option<&View>) -> Self {
        Self { game, choices: has_choices(view).then(|| position.choices()) }
    }

    /// Every answer that such a player can write: what a blind guess chooses among.
    pub fn words(game: &dyn Game, view: Option<&View>) -> Vec<String> {
        match has_choices(view) {
            true => (1..=game.info().max_choices).map(|number| number.to_string()).collect(),
            false => game.all_moves().iter().map(Move::to_string).collect(),
        }
    }

    /// The names of the parts of its answers, if they have any.
    pub fn fields(game: &dyn Game, view: Option<&View>) -> &'static [&'static str] {
        if has_choices(view) { &["choice"] } else { game.info().move_fields }
    }

    /// How many answers can be written, and how many of them are legal.
    pub fn odds(&self, position: &dyn Position) -> (usize, usize) {
        match &self.choices {
            Some(choices) => (self.game.info().max_choices, choices.len()),
            None => (self.game.all_moves().len(), position.legal_moves().len()),
        }
    }

    /// `None` if the text is no answer.
    pub fn read(&self, text: &str) -> Option<ParsedAction> {
        if let (None, Some(named)) = (&self.choices, self.game.parse_move(text)) {
            return Some(ParsedAction { word: named.name().into(), named: Some(named) });
        }
        // Whole numbers are an answer even out of range, so that the player is told what is wrong.
        let numbers: Vec<i16> =
            text.split(',').map(|it| it.trim().parse().ok()).collect::<Option<_>>()?;
        let word = Vec::from_iter(numbers.iter().map(i16::to_string)).join(",");
        let named = match (&self.choices, &numbers[..]) {
            (Some(choices), &[number]) => {
                (1..).zip(choices).find(|(own, _)| *own == number).map(|it| *it.1)
            }
            (None, all) if all.len() == self.game.info().move_fields.len() => {
                self.game.parse_move(&word)
            }
            _ => return None,
        };
        Some(ParsedAction { word: word.into(), named })
    }
}

impl ParsedAction {
    /// Its move, if that may be played.
    pub fn legal_in(&self, position: &dyn Position) -> Option<Move> {
        self.named.filter(|&named| position.is_legal(named))
    }

    /// For one that may not, why not, in a word or two.
    pub fn why_illegal(&self, position: &dyn Position) -> &'static str {
        self.named.map_or("out of range", |named| position.why_illegal(named))
    }
}
