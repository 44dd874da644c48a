//! The forge asks local models to write a program, checks the program, and sends the failures back
//! to a model for repair. The manual is `docs/forge.md`.

mod browser;
pub mod cli;
mod contract;
pub mod edits;
mod evidence;
mod folder;
mod forge;
mod job;
mod journal;
mod models;
mod prompts;
pub mod replies;
mod stop;
mod summary;

pub use job::Job;
pub use journal::Call;

/// The text of each file, keyed by file name.
pub type Files = indexmap::IndexMap<String, String>;

const MAX_FILE_BYTES: usize = 256 << 10;
