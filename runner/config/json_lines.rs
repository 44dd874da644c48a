//! Reads a file that has one JSON object on each line, without holding all of it in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Location};

const MAX_LINE_MIB: u64 = 16;
const BUFFER_BYTES: usize = 1 << 18;

pub struct JsonLines {
    name: String,
    reader: BufReader<Box<dyn Read>>,
    /// The number of the line that was read last.
    line_number: u64,
}

impl JsonLines {
    /// `named_at` is where the path was written.
    pub fn open(path: &Path, named_at: &Location) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let unreadable = |error| named_at.diagnostic(format!("cannot read {name}: {error}"));
        Ok(Self::new(&name, File::open(path).map_err(unreadable)?))
    }

    pub fn stdin() -> Self {
        Self::new("standard input", io::stdin())
    }

    /// Reads UTF-8, or the encoding that a byte-order mark indicates.
    pub fn new(name: &str, bytes: impl Read + 'static) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let reader = BufReader::with_capacity(BUFFER_BYTES, Box::new(text) as Box<dyn Read>);
        Self { name: name.to_owned(), reader, line_number: 0 }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn line_number(&self) -> u64 {
        self.line_number
    }

    /// Returns whether [`Self::read`] can return without waiting for more input.
    pub fn has_buffered_line(&self) -> bool {
        self.reader.buffer().trim_ascii_start().contains(&b'\n')
    }

    /// Parses the next line that is not blank. Returns `None` at the end of the input.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Diagnostic> {
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            let read = (&mut self.reader).take(MAX_LINE_MIB << 20).read_until(b'\n', &mut line);
            let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", self.name));
            if read.map_err(unreadable)? == 0 {
                return Ok(None);
            }
            self.line_number += 1;
            if line.len() as u64 == MAX_LINE_MIB << 20 {
                return Err(self.diagnostic(format!("a line may have at most {MAX_LINE_MIB} MiB")));
            }
        }
        let text = str::from_utf8(&line).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| {
            self.diagnostic("this is not UTF-8 text").fix("save the file as UTF-8")
        })?;
        let one_on_each_line =
            "write one whole JSON object on each line, with no commas or brackets around them";
        if !text.trim_start().starts_with('{') {
            return Err(self.diagnostic("this is not a JSON object").fix(one_on_each_line));
        }
        let mut parser = serde_json::Deserializer::from_str(text.trim_end());
        let parsed = serde_path_to_error::deserialize(&mut parser)
            .map_err(|error| (error.path().to_string(), error.into_inner()));
        let parsed = parsed
            .and_then(|value| parser.end().map(|()| value).map_err(|error| (String::new(), error)));
        parsed.map(Some).map_err(|(key, error)| {
            // The parser counts lines within the one line that it was given.
            let cause = error.to_string().replace("at line 1 column", "at column");
            let is_in_key = key.starts_with(char::is_alphanumeric);
            let diagnostic =
                self.diagnostic(if is_in_key { format!("in `{key}`, {cause}") } else { cause });
            match text.get(error.column().saturating_sub(1)..) {
                Some(rest) if rest.starts_with("NaN") => {
                    diagnostic.fix("write null in place of NaN, which JSON does not have")
                }
                _ if error.is_data() => {
                    diagnostic.fix("give this key a value of that kind, or remove it")
                }
                _ => diagnostic.fix(one_on_each_line),
            }
        })
    }

    /// Returns an error about the line that was read last.
    pub fn diagnostic(&self, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("{}, line {}: {cause}", self.name, self.line_number))
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;
    use serde_json::{Value, json};

    use super::*;
    use crate::diagnostic::Diagnostics;

    fn read_all(bytes: Vec<u8>) -> Result<Vec<Value>, String> {
        let mut lines = JsonLines::new("rows", io::Cursor::new(bytes));
        let all = std::iter::from_fn(|| lines.read().transpose()).collect::<Result<_, _>>();
        all.map_err(|error| Diagnostics::from(error).first_cause().to_owned())
    }

    #[test]
    fn rows_are_the_same_in_every_encoding_and_with_any_line_ends() {
        let mut rng = Rng::new(1, "JSON lines");
        for round in 0..300 {
            let rows = Vec::from_iter((0..rng.below(4)).map(|_| json!({ "黒😀": rng.below(99) })));
            let ends = ["\n", "\r\n", " \n\n", "\t\r\n \r\n"];
            let text =
                String::from_iter(rows.iter().map(|it| format!("{it}{}", ends[rng.below(4)])));
            let text = if rng.below(2) == 0 { text.trim_end() } else { &text };
            let marked = format!("\u{feff}{text}");
            let bytes = match round % 3 {
                0 => text.into(),
                1 => marked.into(),
                _ => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            };
            assert_eq!(read_all(bytes), Ok(rows));
        }
    }

    #[test]
    fn an_error_names_its_line_and_its_cause() {
        for (bytes, cause) in [
            (&b"{}\n\n[{}]"[..], "rows, line 3: this is not a JSON object"),
            (b"{\"a\": NaN}", "rows, line 1: in `a`, expected value at column 7"),
            (b"{},\n", "rows, line 1: trailing characters at column 3"),
            (b"{\n}", "rows, line 1: EOF while parsing an object at column 1"),
            (b"{\"\xe9\": 1}", "rows, line 1: this is not UTF-8 text"),
            (&[b' '; 17 << 20], "rows, line 1: a line may have at most 16 MiB"),
        ] {
            assert_eq!(read_all(bytes.to_vec()).unwrap_err(), cause);
        }
    }
}
