//! The `probe` command, which asks players about fixed positions instead of playing games.

use std::path::Path;

use clap::Args;

use super::run_args::{RunArgs, StartArgs};
use super::{Exit, GameChoice};
use crate::config::{Located, PositionChoice, ProbeRequest};
use crate::plan::{RunSpec, Task};

/// Measure on fixed positions whether models can read the board and play, compared with guessing
#[derive(Args)]
#[command(mut_arg("details", |details| details.hide(false)))]
#[command(after_help = "Examples:\n  aireversi-tour probe tiny-vlm pixel --positions 30\n  \
    aireversi-tour probe smolvlm --diagnose\n  \
    aireversi-tour probe openrouter/qwen/qwen3-vl-8b-thinking --cost-limit 2\n  \
    aireversi-tour probe tournaments/ablation.toml")]
pub struct ProbeArgs {
    /// The players to test, or one probe file. A model can be given without a manifest (a TOML
    /// file), as PROVIDER/MODEL, hf/USER/REPO, a .gguf file or a URL
    #[arg(required = true, value_name = "NAME|FILE")]
    players: Vec<String>,
    #[command(flatten)]
    game: GameChoice,
    /// How many positions each player is asked about, or a file of your own positions [default:
    /// 100]
    #[arg(long, value_name = "N|FILE")]
    positions: Option<PositionChoice>,
    /// Find the first step at which a model fails: format, seeing, rules or strategy. This takes
    /// two more questions in each position
    #[arg(long)]
    diagnose: bool,
    /// The kinds of question (tasks) to skip to save time, separated by commas
    #[arg(long, value_name = "TASK", value_delimiter = ',')]
    skip: Vec<Task>,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    run_args: RunArgs,
}

impl ProbeArgs {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        // The name of a new run folder includes the players' names, as in `probe-tiny-vlm-pixel`.
        let names = self.players.iter().filter_map(|it| it.split('[').next());
        let stems = names.filter_map(|it| Path::new(it).file_stem()?.to_str());
        let label = format!("probe-{}", Vec::from_iter(stems).join("-"));
        let game = self.game.name(&Vec::from_iter(self.players.iter().map(String::as_str)))?;
        let mut request = ProbeRequest::of(self.players)?;
        // `--game` overrides the game of a probe file. If neither names a game, the game is the
        // first that all the players support.
        if self.game.game.is_some() || !request.game.location.is_in_file() {
            request.game = game;
        }
        request.positions = self.positions.map_or(request.positions, Located::unlocated);
        request.diagnose.value |= self.diagnose;
        request.seed = self.start.seed.unwrap_or(request.seed);
        request.skip.value.extend(self.skip);
        self.run_args.start(self.start, &label, RunSpec::Probe(request.plan()?), None)
    }
}
