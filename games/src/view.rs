//! The choices in how a position is drawn.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Game;

/// How one player's pictures look. Each game heeds the fields that its outline names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// The scale, as the side in pixels of a square board, within [`View::SIZES`].
    pub size: u32,
    /// Where cells are named.
    pub coordinates: Coordinates,
    /// Whether the legal moves are ringed.
    pub legal_marks: bool,
    /// Whether each kind of piece has its own colour.
    pub colours: bool,
    /// Whether lines part the cells.
    pub grid_lines: bool,
    /// Whether the piece to place is shown, in each rotation.
    pub rotations: bool,
    /// Whether the piece after it is shown.
    pub next_piece: bool,
    /// Whether the legal moves are shown with numbers, and the player answers one of those.
    pub choices: bool,
}

/// Where a picture names its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    /// At the edges, and in every cell that has a name.
    Cells,
    /// At the edges.
    Edges,
    /// Nowhere.
    None,
}

impl Default for View {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl View {
    /// All that makes a picture clear, and nothing that works out a move.
    pub const DEFAULT: Self = Self {
        size: 512,
        coordinates: Coordinates::Cells,
        legal_marks: false,
        colours: true,
        grid_lines: true,
        rotations: true,
        next_piece: true,
        choices: false,
    };

    /// The sizes that can be drawn.
    pub const SIZES: RangeInclusive<u32> = 128..=2048;

    /// The fields that are on or off, by name.
    pub fn switches(&mut self) -> [(&'static str, &mut bool); 6] {
        let Self { legal_marks, colours, grid_lines, rotations, next_piece, choices, .. } = self;
        [
            ("legal_marks", legal_marks),
            ("colours", colours),
            ("grid_lines", grid_lines),
            ("rotations", rotations),
            ("next_piece", next_piece),
            ("choices", choices),
        ]
    }

    /// With the usual value in each field that the game ignores, so that no result is labelled
    /// with an aid that was never drawn.
    pub fn for_game(mut self, game: &dyn Game) -> Self {
        let mut usual = Self::DEFAULT;
        for ((key, own), (_, usual)) in self.switches().into_iter().zip(usual.switches()) {
            if !game.info().view_keys.contains(&key) {
                *own = *usual;
            }
        }
        self
    }

    /// The help that it gives beyond the position itself, which every result must be labelled with.
    pub fn aids(&self) -> Vec<&'static str> {
        [(self.legal_marks, "rings"), (self.choices, "assisted")]
            .into_iter()
            .filter_map(|(is_given, aid)| is_given.then_some(aid))
            .collect()
    }
}
