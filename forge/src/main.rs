//! The `aireversi-forge` binary. The forge asks models to write programs, such as game-playing
//! bots.

use std::env::args_os;
use std::process::ExitCode;

fn main() -> ExitCode {
    // The tournament runner is linked into this binary, so bots are always checked by the runner
    // version that the forge was built with. `aireversi-forge tour ARGS` acts as
    // `aireversi-tour ARGS`. The runner starts some child processes by running this binary again
    // with the subcommand `internal`.
    match args_os().nth(1).as_ref().and_then(|word| word.to_str()) {
        Some("tour") => aireversi_tour::cli::main(args_os().skip(1)),
        Some("internal") => aireversi_tour::cli::main(args_os()),
        _ => aireversi_forge::cli::main(),
    }
}
