//! The test of sight: are a player's answers legal more often in the positions that it was shown
//! than in others? Favourite squares do as well in both.

use aireversi_games::{Game, Seat, Status};
use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::turn::{bit, legal_bits};
use super::{Beside, LUCK, Turn};
use crate::plan::sample;
use crate::stats::Share;

const MOST_OTHERS: usize = 4000;

/// With fewer positions to try it in, an answer is left out of the test.
const FEWEST_OTHERS: usize = 10;

/// Positions like those that a player was shown.
pub struct Elsewhere(Vec<Other>);

struct Other {
    /// `None` if it is from none of the player's games.
    game: Option<u64>,
    seat: Seat,
    legal: u64,
}

#[derive(Serialize)]
pub struct Sight {
    /// Those that named a move that had not been tried in that turn.
    pub answers: u64,
    /// Its `chance` is the share that are legal in other positions.
    pub legal: Beside,
    /// How often a blind player would do as well.
    pub p: f64,
}

impl Elsewhere {
    /// More positions, drawn as a probe's are.
    pub fn of_probes(game: &'static dyn Game) -> Self {
        let others = sample(game, u64::MAX).take(MOST_OTHERS).filter_map(|(_, position)| {
            let Status::ToMove(seat) = position.status() else { return None };
            Some(Other { game: None, seat, legal: legal_bits(&*position) })
        });
        Self(others.collect())
    }

    /// The player's own turns, for the answers of its other games.
    pub fn of_games(turns: &[Turn]) -> Self {
        let spread = turns.iter().step_by(turns.len().div_ceil(MOST_OTHERS).max(1));
        Self(
            spread
                .map(|turn| Other { game: Some(turn.game), seat: turn.seat, legal: turn.legal })
                .collect(),
        )
    }

    /// The legal moves of the positions that a blind player could not tell from this turn's.
    fn like(&self, turn: &Turn) -> Vec<u64> {
        let others = || self.0.iter().filter(|other| other.game != Some(turn.game));
        // The prompt names the side. In a match of two games, no other game has the same.
        let has_side = others().any(|other| other.seat == turn.seat);
        others()
            .filter(|other| other.seat == turn.seat || !has_side)
            .map(|other| other.legal)
            .collect()
    }
}

impl Sight {
    /// `None` if no answer could be tested.
    pub(super) fn of(turns: &[Turn], elsewhere: &Elsewhere) -> Option<Self> {
        let (mut share, mut answers, mut legal, mut expected) = (Share::default(), 0, 0, 0.0);
        for game in turns.chunk_by(|a, b| a.game == b.game) {
            let before = (legal, answers);
            for turn in game {
                let (mut others, mut tried) = (elsewhere.like(turn), 0);
                for named in turn.answers.iter().filter_map(|answer| answer.named.map(bit)) {
                    if tried & named != 0 || others.len() < FEWEST_OTHERS {
                        continue;
                    }
                    // A rejection tells a blind player something too, so only the positions that
                    // would have rejected the same answers stay in.
                    let count = others.len();
                    others.retain(|other| other & named == 0);
                    expected += ((count - others.len()) as f64 + 0.5) / (count as f64 + 1.0);
                    (tried, answers, legal) =
                        (tried | named, answers + 1, legal + u32::from(turn.legal & named != 0));
                }
            }
            share.add(legal - before.0, answers - before.1);
        }
        let (rate, chance) = (share.rate()?, expected / f64::from(answers));
        // Unequal chances vary less than equal ones of the same mean, so this errs towards "blind".
        let luck = Binomial::new(chance, answers.into()).expect("a mean of chances is a chance");
        let p = legal.checked_sub(1).map_or(1.0, |fewer| luck.sf(fewer.into()));
        Some(Self { answers: answers.into(), legal: Beside { rate, chance }, p })
    }

    pub fn is_shown(&self) -> bool {
        self.p < LUCK
    }
}
