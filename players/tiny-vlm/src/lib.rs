//! The weights of the bundled player `tiny-vlm`, as the two GGUF files that llama-server loads.
//! `docs/tiny-vlm.md` describes the model, and the folder `trainer` makes these files.
//!
//! ```
//! for file in aireversi_tiny_vlm::FILES {
//!     assert!(file.bytes.starts_with(b"GGUF"), "{}", file.name);
//! }
//! ```

/// A file that is built into the program.
#[derive(Clone, Copy)]
pub struct File {
    /// The name of the file, without a folder.
    pub name: &'static str,
    /// Its contents.
    pub bytes: &'static [u8],
}

/// The language model, and the projector that lets it see a picture.
pub static FILES: [File; 2] = [
    File { name: "tiny-vlm.gguf", bytes: include_bytes!("../tiny-vlm.gguf") },
    File { name: "mmproj-tiny-vlm.gguf", bytes: include_bytes!("../mmproj-tiny-vlm.gguf") },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_fit_into_the_ten_megabytes_that_a_crate_may_have() {
        assert!(FILES.iter().map(|file| file.bytes.len()).sum::<usize>() < 9_900_000);
    }
}
