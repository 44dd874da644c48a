//! The values that an answer may have, such as `[A-H][1-8]`.

use serde::{Deserialize, Serialize};

const MOST_VALUES: usize = 1000;

/// A row of classes, each a range of ASCII letters or digits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(Vec<(char, char)>);

impl Pattern {
    /// Every value, in order.
    pub fn values(&self) -> Vec<String> {
        self.0.iter().fold(vec![String::new()], |starts, &(first, last)| {
            starts
                .iter()
                .flat_map(|start| (first..=last).map(move |next| format!("{start}{next}")))
                .collect()
        })
    }

    /// For the names of squares: the names of the columns, and those of the rows.
    pub(crate) fn axes(&self) -> (Vec<char>, Vec<char>) {
        let axis = |class: usize| {
            self.0.get(class).map_or(Vec::new(), |&(a, z): &(char, char)| (a..=z).collect())
        };
        (axis(0), axis(1))
    }

    /// Its classes with `between` between them, as regular expressions and GBNF both write them.
    pub fn joined(&self, between: &str) -> String {
        self.0
            .iter()
            .map(|(first, last)| format!("[{first}-{last}]"))
            .collect::<Vec<_>>()
            .join(between)
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
        let class = |class: &[u8]| match *class {
            [b'[', first, b'-', last, b']']
                if first <= last && kinds.iter().any(|is| is(&first) && is(&last)) =>
            {
                Some((char::from(first), char::from(last)))
            }
            _ => None,
        };
        let classes: Option<Vec<_>> = text.as_bytes().chunks(5).map(class).collect();
        let classes = classes.filter(|classes| !classes.is_empty());
        let classes = classes
            .ok_or_else(|| format!("{text:?} is not a row of ranges, such as \"[A-H][1-8]\""))?;
        match classes
            .iter()
            .fold(1, |count: usize, &(first, last)| count.saturating_mul((first..=last).count()))
        {
            ..=MOST_VALUES => Ok(Self(classes)),
            _ => Err(format!("{text:?} has more than {MOST_VALUES} values")),
        }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.joined("")
    }
}
