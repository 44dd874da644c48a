//! Generates JSON Schemas for the TOML files that users write. Editors use a schema to complete and
//! describe the keys.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::manifest::Manifest;
use super::probe::ProbeFile;
use super::prompt::PromptFile;
use super::tournament::TournamentFile;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FileKind {
    Tournament,
    Probe,
    Manifest,
    Prompt,
}

impl FileKind {
    /// Returns whether a file of this kind can have this key at its top level.
    pub fn has_key(self, key: &str) -> bool {
        self.schema().get("properties").is_some_and(|keys| keys.get(key).is_some())
    }

    pub fn schema(self) -> Schema {
        match self {
            Self::Tournament => schema_of::<TournamentFile>(),
            Self::Probe => schema_of::<ProbeFile>(),
            Self::Manifest => schema_of::<Manifest>(),
            Self::Prompt => schema_of::<PromptFile>(),
        }
    }
}

/// Returns the schema in draft 7, the version that TOML editors support best.
pub fn schema_of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}
