//! The forge is the tool in which models write programs. A *contract* describes the program that
//! they must write and the checks that it must pass.

use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, Located, Source, resolve};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::validation::{why_invalid, why_unpassable};

/// The ids of the two built-in checks, which run before a contract's own checks. They test that
/// every file exists, and that no file has a syntax error.
pub const FILES: &str = "files";
pub const SYNTAX: &str = "syntax";

/// Embeds a bundled contract as its name and a list of (file name, text) pairs.
macro_rules! bundled {
    ($name:literal: $($file:literal),*) => {
        ($name, &[$(($file, include_str!(concat!("../contracts/", $name, "/", $file)))),*])
    };
}

const BUNDLED: [(&str, &[(&str, &str)]); 3] = [
    bundled!("reversi-player": "contract.toml"),
    bundled!("score-keeper": "contract.toml", "checks.js"),
    bundled!("tower-defense": "contract.toml", "playing.js", "page.js", "design.js", "rules.js"),
];

/// The description of a program that models are to write, and of the checks that it must pass.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// The description of the task that is given to the models.
    pub brief: String,
    /// The name and purpose of each file, in the order in which the files are written.
    pub files: IndexMap<String, String>,
    /// For each category of check, the files that a model is shown when it is asked to fix a failed
    /// check of that category. List first the file that most likely has the bug.
    pub routes: IndexMap<String, Vec<String>>,
    /// The command that starts the generated program as a tournament player. Leave it out if the
    /// program is a web page.
    pub player: Option<Vec<String>>,
    /// Named lists of arguments for `aireversi-tour`. A check's `expect` tests the JSON that one of
    /// these commands prints. In an argument, `{player}` is replaced by the path of the generated
    /// player's manifest (its settings file), and `{evidence}` by the folder for saving games.
    #[serde(default)]
    pub commands: IndexMap<String, Vec<String>>,
    /// JavaScript files that define the checks on a web page. A contract file lists their names,
    /// and loading the contract replaces each name with the file's text.
    #[serde(default)]
    pub scripts: Vec<String>,
    /// The checks, keyed by id, in the order in which they run.
    #[serde(rename = "check")]
    pub checks: IndexMap<String, Check>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The requirement that this check tests, as a sentence for the models to read.
    pub says: String,
    /// The category of the check, which must be a key of `routes`.
    pub category: String,
    /// The ids of earlier checks that must pass first. If any of them does not pass, this check is
    /// skipped, because it would only report the same failure again.
    #[serde(default)]
    pub needs: Vec<String>,
    /// A condition on the output of a command. Leave it out if a script defines the check.
    pub expect: Option<Expectation>,
    /// Exchanges with a player that show what the check is about. They decide nothing. If the check
    /// fails, the first one that the player gets wrong is shown to the model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Example>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// The lines to send to the player.
    pub send: Vec<String>,
    /// The last line that it should print.
    pub answer: String,
    /// The reason why that answer is right.
    pub because: String,
}

/// A condition on the JSON that a command prints.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// The name of the command, which must be a key of `commands`.
    pub of: String,
    /// A JSON pointer to the value to test.
    pub at: String,
    /// The exact value that is expected. Set either this or `above`.
    pub is: Option<Value>,
    /// A number that the value must exceed.
    pub above: Option<f64>,
    /// The message to report if the condition fails. A JSON pointer in braces is replaced by the
    /// value that it points to.
    pub detail: String,
}

impl Contract {
    /// Loads a bundled contract by name, or else a contract file, or a folder with a `contract.toml`,
    /// whose path is relative to `folder`.
    pub fn load(
        Located { value: name, location }: &Located<String>,
        folder: &Path,
    ) -> Result<Self, Diagnostic> {
        let bundled = BUNDLED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        let mut path = resolve(folder, name);
        if path.is_dir() {
            path.push("contract.toml");
        }
        // This reads one of the contract's scripts, or the contract itself if `file` is `None`. In
        // a bundled contract, the contract itself is the first file.
        let read = |file: Option<&str>| match bundled {
            Some((_, files)) => {
                let (name, text) = files
                    .iter()
                    .find(|(known, _)| file.is_none_or(|it| it == *known))
                    .expect("the bundled contract includes this file");
                Ok(Source::new(name, text, folder.to_owned()))
            }
            None if !path.is_file() => Err(location
                .diagnostic(format!("there is no bundled contract or file named `{name}`"))
                .suggest(name, BUNDLED.map(|(known, _)| known))),
            None => Source::read_toml(
                &file.map_or(path.clone(), |it| path.with_file_name(it)),
                location,
            ),
        };
        let source = read(None)?;
        let mut contract: Self = source.parse()?;
        for script in &mut contract.scripts {
            *script = read(Some(script))?.document.text.clone();
        }
        match why_invalid(&contract).or_else(|| why_unpassable(&contract)) {
            Some(mistake) => Err(mistake.to_diagnostic(&source)),
            None => Ok(contract),
        }
    }

    /// Returns the ids of all checks in running order, starting with the built-in checks.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        [FILES, SYNTAX].into_iter().chain(self.checks.keys().map(String::as_str))
    }

    /// Returns the requirement that the check `id` tests.
    pub fn says(&self, id: &str) -> &str {
        match id {
            FILES => "Every file is there",
            SYNTAX => "Every file has valid syntax",
            _ => self.checks.get(id).map_or("", |check| &check.says),
        }
    }
}
