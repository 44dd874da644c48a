//! Rewords the TOML parser's errors for users, and suggests fixes for common mistakes.

use super::FileKind::{Manifest, Probe, Tournament};
use super::manifest::VISION_OPTIONS;
use crate::diagnostic::{Diagnostic, Location};

/// Replacements for serde's terms, such as "field", "sequence" and `u64`.
const PLAIN_WORDS: [(&str, &str); 7] = [
    ("missing field", "missing key"),
    ("expected u32", "expected a whole number, 0 or more"),
    ("expected u64", "expected a whole number, 0 or more"),
    ("expected a sequence", r#"expected a list, such as ["one", "two"]"#),
    ("expected a boolean", "expected true or false"),
    ("expected a map", "expected a table"),
    ("invalid type: sequence", "invalid type: list"),
];

/// Turns a message of the TOML parser into an error for the user. `line` is the text of the line at
/// `location`.
pub fn reworded(message: &str, line: &str, location: &Location) -> Diagnostic {
    // Serde puts names in backticks: first the unknown name, then the names that it expected.
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((wrong, known)) if message.starts_with("unknown field") => {
            unknown_key(wrong, known, location)
        }
        Some((wrong, known)) if message.starts_with("unknown variant") => location
            .diagnostic(format!("unknown value `{wrong}`"))
            .suggest(wrong, known.iter().copied()),
        _ => {
            let diagnostic = location.diagnostic(
                PLAIN_WORDS
                    .iter()
                    .fold(message.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours)),
            );
            match fix_for(message, &line.replace(' ', "")) {
                Some(fix) => diagnostic.fix(fix),
                None => diagnostic,
            }
        }
    }
}

/// Returns the error for the unknown key `wrong`, with a guess at what the user meant.
///
/// `known` lists the keys that are allowed there, which also shows what kind of table it is. For
/// example, only a tournament has `challengers`, only a probe file has `positions`, only a
/// player's manifest has `command`, and only a `[model]` table has `mmproj`.
fn unknown_key(wrong: &str, known: &[&str], location: &Location) -> Diagnostic {
    let diagnostic = location.diagnostic(format!("unknown key `{wrong}`"));
    let in_manifest = known.contains(&"command");
    if known.contains(&"challengers") && Probe.has_key(wrong) {
        diagnostic.fix("it belongs in a probe file, which `aireversi-tour probe` takes")
    } else if known.contains(&"positions") && Tournament.has_key(wrong) {
        diagnostic.fix("it belongs in a tournament file, which `aireversi-tour run` takes")
    } else if wrong == "game" && in_manifest {
        diagnostic.fix(r#"it belongs above the first [table] of a tournament; in a player's manifest, write plays = ["tetris"]"#)
    } else if ["pieces", "cap"].contains(&wrong) {
        diagnostic.fix("did you mean `max_pieces`?")
    } else if known.contains(&"grid_lines") && wrong == "grid" {
        diagnostic.fix("did you mean `grid_lines`?")
    } else if known.contains(&"mmproj") && wrong == "model" {
        diagnostic.fix("use `name` with a `url`, or `file`")
    } else if Tournament.has_key(wrong) || Probe.has_key(wrong) {
        diagnostic.fix("it belongs in a tournament or probe file, above the first [table]")
    } else if Manifest.has_key(wrong) {
        diagnostic.fix("it belongs at the top level of a player's manifest; or in a tournament, under player.NAME")
    } else if wrong == "time" && known.contains(&"increment") {
        diagnostic.fix("use `game` for a whole game's time, or `move`")
    } else if known.contains(&"mmproj") && VISION_OPTIONS.contains(&wrong) {
        diagnostic.fix("it belongs under [options]")
    } else if in_manifest && crate::diagnostic::closest(wrong, known).is_none() {
        diagnostic.fix(format!("a player's own options go under `options`, and a model's under `model`; the keys here are: {}", known.join(", ")))
    } else {
        // `api_key` is never suggested. The parser knows that key only in order to reject it with a
        // better message.
        diagnostic.suggest(wrong, known.iter().copied().filter(|&key| key != "api_key"))
    }
}

/// Suggests a fix for a common mistake in TOML. `line` is the faulty line with its spaces removed.
fn fix_for(message: &str, line: &str) -> Option<&'static str> {
    Some(if line.contains(['“', '”', '‘', '’', '\u{a0}', '\u{3000}', '＝', '，']) {
        "this line has a curly quote, or a wide or no-break character; retype it with plain ASCII characters"
    } else if line.contains("coordinates=true") || line.contains("coordinates=false") {
        r#"coordinates must be "cells", "edges" or "none""#
    } else if line.starts_with("```") {
        "remove the lines of backticks"
    } else if line.starts_with("player=[") {
        "did you mean `players`?"
    } else if line.starts_with("[players.") {
        "a player's table is [player.NAME], without the s"
    } else if message.contains("escape") || message.contains("unicode value") {
        "put text with backslashes in single quotes"
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fix_for_a_misplaced_key_names_the_kind_of_file_that_it_belongs_in() {
        let fix = |wrong| unknown_key(wrong, &["size"], &Location::default());
        for (wrong, words) in [
            ("sprt", "tournament"),
            ("plays", "manifest"),
            ("sandbox", "manifest"),
            ("cwd", "manifest"),
        ] {
            assert!(
                crate::diagnostic::Diagnostics::from(fix(wrong)).to_string().contains(words),
                "{wrong}"
            );
        }
    }
}
