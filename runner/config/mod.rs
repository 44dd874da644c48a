//! From what users write to a validated [`Agenda`](crate::plan::Agenda).

pub mod bundled;
mod clock;
mod field;
mod format;
mod game_files;
mod grid;
mod manifest;
mod model;
mod openings;
pub mod positions;
mod probe;
mod profile;
mod program;
mod prompt;
mod python_imports;
mod roster;
mod sandbox;
mod schema;
mod secrets;
mod slips;
mod source;
mod spanned;
mod sprt;
mod tournament;

pub use clock::ClockTable;
pub use field::game_named;
pub use game_files::GameFile;
pub use model::{ModelBuilder, ModelTable};
pub use probe::ProbeRequest;
pub use roster::{Listing, Roster};
pub use schema::{FileKind, schema_of};
pub use source::{Placed, Source, resolve};
pub use spanned::Spanned;
pub use sprt::SprtOptions;
pub use tournament::Tournament;
