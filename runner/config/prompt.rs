//! Prompt files.

use std::collections::BTreeMap;
use std::path::Path;

use aireversi_games::GAMES;
use aireversi_vision::{Prompt, Reasons, Shape, unknown_placeholder};
use serde::Deserialize;
use toml::Spanned;

use super::source::resolve;
use super::{Placed, Source, bundled};
use crate::mistake::Mistake;

/// The prompt is in the record of every attempt.
const LONGEST_TEXT: usize = 32 << 10;

/// What it leaves out is taken from the first bundled prompt.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PromptFile {
    question: Spanned<String>,
    retry: Option<Spanned<String>>,
    sides: Option<BTreeMap<String, String>>,
    reasons: Option<Spanned<Reasons>>,
    answer: Option<Spanned<Shape>>,
    board: Option<Spanned<String>>,
    reading: Option<ReadingTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct ReadingTable {
    lists: Option<Spanned<String>>,
    grid: Option<Spanned<String>>,
}

pub fn default() -> Prompt {
    toml::from_str(bundled::PROMPTS[0].1).expect("the first bundled prompt has every key")
}

/// A bundled prompt by its name, a TOML file, or any other file as the question alone.
pub fn load(wanted: &Placed<String>, folder: &Path) -> Result<Prompt, Mistake> {
    let bundled =
        bundled::PROMPTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted.value));
    let source = match bundled {
        Some((name, text)) => Source::new(&format!("{name}.toml"), text, folder.to_owned()),
        None => Source::read_toml(&resolve(folder, &wanted.value), &wanted.place)
            .map_err(|mistake| mistake.or_fix(r#"give "en", "ja" or the path of a file"#))?,
    };
    let mut prompt = default();
    if !source.document.name.to_lowercase().ends_with(".toml") {
        let whole = Placed { value: source.document.text.clone(), place: source.place(0..0) };
        return Ok(Prompt { question: wording(whole, &["side"])?, ..prompt });
    }
    let file: PromptFile = source.parse()?;
    prompt.question = wording(source.placed(file.question), &["side"])?;
    let (lists, grid) = file.reading.map_or((None, None), |reading| (reading.lists, reading.grid));
    for (text, given, placeholders) in [
        (&mut prompt.retry, file.retry, &["rejections"][..]),
        (&mut prompt.board, file.board, &["board"]),
        (&mut prompt.reading.lists, lists, &[]),
        (&mut prompt.reading.grid, grid, &[]),
    ] {
        let Some(given) = given.map(|given| source.placed(given)) else { continue };
        if placeholders == ["board"] && !given.value.contains("{board}") {
            return Err(given
                .place
                .mistake("this text has no place for the board")
                .fix("add `{board}`"));
        }
        *text = wording(given, placeholders)?;
    }
    if let Some(Placed { value: Reasons { illegal, repeated, unreadable }, place }) =
        file.reasons.map(|reasons| source.placed(reasons))
    {
        let reason = |value| wording(Placed { value, place: place.clone() }, &["move"]);
        prompt.reasons = Reasons {
            illegal: reason(illegal)?,
            repeated: reason(repeated)?,
            unreadable: reason(unreadable)?,
        };
    }
    if let Some(Placed { value: shape, place }) = file.answer.map(|answer| source.placed(answer)) {
        if !GAMES
            .iter()
            .any(|game| shape.pattern.values().iter().all(|value| game.parse_move(value).is_some()))
        {
            return Err(place
                .mistake("this pattern has values that are no moves")
                .fix(r#"for Reversi it is "[A-H][1-8]""#));
        }
        prompt.answer = shape;
    }
    Ok(Prompt { sides: file.sides.unwrap_or(prompt.sides), ..prompt })
}

/// The same words reach the model however the file was saved.
fn wording(
    Placed { value, place }: Placed<String>,
    placeholders: &[&str],
) -> Result<String, Mistake> {
    let text = value.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    if text.is_empty() || text.len() > LONGEST_TEXT {
        return Err(place.mistake(format!(
            "a prompt's text must have from 1 byte to {} KiB",
            LONGEST_TEXT >> 10
        )));
    }
    match unknown_placeholder(&text, placeholders) {
        Some(unknown) => Err(place
            .mistake(format!("`{{{unknown}}}` cannot be filled in here"))
            .fix(placeholders.first().map_or("remove it".to_owned(), |only| {
                format!("the only placeholder here is `{{{only}}}`")
            }))),
        None => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use aireversi_protocol::{Reason, Rejection};

    use super::*;

    #[test]
    fn bundled_prompts_name_the_rejected_squares_and_no_other() {
        let rejected = [
            ("c7", Reason::Illegal),
            ("-", Reason::Unreadable),
            ("f2", Reason::Illegal),
            ("c7", Reason::Repeated),
        ];
        let rejected = rejected
            .map(|(attempted, reason)| Rejection { attempted: attempted.to_owned(), reason });
        for (name, _) in bundled::PROMPTS {
            let prompt = load(&Placed::nowhere((*name).to_owned()), Path::new("")).unwrap();
            let named = |text: String| {
                let squares = prompt.answer.pattern.values().into_iter();
                squares.filter(|square| text.to_uppercase().contains(square)).collect::<Vec<_>>()
            };
            let Prompt { board, reading, .. } = prompt.clone();
            for text in [prompt.text("black", &[]), board, reading.lists, reading.grid] {
                assert_eq!(named(text), [""; 0]);
            }
            assert_eq!(named(prompt.text("white", &rejected)), ["C7", "F2"]);
        }
    }
}
