//! Tests of the real binary, each in a folder of its own.

mod browser;
mod check;
mod cost;
mod engine_tools;
mod engines;
mod examples;
mod export;
mod fake;
mod faults;
mod files;
mod game_files;
mod human;
mod live_page;
mod manual;
mod migration;
mod model_failures;
mod model_names;
mod output;
mod page;
mod probe;
mod record;
mod remote;
mod serve;
mod shards;
mod site;
mod sprt;
mod supervisor;
mod test_env;
mod tetris;
mod thinking;
mod tictactoe;
mod tournaments;
mod verdicts;
mod vision;

pub const BINARY: &str = env!("CARGO_BIN_EXE_aireversi-tour");
