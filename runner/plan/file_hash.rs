//! Hashes a player's files and folders, so that a change to them can be detected.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

const CHUNK_BYTES: u64 = 1 << 20;

/// The most chunks of a file that are hashed. A larger file, such as a model, is identified by its
/// length and this many evenly spaced chunks.
const MAX_CHUNKS: u64 = 512;

/// Returns the hash of a file's contents. For a folder, only the names of its entries are hashed.
pub(super) fn hash(path: &Path) -> io::Result<String> {
    if !path.is_dir() {
        return hash_prefix(path, path.metadata()?.len());
    }
    let mut hasher = Sha256::new();
    for entry in folder_entries(path)? {
        hasher.update(entry.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.update("/");
    }
    Ok(format!("folder:{}", hex::encode(hasher.finalize())))
}

/// Returns the hash that the file would have if it ended after `length` bytes.
pub(super) fn hash_prefix(path: &Path, length: u64) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut chunk = Vec::new();
    let chunks = length.div_ceil(CHUNK_BYTES);
    for index in 0..chunks.min(MAX_CHUNKS) {
        // For a large file, this spreads the hashed chunks evenly from its first chunk to its last.
        let number =
            if chunks > MAX_CHUNKS { index * (chunks - 1) / (MAX_CHUNKS - 1) } else { index };
        let start = file.seek(SeekFrom::Start(number * CHUNK_BYTES))?;
        chunk.clear();
        (&file).take(CHUNK_BYTES.min(length - start)).read_to_end(&mut chunk)?;
        hasher.update(&chunk);
    }
    let digest = hex::encode(hasher.finalize());
    Ok(if chunks > MAX_CHUNKS { format!("sampled:{length}:{digest}") } else { digest })
}

/// Returns the sorted entries of a folder, except those that are never part of a player: hidden
/// files, Python's caches and run folders (the folders in which the runner saves results).
pub fn folder_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_generated = ["__pycache__", "runs"].contains(&&*name) || is_run_folder(&path);
        entries.extend((!name.starts_with('.') && !is_generated).then_some(path));
    }
    entries.sort();
    Ok(entries)
}

pub fn is_run_folder(path: &Path) -> bool {
    let has = |file: &str| path.join(file).exists();
    has("run.json") && (has("games.jsonl") || has("trials.jsonl"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_small_file_is_hashed_whole_and_the_sample_of_a_huge_one_includes_its_last_byte() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"abc").unwrap();
        assert!(hash(file.path()).unwrap().starts_with("ba7816bf8f01cfea"));
        let ending_in = |byte| {
            let mut file = file.as_file();
            file.seek(SeekFrom::Start(5 << 30)).and_then(|_| file.write_all(&[byte])).unwrap();
        };
        let [one, other] = [1, 2].map(|byte| {
            ending_in(byte);
            hash(file.path()).unwrap()
        });
        assert!(one != other && one.starts_with("sampled:5368709121:"));
    }
}
