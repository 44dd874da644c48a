//! The commands that use the Reversi engine directly: `solve`, `analyse`, `bench`, `perft` and
//! `openings`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use aireversi_engine::{
    Budget, Cost, Engine, Instructions, MAX_THREADS, ScoredSquare, SearchResult, bench, perft,
};
use aireversi_games::reversi::{Board, ReversiPosition};
use aireversi_games::{Position, Status};
use aireversi_search::balanced_openings;
use clap::{Args, value_parser};
use serde_json::json;

use super::{Exit, Output};
use crate::config::positions;
use crate::diagnostic::Diagnostic;
use crate::plan::HumanDuration;
use crate::terminal::{notice, plain_table, print, print_json};
use crate::text::signed_tenths;

/// `solve` warns about a position with at least this many empty squares. It needs about 3 s for 26,
/// and each further empty square about doubles that.
const SLOW_SOLVE_EMPTIES: u32 = 36;

#[derive(Args)]
struct Hardware {
    /// The number of search threads
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=MAX_THREADS as i64))]
    threads: u16,
    #[command(flatten)]
    processor: Processor,
}

#[derive(Args)]
struct Processor {
    /// The instruction set: avx512, avx2, neon or scalar [default: the fastest that this processor
    /// supports]
    #[arg(long, value_name = "SET", value_parser = instructions)]
    instructions: Option<Instructions>,
}

fn instructions(name: &str) -> Result<Instructions, String> {
    Instructions::available().find(|set| set.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        format!(
            "this processor has {}",
            Instructions::available().map(Instructions::name).collect::<Vec<_>>().join(", ")
        )
    })
}

impl Hardware {
    fn engine(&self) -> Engine {
        let mut engine = Engine::default();
        engine.instructions = self.processor.instructions.unwrap_or_default();
        engine.set_threads(self.threads.into());
        engine
    }
}

#[derive(Args)]
struct Positions {
    /// A file of positions, or of the moves that lead to them: OBF, FEN, diagrams, transcripts,
    /// GGF, SGF, PGN or CSV
    #[arg(required_unless_present = "transcript", conflicts_with = "transcript")]
    file: Option<PathBuf>,
    /// The moves from the start position, instead of a file
    #[arg(long, value_name = "MOVES")]
    transcript: Option<String>,
}

impl Positions {
    fn read(&self) -> anyhow::Result<Vec<ReversiPosition>> {
        if let Some(file) = &self.file {
            return Ok(positions::read(file)?);
        }
        let after = positions::after(self.transcript.as_deref().unwrap_or(""));
        Ok(vec![after.map_err(|error| Diagnostic::new(format!("in --transcript, {error}")))?])
    }
}

/// Solve Reversi positions exactly
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour solve problems.obf")]
pub struct Solve {
    #[command(flatten)]
    positions: Positions,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    output: Output,
}

/// Score every legal move of Reversi positions
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour analyse --transcript f5d6c3 --move 2s")]
pub struct Analyse {
    #[command(flatten)]
    positions: Positions,
    /// The search time per position [default: 1s, unless --depth or --nodes is given]
    #[arg(long = "move", value_name = "TIME")]
    time: Option<HumanDuration>,
    /// The maximum search depth, in plies
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// The maximum number of nodes to search per position
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    nodes: Option<u64>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    output: Output,
}

/// Time a fixed set of searches; with one thread, the node count is the same on every machine
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour bench --instructions avx2")]
pub struct Bench {
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    output: Output,
}

/// Count the Reversi move sequences of a given length, to check move generation
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour perft 11")]
pub struct Perft {
    /// The depth in plies. A pass counts as one ply, and a game that ends earlier counts as one
    /// sequence
    #[arg(value_parser = value_parser!(u32).range(0..=20))]
    depth: u32,
    #[command(flatten)]
    processor: Processor,
    #[command(flatten)]
    output: Output,
}

/// Find Reversi openings that favour neither side
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour openings 500 --plies 10 > openings.txt")]
pub struct Openings {
    /// How many openings to find. No two end in the same position, even after rotation or
    /// reflection
    count: usize,
    /// The number of moves in each opening
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u8).range(1..=30))]
    plies: u8,
    /// The random seed; the same seed gives the same openings on any number of cores
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Solve {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut engine = self.hardware.engine();
        for (board, number) in self.positions.read()?.iter().map(ReversiPosition::board).zip(1..) {
            let empties = board.empty().count_ones();
            if empties >= SLOW_SOLVE_EMPTIES && board.moves() != 0 {
                notice(format!(
                    "Position {number} has {empties} empty squares, so solving it may take hours or far longer. `analyse` gives an estimate in a second."
                ));
            }
            let started = Instant::now();
            let found = engine.solve(board);
            let seconds = started.elapsed().as_secs_f64();
            let score = found.score as i32;
            // Without a legal move, the side must pass if its opponent can move. Otherwise the game
            // is over.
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
                let best = best.unwrap_or("-");
                let nodes = found.nodes;
                print(format!(
                    "#{number:<4} {empties:2} empties  {best:>4} {score:+3}  {nodes:>13} nodes  {seconds:9.3} s"
                ))?;
            }
        }
        Ok(Exit::Done)
    }
}

