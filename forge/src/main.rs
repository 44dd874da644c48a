//! Has local models write a program, and repairs it by the evidence of its checks.
//! `docs/forge.md` is the manual.

mod browser;
mod cli;
mod contract;
mod edits;
mod evidence;
mod folder;
mod forge;
mod job;
mod journal;
mod models;
mod prompts;
mod replies;
mod summary;

use std::env::args_os;
use std::process::ExitCode;

/// The text of each file, by name.
type Files = indexmap::IndexMap<String, String>;

fn main() -> ExitCode {
    // The runner is built in, so that a bot is checked by the same version wherever the forge is.
    match args_os().nth(1).as_ref().and_then(|word| word.to_str()) {
        Some("tour") => aireversi_tour::cli::main(args_os().skip(1)),
        Some("internal") => aireversi_tour::cli::main(args_os()),
        _ => cli::main(),
    }
}
