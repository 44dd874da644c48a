//! Writes files atomically, so that a writer that is killed leaves no partial file.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Context;

const TEMP_PREFIX: &str = ".draft-";

/// Each write has its own number, so that two threads never share a temporary file.
static WRITES: AtomicU64 = AtomicU64::new(0);

/// Writes a temporary file in the same folder, and renames it to `path`.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let number = WRITES.fetch_add(1, Ordering::Relaxed);
    let temp_path = path.with_file_name(format!("{TEMP_PREFIX}{}-{number}", std::process::id()));
    let write = || {
        // A leftover file with this name might be a symbolic link.
        let _ = fs::remove_file(&temp_path);
        let mut file = File::create_new(&temp_path)?;
        file.write_all(contents.as_ref())?;
        file.sync_all()?;
        fs::rename(&temp_path, path)?;
        // Syncing the folder makes the rename survive a power cut.
        File::open(path.with_file_name("."))?.sync_all()
    };
    write()
        .inspect_err(|_| _ = fs::remove_file(&temp_path))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Returns whether this is the name of a temporary file, which a killed writer may leave behind.
pub fn is_temp_file(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(TEMP_PREFIX.as_bytes())
}
