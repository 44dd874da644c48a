//! What a player's answer stands for: a move, or the number of one in its picture.

use std::borrow::Cow;

use crate::{Game, Move, Position, View};

/// The answers that one player can give in one position.
pub struct Ballot<'a> {
    game: &'a dyn Game,
    /// `None` if the player names its move.
    choices: Option<Vec<Move>>,
}

/// An answer that is well written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vote {
    /// In its usual spelling.
    pub word: Cow<'static, str>,
    /// `None` for a number that the picture does not have.
    pub named: Option<Move>,
}

fn has_choices(view: Option<&View>) -> bool {
    view.is_some_and(|view| view.choices)
}

impl<'a> Ballot<'a> {
    /// For a player with this view, or with none.
    pub fn new(game: &'a dyn Game, position: &dyn Position, view: Option<&View>) -> Self {
        Self { game, choices: has_choices(view).then(|| position.choices()) }
    }

    /// Every answer that such a player can write: what a blind guess chooses among.
    pub fn words(game: &dyn Game, view: Option<&View>) -> Vec<String> {
        match has_choices(view) {
            true => (1..=game.outline().most_choices).map(|number| number.to_string()).collect(),
            false => game.all_moves().iter().map(Move::to_string).collect(),
        }
    }

    /// The names of the parts of its answers, if they have any.
    pub fn fields(game: &dyn Game, view: Option<&View>) -> &'static [&'static str] {
        if has_choices(view) { &["choice"] } else { game.outline().move_fields }
    }

    /// How many answers can be written, and how many of them are legal.
    pub fn odds(&self, position: &dyn Position) -> (usize, usize) {
        match &self.choices {
            Some(choices) => (self.game.outline().most_choices, choices.len()),
            None => (self.game.all_moves().len(), position.legal_moves().len()),
        }
    }

    /// `None` if the text is no answer.
    pub fn read(&self, text: &str) -> Option<Vote> {
        let Some(choices) = &self.choices else {
            let named = self.game.parse_move(text)?;
            return Some(Vote { word: named.name().into(), named: Some(named) });
        };
        let number: usize = text.trim().parse().ok()?;
        (1..=self.game.outline().most_choices).contains(&number).then(|| Vote {
            word: number.to_string().into(),
            named: choices.get(number - 1).copied(),
        })
    }
}

impl Vote {
    /// Its move, if that may be played.
    pub fn legal_in(&self, position: &dyn Position) -> Option<Move> {
        self.named.filter(|&named| position.is_legal(named))
    }

    /// For one that may not, why not, in a word or two.
    pub fn objection(&self, position: &dyn Position) -> &'static str {
        self.named.map_or("not shown", |named| position.objection(named))
    }
}
