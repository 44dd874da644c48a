//! The tournament runner. `docs/architecture.md` shows how its parts fit together.

mod arbiter;
mod assess;
pub mod cli;
mod config;
mod diagnostic;
mod evaluators;
mod export;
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
