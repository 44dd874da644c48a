//! Helpers that the readers of several text formats share.

use std::ops::Range;

use super::board;
use crate::reversi::transcript::{self, is_separator, normalized};

/// The characters that end a line, and with it a comment.
pub const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// The characters that start a comment.
pub const COMMENT_STARTS: [char; 3] = ['#', '%', '＃'];

/// Returns whether `letter` is a space, or a byte-order mark from files that were concatenated.
pub fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// Returns the trimmed lines of `text` that are neither empty nor comments.
pub fn content_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(LINE_ENDS)
        .map(|line| line.trim_matches(is_blank))
        .filter(|line| !line.is_empty() && !line.starts_with(COMMENT_STARTS))
}

/// Returns the byte range of `part` in `text`. `part` must be a slice of `text`.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Returns whether `line`, which must be a slice of `text`, is the first line or comes after an
/// empty line or a comment.
pub fn starts_paragraph(text: &str, line: &str) -> bool {
    let before = &text[..span(text, line).start];
    let Some(end) = before.rfind(LINE_ENDS) else { return true };
    let above = match before[end..].starts_with('\n') {
        true => before[..end].strip_suffix('\r').unwrap_or(&before[..end]),
        false => &before[..end],
    };
    above.rsplit(LINE_ENDS).next().is_none_or(|line| content_lines(line).next().is_none())
}

/// Returns the number of moves, such as `f5`, that `text` starts with. Passes are not counted.
pub fn leading_move_count(text: &str) -> usize {
    transcript::moves(&transcript::leading_turns(&normalized(text)).0).len()
}

/// Returns whether `text` starts like a list of moves or a position. The file readers must parse
/// such text or report an error, and never skip it as a title or a note.
pub fn seems_game(text: &str) -> bool {
    leading_move_count(text) >= 2 || board::seems_position(text)
}

/// Returns whether the text after a `;` may be more moves instead of a comment.
pub fn seems_more_moves(comment: &str) -> bool {
    let is_filler = |word: &&str| word.chars().all(|letter| matches!(letter, '0'..='9' | '.'));
    if comment.split(';').any(|cell| leading_move_count(cell) >= 2) {
        return true;
    }
    let comment = normalized(comment);
    let words = comment.split(|letter| is_separator(letter) || letter == ';');
    let words = Vec::from_iter(words.filter(|word| !is_filler(word))).join(" ");
    match leading_move_count(&words) {
        0 => false,
        1 => transcript::parse(&words).is_ok(),
        _ => true,
    }
}

/// Returns whether `word` is a sequence of squares in the numbering of the WTHOR database, in which
/// f5 is 56.
pub fn is_numeric_moves(word: &str) -> bool {
    word.len().is_multiple_of(2) && word.bytes().all(|digit| matches!(digit, b'1'..=b'8'))
}

/// Escapes backslashes and `end` with a backslash, and replaces line ends and other control
/// characters with spaces.
pub fn escaped(name: &str, end: char) -> String {
    name.replace('\\', "\\\\")
        .replace(end, &format!("\\{end}"))
        .replace(|letter: char| letter.is_control() || LINE_ENDS.contains(&letter), " ")
}

/// Returns the unescaped text up to the first unescaped `end`, and the text after that `end`.
pub fn unescaped(text: &str, end: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '\\' => value.push(letters.next()?),
            letter if letter == end => return Some((value, letters.as_str())),
            letter => value.push(letter),
        }
    }
}
