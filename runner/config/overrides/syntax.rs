//! Parses the text in the brackets of `NAME[key=value,key=value]`.
//!
//! The text is not TOML, because words need no quotes, and because a value such as `1.10` or `007`
//! must reach the player as it was typed.

use std::ops::Range;

use toml::Value;

/// Only this many bytes of a text are searched for the end of the name. No path is longer.
const MAX_PATH_BYTES: usize = 4096;

const QUOTES: [char; 2] = ['"', '\''];
const QUOTE_IT: &str = r#"put a value that has `,`, `[` or `]` in quotes, as in key="a,b""#;

#[derive(Debug, PartialEq)]
pub struct Setting<'a> {
    pub key: &'a str,
    /// A string, or an array of strings.
    pub value: Value,
    /// The bytes of `key=value` in the whole text.
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub cause: String,
    pub fix: &'static str,
    pub span: Range<usize>,
}

/// Returns the index of the `[` that starts the settings, or `None` if the whole text is a name.
/// `exists` says whether a player or a file has a given name.
///
/// A name may have brackets of its own, so the longest name that exists is preferred. A model is
/// not known to exist, so its settings start at the first `[key=`. That leaves alone the brackets
/// of an IPv6 address, and those of a model such as `claude[1m]`.
pub fn settings_start(text: &str, exists: impl Fn(&str) -> bool) -> Option<usize> {
    let searched = &text[..text.floor_char_boundary(MAX_PATH_BYTES)];
    let brackets = || searched.match_indices('[').map(|(at, _)| at).filter(|&at| at > 0);
    if brackets().next().is_none() || exists(text) {
        return None;
    }
    let starts_with_key = |&at: &usize| {
        let mut parser = Parser { text: searched, at: at + 1 };
        !parser.until(['=', ',', '[', ']']).is_empty() && parser.eat('=')
    };
    brackets()
        .rfind(|at| (text.ends_with(']') || starts_with_key(at)) && exists(&text[..*at]))
        .or_else(|| brackets().find(starts_with_key))
}

