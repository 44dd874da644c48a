//! Collects the pictures to embed in a report. Each is embedded once, and is recompressed because
//! the run folder's copy favours speed over size.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;

use crate::record::picture_path;

/// The size limit of a decoded picture, which is more than any picture of a board needs. A corrupt
/// file may claim any size.
const MAX_PIXEL_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Pictures {
    /// The files that have been added but not yet encoded, by file name.
    pending: BTreeMap<String, PathBuf>,
    /// The data URLs, by file name. A file that is missing or is not a picture has no entry.
    urls: BTreeMap<String, String>,
}

impl Pictures {
    pub fn add(&mut self, folder: &Path, name: &str) {
        let path = picture_path(folder, name).filter(|_| !self.urls.contains_key(name));
        self.pending.extend(path.map(|path| (name.to_owned(), path)));
    }

    /// Encodes the newly added pictures, and returns the total size of all data URLs in bytes.
    pub fn pack(&mut self) -> usize {
        let new = std::mem::take(&mut self.pending).into_par_iter().filter_map(|(name, file)| {
            Some((
                name,
                format!(
                    "data:image/png;base64,{}",
                    BASE64_STANDARD.encode(recompressed(&file).ok()?)
                ),
            ))
        });
        self.urls.par_extend(new);
        self.urls.values().map(String::len).sum()
    }

    pub fn into_urls(mut self) -> BTreeMap<String, String> {
        self.pack();
        self.urls
    }
}

/// Re-encodes a PNG file without changing its pixels.
fn recompressed(file: &Path) -> anyhow::Result<Vec<u8>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(file)?)).read_info()?;
    let size = reader.output_buffer_size().filter(|&size| size <= MAX_PIXEL_BYTES);
    let mut pixels = vec![0; size.context("it is too large")?];
    let mut packed = Vec::new();
    let frame = reader.next_frame(&mut pixels)?;
    let mut encoder = png::Encoder::new(&mut packed, frame.width, frame.height);
    encoder.set_color(frame.color_type);
    if let Some(palette) = reader.info().palette.clone() {
        encoder.set_palette(palette);
    }
    encoder.set_filter(png::Filter::NoFilter);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(packed)
}
