//! The forge asks local models to write a program, checks the program, and sends the failures back
//! to a model for repair. The manual is `docs/forge.md`, and the main loop is in the `forge`
//! module.
//!
//! The comments in this crate use these terms:
//!
//! - A *contract* describes the program to write and the checks that it must pass.
//! - A *job* names a contract, and the model for each *role*: planner, writer and repairer.
//! - A *version* is one numbered state of the program's files.
//! - The *draft* is the files of the best version so far. A person can edit the copy of them in
//!   the run's folder `work/`.
//! - A *quarantined* version is a bad repair. It is saved for inspection, but is never used.
//! - *Evidence* is the screenshots and games that the checks save.
//!
//! A repair is a new file, some new functions, or a list of search-and-replace edits:
//!
//! ```
//! use aireversi_forge::{Files, edits, replies::Edit};
//!
//! let files = Files::from([("bot.py".to_owned(), "depth = 1\n".to_owned())]);
//! let edit = Edit { file: "bot.py".into(), search: "1".into(), replace: "3".into() };
//! assert_eq!(edits::apply(&files, &[edit]).unwrap()["bot.py"], "depth = 3\n");
//! ```

mod browser;
pub mod cli;
mod contract;
pub mod edits;
mod evidence;
mod folder;
mod forge;
pub mod functions;
mod job;
mod journal;
mod models;
mod progress;
mod prompts;
pub mod replies;
mod reply_error;
mod speed;
mod stage;
mod stop;
mod strategy;
mod summary;
mod validation;

pub use job::Job;
pub use journal::Call;
pub use reply_error::ReplyError;

/// The text of each file, keyed by file name.
pub type Files = indexmap::IndexMap<String, String>;

const MAX_FILE_BYTES: usize = 256 << 10;

/// A file of at most this size is repaired by writing it again. That takes about as long as a few
/// edits, and a small model does it far more reliably.
const SMALL_FILE_BYTES: usize = 4096;
