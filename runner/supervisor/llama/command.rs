//! Builds the command line of a llama-server (the model server of llama.cpp) that the runner
//! starts.

use std::process::Stdio;

use aireversi_chat::Error;
use tokio::process::Command;

use super::outside_settings;
use crate::plan::{CONTEXT_FLAGS, Model};

/// The default context size in tokens, for each slot (each request that is served at once).
const CONTEXT_PER_SLOT: u32 = 8192;
/// The default context size per slot for a model that thinks, whose replies are much longer.
const THINKING_CONTEXT_PER_SLOT: u32 = 32_768;

/// The size of the server's prompt cache. It is large enough that an encoded board picture stays
/// cached while a health probe (a question that checks the server) runs. With llama-server's
/// default of 8 GiB, the server's memory use would keep growing and look like a leak.
const PROMPT_CACHE_MIB: u32 = 256;

/// Returns the command that serves `model` on `port` under the model name `alias`. The default
/// flags are added only if the user's `args` do not set them. `thinks` affects only the context
/// size: the server's default stays `--reasoning off`, and a request turns thinking on itself.
pub fn build(model: &Model, port: u16, alias: &str, thinks: bool) -> Result<Command, Error> {
    let mut managed = model.managed().expect("only a managed server is started").clone();
    let context = if thinks { THINKING_CONTEXT_PER_SLOT } else { CONTEXT_PER_SLOT };
    managed.add_default_flag(CONTEXT_FLAGS, &(context * model.slots).to_string());
    managed.add_default_flag(&["--cache-ram", "-cram"], &PROMPT_CACHE_MIB.to_string());
    managed.add_default_flag(&["--reasoning", "-rea", "--reasoning-budget"], "off");

    let mut command = Command::new(&managed.binary);
    match managed.hub_repository() {
        Some(repository) => command.args(["-hf", repository]),
        None => command.arg("-m").arg(managed.file().expect("a model has a file or a repository")),
    };
    if let Some(mmproj) = &managed.mmproj {
        command.arg("--mmproj").arg(mmproj);
    }
    command.args(["--host", "127.0.0.1", "--port", &port.to_string(), "-a", alias]);
    command.args(["-np", &model.slots.to_string()]).args(&managed.args);
    if let Some(cwd) = &managed.cwd {
        command.current_dir(cwd);
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    outside_settings::exclude(&mut command)?;
    Ok(command)
}
