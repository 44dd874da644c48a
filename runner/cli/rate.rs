//! The `rate` command, which places one player on the scale of the bundled ladder.

use clap::{Args, value_parser};

use super::Exit;
use super::run_args::{RunArgs, StartArgs, WatchArgs};
use crate::config::{ClockTable, Located, Tournament};
use crate::plan::{Protocol, RunSpec};

/// Rate a Reversi player against bundled players of known strength, on a scale where random is 0
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour rate ./bot.py --move 100ms\n  aireversi-tour rate tiny-vlm --precision 100"
)]
pub struct Rate {
    /// A player's name, or the path of its manifest (TOML file), program or library
    player: String,
    /// Stop once the 95% interval reaches this many Elo to each side; 50 takes about 240 games
    #[arg(long, value_name = "ELO", default_value = "50", value_parser = value_parser!(u32).range(10..=1000))]
    precision: u32,
    /// Stop after this many games, even if the rating is less precise
    #[arg(long, value_name = "N", default_value = "1000", value_parser = value_parser!(u64).range(2..=10_000))]
    games: u64,
    /// The protocol of a program that is given as a path
    #[arg(long, default_value = "line")]
    protocol: Protocol,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    run_args: RunArgs,
    #[command(flatten)]
    clock: ClockTable,
    #[command(flatten)]
    watch: WatchArgs,
}

impl Rate {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut tournament = Tournament::against_ladder(self.player, self.precision.into())?;
        tournament.games = Some(Located::unlocated(self.games));
        tournament.seed = self.start.seed.unwrap_or(tournament.seed);
        tournament.registry.protocol = self.protocol;
        tournament.clock.value = self.clock;
        let plan = tournament.plan()?;
        let label = format!("rate-{}", plan.players[0].name);
        self.run_args.start(self.start, &label, RunSpec::Tournament(plan), Some(&self.watch))
    }
}
