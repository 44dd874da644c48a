//! The tournament runner. `docs/architecture.md` shows how its parts fit together.

mod arbiter;
mod assess;
pub mod cli;
mod config;
mod evaluators;
mod export;
mod host;
mod mistake;
mod plan;
mod process;
mod record;
mod report;
mod run;
mod schedule;
mod sequence;
mod stats;
mod supervisor;
mod terminal;
mod text;
pub mod toolkit;
mod web;
