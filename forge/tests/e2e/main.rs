//! End-to-end tests that run the real binary with real Chromium and Python, and a scripted model.

mod containment;
mod contracts;
mod harness;
mod models;
mod repairs;
#[allow(dead_code, reason = "the runner's tests use the rest")]
#[path = "../../../tests/e2e/test_env.rs"]
mod test_env;

pub const BINARY: &str = env!("CARGO_BIN_EXE_aireversi-forge");
