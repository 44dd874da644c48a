//! The engine's own tools.

use std::path::PathBuf;
use std::time::Instant;

use aireversi_games::reversi::{Board, ReversiPosition, perft};
use aireversi_search::{Engine, balanced_openings};
use clap::{Args, value_parser};
use serde_json::json;

use super::{Exit, Output};
use crate::config::{Source, content_lines};
use crate::mistake::{Mistakes, Place};
use crate::terminal::{notice, print, print_json};

const LARGEST_PROBLEMS_MIB: u64 = 64;

/// Solve Reversi positions exactly
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour solve problems.obf")]
pub struct Solve {
    /// An OBF file: on each line 64 squares of X, O and -, a space, and X or O to move
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

/// Count the lines of play from the start, to check the rules
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour perft 11")]
pub struct Perft {
    /// Plies; a pass counts as one, and a game that ends sooner as one line
    #[arg(value_parser = value_parser!(u32).range(0..=20))]
    depth: u32,
    #[command(flatten)]
    output: Output,
}

/// Find Reversi openings that favour neither side
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour openings 500 --plies 10 > openings.txt")]
pub struct Openings {
    /// How many; no two end in the same position, even after rotation or reflection
    count: usize,
    /// Moves in each
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u8).range(1..=30))]
    plies: u8,
    /// The same seed gives the same openings
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Solve {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut engine = Engine::default();
        for (board, number) in self.problems()?.into_iter().zip(1..) {
            let started = Instant::now();
            let found = engine.solve(board);
            let (seconds, score, empties) =
                (started.elapsed().as_secs_f64(), found.score as i32, board.empty().count_ones());
            let best = found
                .best
                .map(|best| best.name())
                .or((board.passed().moves() != 0).then_some("pass"));
            if self.output.json {
                print_json(&json!({
                    "problem": number, "empties": empties, "score": score, "move": best,
                    "nodes": found.nodes, "seconds": seconds,
                }))?;
            } else {
                let (best, nodes) = (best.unwrap_or("-"), found.nodes);
                print(format!(
                    "#{number:<4} {empties:2} empties  {best:>4} {score:+3}  {nodes:>13} nodes  {seconds:9.3} s"
                ))?;
            }
        }
        Ok(Exit::Done)
    }

    fn problems(&self) -> Result<Vec<Board>, Mistakes> {
        let source = Source::read(&self.file, LARGEST_PROBLEMS_MIB, &Place::default())?;
        let (mut boards, mut mistakes) = (Vec::new(), Mistakes::default());
        for line in content_lines(&source).filter(|line| !line.value.starts_with('%')) {
            let position = line.value.split(';').next().unwrap_or("").parse::<ReversiPosition>();
            let fix = "write 64 squares of X, O and -, a space, and X or O to move";
            let position = position.map_err(|error| line.place.mistake(error.to_string()).fix(fix));
            boards.extend(mistakes.note(position).map(|position| position.board()));
            if mistakes.is_full() {
                break;
            }
        }
        mistakes.check()?;
        if boards.is_empty() {
            return Err(Place::default()
                .mistake(format!("{} holds no position", self.file.display()))
                .into());
        }
        Ok(boards)
    }
}

impl Perft {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let started = Instant::now();
        let leaves = perft(Board::START, self.depth);
        let seconds = started.elapsed().as_secs_f64();
        if self.output.json {
            print_json(&json!({ "depth": self.depth, "leaves": leaves, "seconds": seconds }))?;
        } else {
            print(leaves)?;
            notice(format!("depth {} in {seconds:.3} s", self.depth));
        }
        Ok(Exit::Done)
    }
}

impl Openings {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut found = 0;
        for opening in balanced_openings(self.plies.into(), self.seed).take(self.count) {
            print(opening.iter().map(|square| square.name()).collect::<String>())?;
            found += 1;
        }
        anyhow::ensure!(
            found == self.count,
            "only {found} openings of {} plies are balanced; raise --plies",
            self.plies
        );
        Ok(Exit::Done)
    }
}
