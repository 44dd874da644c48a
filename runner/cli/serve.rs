//! The command that serves the web interface.

use std::num::NonZero;

use clap::Args;

use super::Exit;
use crate::plan::HumanDuration;
use crate::process::{Interrupts, allow_many_open_files};
use crate::run::runtime;
use crate::terminal::{notice, print};
use crate::web::Address;

/// Play and watch in the browser, and browse the runs in runs/
#[derive(Args)]
#[command(after_help = "Example:\n  aireversi-tour serve --keep 10")]
pub struct Serve {
    #[command(flatten)]
    keep: Keep,
    /// How long a model stays loaded after a game, unless another model is needed
    #[arg(long, value_name = "TIME", default_value = "10m")]
    keep_loaded: HumanDuration,
    #[command(flatten)]
    address: Address,
}

#[derive(Args)]
pub(super) struct Keep {
    /// After each game, delete all but the newest N single (one-off) games in runs/; tournaments
    /// are never deleted
    #[arg(long, value_name = "N")]
    pub keep: Option<NonZero<usize>>,
}

impl Serve {
    pub(super) fn run(self) -> anyhow::Result<Exit> {
        allow_many_open_files();
        let listener = self.address.bind()?;
        let runtime = runtime()?;
        let mut interrupts = runtime.block_on(async { Interrupts::listen() })?;
        let (state, url) = listener.serve(self.keep.keep.map(NonZero::get), self.keep_loaded.0)?;
        print(url)?;
        notice(
            "Press Ctrl-C to stop the server. A game in progress is saved, and you can continue it in the browser later.",
        );
        runtime.block_on(interrupts.next());
        state.close();
        Ok(Exit::Interrupted)
    }
}
