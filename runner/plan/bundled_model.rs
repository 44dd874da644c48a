//! Unpacks the files of the bundled model, `tiny-vlm`. They are built into the program, but
//! llama-server can load a model only from files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aireversi_tiny_vlm::FILES;
use sha2::{Digest, Sha256};

use crate::diagnostic::Diagnostic;

/// The folder's name contains a hash of the files, so each set of weights gets its own folder. An
/// upgrade therefore cannot overwrite the files that an unfinished run needs.
static FOLDER_NAME: LazyLock<String> = LazyLock::new(|| {
    let hash = FILES.iter().fold(Sha256::new(), |hash, file| hash.chain_update(file.bytes));
    format!("model-{}", hex::encode(&hash.finalize()[..6]))
});

/// Returns the folder that the files are unpacked to, in the user's cache folder.
pub fn folder() -> Result<PathBuf, Diagnostic> {
    let cache = super::cache_folder().ok_or_else(|| {
        Diagnostic::new("there is no home folder to unpack the bundled model to").fix("set HOME")
    })?;
    Ok(cache.join(&*FOLDER_NAME))
}

/// Returns whether a path is one of the files in [`folder`]. Only the names of the file and its
/// folder are compared, so a path that was recorded on another machine matches too.
pub fn is_bundled(path: &Path) -> bool {
    let has_name = FILES.iter().any(|file| path.ends_with(file.name));
    has_name && path.parent().is_some_and(|folder| folder.ends_with(&*FOLDER_NAME))
}

/// Writes each file that is missing or damaged, and returns their folder.
pub fn unpack() -> Result<PathBuf, Diagnostic> {
    let folder = folder()?;
    for file in FILES {
        let path = folder.join(file.name);
        if !std::fs::read(&path).is_ok_and(|bytes| bytes == file.bytes) {
            write(&folder, &path, file.bytes).map_err(|error| {
                Diagnostic::new(format!("cannot unpack {}: {error}", path.display()))
                    .fix("set XDG_CACHE_HOME to a folder that you can write 10 MB to")
            })?;
        }
    }
    Ok(folder)
}

/// Replaces the file in one step, because another run may be loading it.
fn write(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
