//! The commands that print completion scripts for shells, and JSON Schemas for editors.

use aireversi_games::GAMES;
use aireversi_search::Level;
use clap::{Arg, Args, ValueHint};
use clap_complete::Shell;

use super::Exit;
use crate::config::{FileKind, bundled};
use crate::terminal::print;

/// Print a script that completes commands and options in your shell
#[derive(Args)]
pub struct Completions {
    /// The shell to print the script for
    shell: Shell,
}

/// Print the JSON Schema of a configuration file, for your editor
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour schema tournament > tournament.schema.json")]
pub struct Schema {
    /// The kind of file
    kind: FileKind,
}

impl Completions {
    pub fn run(self, command: clap::Command) -> anyhow::Result<Exit> {
        // `clap_complete` would offer hidden commands too, so they are filtered out. It would also
        // panic on a closed pipe, so it is given a buffer to write to.
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
        let shown = shown.map(|command| command.mut_args(|arg| self.with_values(arg)));
        let mut public = clap::Command::new(command.get_name().to_owned())
            .args(command.get_arguments())
            .subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut public, command.get_name(), &mut script);
        // In a bash script, `clap_complete` replaces a hyphen in the program's name with
        // `__subcmd__` in some places and with `__` in others. That breaks the completion of
        // options, so the first spelling is replaced by the second.
        let [wrong, right] = ["__subcmd__", "__"].map(|it| command.get_name().replace('-', it));
        print(String::from_utf8(script)?.replace(&wrong, &right).trim_end()).map(|()| Exit::Done)
    }

    /// Adds the values that the shell should offer for `arg`. If the argument may also be a path,
    /// the values are added only for bash, because other shells would stop offering file names.
    fn with_values(&self, arg: Arg) -> Arg {
        let kind =
            arg.get_value_names().and_then(|names| names.first()).map_or("", |it| it.as_str());
        let words: Vec<_> = match (arg.get_id().as_str(), kind) {
            ("dir" | "out", "DIR") => return arg.value_hint(ValueHint::DirPath),
            (_, "GAME") => GAMES.iter().map(|game| game.name()).collect(),
            ("level", _) => Level::NAMED.map(|(name, _)| name).into(),
            _ if self.shell != Shell::Bash => return arg,
            ("openings", _) => vec!["balanced", "start"],
            (
                "first" | "opponent" | "name" | "names" | "players" | "black" | "white" | "player"
                | "anchor",
                _,
            ) => bundled::PLAYERS.iter().map(|&(name, _)| name).collect(),
            _ => return arg,
        };
        arg.value_parser(words)
    }
}

impl Schema {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        print(format_args!("{:#}", self.kind.schema().as_value())).map(|()| Exit::Done)
    }
}
