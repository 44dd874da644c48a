//! Tests of the real binary, each in a folder of its own.

mod arena;
mod check;
mod engine_tools;
mod engines;
mod examples;
mod fake;
mod faults;
mod files;
mod human;
mod record;
mod remote;
mod supervisor;
mod tournaments;
mod vision;
