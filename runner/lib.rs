//! The tournament runner. `docs/architecture.md` shows how its parts fit together.
//!
//! The binary only passes its arguments to [`cli::main`], which another program can call too:
//!
//! ```
//! let arguments = ["aireversi-tour", "perft", "3"].map(Into::into);
//! assert_eq!(aireversi_tour::cli::main(arguments), std::process::ExitCode::SUCCESS);
//! ```

mod arbiter;
mod assess;
pub mod cli;
mod config;
mod dataset;
mod diagnostic;
mod evaluators;
mod export;
mod grading;
mod host;
mod plan;
mod process;
mod record;
mod report;
mod run;
mod schedule;
mod secrets;
mod sprt;
mod stats;
mod supervisor;
mod terminal;
mod text;
pub mod toolkit;
mod web;
