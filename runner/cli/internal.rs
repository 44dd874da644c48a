//! Hidden subcommands that the runner uses to start itself as a child process.
//!
//! - `player` runs a bundled player, and `library` runs a player that is a dynamic library.
//! - `confine` runs a program in the sandbox, and `browser` runs a web browser in a sandbox.
//! - `watchdog` waits until the runner exits, and then kills the processes that it left behind.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Context;

use super::Exit;
use crate::host;
use crate::plan::Builtin;
use crate::process::{confine, confine_browser, watchdog};

#[derive(clap::Subcommand)]
pub enum Internal {
    Player { builtin: Builtin },
    Library { path: PathBuf },
    Confine { program: PathBuf, arguments: Vec<OsString> },
    Browser { browser: PathBuf, profile: PathBuf, flags: Vec<OsString> },
    Watchdog,
}

impl Internal {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Player { builtin } => host::builtin::serve(builtin)?,
            Self::Library { path } => host::library::serve(&path)?,
            Self::Confine { program, arguments } => {
                confine(&program, &arguments)
                    .with_context(|| format!("cannot confine {}", program.display()))?;
            }
            Self::Browser { browser, profile, flags } => {
                confine_browser(&browser, &profile, &flags)
                    .context("cannot confine the browser")?;
            }
            Self::Watchdog => watchdog::run_watchdog(),
        }
        Ok(Exit::Done)
    }
}
