//! The part of the engine's trainer that knows the rules and the patterns. `learn.py` runs it.

mod self_play;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use aireversi_engine::evaluation::Weights;
use aireversi_engine::patterns::{FIRST_ROWS, Inputs};
use aireversi_games::reversi::Board;
use anyhow::Context;
use clap::Parser;
use serde_json::json;
use zerocopy::IntoBytes;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Print how a position selects rows of weights, as JSON
    Patterns,
    /// Play games, and print their labelled positions in binary
    Play {
        /// The weights with which to play
        weights: PathBuf,
        #[command(flatten)]
        options: self_play::Options,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Patterns => println!("{}", patterns()),
        Command::Play { weights: path, options } => {
            let bytes = std::fs::read(&path).with_context(|| path.display().to_string())?;
            let weights = Weights::from_bytes(&bytes)
                .with_context(|| format!("{} is not a file of weights", path.display()))?;
            let mut out = BufWriter::with_capacity(1 << 20, io::stdout());
            for records in self_play::play(&weights, &options) {
                out.write_all(records.as_bytes())?;
            }
            out.flush()?;
        }
    }
    Ok(())
}

/// Describes the patterns without their shapes. A pattern index is a sum with one term for each set
/// bit of a record's four bitboards, so the terms are all that `learn.py` needs.
fn patterns() -> serde_json::Value {
    let terms = (0..256).map(|bit| {
        let mut sets = [0; 4];
        sets[bit / 64] = 1 << (bit % 64);
        let [mover, opponent, moves @ ..] = sets;
        Inputs { board: Board { mover, opponent }, moves }.indices()
    });
    json!({ "first_rows": FIRST_ROWS, "terms": Vec::from_iter(terms) })
}
