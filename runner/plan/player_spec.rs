//! The resolved settings of one player in a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use aireversi_chat::Thinking;
use aireversi_games::reversi::Reversi;
use aireversi_games::{Game, View};
use aireversi_search::{CLASSIC_REVISION, ENGINE_REVISION, Level};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Clock, Fingerprint, HumanDuration, Model};
use crate::text::{Bilingual, term, tr};

const DEFAULT_STARTUP_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerSpec {
    pub name: String,
    pub program: Program,
    #[serde(default)]
    pub protocol: Protocol,
    /// The working folder. It is `None` for a bundled player, which uses the runner's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Whether the player is confined to its working folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandbox: bool,
    /// The player's extra environment variables. A `$NAME` in a value is replaced only when the
    /// player is started, so that no secret is recorded.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The time that the player may take to start, if it is not the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub startup_timeout: Option<HumanDuration>,
    /// The options, in the order of the manifest (the TOML description of the player). Each value
    /// is a string and is sent as an `option` line.
    pub options: Map<String, Value>,
    /// How the player's picture is drawn. A player with a picture is sent neither the board as text
    /// nor the legal moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// The maximum number of attempts per turn.
    pub attempts: u32,
    pub on_failure: OnFailure,
    /// The player's clock, or `None` if it has no time limit.
    pub clock: Option<Clock>,
    /// How many cores the player keeps busy while it thinks.
    pub cores: u32,
    /// Identifies the exact version of the player, mostly by the hashes of its files.
    pub fingerprint: Fingerprint,
    /// How the player's model was actually queried. This is empty until a report fills it in from
    /// the run's request log.
    #[serde(skip)]
    pub observed: Observed,
    /// Whether results must show the player's clock, because the players' clocks differ.
    #[serde(skip)]
    pub shows_clock: bool,
}

/// How a model was actually queried, which may differ from what its manifest says.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Whether the model wrote out reasoning ("thinking") before any of its answers. This is `None`
    /// until it has answered once.
    pub thinking: Option<bool>,
    /// Whether the model was expected to think, in which case it gets no default temperature.
    pub expects_thinking: bool,
    /// The name of the method by which the server forced replies into the format of an answer.
    pub constraint: Option<String>,
    /// Whether the server rejected the `temperature` setting.
    pub refuses_temperature: bool,
    /// Whether the server rejected every way of sending the `thinking` setting.
    pub refuses_thinking: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Program {
    /// The program's absolute path, then its arguments.
    Command(Vec<String>),
    Library {
        path: PathBuf,
        /// Whether the library is loaded into a separate process instead of the runner's own.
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

/// What happens when a player has used all its attempts in a turn.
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

/// Returns whether this is a valid player name. A name must be safe to print in a terminal and to
/// use as the name of a log file.
pub fn is_valid_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.contains(['/', '\n', '\t'])
        && crate::text::printable(name) == name
}

impl PlayerSpec {
    pub(super) fn validation_error(&self) -> Option<String> {
        let name = &self.name;
        if !is_valid_name(name) {
            return Some(format!(
                "the player name {name:?} must have 1 to {MAX_NAME_BYTES} bytes, \
                 without `/` or control characters"
            ));
        }
        let problem = if !(1..=MAX_ATTEMPTS).contains(&self.attempts) {
            format!("`attempts` must be from 1 to {MAX_ATTEMPTS}")
        } else if self.program == Program::Command(Vec::new()) {
            "`command` is empty".to_owned()
        } else if self.view.is_some_and(|view| !View::SIZES.contains(&view.size)) {
            format!("`view.size` must be from {} to {}", View::SIZES.start(), View::SIZES.end())
        } else {
            self.model.as_ref().and_then(Model::validation_error)?
        };
        Some(format!("player `{name}`: {problem}"))
    }

    /// Returns whether this is a bundled player that played differently when its run was saved.
    pub fn is_of_other_revision(&self, game: &dyn Game) -> bool {
        matches!(self.program, Program::Builtin(builtin)
            if builtin.revision(game, &self.options) != self.fingerprint.revision)
    }

    pub fn kind(&self) -> Kind {
        Kind::of(&self.program, self.model.is_some())
    }

    pub fn is_human(&self) -> bool {
        matches!(self.program, Program::Builtin(Builtin::Human))
    }

    /// Returns whether the player is a person or a model. Their answers are costly to get again, so
    /// each is saved on arrival in the game's journal, a file from which a stopped game can be
    /// resumed.
    pub fn is_journalled(&self) -> bool {
        self.is_human() || self.model.is_some()
    }

    /// Returns whether a tournament's report includes a verdict on how well this player sees and
    /// plays.
    pub fn is_assessed(&self) -> bool {
        self.view.is_some() || self.model.is_some()
    }

    /// Returns whether the runner may have to play fallback moves for this player. A fallback is a
    /// random legal move, played after all attempts of a turn have failed. For such a player, the
    /// record counts how many moves it found by itself.
    pub fn may_need_fallbacks(&self) -> bool {
        self.is_assessed() || self.on_failure == OnFailure::Random
    }

    /// Returns the labels that every result must show beside the player's name. Most are aids:
    /// kinds of help that make its task easier than playing from the default picture. The others are
    /// its style, "thinking", if the model wrote out reasoning, and "default effort", if its server
    /// refused the setting for how much to think. Only a player with a picture or a model has any.
    pub fn aids(&self) -> Vec<&'static str> {
        let mut aids = match self.view {
            Some(view) => view.labels(),
            None if self.is_vision_player() => vec!["text"],
            // Unlike the bundled vision player, other programs are sent the legal moves along with
            // the board as text.
            None if self.model.is_some() => vec!["text", "legal moves"],
            None => Vec::new(),
        };
        aids.extend((self.observed.thinking == Some(true)).then_some("thinking"));
        aids.extend(self.observed.refuses_thinking.then_some("default effort"));
        aids
    }

    /// Returns whether this is the bundled program that queries a model.
    pub fn is_vision_player(&self) -> bool {
        matches!(self.program, Program::Builtin(Builtin::Vision))
    }

    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.get(key)?.as_str()
    }

    /// Returns how much the model is asked to think. This is known only for the bundled vision
    /// player, because other programs define their own options.
    pub fn thinking(&self) -> Option<Thinking> {
        self.option("thinking").filter(|_| self.is_vision_player())?.parse().ok()
    }

    /// Returns the number of the attempt that follows `failed` ones, or `None` if the player has
    /// only one attempt.
    pub fn attempt_number(&self, failed: usize) -> Option<u64> {
        (self.attempts > 1).then_some(failed as u64 + 1)
    }

    /// Returns whether the player's picture shows numbered choices, so that it answers with a
    /// number.
    pub fn has_choices(&self) -> bool {
        self.view.is_some_and(|view| view.choices)
    }

    pub fn startup_timeout(&self) -> Duration {
        self.startup_timeout.map_or(DEFAULT_STARTUP_TIMEOUT, |timeout| timeout.0)
    }

    /// Describes the player's clock, if the players of the run have different clocks.
    pub fn unequal_clock(&self) -> Option<String> {
        self.clock.filter(|_| self.shows_clock).map(|clock| clock.to_string())
    }

    /// Returns the player's name, followed in brackets by its aids, and by its clock if the players
    /// of the run have different clocks.
    pub fn bilingual_label(&self) -> Bilingual {
        let clock = self.clock.filter(|_| self.shows_clock).map(|clock| clock.description());
        match Bilingual::list(self.aids().into_iter().map(term).chain(clock)) {
            notes if notes.is_empty() => Bilingual::verbatim(&self.name),
            notes => tr!("{} [{notes}]", "{} [{notes}]", self.name),
        }
    }

    pub fn label(&self) -> String {
        self.bilingual_label().english().to_owned()
    }

    pub fn option_lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
    }
}

