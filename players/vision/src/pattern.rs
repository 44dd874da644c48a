//! Describes the values that one field of a model's answer may have. A pattern is either a set of
//! names, written like `[A-H][1-8]`, or a range of numbers, written like `0-9`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Pattern {
    /// One range of ASCII letters or digits for each character of the name. For example,
    /// `[A-H][1-8]` has two ranges, and matches `D3`.
    Name(Vec<RangeInclusive<char>>),
    Number(RangeInclusive<u16>),
}

impl Pattern {
    /// Returns every value, in order.
    pub fn values(&self) -> Vec<String> {
        match self {
            Self::Name(classes) => classes.iter().fold(vec![String::new()], |starts, class| {
                let longer = |start| class.clone().map(move |next| format!("{start}{next}"));
                starts.iter().flat_map(longer).collect()
            }),
            Self::Number(numbers) => numbers.clone().map(|number| number.to_string()).collect(),
        }
    }

    /// Returns every value as JSON: a string for a name, and an integer for a number.
    pub(crate) fn json_values(&self) -> Vec<Value> {
        match self {
            Self::Name(_) => self.values().into_iter().map(Value::from).collect(),
            Self::Number(numbers) => numbers.clone().map(Value::from).collect(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Name(classes) => {
                classes.iter().map(|it| it.clone().count()).fold(1, usize::saturating_mul)
            }
            Self::Number(numbers) => numbers.clone().count(),
        }
    }

    /// Parses the value at the start of the text, ignoring case. Returns the number of bytes that
    /// were read, and the value.
    ///
    /// A number is always read completely, even if it is out of range, so that -1, 4.5 and 40 are
    /// never read as 1 or 4.
    pub(crate) fn leading_value(&self, text: &str) -> Option<(usize, String)> {
        let mut rest = text;
        let mut value = String::new();
        match self {
            Self::Name(classes) => {
                for class in classes {
                    if !value.is_empty() {
                        // Up to two separators may stand between the characters, as in `D-3`.
                        let gap = rest.bytes().take(2).take_while(|it| b" ,-<>".contains(it));
                        rest = &rest[gap.count()..];
                    }
                    let fits = |c: &char| {
                        class.contains(&c.to_ascii_lowercase())
                            || class.contains(&c.to_ascii_uppercase())
                    };
                    value.push(rest.chars().next().filter(fits)?);
                    rest = &rest[1..];
                }
                // Some text fits a pattern but is also ordinary English, such as "a 3" or "be". It
                // is not read as a name if another word follows it.
                let is_wordlike = text[..text.len() - rest.len()].contains(' ')
                    || (value == "a" || value.len() > 1) && value.chars().all(char::is_alphabetic);
                let next = rest.strip_prefix([' ', '-']).unwrap_or_default();
                if is_wordlike && next.starts_with(char::is_alphanumeric) {
                    return None;
                }
            }
            Self::Number(_) => {
                rest = after_digits(rest.strip_prefix('-').unwrap_or(rest))?;
                rest = rest.strip_prefix('.').and_then(after_digits).unwrap_or(rest);
                value.push_str(&text[..text.len() - rest.len()]);
            }
        }
        let is_complete = !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        is_complete.then_some((text.len() - rest.len(), value))
    }

    /// Returns the GBNF (the grammar format of llama.cpp) that matches the pattern's JSON values.
    pub(crate) fn grammar(&self) -> String {
        match self {
            Self::Name(classes) => format!(r#""\"" {} "\"""#, written(classes).join(" ")),
            Self::Number(_) => format!("\"{}\"", self.values().join("\" | \"")),
        }
    }
}

fn written(classes: &[RangeInclusive<char>]) -> Vec<String> {
    classes.iter().map(|class| format!("[{}-{}]", class.start(), class.end())).collect()
}

/// Returns the text after the leading digits, or `None` if it does not start with a digit.
fn after_digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (rest.len() < text.len()).then_some(rest)
}

#[derive(Debug, thiserror::Error)]
#[error(r#"{0:?} is not a range of numbers, such as "0-9", or of names, such as "[A-H][1-8]""#)]
pub struct ParsePatternError(String);

impl FromStr for Pattern {
    type Err = ParsePatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('-')
            .and_then(|(low, high)| Some(low.parse().ok()?..=high.parse().ok()?));
        let kinds = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
        let class = |class: &[u8]| match *class {
            [b'[', first, b'-', last, b']']
                if first <= last && kinds.iter().any(|is| is(&first) && is(&last)) =>
            {
                Some(char::from(first)..=char::from(last))
            }
            _ => None,
        };
        // Each character class, such as `[A-H]`, is five bytes long.
        let classes = text.as_bytes().chunks(5).map(class).collect::<Option<Vec<_>>>();
        let name = classes.filter(|classes| !classes.is_empty()).map(Self::Name);
        numbers
            .filter(|numbers| !numbers.is_empty())
            .map(Self::Number)
            .or(name)
            .ok_or_else(|| ParsePatternError(text.to_owned()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(classes) => f.write_str(&written(classes).concat()),
            Self::Number(numbers) => write!(f, "{}-{}", numbers.start(), numbers.end()),
        }
    }
}
