//! Hashes a player's files and folders, so that a change to them can be detected.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::process::FileStamp;

const CHUNK_BYTES: u64 = 1 << 20;

/// A file with more chunks than this, such as a model, is large. Its hash has the form
/// `sampled:LENGTH:SAMPLE:WHOLE`. `SAMPLE` is the digest of this many evenly spaced chunks, and
/// `WHOLE` is the digest of the whole file. Older versions saved hashes without `:WHOLE`, so the
/// sample is needed to compare with those.
const SAMPLE_CHUNKS: u64 = 512;

/// Returns the hash of a file's contents. For a folder, only the names of its entries are hashed.
pub(super) fn hash(path: &Path) -> io::Result<String> {
    if !path.is_dir() {
        return hash_file(path, super::cache_folder().map(|it| it.join("hashes")).as_deref());
    }
    let mut hasher = Sha256::new();
    for entry in folder_entries(path)? {
        hasher.update(entry.file_name().unwrap_or_default().as_encoded_bytes());
        hasher.update("/");
    }
    Ok(format!("folder:{}", hex::encode(hasher.finalize())))
}

/// Returns whether two hashes are of the same contents. If one is a large file's hash in the older
/// form, without `:WHOLE`, only the lengths and the samples are compared.
pub(super) fn hashes_agree(one: &str, other: &str) -> bool {
    let extends =
        |long: &str, short| long.strip_prefix(short).is_some_and(|it| it.starts_with(':'));
    one == other || extends(one, other) || extends(other, one)
}

/// A large file takes many seconds to read, so its hash is kept in `cache` until the file changes.
fn hash_file(path: &Path, cache: Option<&Path>) -> io::Result<String> {
    let stamp = FileStamp::of(path)?;
    let Some(cache) = cache.filter(|_| stamp.size() > SAMPLE_CHUNKS * CHUNK_BYTES) else {
        return hash_prefix(path, stamp.size());
    };
    let entry = cache.join(hex::encode(Sha256::digest(format!("{} {stamp:?}", path.display()))));
    // The line break shows that the entry was written completely.
    if let Some(hash) = fs::read_to_string(&entry).unwrap_or_default().strip_suffix('\n') {
        return Ok(hash.to_owned());
    }
    tracing::info!("hashing {}, which is needed only once", path.display());
    let hash = hash_prefix(path, stamp.size())?;
    // If the cache cannot be written, the file is only read again next time.
    let _ = fs::create_dir_all(cache).and_then(|()| fs::write(entry, format!("{hash}\n")));
    Ok(hash)
}

/// Returns the hash that the file would have if it ended after `length` bytes.
pub(super) fn hash_prefix(path: &Path, length: u64) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut digest_of = |numbers: &mut dyn Iterator<Item = u64>| {
        let mut hasher = Sha256::new();
        let mut chunk = Vec::new();
        for number in numbers {
            let start = file.seek(SeekFrom::Start(number * CHUNK_BYTES))?;
            chunk.clear();
            (&file).take(CHUNK_BYTES.min(length - start)).read_to_end(&mut chunk)?;
            hasher.update(&chunk);
        }
        io::Result::Ok(hex::encode(hasher.finalize()))
    };
    let chunks = length.div_ceil(CHUNK_BYTES);
    let whole = digest_of(&mut (0..chunks))?;
    if chunks <= SAMPLE_CHUNKS {
        return Ok(whole);
    }
    let mut spread = (0..SAMPLE_CHUNKS).map(|index| index * (chunks - 1) / (SAMPLE_CHUNKS - 1));
    Ok(format!("sampled:{length}:{}:{whole}", digest_of(&mut spread)?))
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
    fn a_small_file_has_its_sha256() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"abc").unwrap();
        assert!(hash(file.path()).unwrap().starts_with("ba7816bf8f01cfea"));
    }

    #[test]
    fn a_patch_between_the_samples_of_a_large_file_changes_its_hash() {
        let cache = tempfile::tempdir().unwrap();
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(513 << 20).unwrap();
        let original = hash_file(file.path(), Some(cache.path())).unwrap();
        assert_eq!(hash_file(file.path(), Some(cache.path())).unwrap(), original);
        file.seek(SeekFrom::Start(511 << 20)).and_then(|_| file.write_all(&[1])).unwrap();
        let patched = hash_file(file.path(), Some(cache.path())).unwrap();
        assert!(!hashes_agree(&original, &patched));
        assert_eq!(cache.path().read_dir().unwrap().count(), 2);
        // An older run folder has only the sample, which is here the digest of 512 MiB of zeros.
        let older =
            "sampled:537919488:9acca8e8c22201155389f65abbf6bc9723edc7384ead80503839f49dcc56d767";
        assert!(hashes_agree(older, &original) && hashes_agree(&patched, older));
    }
}
