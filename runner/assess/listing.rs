//! Measures how well a player lists the legal moves of a board that it is given as text.

use serde::Serialize;

use super::turn::MoveSet;
use super::{RateVsChance, mean};
use crate::stats::{Confidence, Proportion, Rate};

/// The legal moves of one position, and the player's list of them.
#[derive(Clone)]
pub struct MoveList {
    pub legal: MoveSet,
    /// `None` if the reply contained no list.
    pub listed: Option<MoveSet>,
    /// The number of squares that a list may name.
    pub squares: usize,
}

impl MoveList {
    /// Returns `None` if the reply contained no list.
    fn is_exact(&self) -> Option<bool> {
        Some(self.listed.as_ref()?.ones().eq(self.legal.ones()))
    }
}

#[derive(Serialize)]
pub struct Listing {
    pub positions: usize,
    /// The share of replies that contained a list. The other figures count only those replies.
    pub parsed: Rate,
    /// The share of lists that had every legal move, and no other.
    pub exact: Option<Rate>,
    /// Like `exact`, but a reply without a list counts as wrong.
    #[serde(skip)]
    pub exact_of_all: Rate,
    /// The share of the listed squares that were legal moves.
    pub right: Option<RateVsChance>,
    /// The share of the legal moves that were listed.
    pub found: Option<RateVsChance>,
}

impl Listing {
    /// Returns `None` if there are no lists. Each chance is that of random lists of the same lengths.
    pub fn of(lists: &[MoveList], confidence: Confidence) -> Option<Self> {
        let share = |hits: Vec<bool>| Proportion::of((0..).zip(hits)).rate(confidence);
        let parsed = Vec::from_iter(
            lists.iter().filter_map(|it| Some((it.listed.as_ref()?, &it.legal, it.squares))),
        );
        // This returns the share of the squares in one set of each position that the other has too.
        let overlap = |sets: Vec<(&MoveSet, &MoveSet, usize)>| {
            let mut proportion = Proportion::default();
            let mut chances = Vec::new();
            for (own, other, squares) in sets {
                let size = own.count_ones(..);
                proportion.add(own.intersection_count(other) as u32, size as u32);
                let chance = other.count_ones(..) as f64 / squares as f64;
                chances.extend(std::iter::repeat_n(chance, size));
            }
            Some(RateVsChance { rate: proportion.rate(confidence)?, chance: mean(chances)? })
        };
        Some(Self {
            positions: lists.len(),
            parsed: share(lists.iter().map(|it| it.listed.is_some()).collect())?,
            exact: share(lists.iter().filter_map(MoveList::is_exact).collect()),
            exact_of_all: share(lists.iter().map(|it| it.is_exact() == Some(true)).collect())?,
            found: overlap(
                parsed.iter().map(|&(listed, legal, all)| (legal, listed, all)).collect(),
            ),
            right: overlap(parsed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_right_list_among_unreadable_replies_is_not_right_in_every_position() {
        let legal = MoveSet::from_iter([19, 26]);
        let mut lists = vec![MoveList { legal: legal.clone(), listed: None, squares: 64 }; 10];
        lists[0].listed = Some(legal);
        let listing = Listing::of(&lists, Confidence::PLAIN).unwrap();
        assert_eq!((listing.exact.unwrap().rate, listing.exact_of_all.rate), (1.0, 0.1));
    }
}
