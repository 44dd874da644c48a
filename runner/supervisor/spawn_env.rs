//! What every child process of a run is started with.

use tokio::process::Command;
use tokio::runtime::Handle;

use crate::plan::Model;
use crate::process::TrackedPath;

pub struct SpawnEnv {
    /// The folder in which their standard error is kept, if there is one.
    pub logs: Option<TrackedPath>,
    /// The event loop of the thread that outlives all others.
    pub(super) main_runtime: Handle,
    /// The environment variables that hold the players' keys.
    pub(super) key_variables: Vec<String>,
}

impl SpawnEnv {
    /// Removes every key from a process's environment, except that of its `own` model.
    pub fn hide_keys(&self, command: &mut Command, own: Option<&Model>) {
        let own = own.and_then(|model| model.client.api_key_env.as_ref());
        for variable in self.key_variables.iter().filter(|&variable| Some(variable) != own) {
            command.env_remove(variable);
        }
    }
}
