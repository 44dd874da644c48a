//! Holds the settings that are needed to start any child process of a run, whether it is a player
//! or a model server.

use tokio::process::Command;
use tokio::runtime::Handle;

use crate::plan::Model;
use crate::process::TrackedPath;

pub struct SpawnEnv {
    /// The folder for the log files of child processes, or `None` if no logs are kept.
    pub logs: Option<TrackedPath>,
    /// The event loop of a thread that outlives every use of a server. Servers are started on
    /// it, because a child process is killed when the thread that started it ends.
    pub(super) main_runtime: Handle,
    /// The names of the environment variables that hold the players' API keys.
    pub(super) key_variables: Vec<String>,
}

impl SpawnEnv {
    /// Returns the log file of the server that this user shares.
    pub(super) fn server_log(&self, user: &str) -> Option<TrackedPath> {
        self.logs.as_ref().map(|logs| logs.join(format!("{user}.server.log")))
    }

    /// Removes all API keys from the environment of `command`. If the process needs to call a
    /// model, pass that model as `own`, and its key is kept.
    pub fn hide_keys(&self, command: &mut Command, own: Option<&Model>) {
        let own = Vec::from_iter(own.into_iter().flat_map(Model::secret_variables));
        for variable in
            self.key_variables.iter().filter(|variable| !own.contains(&variable.as_str()))
        {
            command.env_remove(variable);
        }
    }
}
