//! The parts that words play in a reply, and the table of the words that play them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) enum Kind {
    /// A value for every field: `D3`, or `1, 4`.
    Value,
    /// The same, with a label on each: `rot = 1, x = 4`.
    Labelled,
    /// A JSON object that has a key for the answer.
    Object,
    /// A value for one field of several.
    Part,
    /// The name of one field of several.
    Key(usize),
    /// A word that is not known, and so may mean anything.
    Word,
    Newline,
    Bullet,
    Stop,
    Question,
    Comma,
    Colon,
    Dash,
    /// Opens an answer: `\boxed`.
    Tag,
    /// Comes before the choice: "I play".
    Choose,
    /// Comes after the choice, in languages that end with the verb.
    Chosen,
    /// A verb with no subject: "play".
    Verb,
    Answer,
    Move,
    /// What a value is the name of: "square".
    Place,
    /// Singles one move out: "best".
    Best,
    My,
    Final,
    Is,
    /// Changes nothing, wherever it is: "the".
    Filler,
    /// Changes nothing next to a value.
    At,
    /// Says whose move it is, which may be the opponent's: "for White".
    Side,
    So,
    But,
    And,
    Or,
    Because,
    /// Starts a remark on a move: "which".
    Link,
    /// Starts a remark on what a move does to other squares: "flipping".
    Flip,
    Not,
    /// Makes the rest of its paragraph a hypothesis.
    Suppose,
    /// Makes the rest of its sentence a hypothesis, an example or another turn.
    If,
    /// Does so for its own clause only: "could", "previous".
    Hedge,
    Opponent,
    /// A side, which may be the model's own or the opponent's.
    Colour,
    Other,
    Better,
    /// Starts a correction.
    Wait,
    /// Says that a move cannot or should not be played.
    Wrong,
}

/// Phrases that the syntax of the table cannot hold.
const UNLISTED: [(&str, Kind); 6] = [
    (",", Kind::Comma),
    ("\n", Kind::Newline),
    ("|", Kind::Word),
    ("}", Kind::Dash),
    ("<|begin_of_box|>", Kind::Tag),
    ("<|end_of_box|>", Kind::Dash),
];

/// Every phrase with its kind. Each start of a phrase is there too, so that a search knows when to stop.
static PHRASES: LazyLock<HashMap<String, Option<Kind>>> = LazyLock::new(|| {
    let mut table = HashMap::new();
    for (phrase, kind) in phrases() {
        for (end, _) in phrase.char_indices() {
            table.entry(phrase[..end].to_owned()).or_insert(None);
        }
        table.insert(phrase, Some(kind));
    }
    table
});

fn phrases() -> Vec<(String, Kind)> {
    let languages: BTreeMap<String, BTreeMap<Kind, String>> =
        toml::from_str(include_str!("cues.toml")).expect("a test reads the table");
    let mut phrases = Vec::from(UNLISTED.map(|(phrase, kind)| (phrase.to_owned(), kind)));
    for (kind, list) in languages.into_values().flatten() {
        phrases.extend(list.split(['|', '\n']).flat_map(expand).map(|phrase| (phrase, kind)));
    }
    phrases
}

fn expand(phrase: &str) -> Vec<String> {
    let Some((start, rest)) = phrase.split_once('{') else { return vec![phrase.to_owned()] };
    let (options, end) = rest.split_once('}').expect("a test reads the table");
    options.split(',').flat_map(|option| expand(&format!("{start}{option}{end}"))).collect()
}

/// Chinese, Japanese and Korean do not count, as their cues have no spaces around them.
pub(super) fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{1100}'
}

pub(super) fn word_len(text: &str) -> usize {
    text.find(|c| !is_letter(c)).unwrap_or(text.len())
}

/// The length and the kind of the longest phrase that starts the text, which is in lower case.
pub(super) fn leading_cue(text: &str) -> Option<(usize, Kind)> {
    let mut longest = None;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let Some(kind) = PHRASES.get(&text[..end]) else { break };
        let is_inside_word = is_letter(c) && text[end..].starts_with(is_letter);
        if let Some(kind) = kind.filter(|_| !is_inside_word) {
            longest = Some((end, kind));
        } else if let Some(&Some(kind)) = PHRASES.get(&format!("{}*", &text[..end])) {
            longest = Some((end + word_len(&text[end..]), kind));
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_phrase_is_in_lower_case_and_of_one_kind() {
        for (phrase, kind) in phrases() {
            assert!(!phrase.is_empty() && phrase == phrase.to_lowercase(), "{phrase:?}");
            assert_eq!(PHRASES[&phrase], Some(kind), "{phrase}");
        }
    }

    #[test]
    fn the_longest_phrase_of_whole_words_wins() {
        assert_eq!(leading_cue("not today"), Some((3, Kind::Not)));
        assert_eq!(leading_cue("not legal"), Some((9, Kind::Wrong)));
        assert_eq!(leading_cue("avoiding it"), Some((8, Kind::Not)));
        assert_eq!(leading_cue("notable"), None);
    }
}
