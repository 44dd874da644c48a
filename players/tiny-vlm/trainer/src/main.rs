//! Writes the training data of the player `tiny-vlm` to standard output, where the Python scripts
//! in this folder read it. The rules, the engine, the pictures and the prompts are those of the
//! runner, so the model is trained on exactly what it is later shown and asked.

mod cells;
mod positions;
mod questions;

use std::io::stdout;

use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Cli {
    /// Write labelled positions, as binary records
    Positions(positions::Options),
    /// Write the prompts and sample pictures, as JSON
    Questions,
}

fn main() -> anyhow::Result<()> {
    match Cli::parse() {
        Cli::Positions(options) => positions::write(&options, &mut stdout())?,
        Cli::Questions => serde_json::to_writer(stdout(), &questions::all())?,
    }
    Ok(())
}
