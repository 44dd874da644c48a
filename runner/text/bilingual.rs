//! Text in both English and Japanese. The terminal and `--json` show the English, and a page shows
//! the language of its reader.

use std::cell::Cell;
use std::fmt;
use std::ops::{Add, AddAssign};

use serde::{Serialize, Serializer};

use super::capitalised;

thread_local! {
    /// The language in which a `Bilingual` is formatted. `Display` takes no argument, and without
    /// this every placeholder of a Japanese sentence would have to ask for Japanese by itself.
    static LANGUAGE: Cell<Language> = const { Cell::new(Language::English) };
}

#[derive(Clone, Copy)]
pub enum Language {
    English,
    Japanese,
}

/// A text that [`tr!`] made. It is displayed and serialized in English, except inside
/// [`Language::scope`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bilingual {
    english: String,
    japanese: String,
}

/// Works like `format!`, but takes an English and a Japanese format string, and returns a
/// [`Bilingual`]. A `Bilingual` in a placeholder takes the language of the sentence around it. The
/// arguments are evaluated once for each language.
macro_rules! tr {
    ($english:literal, $japanese:literal $($arguments:tt)*) => {
        $crate::text::Bilingual::new(
            || format!($english $($arguments)*),
            || format!($japanese $($arguments)*),
        )
    };
}
pub(crate) use tr;

impl Language {
    /// Calls `work`, during which this thread displays and serializes text in this language.
    pub fn scope<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Language);
        impl Drop for Restore {
            fn drop(&mut self) {
                LANGUAGE.set(self.0);
            }
        }
        let _restore = Restore(LANGUAGE.replace(self));
        work()
    }
}

impl Bilingual {
    pub fn new(english: impl FnOnce() -> String, japanese: impl FnOnce() -> String) -> Self {
        Self {
            english: Language::English.scope(english),
            japanese: Language::Japanese.scope(japanese),
        }
    }

    /// Returns a text that needs no translation, such as a name or a number.
    pub fn verbatim(text: impl fmt::Display) -> Self {
        tr!("{text}", "{text}")
    }

    pub fn join(items: impl IntoIterator<Item = impl fmt::Display>, separator: Self) -> Self {
        let items = items.into_iter().map(Self::verbatim);
        items.reduce(|all, item| all + separator.clone() + item).unwrap_or_default()
    }

    /// Joins the items with commas.
    pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        Self::join(items, tr!(", ", "、"))
    }

    pub fn lines(items: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        Self::join(items, Self::verbatim('\n'))
    }

    pub fn english(&self) -> &str {
        &self.english
    }

    pub fn is_empty(&self) -> bool {
        self.english.is_empty()
    }

    pub fn capitalised(&self) -> Self {
        Self { english: capitalised(&self.english), ..self.clone() }
    }

    pub fn to_lowercase(&self) -> Self {
        Self { english: self.english.to_lowercase(), ..self.clone() }
    }
}

impl AddAssign for Bilingual {
    fn add_assign(&mut self, more: Self) {
        self.english += &more.english;
        self.japanese += &more.japanese;
    }
}

impl Add for Bilingual {
    type Output = Self;

    fn add(mut self, more: Self) -> Self {
        self += more;
        self
    }
}

impl fmt::Display for Bilingual {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match LANGUAGE.get() {
            Language::English => &self.english,
            Language::Japanese => &self.japanese,
        })
    }
}

impl Serialize for Bilingual {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_placeholder_takes_the_language_of_its_sentence() {
        let side = tr!("Black", "黒");
        let sentence = tr!("{side} {}.", "{side}の{}です。", tr!("wins", "勝ち"));
        assert_eq!(Language::Japanese.scope(|| json!(sentence)), "黒の勝ちです。");
        assert_eq!(json!(sentence), "Black wins.");
        assert_eq!(Language::Japanese.scope(|| tr!("{side}", "{side}")), side);
    }
}
