//! The commands that tell shells and editors what can be written.

use clap::Args;
use clap_complete::Shell;

use super::Exit;
use crate::config::FileKind;
use crate::terminal::print;

/// Print a script that completes commands and options in your shell
#[derive(Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Print the JSON Schema of a kind of TOML file, for your editor
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour schema tournament > tournament.schema.json")]
pub struct Schema {
    /// The kind of file
    kind: FileKind,
}

impl Completions {
    pub fn run(self, command: clap::Command) -> anyhow::Result<Exit> {
        // The generator would offer hidden commands too, and panic at a closed pipe.
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
        let mut public = clap::Command::new(command.get_name().to_owned())
            .args(command.get_arguments())
            .subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut public, command.get_name(), &mut script);
        // For bash it spells a hyphen in the program's name in two ways, and then completes no option.
        let [odd, usual] = ["__subcmd__", "__"].map(|it| command.get_name().replace('-', it));
        print(String::from_utf8(script)?.replace(&odd, &usual).trim_end()).map(|()| Exit::Done)
    }
}

impl Schema {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        print(format_args!("{:#}", self.kind.schema().as_value())).map(|()| Exit::Done)
    }
}
