//! Defines the kinds of token in a model's reply, and looks up cues. A *cue* is a word or phrase
//! that shows what a sentence says about a move, such as "I play" or "not". `cues.toml` lists the
//! cues of each kind. The *schema* lists the fields of an answer: a square at Reversi, or a
//! rotation and a column at Tetris.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) enum Kind {
    /// A complete answer, with a value for every field of the schema: `D3`, or `1, 4`.
    Value,
    /// A complete answer in which each value has a label: `rot = 1, x = 4`.
    Labelled,
    /// A JSON object that has a key for the answer.
    Object,
    /// The value of a single field, if the schema has several fields.
    Part,
    /// The name of a single field, if the schema has several fields. It holds the field's index.
    Key(usize),
    /// An unknown word, which may mean anything.
    Word,
    Newline,
    Bullet,
    /// The end of a sentence, such as a full stop.
    Stop,
    /// A question mark.
    Question,
    Comma,
    Colon,
    /// A dash, a round bracket, or markup that closes an answer.
    Dash,
    /// Markup that opens an answer: `\boxed`.
    Tag,
    /// A phrase that comes before the choice: "I play".
    Choose,
    /// A phrase that comes after the choice, in languages that put the verb last.
    Chosen,
    /// A verb with no subject: "play".
    Verb,
    /// A noun for the answer: "answer", "decision".
    Answer,
    /// A noun for a move: "move", "option". A move itself, such as `D3`, is a `Value`.
    Move,
    /// A noun for the thing that a value names: "square".
    Place,
    /// A word that singles out one move: "best".
    Best,
    My,
    Final,
    Is,
    /// A word that can be ignored anywhere: "the".
    Filler,
    /// A word that can be ignored next to a value: "at".
    At,
    /// A phrase that says whose move it is, which may be the opponent's: "for White".
    Side,
    So,
    But,
    And,
    Or,
    Because,
    /// A word that starts a remark about a move: "which".
    Link,
    /// A word that starts a remark about a move's effect on other squares: "flipping".
    Flip,
    Not,
    /// A word that makes the rest of its paragraph hypothetical.
    Suppose,
    /// A word that makes the rest of its sentence a hypothesis, an example or a remark about
    /// another turn: "if", "for instance", "next time".
    If,
    /// Like `If`, but it affects only its own clause: "could", "previous".
    Hedge,
    Opponent,
    /// The name of a side, such as "White", which may be the model's own side or the opponent's.
    Colour,
    /// A word for moves besides the chosen one: "another", "the rest".
    Other,
    /// A word that prefers one move to another: "stronger", "instead".
    Better,
    /// A word that starts a correction: "wait", "actually".
    Wait,
    /// A phrase that says that a move cannot or should not be played.
    Wrong,
}

/// The phrases that cannot be written in the syntax of `cues.toml`.
const UNLISTED: [(&str, Kind); 6] = [
    (",", Kind::Comma),
    ("\n", Kind::Newline),
    ("|", Kind::Word),
    ("}", Kind::Dash),
    ("<|begin_of_box|>", Kind::Tag),
    ("<|end_of_box|>", Kind::Dash),
];

/// Maps every phrase to its kind. A prefix of a phrase that is not itself a phrase maps to `None`,
/// so that a lookup knows when to stop.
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

/// Expands the alternatives in braces, so that `{a,b}c` gives `ac` and `bc`.
fn expand(phrase: &str) -> Vec<String> {
    let Some((start, rest)) = phrase.split_once('{') else { return vec![phrase.to_owned()] };
    let (options, end) = rest.split_once('}').expect("a test reads the table");
    options.split(',').flat_map(|option| expand(&format!("{start}{option}{end}"))).collect()
}

/// Returns whether `c` is part of a space-delimited word. Chinese, Japanese and Korean characters
/// are not, because their cues have no spaces around them.
pub(super) fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{1100}'
}

pub(super) fn word_len(text: &str) -> usize {
    text.find(|c| !is_letter(c)).unwrap_or(text.len())
}

/// Returns the length and kind of the longest phrase at the start of `text`, which must be in lower
/// case.
pub(super) fn leading_cue(text: &str) -> Option<(usize, Kind)> {
    let mut longest = None;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let Some(kind) = PHRASES.get(&text[..end]) else { break };
        let is_inside_word = is_letter(c) && text[end..].starts_with(is_letter);
        if let Some(kind) = kind.filter(|_| !is_inside_word) {
            longest = Some((end, kind));
        } else if let Some(&Some(kind)) = PHRASES.get(&format!("{}*", &text[..end])) {
            // A phrase that is listed with a final `*` matches any ending of its last word.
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
