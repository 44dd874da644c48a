//! From what users write to a validated [`Agenda`](crate::plan::Agenda).

pub mod bundled;
mod clock;
mod field;
mod grid;
mod manifest;
mod model;
mod openings;
pub mod positions;
mod probe;
mod profile;
mod program;
mod prompt;
mod roster;
mod secrets;
mod slips;
mod source;
mod tournament;

pub use clock::ClockTable;
pub use probe::ProbeRequest;
pub use roster::{Listing, Roster};
pub use source::Placed;
use source::{Source, content_lines};
pub use tournament::Tournament;
