//! What exactly plays under a name, so that one run never mixes two versions of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Entrant, Program};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sha256: BTreeMap<PathBuf, String>,
}

impl Fingerprint {
    pub fn add(&mut self, file: &Path) -> io::Result<()> {
        self.sha256.insert(file.to_owned(), hash(file)?);
        Ok(())
    }
}

impl Entrant {
    /// Says how the player differs from its fingerprint. Files that were last written before
    /// `checked` are taken on trust.
    pub fn change(&self, checked: Option<SystemTime>) -> Option<String> {
        if let Program::Builtin(builtin) = self.program
            && builtin.revision() != self.fingerprint.revision
        {
            return Some("it plays differently in this version of aireversi-tour".to_owned());
        }
        self.fingerprint.sha256.iter().find_map(|(file, expected)| {
            let written = file.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|written| Some(written) < checked) {
                return None;
            }
            match hash(file) {
                Ok(found) if found == *expected => None,
                Ok(_) => Some(format!("{} has changed", file.display())),
                Err(error) => Some(format!("{} cannot be read: {error}", file.display())),
            }
        })
    }
}

fn hash(file: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 20, File::open(file)?);
    let mut hasher = Sha256::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex::encode(hasher.finalize()))
}
