//! The roles in which the runner starts itself.

use std::path::PathBuf;

use super::Exit;
use crate::host;
use crate::plan::Builtin;
use crate::process::watchdog;

#[derive(clap::Subcommand)]
pub enum Internal {
    Player { builtin: Builtin },
    Library { path: PathBuf },
    Watchdog,
}

impl Internal {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        match self {
            Self::Player { builtin } => host::builtin::serve(builtin)?,
            Self::Library { path } => host::library::serve(&path)?,
            Self::Watchdog => watchdog::keep_watch(),
        }
        Ok(Exit::Done)
    }
}
