//! A fingerprint identifies the exact version of a player, mostly by the hashes of its files. It is
//! saved with the run and checked later, so that a run never mixes two versions of a player.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file_hash::{hash, hashes_agree};
use crate::process::is_executable;

/// A file with one of these extensions counts as code, even if it is not executable.
const SCRIPT_EXTENSIONS: [&str; 14] =
    ["py", "pyz", "js", "mjs", "ts", "jar", "rb", "pl", "lua", "sh", "jl", "php", "exe", "dll"];

/// The programs that only run a player's script. They differ between machines and change with
/// system updates, so a change to an interpreter does not count as a change to the player.
const INTERPRETERS: [&str; 12] =
    ["python", "pypy", "sh", "bash", "dash", "zsh", "env", "node", "java", "ruby", "perl", "lua"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The revision number of a player that is built into the runner, and so has no file to hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    /// The hashes of the player's programs, scripts and models, and of the files that its manifest
    /// (the TOML description of the player) lists under `files`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sha256: BTreeMap<PathBuf, String>,
    /// The hashes of the player's data files: the other files and folders that its settings name or
    /// that it opens, such as its weights. A file is removed from this map if the player turns out
    /// to write it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data_sha256: BTreeMap<PathBuf, String>,
    /// The files and folders that the manifest lists under `writes`. The player may change them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<PathBuf>,
}

impl Fingerprint {
    pub fn add(&mut self, file: &Path) -> io::Result<()> {
        self.sha256.insert(file.to_owned(), hash(file)?);
        Ok(())
    }

    /// Adds a data file. A file that cannot be read is left out, because the player cannot read it
    /// either.
    pub fn add_data(&mut self, file: &Path) {
        if !self.is_declared_output(file)
            && !self.sha256.contains_key(file)
            && file.to_str().is_some()
        {
            self.data_sha256.extend(hash(file).map(|hash| (file.to_owned(), hash)));
        }
    }

    /// Returns whether the manifest lists the file, or a folder around it, under `writes`.
    pub fn is_declared_output(&self, file: &Path) -> bool {
        // The manifest may reach the file by another path, such as through `..`.
        let is_really_in = |written: &Path| {
            let real_paths = file.canonicalize().ok().zip(written.canonicalize().ok());
            real_paths.is_some_and(|(file, written)| file.starts_with(written))
        };
        self.written.iter().any(|written| file.starts_with(written) || is_really_in(written))
    }

    /// Replaces this fingerprint's hashes with those of `recorded`, which was saved when the run
    /// began, so that a resumed run checks the same set of files. Does nothing if a file has
    /// different hashes in the two, so that the caller can still detect and report that change.
    pub(super) fn continue_from(&mut self, recorded: &Self) {
        if self.changed_file(recorded).is_none() {
            self.sha256.clone_from(&recorded.sha256);
            self.data_sha256.clone_from(&recorded.data_sha256);
        }
    }

    /// Returns the entries of `sha256` that must not change, which are all except the interpreters.
    pub fn program_files(&self) -> impl Iterator<Item = (&PathBuf, &String)> {
        self.sha256.iter().filter(|(file, _)| !is_interpreter(file))
    }

    /// Returns a file that has different hashes in the two fingerprints. Files that only one of
    /// them lists are ignored, because a log may exist at one time and not at another.
    pub(super) fn changed_file(&self, other: &Self) -> Option<&Path> {
        let differs = |(file, hash): &(&PathBuf, &String)| {
            let others = other.sha256.get(*file).or(other.data_sha256.get(*file));
            others.is_some_and(|others| !hashes_agree(others, hash))
        };
        self.program_files().chain(&self.data_sha256).find(differs).map(|(file, _)| &**file)
    }
}

/// Returns whether the file is an interpreter, such as `/usr/bin/python3.12`.
pub fn is_interpreter(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// Returns whether this is a `.env` file. It holds API keys, which the user may change during a
/// run.
pub fn is_env_file(file: &Path) -> bool {
    file.file_name().unwrap_or_default().to_string_lossy().split('.').skip(1).any(|it| it == "env")
}

/// Returns whether a file is code. Any other file is data, which the player may read or write.
pub fn is_code(file: &Path) -> bool {
    file.is_file()
        && (has_script_extension(file) || (is_executable(file) && starts_like_program(file)))
}

/// Returns whether the file starts like a script, or like a binary of Linux or macOS. Permissions
/// are not enough, because on a Windows drive every file is executable.
fn starts_like_program(file: &Path) -> bool {
    let mut start = [0; 2];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && [b"#!", b"\x7fE", b"\xcf\xfa", b"\xca\xfe"].contains(&&start)
}

fn has_script_extension(file: &Path) -> bool {
    file.extension().is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|known| found == *known))
}
