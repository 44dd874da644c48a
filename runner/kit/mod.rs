//! What the runner has for each game beside its rules: a judge, baselines and prompts.

mod reversi;
mod tetris;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use aireversi_games::{Game, Move, Position, Rng};
use serde::{Deserialize, Serialize};

pub struct Kit {
    game: &'static dyn Game,
    pub judge: Judge,
    /// The hint for a person.
    pub advise: fn(&dyn Position) -> Option<Move>,
    /// A move of the games that a probe's positions are taken from. `None` once the game is over.
    pub wander: fn(&dyn Position, &mut Rng) -> Option<Move>,
    /// The turns that one player may have from here in a game that is played out, with the limit
    /// on all turns if there is one.
    pub turns_left: fn(&dyn Position, Option<u32>) -> RangeInclusive<u64>,
    /// The bundled players that every solo result stands beside, the strongest first.
    pub baselines: &'static [Baseline],
    /// The default first.
    pub prompts: &'static [Wording],
    /// Whether it takes sight to find a legal move. Where it does not, it takes sight to find a
    /// good one.
    pub hides_legal_moves: bool,
}

pub struct Judge {
    /// Its version and limits, so that no report mixes two judges.
    pub revision: [u32; 3],
    /// What it scores in, as a plural.
    pub unit: &'static str,
    /// Completes "lost against ...".
    pub method: &'static str,
    /// Makes a judge for one thread, which takes a position's text.
    pub appoint: fn() -> Grader,
}

pub type Grader = Box<dyn FnMut(&str) -> Option<Grade>>;

pub struct Baseline {
    pub name: &'static str,
    /// From its seed, the position's text and the legal moves.
    pub pick: for<'a> fn(u64, &str, &[&'a str]) -> Option<&'a str>,
}

/// A bundled prompt.
pub struct Wording {
    pub name: &'static str,
    pub text: &'static str,
    /// What is laid over it for a view with choices.
    pub for_choices: Option<&'static str>,
}

#[derive(Serialize, Deserialize)]
pub struct Grade {
    /// Of each legal move, for the side that plays it.
    pub scores: BTreeMap<String, f64>,
    pub exact: bool,
}

impl Kit {
    pub fn of(game: &dyn Game) -> &'static Self {
        let kit =
            [&reversi::KIT, &tetris::KIT].into_iter().find(|it| it.game.name() == game.name());
        kit.expect("every game has a kit")
    }
}

impl Grade {
    /// The first of the best moves, and its score.
    pub fn best(&self) -> (&str, f64) {
        let best = self.scores.iter().rev().max_by(|a, b| a.1.total_cmp(b.1));
        best.map_or(("", 0.0), |(name, &score)| (name, score))
    }

    /// What a move gives away.
    pub fn loss(&self, played: &str) -> Option<f64> {
        Some(self.best().1 - self.scores.get(played)?)
    }

    /// The mean loss of the legal moves.
    pub fn random_loss(&self) -> f64 {
        let best = self.best().1;
        self.scores.values().map(|score| best - score).sum::<f64>() / self.scores.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::GAMES;

    use super::*;

    #[test]
    fn every_game_has_a_kit_that_plays_and_grades_its_legal_moves() {
        for &game in GAMES {
            let (kit, position) = (Kit::of(game), game.start(1));
            let mut legal = Vec::from_iter(position.legal_moves().into_iter().map(Move::name));
            let moves = [(kit.advise)(&*position), (kit.wander)(&*position, &mut Rng::new(1, ""))];
            let picks = kit.baselines.iter().map(|it| (it.pick)(1, &position.to_string(), &legal));
            for name in moves.into_iter().map(|it| it.map(Move::name)).chain(picks) {
                assert!(legal.contains(&name.unwrap()));
            }
            legal.sort();
            assert!((kit.judge.appoint)()(&position.to_string()).unwrap().scores.keys().eq(legal));
            assert_eq!(kit.baselines.is_empty(), !game.is_solo());
        }
    }
}
