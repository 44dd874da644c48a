//! Makes training data: questions about positions, each with its picture, its right reply and the
//! score of every legal move. The positions come from games that are played for the purpose
//! (`generate`), or from a run's record (`export`).

mod generate;
mod questions;
mod row;
mod writer;

use aireversi_games::{Grade, Position};

pub use generate::{Sizes, generate};
pub use questions::{Questions, TASKS};
pub use row::Format;
pub use writer::DatasetWriter;

pub const DEFAULT_POSITIONS: usize = 10_000;
pub const MAX_POSITIONS: u64 = 1_000_000;

/// A position that becomes one row.
pub struct Example {
    pub position: Box<dyn Position>,
    /// The number of the game that the position comes from.
    pub game_number: u64,
    pub grade: Grade,
}

/// The part of a dataset that a row belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    Train,
    Test,
    /// The only part of a dataset that is not split.
    Whole,
}

impl Split {
    /// Returns the name of the split's folder, which is empty if that is the dataset's own folder.
    fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Test => "test",
            Self::Whole => "",
        }
    }
}
