//! The commands that play games.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::given_game::GivenGameArgs;
use super::limits::LimitArgs;
use super::run_args::{RunArgs, StartArgs, WatchArgs};
use super::serve::Keep;
use super::{Exit, GameChoice, Output};
use crate::config::{ClockTable, Located, SprtOptions, Tournament, game_named};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::plan::{Protocol, RunSpec, Shard, TournamentSpec};
use crate::record::{RUNS_FOLDER, keep_newest_games};

/// Play the tournament that a file describes
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour run tournaments/levels.toml --out runs/levels")]
pub struct Run {
    /// A tournament file
    file: PathBuf,
    #[command(flatten)]
    shard_args: ShardArgs,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    run_args: RunArgs,
    #[command(flatten)]
    watch: WatchArgs,
}

/// Play a match between two players, without a tournament file; in Tetris, both get the same pieces
#[derive(Args)]
#[command(
    after_help = "Examples:\n  aireversi-tour match ./bot.py beginner --games 100 --move 100ms\n  aireversi-tour match ./new ./old --protocol gtp --sprt 0,5 --move 100ms"
)]
pub struct Match {
    /// A player's name, or the path of its manifest (TOML file), program or library
    first: String,
    /// The opponent, given in the same way
    second: String,
    #[command(flatten)]
    rules: Rules,
    /// The number of games. In Reversi it must be even, because each opening is played with both
    /// colours; in Tetris it is per player [default: 12; for an SPRT, at most 200000]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// The openings: `balanced`, `start` (the start position), or a file of transcripts, OBF, GGF,
    /// SGF, PGN, CSV or WTHOR
    #[arg(long, default_value = "balanced")]
    openings: String,
    /// Play only the first N moves of each opening
    #[arg(long, value_name = "N")]
    plies: Option<u32>,
    /// Use the openings in the order of the file
    #[arg(long)]
    no_shuffle: bool,
    #[command(flatten)]
    shard_args: ShardArgs,
    /// The protocol of the programs that are given as paths; if the two differ, give one of them a
    /// manifest
    #[arg(long, default_value = "line")]
    protocol: Protocol,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    run_args: RunArgs,
    #[command(flatten)]
    clock: ClockTable,
    #[command(flatten)]
    sprt: SprtOptions,
    #[command(flatten)]
    watch: WatchArgs,
}

/// Play one game in the terminal
#[derive(Args)]
#[command(
    mut_arg("extend", |extend| extend.hide(true)),
    after_help = "Examples:\n  aireversi-tour play --black champion --white human\n  aireversi-tour play --transcript f5d6c3d3c4\n  aireversi-tour play --game tetris"
)]
pub struct Play {
    /// Your opponent, who plays White. In Tetris, this is a player to watch. You can also give the
    /// name of a game here, instead of --game
    #[arg(conflicts_with_all = ["black", "white"])]
    opponent: Option<String>,
    #[command(flatten)]
    rules: Rules,
    /// The player who moves first [default: human, or intermediate if --white is human]
    #[arg(long, value_name = "NAME")]
    black: Option<String>,
    /// The player who moves second [default: intermediate, or human if --black is not human]
    #[arg(long, value_name = "NAME")]
    white: Option<String>,
    #[command(flatten)]
    given_game: GivenGameArgs,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    keep: Keep,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    clock: ClockTable,
}

/// Finish a run or a probe that was stopped
#[derive(Args)]
#[command(
    mut_arg("details", |details| details.hide(false)),
    after_help = "To add games, positions or players, repeat the first command with --out and --extend.\n\nExample:\n  aireversi-tour resume runs/levels"
)]
pub struct Resume {
    /// The run folder
    dir: PathBuf,
    #[command(flatten)]
    run_args: RunArgs,
    #[command(flatten)]
    watch: WatchArgs,
}

#[derive(Args)]
struct Rules {
    #[command(flatten)]
    game: GameChoice,
    /// Stop a game of Tetris after this many pieces [default: 1000]
    #[arg(long, value_name = "N")]
    max_pieces: Option<u32>,
}

impl Rules {
    /// Builds a tournament by calling `make` with the players, and sets its game and `max_pieces`
    /// from these flags. `players` must start with the player who moves first.
    fn apply(
        self,
        players: Vec<String>,
        make: fn(Vec<String>) -> Result<Tournament, Diagnostic>,
    ) -> Result<Tournament, Diagnostic> {
        let game = self.game.name(&Vec::from_iter(players.iter().map(String::as_str)))?;
        let mut tournament = make(players)?;
        (tournament.game, tournament.max_pieces) = (game, self.max_pieces.map(Located::unlocated));
        Ok(tournament)
    }
}

