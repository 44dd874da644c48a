//! Tests of the real binary, each in a folder of its own.

mod arena;
mod check;
mod engine_tools;
mod examples;
mod faults;
mod files;
mod human;
mod record;
mod tournaments;
