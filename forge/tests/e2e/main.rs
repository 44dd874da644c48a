//! Tests of the real binary, with real Chromium and Python, and a scripted model.

#[allow(dead_code, reason = "the runner's tests use the rest")]
#[path = "../../../tests/e2e/arena.rs"]
mod arena;
mod containment;
mod contracts;
mod models;
mod repairs;
mod smithy;

pub const BINARY: &str = env!("CARGO_BIN_EXE_aireversi-forge");
