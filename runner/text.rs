//! Text formatting helpers that many messages share.

mod bilingual;
mod terms;

use std::path::Path;

pub(crate) use bilingual::tr;
pub use bilingual::{Bilingual, Language};
pub use terms::{Noun, term};

/// Escapes control characters (except newline and tab) and bidirectional overrides, so that
/// untrusted text is safe to print in a terminal.
pub fn printable(text: &str) -> String {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && !matches!(c, '\n' | '\t')) || reorders_text(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Truncates the text to at most `bytes` bytes, and appends an ellipsis if anything was cut.
pub fn shortened(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

/// Works like `str::lines`, but is several times as fast on short lines, such as those that are
/// exchanged with a player for each move.
pub fn lines_of(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let Some(end) = memchr::memchr(b'\n', text.as_bytes()) else {
            return Some(std::mem::take(&mut text)).filter(|last| !last.is_empty());
        };
        let line = &text[..end];
        text = &text[end + 1..];
        Some(line.strip_suffix('\r').unwrap_or(line))
    })
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// Returns the text with its first letter in upper case. That letter must be ASCII.
pub fn capitalised(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}

/// Formats a count with its noun, such as "1 game" or "2 games".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Formats a fraction as a percentage. Only exactly 0 gives 0%, and only exactly 1 gives 100%.
pub fn percent(share: f64) -> String {
    let rounded = percentage(share, f64::round);
    format!("{}%", if 0.0 < share && share < 1.0 { rounded.clamp(1.0, 99.9) } else { rounded })
}

/// Converts a fraction to a whole percentage with the function `round`. Above 99% it keeps one
/// decimal, because one mistake in 100 and one in 1,000 are very different results.
pub fn percentage(share: f64, round: fn(f64) -> f64) -> f64 {
    let steps = if share > 0.99 { 10.0 } else { 1.0 };
    round(share * 100.0 * steps) / steps
}

/// Formats a number with its sign and one decimal.
pub fn signed_tenths(value: f64) -> String {
    signed_decimal(value, 1)
}

/// Formats a number with its sign. A number that rounds to zero never has a minus sign.
pub fn signed_decimal(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // Adding 0.0 turns -0.0 into 0.0.
    format!("{:+.decimals$}", (value * scale).round() / scale + 0.0)
}

/// Formats US dollars with cents, and with more digits where a small amount needs them.
pub fn dollars(amount: f64) -> String {
    match format!("${amount:.2}") {
        cents if amount >= 1.0 || amount == 0.0 => cents,
        _ if amount < 0.0001 => "under $0.0001".to_owned(),
        _ => {
            let text = format!("${amount:.4}");
            text.strip_suffix("00").or(text.strip_suffix('0')).unwrap_or(&text).to_owned()
        }
    }
}

/// Works like [`dollars`], for a text in both languages.
pub fn bilingual_dollars(amount: f64) -> Bilingual {
    let text = dollars(amount);
    text.strip_prefix("under ").map_or(Bilingual::verbatim(&text), |it| tr!("{text}", "{it} 未満"))
}

/// Quotes a path so that it can be pasted into a shell.
pub fn shell_quote(path: &Path) -> String {
    let text = printable(&path.to_string_lossy());
    shlex::try_quote(&text).expect("no NUL is printable").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(printable("a\x1b[2J\r\u{9b}\n黒\u{202e}"), "a\\u{1b}[2J\\r\\u{9b}\n黒\\u{202e}");
    }

    #[test]
    fn a_small_amount_is_not_rounded_to_nothing() {
        let expected = ["$0.00", "under $0.0001", "$0.0042", "$0.125", "$0.50", "$12.35"];
        assert_eq!([0.0, 1e-6, 0.0042, 0.125, 0.5, 12.349].map(dollars), expected);
    }

    #[test]
    fn any_path_can_be_quoted() {
        assert_eq!(shell_quote(Path::new("a b")), "'a b'");
        assert!(shell_quote(Path::new("a\0")).contains("u{0}"));
    }

    #[test]
    fn shortening_keeps_whole_characters() {
        assert_eq!((shortened("黒白", 4), shortened("黒白", 6)), ("黒…".into(), "黒白".into()));
    }

    #[test]
    fn lines_are_split_as_the_standard_library_splits_them() {
        let mut rng = aireversi_games::Rng::new(1, "lines");
        for length in (0..2000).map(|round| round % 8) {
            let text = String::from_iter((0..length).map(|_| ['\n', '\r', 'é'][rng.below(3)]));
            assert!(lines_of(&text).eq(text.lines()), "{text:?}");
        }
    }
}
