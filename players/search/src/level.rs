//! The five levels.

use std::str::FromStr;

use crate::evaluation::Evaluation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Beginner,
    Intermediate,
    Advanced,
    Champion,
    Strongest,
}

/// All that tells one level from another.
pub(crate) struct Definition {
    pub name: &'static str,
    pub depth: u32,
    pub evaluation: Evaluation,
    /// With this many empty squares or fewer, it searches to the end of the game.
    pub exact_from: u32,
    /// The share of its moves that are picked at random.
    pub noise: f64,
}

impl Level {
    pub const ALL: [Self; 5] =
        [Self::Beginner, Self::Intermediate, Self::Advanced, Self::Champion, Self::Strongest];

    pub(crate) fn definition(self) -> Definition {
        let (name, depth, evaluation, exact_from, noise) = match self {
            Self::Beginner => ("beginner", 1, Evaluation::Discs, 1, 0.3),
            Self::Intermediate => ("intermediate", 4, Evaluation::Mobility, 4, 0.0),
            Self::Advanced => ("advanced", 7, Evaluation::Squares, 10, 0.0),
            Self::Champion => ("champion", 11, Evaluation::Full, 14, 0.0),
            Self::Strongest => ("strongest", 18, Evaluation::Full, 20, 0.0),
        };
        Definition { name, depth, evaluation, exact_from, noise }
    }
}

impl FromStr for Level {
    type Err = String;

    /// Reads a level's name, or its number from 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let named = |&(number, level): &(u32, Self)| {
            text.parse() == Ok(number) || level.definition().name.eq_ignore_ascii_case(text)
        };
        (1..).zip(Self::ALL).find(named).map(|(_, level)| level).ok_or_else(|| {
            let names = Self::ALL.map(|level| level.definition().name).join(", ");
            format!("level must be 1 to 5 or one of {names}, not {text}")
        })
    }
}
