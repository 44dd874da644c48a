//! The player that shows the picture to a model and reads its answer.
//!
//! This crate does not depend on the rules of any game, so it could not work out a legal move if
//! it wanted to. What an answer looks like comes from the [`Prompt`].

mod answer;
mod bot;
mod constraint;
mod layout;
mod pattern;
mod prompt;
mod reply;
mod shape;

pub use bot::{VisionBot, default_options};
pub use constraint::Constraint;
pub use layout::{Cells, Layout};
pub use pattern::Pattern;
pub use prompt::{Prompt, Readings, Reasons, unknown_placeholder};
pub use reply::read_move;
pub use shape::Shape;

/// This rises whenever the same reply may be read as another move, so that no run mixes the two.
pub const REVISION: u32 = 3;
