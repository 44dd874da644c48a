//! End-to-end tests of the forge (the tool in which models write programs). They run the real
//! binary with real Chromium and Python, and a fake model that gives scripted replies.

mod containment;
mod contracts;
mod harness;
mod migration;
mod models;
mod repairs;
#[allow(dead_code, reason = "the runner's tests use the rest")]
#[path = "../../../tests/e2e/test_env.rs"]
mod test_env;

pub const BINARY: &str = env!("CARGO_BIN_EXE_aireversi-forge");
