//! Reads a file that a user wrote, and keeps its text so that errors can point into it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Spanned;
use super::hints::reworded;
use super::secrets::check_no_secrets;
use crate::diagnostic::{Diagnostic, Document, Location};

const MAX_TOML_MIB: u64 = 1;

/// The name, text and folder of a file that the user wrote.
#[derive(Clone)]
pub struct Source {
    pub document: Arc<Document>,
    /// The folder that the file's relative paths are resolved against.
    pub folder: PathBuf,
}

/// A value, and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub location: Location,
}

impl<T> Located<T> {
    /// Wraps a value that has no location: a default, or a value from the command line.
    pub fn unlocated(value: T) -> Self {
        Self { value, location: Location::default() }
    }
}

impl Source {
    /// Reads a file of at most `max_mib` MiB. `named_at` is where its path was written.
    pub fn read_bytes(
        path: &Path,
        max_mib: u64,
        named_at: &Location,
    ) -> Result<Vec<u8>, Diagnostic> {
        let name = path.display();
        let mut bytes = Vec::new();
        let read = File::open(path)
            .and_then(|file| file.take((max_mib << 20) + 1).read_to_end(&mut bytes));
        if read.map_err(|error| named_at.diagnostic(format!("cannot read {name}: {error}")))? as u64
            > max_mib << 20
        {
            return Err(
                named_at.diagnostic(format!("{name} is larger than the limit of {max_mib} MiB"))
            );
        }
        Ok(bytes)
    }

    /// Reads a text file as UTF-8, or in the encoding that its byte-order mark indicates.
    pub fn read(path: &Path, max_mib: u64, named_at: &Location) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let bytes = Self::read_bytes(path, max_mib, named_at)?;
        let unreadable = |error| named_at.diagnostic(format!("cannot read {name}: {error}"));
        let folder = std::path::absolute(path).map_err(unreadable)?.with_file_name("");
        // Only the folder is canonicalized, not the file. If the file is a symbolic link, its
        // relative paths are resolved against the link's folder.
        Self::decode(&name, &bytes, folder.canonicalize().map_err(unreadable)?)
    }

    /// Decodes the contents of a text file in the way that [`Self::read`] does.
    pub fn decode(name: &str, bytes: &[u8], folder: PathBuf) -> Result<Self, Diagnostic> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::new(name, &text, folder);
        match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            Some(at) => Err(source
                .location(at..at)
                .diagnostic("this is not UTF-8 text")
                .fix("save the file as UTF-8")),
            None => Ok(source),
        }
    }

    pub fn read_toml(path: &Path, named_at: &Location) -> Result<Self, Diagnostic> {
        Self::read(path, MAX_TOML_MIB, named_at)
    }

    /// Reads the TOML file that describes a run, whose path was given on the command line.
    pub fn read_named_on_command_line(path: &Path) -> Result<Self, Diagnostic> {
        let nearby = Path::new("tournaments").join(path).with_extension("toml");
        let fix = match nearby.is_file() {
            true => format!("did you mean {}?", nearby.display()),
            false => "`aireversi-tour init` writes files to start from".to_owned(),
        };
        Self::read_toml(path, &Location::default()).map_err(|diagnostic| diagnostic.or_fix(&fix))
    }

    pub fn new(name: &str, text: &str, folder: PathBuf) -> Self {
        Self {
            document: Arc::new(Document { name: name.to_owned(), text: text.to_owned() }),
            folder,
        }
    }

    pub fn location(&self, span: std::ops::Range<usize>) -> Location {
        Location::within(&self.document, span)
    }

    pub fn located<T>(&self, spanned: Spanned<T>) -> Located<T> {
        Located { location: self.location(spanned.span()), value: spanned.into_inner() }
    }

    pub fn located_list<T>(&self, list: Spanned<Vec<Spanned<T>>>) -> Located<Vec<Located<T>>> {
        let Located { value, location } = self.located(list);
        Located { value: value.into_iter().map(|item| self.located(item)).collect(), location }
    }

    /// Parses the file as TOML. Fails if the file's settings contain a secret, such as an API key.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        check_no_secrets(self)?;
        toml::from_str(&self.document.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let line_start = self.document.text[..span.start].rfind('\n').map_or(0, |at| at + 1);
            let line = self.document.text[line_start..].lines().next().unwrap_or("");
            reworded(error.message(), line, &self.location(span))
        })
    }
}

/// Resolves a path that was written in a file in `folder`. It may be relative or start with `~`.
pub fn resolve(folder: &Path, written: &str) -> PathBuf {
    let path = match (Path::new(written).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(written),
    };
    // This drops each `.` component, so that `./bot` and `bot` are saved as the same path.
    path.components().collect()
}
