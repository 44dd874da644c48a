//! A duration in human-readable form.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);
const EXAMPLES: &str = r#"a time with its unit, such as "100ms", "1.5s" or "2m 30s""#;

/// A time with its unit, such as `100ms` or `2m 30s`. It must be a whole number of milliseconds,
/// because the protocol cannot send anything finer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String", extend("pattern" = "[0-9].*[A-Za-z]"))]
pub struct HumanDuration(pub Duration);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ParseDurationError {
    #[error("{0:?} is not {EXAMPLES}")]
    Invalid(String),
    #[error("{0:?} is longer than a year")]
    TooLong(String),
    #[error("{0:?} is not a whole number of milliseconds")]
    TooPrecise(String),
}

impl FromStr for HumanDuration {
    type Err = ParseDurationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.trim().to_lowercase().parse::<Span>();
        let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match signed.ok().and_then(|signed| Duration::try_from(signed).ok()) {
            None => Err(ParseDurationError::Invalid(text.to_owned())),
            Some(time) if time > MAX_DURATION => Err(ParseDurationError::TooLong(text.to_owned())),
            Some(time) if !time.subsec_nanos().is_multiple_of(1_000_000) => {
                Err(ParseDurationError::TooPrecise(text.to_owned()))
            }
            Some(time) => Ok(Self(time)),
        }
    }
}

impl fmt::Display for HumanDuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", jiff::SignedDuration::from_millis(self.0.as_millis() as i64))
    }
}

impl Serialize for HumanDuration {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for HumanDuration {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = HumanDuration;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(EXAMPLES)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<HumanDuration, E> {
                text.parse().map_err(E::custom)
            }
        }
        from.deserialize_str(Text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_as_written_and_round_trip() {
        for (text, ms) in [
            ("100ms", 100),
            ("1.5s", 1500),
            ("2m 30s", 150_000),
            (" 1 S", 1000),
            ("1d", 86_400_000),
            ("0s", 0),
        ] {
            let time: HumanDuration = text.parse().unwrap();
            assert_eq!(time.0.as_millis(), ms, "{text}");
            assert_eq!(time.to_string().parse(), Ok(time));
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "100", "-1s", "0.5ms", "400d", "1mo", "fast"] {
            assert!(text.parse::<HumanDuration>().is_err(), "{text}");
        }
    }
}
