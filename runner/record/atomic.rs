//! Files that appear whole or not at all, however the writer ends.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Context;

const DRAFT: &str = ".draft-";

pub fn write_atomically(path: &Path, text: &str) -> anyhow::Result<()> {
    let draft = path.with_file_name(format!("{DRAFT}{}", std::process::id()));
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        File::open(path.with_file_name("."))?.sync_all()
    };
    write()
        .inspect_err(|_| _ = fs::remove_file(&draft))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Whether a file of this name was left by a writer that was killed.
pub fn is_draft(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(DRAFT.as_bytes())
}
