//! The options for drawing a position.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Game;

/// The options for one player's pictures. A game uses only `size` and the fields that are listed in
/// [`GameInfo::view_keys`](crate::GameInfo::view_keys).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// The scale of the picture, within [`View::SIZES`]. For a square board, it is the length of a
    /// side in pixels.
    pub size: u32,
    /// The look of the board. The default is not serialised, so that a view equals the one in a run
    /// that was saved without this field.
    #[serde(skip_serializing_if = "Style::is_default")]
    pub style: Style,
    /// Where coordinate labels are drawn.
    pub coordinates: Coordinates,
    /// Whether the legal moves are marked with rings.
    pub legal_marks: bool,
    /// Whether each kind of Tetris piece has its own colour.
    pub colours: bool,
    /// Whether lines are drawn between the cells.
    pub grid_lines: bool,
    /// Whether the Tetris piece to place is shown, in each rotation.
    pub rotations: bool,
    /// Whether the next piece is shown.
    pub next_piece: bool,
    /// Whether the legal moves are shown as numbered choices. The player then answers with a
    /// number.
    pub choices: bool,
}

/// Where a picture has coordinate labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    /// Labels are drawn at the edges and inside every cell that has a name.
    Cells,
    /// Labels are drawn only at the edges.
    Edges,
    /// No labels are drawn.
    None,
}

/// The look of a picture. Every style shows the same information.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    /// A green board in flat colours.
    Default,
    /// A wooden board with shaded discs.
    Wood,
    /// A printed diagram.
    Newspaper,
    /// A slightly turned photograph, with perspective, uneven light and grain.
    Photo,
}

impl Style {
    /// Every style.
    pub const ALL: [Self; 4] = [Self::Default, Self::Wood, Self::Newspaper, Self::Photo];

    /// Returns the name that settings and results use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Wood => "wood",
            Self::Newspaper => "newspaper",
            Self::Photo => "photo",
        }
    }

    /// Returns whether this is [`Style::Default`].
    pub fn is_default(&self) -> bool {
        *self == Self::Default
    }
}

impl Default for View {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl View {
    /// The default view. It has every option that makes the picture clearer, and none that helps to
    /// find a move.
    pub const DEFAULT: Self = Self {
        size: 512,
        style: Style::Default,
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

    /// Returns the boolean fields with their names.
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

    /// Resets the style and each boolean field to its default if the game does not use it.
    /// Otherwise a result could have a label (see [`View::labels`]) for what was never drawn.
    pub fn for_game(mut self, game: &dyn Game) -> Self {
        let mut default = Self::DEFAULT;
        for ((key, value), (_, default)) in self.switches().into_iter().zip(default.switches()) {
            if !game.info().view_keys.contains(&key) {
                *value = *default;
            }
        }
        if !game.info().view_keys.contains(&"style") {
            self.style = Style::Default;
        }
        self
    }

    /// Returns the names of the aids in this view. An aid is an option that helps the player to
    /// find a move: `legal_marks`, which is reported as "rings", or `choices`, which is reported as
    /// "assisted". Every result must be labelled with the aids that the player had.
    pub fn aids(&self) -> Vec<&'static str> {
        [(self.legal_marks, "rings"), (self.choices, "assisted")]
            .into_iter()
            .filter_map(|(is_given, aid)| is_given.then_some(aid))
            .collect()
    }

    /// Returns what a result must show beside the name of a player with this view: its style,
    /// unless that is the default, and its aids.
    pub fn labels(&self) -> Vec<&'static str> {
        let style = (!self.style.is_default()).then(|| self.style.name());
        style.into_iter().chain(self.aids()).collect()
    }
}
