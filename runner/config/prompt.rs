//! Prompt files.

use std::collections::BTreeMap;
use std::path::Path;

use aireversi_games::{ActionSpace, Game, View};
use aireversi_vision::{AnswerSchema, Cells, Prompt, Reasons, unknown_placeholder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::source::resolve;
use super::{Located, Source, Spanned};
use crate::diagnostic::Diagnostic;

/// The prompt is in the record of every attempt.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// What it leaves out is taken from the game's first bundled prompt.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptFile {
    /// May hold `{side}`; at Tetris, `{piece}`.
    question: Spanned<String>,
    /// Added after a failed attempt. Holds `{rejections}`.
    retry: Option<Spanned<String>>,
    /// Words for `black` and `white`.
    sides: Option<BTreeMap<String, String>>,
    /// How each rejection is told.
    reasons: Option<Spanned<Reasons>>,
    /// The JSON object that is asked for.
    answer: Option<Spanned<AnswerSchema>>,
    /// Comes first if the model gets the board as text. Holds `{board}`.
    board: Option<Spanned<String>>,
    /// The questions that ask for the board.
    reading: Option<ReadingTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct ReadingTable {
    /// For the occupied squares, by colour.
    lists: Option<Spanned<String>>,
    /// For a string for each row.
    grid: Option<Spanned<String>>,
}

/// A bundled prompt by its name, a TOML file, or any other file as the question alone.
pub fn load(
    wanted: Option<(&Located<String>, &Path)>,
    game: &dyn Game,
    view: Option<&View>,
) -> Result<Prompt, Diagnostic> {
    let bundled = game.assets().prompts;
    let info = game.info();
    let named = |name: &str| bundled.iter().find(|it| it.name.eq_ignore_ascii_case(name));
    let base = wanted.and_then(|(wanted, _)| named(&wanted.value)).unwrap_or(&bundled[0]);
    let mut prompt: Prompt = toml::from_str(base.text).expect("a bundled prompt has every key");
    prompt.cells = Cells {
        columns: info.columns.to_owned(),
        rows: info.rows,
        are_named: info.has_named_cells,
        marks: info.marks.to_owned(),
    };
    if let Some(text) = base.for_choices.filter(|_| view.is_some_and(|view| view.choices)) {
        prompt =
            overlay(prompt, &Source::new("choices.toml", text, Default::default()), game, view)?;
    }
    match wanted.filter(|(wanted, _)| named(&wanted.value).is_none()) {
        None => Ok(prompt),
        Some((wanted, folder)) => {
            let source = Source::read_toml(&resolve(folder, &wanted.value), &wanted.location)
                .map_err(|diagnostic| {
                    diagnostic.or_fix(r#"give "en", "ja" or the path of a file"#)
                })?;
            overlay(prompt, &source, game, view)
        }
    }
}

fn overlay(
    mut prompt: Prompt,
    source: &Source,
    game: &dyn Game,
    view: Option<&View>,
) -> Result<Prompt, Diagnostic> {
    let told = Vec::from_iter(
        (!game.is_solo()).then_some("side").into_iter().chain(game.info().facts.iter().copied()),
    );
    if !source.document.name.to_lowercase().ends_with(".toml") {
        let text = &source.document.text;
        let culprit = unknown_placeholder(text, &told)
            .and_then(|it| text.find(&format!("{{{it}}}")))
            .unwrap_or(0);
        let whole = Located { value: text.clone(), location: source.location(culprit..culprit) };
        return Ok(Prompt { question: wording(whole, &told)?, ..prompt });
    }
    let file: PromptFile = source.parse()?;
    if let Some(answer) = file.answer {
        prompt.answer = checked_shape(source.located(answer), game, view)?;
    }
    prompt.question = wording(source.located(file.question), &told)?;
    let (lists, grid) = file.reading.map_or((None, None), |reading| (reading.lists, reading.grid));
    if let Some(given) = lists.filter(|_| prompt.cells.are_named) {
        prompt.reading.lists = Some(wording(source.located(given), &[])?);
    }
    for (text, given, placeholders) in [
        (&mut prompt.retry, file.retry, &["rejections"][..]),
        (&mut prompt.board, file.board, &["board"]),
        (&mut prompt.reading.grid, grid, &[]),
    ] {
        let Some(given) = given.map(|given| source.located(given)) else { continue };
        if placeholders == ["board"] && !given.value.contains("{board}") {
            return Err(given
                .location
                .diagnostic("this text has no place for the board")
                .fix("add `{board}`"));
        }
        *text = wording(given, placeholders)?;
    }
    if let Some(Located { value: Reasons { illegal, repeated, unreadable }, location }) =
        file.reasons.map(|reasons| source.located(reasons))
    {
        let mut named = Vec::from_iter(prompt.answer.fields.iter().map(|(key, _)| key.as_str()));
        named.extend((!named.contains(&"move")).then_some("move"));
        let reason = |value| wording(Located { value, location: location.clone() }, &named);
        prompt.reasons = Reasons {
            illegal: reason(illegal)?,
            repeated: reason(repeated)?,
            unreadable: reason(unreadable)?,
        };
    }
    let Reasons { illegal, repeated, .. } = &prompt.reasons;
    let known = Vec::from_iter(prompt.answer.fields.iter().map(|(key, _)| &**key).chain(["move"]));
    if let Some(stale) =
        [illegal, repeated].into_iter().find_map(|it| unknown_placeholder(it, &known))
    {
        let cause = format!("the bundled reasons name `{stale}`, which this answer does not have");
        return Err(source.location(0..0).diagnostic(cause).fix("add a [reasons] table"));
    }
    Ok(Prompt { sides: file.sides.unwrap_or(prompt.sides), ..prompt })
}

fn checked_shape(
    Located { value: shape, location }: Located<AnswerSchema>,
    game: &dyn Game,
    view: Option<&View>,
) -> Result<AnswerSchema, Diagnostic> {
    let words = ActionSpace::words(game, view);
    let answers = shape.answers();
    let is_known = |said: &String| words.iter().any(|word| word.eq_ignore_ascii_case(said));
    match answers.iter().map(|answer| shape.move_of(answer)).find(|said| !is_known(said)) {
        None => Ok(shape),
        Some(said) => Err(location
            .diagnostic(format!(
                "this allows {said}, which is no answer in {} with this view",
                game.name()
            ))
            .fix(format!(
                "answers go from {} to {}; correct `fields` or `move`, or use it for its own game and view",
                words[0],
                words[words.len() - 1]
            ))),
    }
}

/// The same words reach the model however the file was saved.
fn wording(
    Located { value, location }: Located<String>,
    placeholders: &[&str],
) -> Result<String, Diagnostic> {
    let text = value.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    if text.is_empty() || text.len() > MAX_TEXT_BYTES {
        return Err(location.diagnostic(format!(
            "a prompt's text must have from 1 byte to {} KiB",
            MAX_TEXT_BYTES >> 10
        )));
    }
    match unknown_placeholder(&text, placeholders) {
        Some(unknown) => Err(location
            .diagnostic(format!("`{{{unknown}}}` cannot be filled in here"))
            .fix(match placeholders {
                [] => "remove it".to_owned(),
                known => format!("here you can use `{{{}}}`", known.join("}`, `{")),
            })),
        None => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::GAMES;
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
        for name in ["en", "ja"] {
            let prompt = bundled(name, GAMES[0], View::DEFAULT);
            let named = |text: String| {
                let squares = prompt.answer.answers().concat().into_iter();
                squares.filter(|square| text.to_uppercase().contains(square)).collect::<Vec<_>>()
            };
            let Prompt { board, reading, .. } = prompt.clone();
            for text in
                [prompt.text("black", &[], &[]), board, reading.lists.unwrap(), reading.grid]
            {
                assert_eq!(named(text), [""; 0]);
            }
            assert_eq!(named(prompt.text("white", &[], &rejected)), ["C7", "F2"]);
        }
    }

    #[test]
    fn bundled_prompts_range_over_every_answer_and_leave_no_placeholder() {
        for (&game, choices) in GAMES.iter().flat_map(|game| [(game, false), (game, true)]) {
            let view = View { choices, ..View::DEFAULT }.for_game(game);
            let words = ActionSpace::words(game, Some(&view));
            let facts =
                Vec::from_iter(game.info().facts.iter().map(|&key| (key.into(), "T".into())));
            let rejected = [Reason::Illegal, Reason::Repeated]
                .map(|reason| Rejection { attempted: words[7].clone(), reason });
            for wording in game.assets().prompts {
                let prompt = bundled(wording.name, game, view);
                assert_eq!(prompt.answer.answers().len(), words.len());
                checked_shape(Located::nowhere(prompt.answer.clone()), game, Some(&view)).unwrap();
                let text = prompt.text(game.sides()[0], &facts, &rejected);
                assert_eq!(unknown_placeholder(&text, &[]), None, "{text}");
                let attempted = ["90", "77"][..prompt.answer.fields.len()].join(",");
                let text =
                    prompt.text("", &facts, &[Rejection { attempted, reason: Reason::Illegal }]);
                assert!(text.contains("90") && !text.contains("90,77"), "{text}");
            }
        }
    }

    fn bundled(name: &str, game: &dyn Game, view: View) -> Prompt {
        load(Some((&Located::nowhere(name.to_owned()), Path::new(""))), game, Some(&view)).unwrap()
    }
}
