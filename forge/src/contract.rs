//! What is to be written, and how it is checked.

use std::path::Path;

use aireversi_tour::toolkit::{Diagnostic, Located, Source, resolve};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Every contract has these, before its own.
pub const FILES: &str = "files";
pub const SYNTAX: &str = "syntax";

/// Pairs each file's name with its text.
macro_rules! bundled {
    ($name:literal: $($file:literal),*) => {
        ($name, &[$(($file, include_str!(concat!("../contracts/", $name, "/", $file)))),*])
    };
}

const BUNDLED: [(&str, &[(&str, &str)]); 2] = [
    bundled!("reversi-player": "contract.toml"),
    bundled!("tower-defense": "contract.toml", "playing.js", "page.js", "design.js", "rules.js"),
];

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    /// The task, as the models are told it.
    pub brief: String,
    /// Each name with its purpose, in the order of writing.
    pub files: IndexMap<String, String>,
    /// For each category of check, the files that can mend it.
    pub routes: IndexMap<String, Vec<String>>,
    /// The command that makes a player of the files.
    pub player: Option<Vec<String>>,
    /// Each is arguments of the runner.
    #[serde(default)]
    pub commands: IndexMap<String, Vec<String>>,
    /// The checks that act on a page. A file has their names, and a loaded contract their texts.
    #[serde(default)]
    pub scripts: Vec<String>,
    /// By id, in order.
    #[serde(rename = "check")]
    pub checks: IndexMap<String, Check>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// What must hold, as the models are told it.
    pub says: String,
    /// One of the routes.
    pub category: String,
    /// Earlier checks, without which this one would only repeat their failure.
    #[serde(default)]
    pub needs: Vec<String>,
    /// `None` for a check that the scripts define.
    pub expect: Option<Expectation>,
}

/// Of the JSON that a command prints.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    /// One of the commands.
    pub of: String,
    /// A JSON pointer to the value.
    pub at: String,
    /// What the value must be.
    pub is: Option<Value>,
    /// A number that the value must exceed.
    pub above: Option<f64>,
    /// What is wrong otherwise. A JSON pointer in braces stands for its value.
    pub detail: String,
}

impl Contract {
    /// A bundled one by its name, or a file.
    pub fn load(
        Located { value: name, location }: &Located<String>,
        folder: &Path,
    ) -> Result<Self, Diagnostic> {
        let bundled = BUNDLED.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim()));
        let path = resolve(folder, name);
        let read = |file: Option<&str>| match bundled {
            Some((_, files)) => {
                let (name, text) = files
                    .iter()
                    .find(|(own, _)| file.is_none_or(|it| it == *own))
                    .expect("it is listed");
                Ok(Source::new(name, text, folder.to_owned()))
            }
            None if !path.is_file() => Err(location
                .diagnostic(format!("there is no contract `{name}`, and no such file"))
                .among(name, BUNDLED.map(|(own, _)| own))),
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
        match contract.flaw() {
            Some(flaw) => Err(Diagnostic::new(format!("in {}, {flaw}", source.document.name))),
            None => Ok(contract),
        }
    }

    /// Of every check, in order.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        [FILES, SYNTAX].into_iter().chain(self.checks.keys().map(String::as_str))
    }

    pub fn says(&self, id: &str) -> &str {
        match id {
            FILES => "Every file is there",
            SYNTAX => "Every file has valid syntax",
            _ => self.checks.get(id).map_or("", |check| &check.says),
        }
    }

    pub fn flaw(&self) -> Option<String> {
        let is_plain = |name: &&String| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            name.contains('.') && !name.starts_with(['.', '-']) && name.chars().all(is_allowed)
        };
        if self.files.is_empty() || self.routes.values().any(Vec::is_empty) {
            return Some("[files] and each of [routes] must name a file".to_owned());
        } else if let Some(name) = self.files.keys().find(|name| !is_plain(name)) {
            return Some(format!("`{name}` is no plain name of a file, such as bot.py"));
        } else if let Some(name) =
            self.routes.values().flatten().find(|it| !self.files.contains_key(*it))
        {
            return Some(format!("[routes] names {name}, which is not in [files]"));
        }
        self.checks.iter().enumerate().find_map(|(index, (id, check))| {
            let earlier = || self.ids().take(index + 2);
            let flaw = match &check.expect {
                _ if earlier().any(|other| other == id) => "has the id of a built-in one",
                _ if !self.routes.contains_key(&check.category) => {
                    "has a category that is not in [routes]"
                }
                _ if check.needs.iter().any(|it| earlier().all(|other| other != it)) => {
                    "needs one that does not come before it"
                }
                None if self.scripts.is_empty() => "has no `expect`, and there are no `scripts`",
                Some(it) if !self.commands.contains_key(&it.of) || self.player.is_none() => {
                    "needs its command in [commands], and a `player`"
                }
                Some(it) if it.is.is_some() == it.above.is_some() => {
                    "must expect one of `is` and `above`"
                }
                _ => return None,
            };
            Some(format!("the check `{id}` {flaw}"))
        })
    }
}
