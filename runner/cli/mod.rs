//! The command line: parses the arguments, runs the command and chooses the exit code.

mod console;
mod editors;
mod engine;
mod given_game;
mod internal;
mod leaderboard;
mod limits;
mod players;
mod probe;
mod rate;
mod results;
mod review;
mod run_args;
mod serve;
mod tournaments;
mod training;
mod vision;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use aireversi_games::GAMES;
use annotate_snippets::Renderer;
use clap::{CommandFactory, Parser, Subcommand};

pub use editors::Completions;

use crate::config::{Located, PlayerRegistry, game_named};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::terminal::{self, notice};
use crate::text::printable;

/// Run tournaments of Reversi, Tetris and other games between engines, vision models and people
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Start with:\n  aireversi-tour init\n  aireversi-tour run tournaments/levels.toml"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log every line sent to or received from a player
    #[arg(short, long, global = true, help_heading = "Logging")]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(tournaments::Run),
    Match(tournaments::Match),
    Rate(rate::Rate),
    Play(tournaments::Play),
    Serve(serve::Serve),
    Probe(probe::ProbeArgs),
    Resume(tournaments::Resume),
    Leaderboard(leaderboard::LeaderboardArgs),
    Report(results::Report),
    Review(review::ReviewArgs),
    Export(results::Export),
    Dataset(training::Dataset),
    Grade(training::Grade),
    Players(players::List),
    Check(players::Check),
    Doctor(vision::Doctor),
    Init(players::Init),
    Render(vision::Render),
    Engine(console::Engine),
    Solve(engine::Solve),
    Analyse(engine::Analyse),
    Perft(engine::Perft),
    Bench(engine::Bench),
    Openings(engine::Openings),
    Schema(editors::Schema),
    #[command(
        after_help = "Example:\n  aireversi-tour completions bash > ~/.local/share/bash-completion/completions/aireversi-tour"
    )]
    Completions(Completions),
    #[command(subcommand, hide = true)]
    Internal(internal::Internal),
}

/// The exit code of the program.
#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failure = 1,
    /// The input was invalid, and nothing was played.
    BadInput = 2,
    /// The run stopped early, for example at a time or cost limit, and can be resumed.
    Unfinished = 3,
    Interrupted = 130,
}

#[derive(clap::Args)]
struct Output {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, clap::Args)]
struct GameChoice {
    #[arg(long, value_name = "GAME", help = game_help())]
    game: Option<String>,
}

fn game_help() -> String {
    let names = Vec::from_iter(GAMES.iter().map(|game| game.name())).join(", ");
    format!(
        "The game to play: one of {names} [default: the first of these that all the players support]"
    )
}

impl GameChoice {
    /// Returns the registry of the players available in the working folder. Its game is the one
    /// given by `--game`, or else the first game that all of `players` support.
    fn registry(&self, players: &[&str]) -> Result<PlayerRegistry, Diagnostic> {
        let mut registry = PlayerRegistry::of_working_folder()?;
        registry.game = match &self.game {
            Some(name) => game_named(&Located::unlocated(name.clone()))?,
            None => registry.game_of(players).unwrap_or(registry.game),
        };
        Ok(registry)
    }

    /// Returns the name of the game that `registry` chooses.
    fn name(&self, players: &[&str]) -> Result<Located<String>, Diagnostic> {
        Ok(Located::unlocated(self.registry(players)?.game.name().to_owned()))
    }
}

pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = Cli::parse_from(arguments.into_iter().map(expand_home));
    terminal::start_logging(cli.verbose);
    let outcome = match cli.command {
        Command::Run(command) => command.run(),
        Command::Match(command) => command.run(),
        Command::Rate(command) => command.run(),
        Command::Leaderboard(command) => command.run(),
        Command::Play(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Probe(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Dataset(command) => command.run(),
        Command::Grade(command) => command.run(),
        Command::Resume(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Players(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Engine(command) => command.run(),
        Command::Solve(command) => command.run(),
        Command::Analyse(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Perft(command) => command.run(),
        Command::Openings(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(Cli::command()),
        Command::Internal(command) => command.run(),
    };
    ExitCode::from(outcome.unwrap_or_else(report_error) as u8)
}

/// Expands `~/` at the start of an argument or of an option's value. A shell does not expand it
/// inside quotes or in `--out=~/run`.
pub fn expand_home(word: OsString) -> OsString {
    let parts = word.to_str().and_then(|text| text.split_once("~/")).zip(std::env::home_dir());
    match parts {
        Some(((option, rest), home))
            if option.is_empty() || (option.starts_with("--") && option.ends_with('=')) =>
        {
            OsString::from_iter([option.as_ref(), home.join(rest).as_os_str()])
        }
        _ => word,
    }
}

/// Prints the error and returns the exit code for it.
pub fn report_error(error: anyhow::Error) -> Exit {
    match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => {
            notice(diagnostics.render(&Renderer::styled()));
            Exit::BadInput
        }
        None => {
            notice(printable(&format!("error: {error:#}")));
            Exit::Failure
        }
    }
}

/// Returns whether the reader has closed the pipe, as `head` does. That is not a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref::<csv::Error>().map(csv::Error::kind) {
        Some(csv::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
