//! Applies the search-and-replace edits with which a model repairs a program. Edits that are
//! clearly bad, such as those that duplicate code, are refused here so that no time is spent on
//! running the program's checks.

use std::collections::HashSet;

use aireversi_tour::toolkit::shortened;

use crate::replies::{Edit, clean};
use crate::{Files, ReplyError, SMALL_FILE_BYTES};

/// One reply may grow a file by at most this percentage. A small file may grow to
/// `SMALL_FILE_BYTES` plus this percentage.
const MAX_GROWTH_PERCENT: usize = 15;
/// An edit that matches several places is answered with at most this many of them.
const MAX_PLACES_SHOWN: usize = 4;
/// A block of this many consecutive lines counts as duplicated code if it occurs twice in a file.
const MIN_DUPLICATE_LINES: usize = 4;
/// A block with fewer bytes does not count as duplicated code, because lines of closing brackets
/// often repeat.
const MIN_DUPLICATE_BYTES: usize = 120;

/// Returns the files with all edits applied. If any edit is refused, none is applied, and the error
/// is the reason to give to the model.
pub fn apply(files: &Files, edits: &[Edit]) -> Result<Files, ReplyError> {
    let mut patched = files.clone();
    for (Edit { file, search, replace }, number) in edits.iter().zip(1..) {
        let Some(text) = patched.get_mut(file) else {
            return Err(ReplyError::UnknownFile { edit: number, file: shortened(file, 80) });
        };
        // Comparing the first match with the last also finds matches that overlap.
        let at = match (text.find(search), text.rfind(search)) {
            (Some(first), Some(last)) if first == last => first,
            (found, _) => {
                let places = places(text, search);
                let search = shortened(search, 80);
                let file = file.clone();
                return Err(match found {
                    Some(_) => ReplyError::SeveralMatches { edit: number, search, file, places },
                    None => ReplyError::NoMatch { edit: number, search, file },
                });
            }
        };
        text.replace_range(at..at + search.len(), replace);
        *text = clean(text)
            .ok_or_else(|| ReplyError::InvalidEdit { edit: number, file: file.clone() })?;
    }
    for ((name, new), old) in patched.iter().zip(files.values()) {
        let max_bytes = old.len().max(SMALL_FILE_BYTES) * (100 + MAX_GROWTH_PERCENT) / 100;
        if new.len() > max_bytes {
            return Err(ReplyError::GrowsTooMuch {
                file: name.clone(),
                from: old.len(),
                to: new.len(),
                max_bytes,
            });
        } else if count_duplicates(new) > count_duplicates(old) {
            return Err(ReplyError::Duplicates(name.clone()));
        }
    }
    if patched == *files { Err(ReplyError::NoChange) } else { Ok(patched) }
}

/// Lists the first places at which `search` occurs, each with the line before it.
fn places(text: &str, search: &str) -> String {
    let place = |(at, _)| {
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        let before = text[..start].lines().next_back().unwrap_or("");
        format!("\nline {}, after {:?}", text[..start].lines().count() + 1, shortened(before, 100))
    };
    text.match_indices(search).take(MAX_PLACES_SHOWN).map(place).collect()
}

/// Counts the blocks of lines that repeat an earlier block in the same text.
fn count_duplicates(text: &str) -> usize {
    let lines = Vec::from_iter(text.lines().map(str::trim).filter(|it| !it.is_empty()));
    let mut seen = HashSet::new();
    let is_long =
        |run: &&[&str]| run.iter().map(|line| line.len()).sum::<usize>() >= MIN_DUPLICATE_BYTES;
    lines.windows(MIN_DUPLICATE_LINES).filter(is_long).filter(|&run| !seen.insert(run)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edits: &[(&str, &str, &str)]) -> Result<String, String> {
        let edit = |&(file, search, replace): &(&str, &str, &str)| Edit {
            file: file.into(),
            search: search.into(),
            replace: replace.into(),
        };
        let files = Files::from([("a.js".to_owned(), text.to_owned())]);
        apply(&files, &Vec::from_iter(edits.iter().map(edit)))
            .map(|files| files["a.js"].clone())
            .map_err(|error| error.to_string())
    }

    #[test]
    fn an_edit_must_name_a_file_and_match_exactly_once() {
        assert_eq!(
            edited("one two", &[("a.js", "one", "1"), ("a.js", "1 t", "1-t")]).unwrap(),
            "1-two"
        );
        for (edit, why) in [
            (("../a.js", "b", "c"), "not one of the files"),
            (("a.js", "c", "d"), "nowhere"),
            (("a.js", "aa", "c"), "more than once"),
            (("a.js", "", "c"), "more than once"),
            (("a.js", "b", "b"), "changes nothing"),
        ] {
            assert!(edited("aaab", &[edit]).unwrap_err().contains(why), "{edit:?}");
        }
    }

    #[test]
    fn an_ambiguous_search_is_answered_with_its_places() {
        let why =
            edited("if (a)\n  go();\nelse\n  go();\n", &[("a.js", "go()", "stop()")]).unwrap_err();
        assert!(why.ends_with(":\nline 2, after \"if (a)\"\nline 4, after \"else\""), "{why}");
    }

    #[test]
    fn only_a_small_file_may_grow_by_more_than_15_percent() {
        let grown = |size: usize, more: usize| {
            edited(&format!("{:x<size$}", "!"), &[("a.js", "!", &"y".repeat(more + 1))]).is_ok()
        };
        assert_eq!(
            [grown(10_000, 1500), grown(10_000, 1501), grown(100, 4000), grown(100, 5000)],
            [true, false, true, false]
        );
    }

    #[test]
    fn an_edit_that_duplicates_lines_is_refused_even_within_the_growth_limit() {
        let body = String::from_iter(
            (0..4).map(|n| format!("  total += weightOf(items[{n}]) * priceOf(items[{n}]);\n")),
        );
        let text = format!("function sum() {{\n{body}}}\n");
        let copied =
            edited(&text, &[("a.js", "function sum() {\n", &format!("function sum() {{\n{body}"))]);
        assert!(copied.unwrap_err().contains("second copy"));
    }
}