/// Parses the settings from the `[` at index `start` to the end of the text.
pub fn parse(text: &str, start: usize) -> Result<Vec<Setting<'_>>, SyntaxError> {
    let mut parser = Parser { text, at: start + 1 };
    let settings = parser.separated(Parser::setting)?;
    if parser.at < text.len() {
        return Err(SyntaxError {
            cause: "there is more text after the `]` that ends the settings".to_owned(),
            fix: "write all the settings in one pair of brackets, as in bot[depth=3,book=false]",
            span: parser.at..text.len(),
        });
    }
    Ok(settings)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    /// Parses items with commas between them, and the `]` that follows the last one.
    fn separated<T>(
        &mut self,
        item: fn(&mut Self) -> Result<T, SyntaxError>,
    ) -> Result<Vec<T>, SyntaxError> {
        let mut items = vec![item(self)?];
        while self.eat(',') {
            items.push(item(self)?);
        }
        match self.eat(']') {
            true => Ok(items),
            false if self.at == self.text.len() => Err(self.error(
                self.at,
                "a `[` is not closed",
                "add `]`; in a shell, put the whole player in quotes, as in 'bot[depth=3]'",
            )),
            false => Err(self.error(self.at, "expected `,` or `]` after the value", QUOTE_IT)),
        }
    }

    fn setting(&mut self) -> Result<Setting<'a>, SyntaxError> {
        self.skip_spaces();
        let start = self.at;
        let key = self.until(['=', ',', '[', ']']);
        if key.is_empty() {
            let fix = "write each setting as key=value, as in bot[depth=3]";
            return Err(self.error(start, "the name of a setting is missing", fix));
        } else if !self.eat('=') {
            let fix = "write each setting as key=value, and a list as key=[one,two]";
            return Err(self.error(start, format!("`{key}` has no value"), fix));
        }
        let value = match self.eat('[') {
            true if self.eat(']') => Value::Array(Vec::new()),
            true => Value::Array(self.separated(Self::word)?),
            false => self.word()?,
        };
        Ok(Setting { key, value, span: start..self.at })
    }

    /// Parses text in quotes, or else the text up to the next comma or bracket.
    fn word(&mut self) -> Result<Value, SyntaxError> {
        self.skip_spaces();
        let start = self.at;
        let Some(quote) = QUOTES.into_iter().find(|&quote| self.eat(quote)) else {
            return match self.until([',', '[', ']']) {
                "" if self.rest().starts_with('[') => {
                    Err(self.error(start, "a list cannot hold another list", QUOTE_IT))
                }
                "" => {
                    Err(self.error(start, "a value is missing", r#"give one, or "" for no text"#))
                }
                word => Ok(word.into()),
            };
        };
        let Some((quoted, _)) = self.rest().split_once(quote) else {
            return Err(self.error(start, "a quote is not closed", "add the closing quote"));
        };
        self.at += quoted.len() + 1;
        Ok(quoted.into())
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_spaces(&mut self) {
        self.at = self.text.len() - self.rest().trim_start().len();
    }

    /// Skips any spaces, and then `wanted` if it comes next. Returns whether it did.
    fn eat(&mut self, wanted: char) -> bool {
        self.skip_spaces();
        let is_next = self.rest().starts_with(wanted);
        self.at += if is_next { wanted.len_utf8() } else { 0 };
        is_next
    }

    /// Advances to the first of `ends`, and returns the text before it without surrounding spaces.
    fn until<const N: usize>(&mut self, ends: [char; N]) -> &'a str {
        let taken = self.rest().split(ends).next().unwrap_or_default();
        self.at += taken.len();
        taken.trim()
    }

    fn error(&self, start: usize, cause: impl Into<String>, fix: &'static str) -> SyntaxError {
        SyntaxError { cause: cause.into(), fix, span: start..self.at }
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    #[test]
    fn brackets_that_belong_to_the_name_stay_in_it() {
        let exists = |name: &str| ["bot", "./b[1]", "./b[a=1]", "./d[a=1]/b"].contains(&name);
        for (name, settings) in [
            ("bot", "[a=[1,2]]"),
            ("bot", "[a]"),
            ("bot", "[a=1"),
            ("bot[1].py", ""),
            ("./b[1]", ""),
            ("./b[1]", "[a=2]"),
            ("./b[a=1]", ""),
            ("./b[a=1]", "[a=2]"),
            ("./d[a=1]/b", "[a=2]"),
            ("http://[::1]", ""),
            ("http://[::1]", "[a=[b=c]]"),
            ("http://[::1]:80/v1?a[b]=c#m", "[a=1]"),
            ("anthropic/claude[1m]", ""),
            ("anthropic/claude[1m]", "[ a = 1 ]"),
            ("[a=1]", ""),
        ] {
            let start = settings_start(&format!("{name}{settings}"), exists);
            assert_eq!(start, (!settings.is_empty()).then_some(name.len()), "{name}{settings}");
        }
    }

    #[test]
    fn random_settings_are_read_back_as_they_were_written() {
        let mut rng = Rng::new(1, "settings");
        let bare = ["007", "1.10", "true", "a b", "x=y", "it's", "a/b.c", "黒", "-1e3"];
        let quoted = ["", " ", "a,b", "[1]", "]", "1.0"];
        let word = |rng: &mut Rng| match (rng.pick(&bare), rng.pick(&quoted), rng.below(4)) {
            (_, Some(&text), index @ 0..2) => (format!("{0}{text}{0}", QUOTES[index]), text.into()),
            (text, ..) => (text.unwrap().to_string(), Value::from(*text.unwrap())),
        };
        for _ in 0..2000 {
            let space = [" ", ""][rng.below(2)];
            let comma = format!("{space},{space}");
            let (texts, values): (Vec<_>, Vec<_>) = (0..=rng.below(3))
                .map(|_| {
                    let (items, values): (Vec<_>, Vec<_>) =
                        (0..rng.below(3)).map(|_| word(&mut rng)).unzip();
                    let list = (format!("[{space}{}]", items.join(&comma)), Value::Array(values));
                    let (text, value) = if rng.below(3) == 0 { list } else { word(&mut rng) };
                    (format!("a.b{space}={space}{text}"), ("a.b", value))
                })
                .unzip();
            let text = format!("bot[{space}{}{space}]", texts.join(&comma));
            let settings = parse(&text, 3).unwrap();
            assert!(settings.iter().map(|it| text[it.span.clone()].trim()).eq(&texts), "{text}");
            assert!(settings.into_iter().map(|it| (it.key, it.value)).eq(values), "{text}");
        }
    }

    #[test]
    fn any_text_gives_settings_or_an_error_that_points_into_it() {
        let mut rng = Rng::new(1, "noise");
        let pieces = ["[", "]", ",", "=", "\"", "'", " ", "\u{3000}", "é", "a", "a=", "1]"];
        let mut parsed = 0;
        for round in 0..20_000 {
            let noise = (0..round % 7).map(|_| *rng.pick(&pieces).unwrap());
            let text = format!("b[{}", String::from_iter(noise));
            let Some(start) = settings_start(&text, |name| name == "b") else { continue };
            match parse(&text, start) {
                Ok(_) => parsed += 1,
                Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
            }
        }
        assert!(parsed > 20, "{parsed}");
    }
}