impl Program {
    /// Shortens the paths inside `cwd`, so that two spellings of one command compare as equal.
    pub(super) fn relative_to(mut self, cwd: Option<&Path>) -> Self {
        if let (Self::Command(words), Some(cwd)) = (&mut self, cwd) {
            for word in words {
                if let Ok(relative) = Path::new(word).strip_prefix(cwd) {
                    *word = relative.display().to_string();
                }
            }
        }
        self
    }
}

impl Builtin {
    /// Returns the level at which this bundled player plays Reversi with these options, or `None`
    /// if it has no levels. A level that cannot be parsed is refused when the player starts.
    pub fn level(self, options: &Map<String, Value>) -> Option<Level> {
        let default = match self {
            Self::Search => Level::default(),
            Self::Pixel => aireversi_pixel::DEFAULT_LEVEL,
            _ => return None,
        };
        let chosen = options.get("level").and_then(|level| level.as_str()?.trim().parse().ok());
        Some(chosen.unwrap_or(default))
    }

    /// Returns a number that changes whenever this bundled player's behaviour changes, in this game
    /// and with these options. A fingerprint uses it in place of the hash of a program file.
    pub fn revision(self, game: &dyn Game, options: &Map<String, Value>) -> Option<u32> {
        let search = match self {
            // Saved runs of other games hold sums with this number, although no level plays there.
            _ if game.name() != Reversi.name() => CLASSIC_REVISION,
            Self::Evaluator => ENGINE_REVISION,
            _ => self.level(options).map_or(0, Level::revision),
        };
        match self {
            Self::Random => Some(aireversi_random::REVISION),
            Self::Search => Some(search),
            Self::Stacker | Self::ColumnFour => Some(aireversi_stacker::REVISION),
            // This player uses both engines. Revisions only ever increase, so the sum changes
            // whenever either one does.
            Self::Pixel => Some(search + aireversi_stacker::REVISION),
            Self::Vision => Some(aireversi_vision::REVISION),
            Self::Evaluator => Some(1 + search + aireversi_stacker::REVISION),
            Self::Human => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::by_name;

    use super::*;

    #[test]
    fn only_a_player_that_uses_the_engine_of_strongest_has_a_new_revision() {
        // The number is the revision that runs saved while `strongest` was at revision 3.
        for (builtin, game, saved, level, is_the_same) in [
            (Builtin::Search, "reversi", 3, Some("1"), true),
            (Builtin::Search, "reversi", 3, Some(" Champion"), true),
            (Builtin::Search, "reversi", 3, Some("5"), false),
            (Builtin::Search, "reversi", 3, Some("strongest"), false),
            (Builtin::Search, "reversi", 3, None, false),
            (Builtin::Pixel, "reversi", 4, None, true),
            (Builtin::Pixel, "reversi", 4, Some("4"), true),
            (Builtin::Pixel, "reversi", 4, Some("STRONGEST"), false),
            (Builtin::Pixel, "tetris", 4, Some("5"), true),
            (Builtin::Evaluator, "tictactoe", 5, None, true),
            (Builtin::Evaluator, "tetris", 5, None, true),
            (Builtin::Evaluator, "reversi", 5, None, false),
        ] {
            let options = Map::from_iter(level.map(|level| ("level".to_owned(), level.into())));
            let revision = builtin.revision(by_name(game).unwrap(), &options);
            assert_eq!(revision == Some(saved), is_the_same, "{builtin:?} {game} {level:?}");
        }
    }
}
