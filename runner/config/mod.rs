//! Turns the user's files and flags into a validated [`RunSpec`](crate::plan::RunSpec). A "spec"
//! holds all the settings of a run, with every default and path filled in.
//!
//! Start reading at [`Tournament`], or at [`ProbeRequest`] for a probe, which asks players about
//! fixed positions instead of playing games. Both use a [`PlayerRegistry`] to find each player's
//! manifest, which is the TOML file or table that describes the player.

pub mod bundled;
mod change;
mod clock;
mod format;
mod game_files;
mod given_game;
mod grid;
mod hints;
mod json_lines;
mod ladder;
mod manifest;
mod model;
mod openings;
mod overrides;
mod player_builder;
mod player_files;
mod player_list;
pub mod positions;
mod presentation;
mod probe;
mod probe_positions;
mod program;
mod prompt;
mod python_imports;
mod registry;
mod row_position;
mod sandbox;
mod schema;
mod secrets;
mod source;
mod spanned;
mod sprt;
mod tournament;

pub use clock::ClockTable;
pub use game_files::GameFile;
pub use given_game::GivenGame;
pub use json_lines::JsonLines;
pub use model::{ModelBuilder, ModelTable};
pub use player_list::game_named;
pub use presentation::Presentation;
pub use probe::ProbeRequest;
pub use probe_positions::PositionChoice;
pub use registry::{Listing, PlayerRegistry};
pub use row_position::RowPosition;
pub use sandbox::real_python;
pub use schema::{FileKind, schema_of};
pub use source::{Located, Source, resolve};
pub use spanned::Spanned;
pub use sprt::SprtOptions;
pub use tournament::Tournament;
