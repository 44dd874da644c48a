//! The choices in how a position is drawn.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How one player's pictures look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    /// The picture's longer side in pixels, within [`View::SIZES`].
    pub size: u32,
    /// Where squares are named.
    pub coordinates: Coordinates,
    /// Whether the legal moves are ringed.
    pub legal_marks: bool,
}

/// Where a picture names its squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    /// In every cell, and at the edges too.
    Cells,
    /// At the edges.
    Edges,
    /// Nowhere.
    None,
}

impl Default for View {
    fn default() -> Self {
        Self { size: 512, coordinates: Coordinates::Cells, legal_marks: false }
    }
}

impl View {
    /// The sizes that can be drawn.
    pub const SIZES: RangeInclusive<u32> = 128..=2048;

    /// The help that it gives beyond the position itself, which every result must be labelled with.
    pub fn aids(&self) -> Vec<&'static str> {
        self.legal_marks.then_some("rings").into_iter().collect()
    }
}