/// The flags that choose which part (shard) of a tournament to play, and which player is rated 0.
#[derive(Args)]
struct ShardArgs {
    /// Split the tournament into N parts (shards) and play only the Kth; `report` merges the
    /// folders of the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Give ratings relative to this player
    #[arg(long, value_name = "NAME")]
    anchor: Option<String>,
}

impl ShardArgs {
    /// Returns the tournament with these flags applied.
    fn apply_to(self, mut tournament: Tournament) -> Tournament {
        tournament.anchor = self.anchor.map(Located::unlocated).or(tournament.anchor);
        tournament.shard = self.shard;
        tournament
    }
}

impl Run {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let label = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let plan = plan(&self.start, self.shard_args.apply_to(Tournament::read(&self.file)?))?;
        self.run_args.start(self.start, &label, RunSpec::Tournament(plan), Some(&self.watch))
    }
}

impl Match {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        let mut tournament = self
            .shard_args
            .apply_to(self.rules.apply(vec![self.first, self.second], Tournament::between)?);
        tournament.games = self.games.map(Located::unlocated);
        tournament.sprt = self.sprt.table().map(Located::unlocated);
        tournament.openings.name.value = self.openings;
        (tournament.openings.plies, tournament.openings.shuffle) = (self.plies, !self.no_shuffle);
        tournament.registry.protocol = self.protocol;
        tournament.clock.value = self.clock;
        let plan = plan(&self.start, tournament)?;
        self.run_args.start(
            self.start,
            &plan.joined_names(),
            RunSpec::Tournament(plan),
            Some(&self.watch),
        )
    }
}

impl Play {
    /// Returns the names of the players in the order in which they move, with defaults filled in.
    fn players(&self) -> Result<Vec<String>, Diagnostic> {
        let black = self.black.as_deref();
        let white = self.white.as_deref().or(self.opponent.as_deref());
        let game = self.rules.game.registry(&Vec::from_iter(black.into_iter().chain(white)))?.game;
        if game.is_solo() && black.and(white).is_some() {
            return Err(
                Diagnostic::new(format!("{} has one player", game.name())).fix("name only one")
            );
        } else if game.is_solo() {
            return Ok(vec![black.or(white).unwrap_or("human").to_owned()]);
        }
        let opponent_of = |player| {
            if player == "human" {
                game.info().default_opponent.unwrap_or("random")
            } else {
                "human"
            }
        };
        let black = black.unwrap_or(self.white.as_deref().map_or("human", opponent_of));
        Ok([black, white.unwrap_or(opponent_of(black))].map(String::from).into())
    }

    pub(super) fn run(mut self) -> anyhow::Result<Exit> {
        // In `play tetris`, the argument names the game and not an opponent.
        let game = self.opponent.take_if(|name| aireversi_games::by_name(name).is_some());
        self.rules.game.game = game.or(self.rules.game.game);
        let players = self.players()?;
        let mut tournament = self.rules.apply(players, Tournament::one_game)?;
        tournament.clock.value = self.clock;
        tournament.start = self.given_game.opening(game_named(&tournament.game)?)?;
        if self.start.out.is_some() {
            // A one-off game normally gets a new seed each time. With `--out` the seed is fixed, so
            // that repeating the command resumes the game in that folder.
            tournament.seed = 1;
        }
        let run_args = RunArgs {
            concurrency: None,
            time_limit: None,
            limits: self.limits,
            dry_run: false,
            output: self.output,
            details: false,
        };
        let plan = plan(&self.start, tournament)?;
        let folder = self.start.open_folder(&plan.joined_names(), RunSpec::Tournament(plan))?;
        let path = folder.path();
        let exit = run_args.play(folder)?;
        if let Some(count) = self.keep.keep.filter(|_| Path::new(RUNS_FOLDER).is_dir()) {
            keep_newest_games(Path::new(RUNS_FOLDER), count.get(), &path)
                .context("cannot remove old games")?;
        }
        Ok(exit)
    }
}

impl Resume {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        self.run_args.resume(&self.dir, &self.watch)
    }
}

/// Applies `--seed`, checks the tournament, and returns its complete settings.
fn plan(start: &StartArgs, mut tournament: Tournament) -> Result<TournamentSpec, Diagnostics> {
    tournament.seed = start.seed.unwrap_or(tournament.seed);
    tournament.plan()
}
