//! The command that runs the bundled Reversi engine for other programs.

use aireversi_games::Game;
use aireversi_games::reversi::Reversi;
use aireversi_protocol::{Bot, Go, NewGame, run_stdio};
use aireversi_search::console::{Console, Gtp, Nboard};
use aireversi_search::{Level, SearchBot};
use clap::Args;

use super::Exit;
use crate::diagnostic::Diagnostic;
use crate::plan::{HumanDuration, Protocol};

/// Run the Reversi engine over standard input and output, for a GUI or another match tool
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour engine --protocol nboard --move 5s")]
pub struct Engine {
    /// The protocol to use. With `line`, the runner's own protocol, the other program sets all
    /// limits
    #[arg(long, default_value = "gtp")]
    protocol: Protocol,
    /// The playing strength: 1 to 5, or the name of a level
    #[arg(long, default_value = "strongest")]
    level: Level,
    /// The number of search threads
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: u16,
    /// The maximum time per move, unless the other program sets a clock over GTP
    #[arg(long = "move", value_name = "TIME", default_value = "1s")]
    per_move: HumanDuration,
    /// The maximum number of positions to search per move
    #[arg(long, value_name = "N")]
    nodes: Option<u64>,
}

impl Engine {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut bot = SearchBot::new(self.level);
        let game = NewGame { game: Reversi.name(), side: Reversi.sides()[0], seed: 0 };
        bot.set_option("threads", &self.threads.to_string())
            .and_then(|()| bot.new_game(&game))
            .map_err(Diagnostic::new)?;
        let limits = Go {
            movetime: Some(self.per_move.0.as_millis() as u64),
            nodes: self.nodes,
            ..Go::default()
        };
        match self.protocol {
            Protocol::Line => run_stdio(bot)?,
            Protocol::Gtp => Gtp::new(bot, limits).run()?,
            Protocol::Nboard => Nboard::new(bot, limits).run()?,
        }
        Ok(Exit::Done)
    }
}