impl Analyse {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let positions = self.positions.read()?;
        let unbounded = self.depth.is_none() && self.nodes.is_none();
        let time = self
            .time
            .map(|HumanDuration(time)| time)
            .or(unbounded.then_some(Duration::from_secs(1)));
        let mut engine = self.hardware.engine();
        let budget = Budget { time, nodes: self.nodes, depth: self.depth, soft_time: None };
        for position in positions {
            let evaluation = engine.evaluate(position.board());
            let moves = scored_moves(&mut engine, position, budget);
            if self.output.json {
                print_json(
                    &json!({ "position": position.to_string(), "evaluation": evaluation, "moves": moves }),
                )?;
                continue;
            }
            let row = |&ScoredMove { name, score, depth, exact }: &ScoredMove| match exact {
                true => vec![name.to_owned(), format!("{score:+}"), "exact".to_owned()],
                false => vec![name.to_owned(), signed_tenths(score), depth.to_string()],
            };
            let table = plain_table(
                ["Move", "Discs", "Depth"].map(String::from).into(),
                moves.iter().map(row),
                1,
            );
            let verdict = match (position.status(), &*position.score()) {
                (Status::ToMove(seat) | Status::MustPass(seat), _) => {
                    format!("{} to move.\n{table}", ["Black (X)", "White (O)"][seat])
                }
                (Status::Over { .. }, discs) => {
                    format!("The game is over: Black {}, White {}.", discs[0], discs[1])
                }
            };
            print(format!("{}\n{verdict}\n", position.diagram(false)))?;
        }
        Ok(Exit::Done)
    }
}

#[derive(serde::Serialize)]
struct ScoredMove {
    #[serde(rename = "move")]
    name: &'static str,
    score: f64,
    depth: u32,
    exact: bool,
}

fn scored_moves(engine: &mut Engine, position: ReversiPosition, budget: Budget) -> Vec<ScoredMove> {
    if let Status::MustPass(_) = position.status() {
        let SearchResult { score, depth, exact, .. } = engine.search(position.board(), budget);
        return vec![ScoredMove { name: "pass", score, depth, exact }];
    }
    let named = |ScoredSquare { square, score, depth, exact }| ScoredMove {
        name: square.name(),
        score,
        depth,
        exact,
    };
    engine.analyse(position.board(), budget).into_iter().map(named).collect()
}

impl Bench {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut engine = self.hardware.engine();
        let [midgame, endgame] = bench(&mut engine);
        let instructions = engine.instructions.name();
        let nodes = midgame.nodes + endgame.nodes;
        if self.output.json {
            let as_json = |Cost { positions, nodes, time, slowest }| json!({ "positions": positions, "nodes": nodes, "seconds": time.as_secs_f64(), "slowest_seconds": slowest.as_secs_f64() });
            print_json(
                &json!({ "nodes": nodes, "instructions": instructions, "midgame": as_json(midgame), "endgame": as_json(endgame) }),
            )?;
        } else {
            let row = |(name, Cost { positions, nodes, time, slowest }): (&str, _)| {
                let speed = format!("{:.1}", nodes as f64 / time.as_secs_f64() / 1e6);
                vec![
                    name.to_owned(),
                    positions.to_string(),
                    nodes.to_string(),
                    format!("{time:.2?}"),
                    format!("{slowest:.2?}"),
                    speed,
                ]
            };
            let header = ["Search", "Positions", "Nodes", "Time", "Slowest", "Mnodes/s"]
                .map(String::from)
                .into();
            let table = plain_table(
                header,
                [("to depth 12", midgame), ("exact, 20 empties", endgame)].into_iter().map(row),
                1,
            );
            print(format!("{table}\n\n{nodes} nodes, with {instructions}"))?;
        }
        Ok(Exit::Done)
    }
}

impl Perft {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let started = Instant::now();
        let leaves =
            perft(self.processor.instructions.unwrap_or_default(), Board::START, self.depth);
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
