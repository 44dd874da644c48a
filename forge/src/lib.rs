//! Has local models write a program, and repairs it by the evidence of its checks.
//! `docs/forge.md` is the manual.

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

/// The text of each file, by name.
pub type Files = indexmap::IndexMap<String, String>;

const MAX_FILE_BYTES: usize = 256 << 10;
