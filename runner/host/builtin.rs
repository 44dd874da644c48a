//! Runs the bundled players as programs. The runner starts a copy of itself for each of them.

use aireversi_pixel::PixelBot;
use aireversi_protocol::run_stdio;
use aireversi_random::RandomBot;
use aireversi_search::{Level, SearchBot};
use aireversi_stacker::{ColumnFour, Stacker};
use aireversi_vision::VisionBot;

use super::evaluator_bot::EvaluatorBot;
use crate::plan::Builtin;

pub fn serve(builtin: Builtin) -> anyhow::Result<()> {
    match builtin {
        Builtin::Random => run_stdio(RandomBot)?,
        Builtin::Search => run_stdio(SearchBot::new(Level::default()))?,
        Builtin::Pixel => run_stdio(PixelBot::default())?,
        Builtin::Stacker => run_stdio(Stacker::default())?,
        Builtin::ColumnFour => run_stdio(ColumnFour)?,
        Builtin::Vision => run_stdio(VisionBot::new()?)?,
        Builtin::Evaluator => run_stdio(EvaluatorBot::default())?,
        Builtin::Human => anyhow::bail!("a person plays in the runner's own process"),
    }
    Ok(())
}
