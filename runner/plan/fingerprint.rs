//! Fingerprints identify the exact version of a player, so that a run never mixes two versions.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{PlayerSpec, Program};
use crate::process::FileStamp;

const CHUNK_BYTES: u64 = 1 << 20;

/// The most chunks of a file that are hashed. A larger file, such as a model, is identified by its
/// length and this many evenly spaced chunks.
const MAX_CHUNKS: u64 = 512;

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

/// A cache of file hashes. A hash is computed again only after its file has changed.
#[derive(Default)]
pub struct HashCache(Mutex<HashMap<PathBuf, (FileStamp, String)>>);

impl HashCache {
    fn hash(&self, file: &Path) -> io::Result<String> {
        let stamp = FileStamp::of(file)?;
        let mut known = self.0.lock().unwrap();
        if known.get(file).is_none_or(|(old, _)| *old != stamp) {
            known.insert(file.to_owned(), (stamp, hash(file)?));
        }
        Ok(known[file].1.clone())
    }
}

impl PlayerSpec {
    /// Says how the player differs from its fingerprint, if it does.
    pub fn change(&self, hashes: &HashCache) -> Option<String> {
        if let Program::Builtin(builtin) = self.program
            && builtin.revision() != self.fingerprint.revision
        {
            return Some("it plays differently in this version of aireversi-tour".to_owned());
        }
        self.fingerprint.sha256.iter().find_map(|(file, expected)| match hashes.hash(file) {
            Ok(found) if found == *expected => None,
            Ok(_) => Some(format!("{} has changed", file.display())),
            Err(error) => Some(format!("{} cannot be read: {error}", file.display())),
        })
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut chunk = Vec::new();
    let length = file.metadata()?.len();
    let chunks = length.div_ceil(CHUNK_BYTES);
    for index in 0..chunks.min(MAX_CHUNKS) {
        let number =
            if chunks > MAX_CHUNKS { index * (chunks - 1) / (MAX_CHUNKS - 1) } else { index };
        file.seek(SeekFrom::Start(number * CHUNK_BYTES))?;
        chunk.clear();
        (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        hasher.update(&chunk);
    }
    let digest = hex::encode(hasher.finalize());
    Ok(if chunks > MAX_CHUNKS { format!("sampled:{length}:{digest}") } else { digest })
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_is_replaced_by_an_older_one_is_hashed_again() {
        let folder = tempfile::tempdir().unwrap();
        let [file, rebuilt] = ["bot", "rebuilt"].map(|name| folder.path().join(name));
        std::fs::write(&file, "one").unwrap();
        let hashes = HashCache::default();
        let first = hashes.hash(&file).unwrap();
        std::fs::write(&rebuilt, "two").unwrap();
        File::open(&rebuilt).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        std::fs::rename(rebuilt, &file).unwrap();
        assert_ne!(hashes.hash(&file).unwrap(), first);
    }

    #[test]
    fn a_small_file_is_hashed_whole_and_a_huge_one_to_its_last_byte() {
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
