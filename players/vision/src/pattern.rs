//! The values that one field of an answer may have: `[A-H][1-8]`, or `0-9`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Pattern {
    /// Strings with one character from each range of ASCII letters or digits.
    Name(Vec<RangeInclusive<char>>),
    Number(RangeInclusive<u16>),
}

impl Pattern {
    /// Every value, in order.
    pub fn values(&self) -> Vec<String> {
        match self {
            Self::Name(classes) => classes.iter().fold(vec![String::new()], |starts, class| {
                let longer = |start| class.clone().map(move |next| format!("{start}{next}"));
                starts.iter().flat_map(longer).collect()
            }),
            Self::Number(numbers) => numbers.clone().map(|number| number.to_string()).collect(),
        }
    }

    /// The same, as an answer has them.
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

    /// A regular expression, in which a name may have `between` between its characters. It takes
    /// any number whole, so that -1, 4.5 and 40 are never read as 1 or 4.
    pub(crate) fn regex(&self, between: &str) -> String {
        match self {
            Self::Name(classes) => {
                let class = |it: &RangeInclusive<char>| format!("[{}-{}]", it.start(), it.end());
                Vec::from_iter(classes.iter().map(class)).join(between)
            }
            Self::Number(_) => r"-?\d+(?:\.\d+)?".to_owned(),
        }
    }

    /// Its JSON values in GBNF.
    pub(crate) fn grammar(&self) -> String {
        match self {
            Self::Name(_) => format!(r#""\"" {} "\"""#, self.regex(" ")),
            Self::Number(_) => format!("\"{}\"", self.values().join("\" | \"")),
        }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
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
        let classes = text.as_bytes().chunks(5).map(class).collect::<Option<Vec<_>>>();
        let name = classes.filter(|classes| !classes.is_empty()).map(Self::Name);
        numbers.filter(|numbers| !numbers.is_empty()).map(Self::Number).or(name).ok_or_else(|| {
            format!(r#"{text:?} is no range of numbers, such as "0-9", or of names, such as "[A-H][1-8]""#)
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(_) => f.write_str(&self.regex("")),
            Self::Number(numbers) => write!(f, "{}-{}", numbers.start(), numbers.end()),
        }
    }
}
