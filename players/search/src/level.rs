//! The five levels of strength of the bundled Reversi player, and the search settings of each
//! level.

use std::str::FromStr;

use crate::evaluation::Evaluation;
use crate::{CLASSIC_REVISION, ENGINE_REVISION};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    Beginner,
    Intermediate,
    Advanced,
    Champion,
    #[default]
    Strongest,
}

/// The parameters of one of the four lower levels.
pub(crate) struct LevelSettings {
    /// The search depth in plies.
    pub depth: u32,
    pub evaluation: Evaluation,
    /// With this many empty squares or fewer, the level searches to the end of the game.
    pub max_exact_empties: u32,
    /// The fraction of moves that are picked at random.
    pub random_move_rate: f64,
}

impl LevelSettings {
    pub const CHAMPION: Self = Self {
        depth: 11,
        evaluation: Evaluation::Full,
        max_exact_empties: 14,
        random_move_rate: 0.0,
    };
}

impl Level {
    /// The levels with their names, weakest first.
    pub const NAMED: [(&str, Self); 5] = [
        ("beginner", Self::Beginner),
        ("intermediate", Self::Intermediate),
        ("advanced", Self::Advanced),
        ("champion", Self::Champion),
        ("strongest", Self::Strongest),
    ];

    /// Returns the version of the level's behaviour.
    pub fn revision(self) -> u32 {
        if self == Self::Strongest { ENGINE_REVISION } else { CLASSIC_REVISION }
    }

    /// Returns the level's parameters, or `None` for `Strongest`, which is limited only by its
    /// budget of time or nodes.
    pub(crate) fn definition(self) -> Option<LevelSettings> {
        let (depth, evaluation, max_exact_empties, random_move_rate) = match self {
            Self::Beginner => (1, Evaluation::Discs, 1, 0.3),
            Self::Intermediate => (4, Evaluation::Mobility, 4, 0.0),
            Self::Advanced => (7, Evaluation::Squares, 10, 0.0),
            Self::Champion => return Some(LevelSettings::CHAMPION),
            Self::Strongest => return None,
        };
        Some(LevelSettings { depth, evaluation, max_exact_empties, random_move_rate })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("level must be 1 to 5 or one of {}, not {text}", Level::NAMED.map(|(name, _)| name).join(", "))]
pub struct ParseLevelError {
    text: String,
}

impl FromStr for Level {
    type Err = ParseLevelError;

    /// Parses a level's name, or its number from 1 to 5.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_named = |&(number, (name, _)): &(u32, (&str, Self))| {
            text.parse() == Ok(number) || name.eq_ignore_ascii_case(text)
        };
        (1..)
            .zip(Self::NAMED)
            .find(is_named)
            .map(|(_, (_, level))| level)
            .ok_or_else(|| ParseLevelError { text: text.to_owned() })
    }
}
