//! One player of a plan.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Clock, Fingerprint};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entrant {
    pub name: String,
    pub program: Program,
    /// `None` for a bundled player, which works wherever the runner does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Strings, each sent as an `option` line, in the manifest's order.
    pub options: Map<String, Value>,
    /// Questions a turn.
    pub attempts: u32,
    pub on_failure: OnFailure,
    /// `None` for a player that no clock binds.
    pub clock: Option<Clock>,
    /// How many cores it keeps busy while it thinks.
    pub cores: u32,
    pub fingerprint: Fingerprint,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Program {
    /// The program's absolute path, then its arguments.
    Command(Vec<String>),
    Library {
        path: PathBuf,
        isolate: bool,
    },
    Builtin(Builtin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Builtin {
    Random,
    Search,
    Human,
}

/// What follows when a turn's attempts are all used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Forfeit,
    Random,
}

impl Entrant {
    pub fn is_human(&self) -> bool {
        self.program == Program::Builtin(Builtin::Human)
    }

    /// Whether its answers cost so much that each must be saved as it comes.
    pub fn is_journalled(&self) -> bool {
        self.is_human()
    }

    pub fn option_lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
    }
}

impl Builtin {
    /// The version of its play, which stands in for the hash of a program.
    pub fn revision(self) -> Option<u32> {
        match self {
            Self::Random => Some(aireversi_random::REVISION),
            Self::Search => Some(aireversi_search::REVISION),
            Self::Human => None,
        }
    }
}
