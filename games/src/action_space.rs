//! Parses a player's answer. Most players answer with a move, such as `d3`. A player whose picture
//! shows numbered choices answers with one of the numbers instead. [`ActionSpace`] handles both
//! kinds, so that its callers do not have to tell them apart.

use std::borrow::Cow;

use crate::{Game, Move, Position, View};

/// The answers that one player can give in one position.
pub struct ActionSpace<'a> {
    game: &'a dyn Game,
    /// The numbered moves in the player's picture, or `None` if the player answers with a move.
    choices: Option<Vec<Move>>,
}

/// An answer with valid syntax. It may still be illegal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedAction {
    /// The answer in its canonical spelling.
    pub word: Cow<'static, str>,
    /// The move that the answer names, or `None` if its numbers are out of range.
    pub named: Option<Move>,
}

fn has_choices(view: Option<&View>) -> bool {
    view.is_some_and(|view| view.choices)
}

impl<'a> ActionSpace<'a> {
    /// Creates the action space of a player. `view` holds the options for the player's picture, and
    /// is `None` if the player gets no picture.
    pub fn new(game: &'a dyn Game, position: &dyn Position, view: Option<&View>) -> Self {
        Self::with_choices(game, has_choices(view).then(|| position.choices()))
    }

    /// Creates the action space of a player whose picture numbers these moves, from 1. With `None`,
    /// the player answers with a move.
    pub fn with_choices(game: &'a dyn Game, choices: Option<Vec<Move>>) -> Self {
        Self { game, choices }
    }

    /// Returns every answer that a player with this view can write, whether or not it is legal. A
    /// player that guesses without seeing the board picks from this list.
    pub fn all_answers(game: &dyn Game, view: Option<&View>) -> Vec<String> {
        match has_choices(view) {
            true => (1..=game.info().max_choices).map(|number| number.to_string()).collect(),
            false => game.all_moves().iter().map(Move::to_string).collect(),
        }
    }

    /// Returns the names of an answer's comma-separated numbers, such as the rotation and the
    /// column in the Tetris move `1,4`. The list is empty if a move is a name, such as `d3`.
    pub fn fields(game: &dyn Game, view: Option<&View>) -> &'static [&'static str] {
        if has_choices(view) { &["choice"] } else { game.info().move_fields }
    }

    /// Returns how many answers the player can write (see [`Self::all_answers`]), and how many of
    /// them are legal in `position`.
    pub fn answer_counts(&self, position: &dyn Position) -> (usize, usize) {
        match &self.choices {
            Some(choices) => (self.game.info().max_choices, choices.len()),
            None => (self.game.all_moves().len(), position.legal_moves().len()),
        }
    }

    /// Parses an answer. Returns `None` if the syntax is invalid.
    pub fn read(&self, text: &str) -> Option<ParsedAction> {
        if let (None, Some(named)) = (&self.choices, self.game.parse_move(text)) {
            return Some(ParsedAction { word: named.name().into(), named: Some(named) });
        }
        // Integers are accepted even if out of range, so that the player can be told what is wrong.
        let numbers: Vec<i16> =
            text.split(',').map(|it| it.trim().parse().ok()).collect::<Option<_>>()?;
        let word = Vec::from_iter(numbers.iter().map(i16::to_string)).join(",");
        let named = match (&self.choices, &numbers[..]) {
            (Some(choices), &[number]) => {
                (1..).zip(choices).find(|(label, _)| *label == number).map(|it| *it.1)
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
    /// Returns the answer's move if it is legal in `position`.
    pub fn legal_in(&self, position: &dyn Position) -> Option<Move> {
        self.named.filter(|&named| position.is_legal(named))
    }

    /// Returns a short reason why the answer is illegal. Call it only for an illegal answer.
    pub fn why_illegal(&self, position: &dyn Position) -> &'static str {
        self.named.map_or("out of range", |named| position.why_illegal(named))
    }
}
