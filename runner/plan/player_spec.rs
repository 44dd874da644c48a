//! One player of a plan.

use std::path::PathBuf;

use aireversi_chat::Thinking;
use aireversi_games::View;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Clock, Fingerprint, Model};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerSpec {
    pub name: String,
    pub program: Program,
    #[serde(default)]
    pub protocol: Protocol,
    /// `None` for a bundled player, which works wherever the runner does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Whether it is confined to that folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandbox: bool,
    /// Strings, each sent as an `option` line, in the manifest's order.
    pub options: Map<String, Value>,
    /// How its picture is drawn. With one, it is told nothing else of the position.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// Questions a turn.
    pub attempts: u32,
    pub on_failure: OnFailure,
    /// `None` for a player that no clock binds.
    pub clock: Option<Clock>,
    /// How many cores it keeps busy while it thinks.
    pub cores: u32,
    pub fingerprint: Fingerprint,
    /// This is empty until a report fills it in from the record.
    #[serde(skip)]
    pub observed: Observed,
}

/// How a model was really asked, which may differ from what its manifest says.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Whether it thought about any question. This is `None` until it has answered one.
    pub thinking: Option<bool>,
    pub constraint: Option<String>,
    pub refuses_temperature: bool,
    /// Whether its server refused every way to send its `thinking`.
    pub refuses_thinking: bool,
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

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Builtin {
    Random,
    Search,
    Human,
    Pixel,
    Stacker,
    #[serde(rename = "column-4")]
    #[value(name = "column-4")]
    ColumnFour,
    Vision,
    Evaluator,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Line,
    Gtp,
    Nboard,
}

/// What follows when a turn's attempts are all used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Forfeit,
    Random,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Human,
    Model,
    Program,
}

impl Kind {
    pub fn of(program: &Program, has_model: bool) -> Self {
        match program {
            Program::Builtin(Builtin::Human) => Self::Human,
            _ if has_model => Self::Model,
            _ => Self::Program,
        }
    }
}

pub const MAX_ATTEMPTS: u32 = 100;
pub const MAX_NAME_BYTES: usize = 200;

/// A name is shown in terminals, and is that of a log file.
pub fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.contains(['/', '\n', '\t'])
        && crate::text::printable(name) == name
}

impl PlayerSpec {
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let is_sound = is_name(&self.name)
            && (1..=MAX_ATTEMPTS).contains(&self.attempts)
            && self.program != Program::Command(Vec::new())
            && self.view.is_none_or(|view| View::SIZES.contains(&view.size))
            && self.model.as_ref().is_none_or(Model::is_valid);
        (!is_sound).then_some("a player is none that a manifest could describe")
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.program, self.model.is_some())
    }

    pub fn is_human(&self) -> bool {
        self.program == Program::Builtin(Builtin::Human)
    }

    /// Whether its answers cost so much that each must be saved as it comes.
    pub fn is_journalled(&self) -> bool {
        self.is_human() || self.model.is_some()
    }

    /// Whether it gets a verdict in a tournament.
    pub fn is_assessed(&self) -> bool {
        self.view.is_some() || self.model.is_some()
    }

    /// Whether the moves that it finds by itself are counted.
    pub fn may_need_fallbacks(&self) -> bool {
        self.is_assessed() || self.on_failure == OnFailure::Random
    }

    /// Returns the help that a player with a picture or a model gets, which no result may leave out.
    pub fn aids(&self) -> Vec<&'static str> {
        let mut aids = match self.view {
            Some(view) => view.aids(),
            None if self.is_vision_player() => vec!["text"],
            // Any other program that sees the board is told the legal moves.
            None if self.model.is_some() => vec!["text", "legal moves"],
            None => Vec::new(),
        };
        aids.extend((self.observed.thinking == Some(true)).then_some("thinking"));
        aids.extend(self.observed.refuses_thinking.then_some("default effort"));
        aids
    }

    /// Returns whether it is the bundled program that asks a model.
    pub fn is_vision_player(&self) -> bool {
        self.program == Program::Builtin(Builtin::Vision)
    }

    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key)?.as_str()
    }

    /// Returns how much its model is asked to think. Another program's options are its own.
    pub fn thinking(&self) -> Option<Thinking> {
        self.option("thinking").filter(|_| self.is_vision_player())?.parse().ok()
    }

    pub fn has_choices(&self) -> bool {
        self.view.is_some_and(|view| view.choices)
    }

    /// Its name with its aids.
    pub fn label(&self) -> String {
        match self.aids().join(", ") {
            aids if aids.is_empty() => self.name.clone(),
            aids => format!("{} [{aids}]", self.name),
        }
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
            Self::Stacker | Self::ColumnFour => Some(aireversi_stacker::REVISION),
            // Either may rise, and neither ever falls.
            Self::Pixel => Some(aireversi_search::REVISION + aireversi_stacker::REVISION),
            Self::Vision => Some(aireversi_vision::REVISION),
            Self::Evaluator => Some(1 + aireversi_search::REVISION + aireversi_stacker::REVISION),
            Self::Human => None,
        }
    }
}
