//! The pictures of a page, each once, and packed tighter than the record has time for.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;

#[derive(Default)]
pub struct Pictures {
    files: Vec<PathBuf>,
    /// For the first so many files. `None` for one that is missing or no picture.
    urls: Vec<Option<String>>,
}

impl Pictures {
    /// Whatever a record names, only a file among its own images is opened.
    pub fn number(&mut self, folder: &Path, image: &str) -> usize {
        let file = folder.join("images").join(Path::new(image).file_name().unwrap_or_default());
        self.files.iter().position(|known| *known == file).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        })
    }

    /// Packs the new ones, and returns the bytes of all.
    pub fn pack(&mut self) -> usize {
        let new = self.files[self.urls.len()..].par_iter().map(|file| {
            Some(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(repacked(file).ok()?)))
        });
        self.urls.par_extend(new);
        self.urls.iter().flatten().map(String::len).sum()
    }

    pub fn into_urls(mut self) -> Vec<Option<String>> {
        self.pack();
        self.urls
    }
}

/// The same pixels.
fn repacked(file: &Path) -> anyhow::Result<Vec<u8>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(file)?)).read_info()?;
    let (mut pixels, mut packed) = (vec![0; reader.output_buffer_size().unwrap_or(0)], Vec::new());
    let frame = reader.next_frame(&mut pixels)?;
    let mut encoder = png::Encoder::new(&mut packed, frame.width, frame.height);
    encoder.set_color(frame.color_type);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(packed)
}
