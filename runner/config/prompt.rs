//! Loads and checks the prompt that the bundled vision player (the program that asks a model for
//! moves) sends to its model. A user's prompt file overrides parts of the game's bundled prompt.

use std::collections::BTreeMap;
use std::path::Path;

use aireversi_games::{ActionSpace, Game, View};
use aireversi_vision::{AnswerSchema, BoardLayout, Prompt, Reasons, unknown_placeholder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::source::resolve;
use super::{Located, Source, Spanned};
use crate::diagnostic::Diagnostic;

/// The size limit for each text in a prompt file. There is a limit because the prompt is saved in
/// the run folder again for every answer that the model gives.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// A prompt file. Missing keys are taken from the game's default prompt, `en`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptFile {
    /// The question that asks for a move. It may contain `{side}`, or `{piece}` in Tetris.
    question: Spanned<String>,
    /// The text that is added after a failed attempt. `{rejections}` is replaced by the reasons.
    retry: Option<Spanned<String>>,
    /// The words that replace `{side}` for `black` and `white`.
    sides: Option<BTreeMap<String, String>>,
    /// The texts that tell the model why an answer was rejected. There is one for each reason.
    reasons: Option<Spanned<Reasons>>,
    /// The JSON object that the model is asked to answer with.
    answer: Option<Spanned<AnswerSchema>>,
    /// The text that comes first when the model gets the board as text. It must contain `{board}`.
    board: Option<Spanned<String>>,
    /// The questions that ask the model to write down the board.
    reading: Option<ReadingTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
struct ReadingTable {
    /// The question that asks for the occupied squares of each colour.
    lists: Option<Spanned<String>>,
    /// The question that asks for one string per row.
    grid: Option<Spanned<String>>,
}

/// Loads a prompt. `wanted` holds the value of the `prompt` option, and the folder of the file that
/// set it. With `None`, the game's first bundled prompt is loaded.
///
/// The value is the name of a bundled prompt, the path of a TOML prompt file, or the path of any
/// other file. A file that is not TOML holds only the text of the question.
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
    prompt.cells = BoardLayout {
        columns: info.columns.to_owned(),
        rows: info.rows,
        are_named: info.has_named_cells,
        marks: info.marks.to_owned(),
    };
    // If the picture shows numbered choices, the model is asked for a number instead of a move.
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

/// Returns `prompt` with the parts that the file `source` sets replaced. Fails if a text has a
/// placeholder, such as `{side}`, that cannot be filled in there.
fn overlay(
    mut prompt: Prompt,
    source: &Source,
    game: &dyn Game,
    view: Option<&View>,
) -> Result<Prompt, Diagnostic> {
    let question_placeholders = Vec::from_iter(
        (!game.is_solo()).then_some("side").into_iter().chain(game.info().facts.iter().copied()),
    );
    if !source.document.name.to_lowercase().ends_with(".toml") {
        let text = &source.document.text;
        let offset = unknown_placeholder(text, &question_placeholders)
            .and_then(|it| text.find(&format!("{{{it}}}")))
            .unwrap_or(0);
        let question = Located { value: text.clone(), location: source.location(offset..offset) };
        return Ok(Prompt { question: checked_text(question, &question_placeholders)?, ..prompt });
    }
    let file: PromptFile = source.parse()?;
    if let Some(answer) = file.answer {
        prompt.answer = checked_schema(source.located(answer), game, view)?;
    }
    prompt.question = checked_text(source.located(file.question), &question_placeholders)?;
    let (lists, grid) = file.reading.map_or((None, None), |reading| (reading.lists, reading.grid));
    if let Some(given) = lists.filter(|_| prompt.cells.are_named) {
        prompt.reading.lists = Some(checked_text(source.located(given), &[])?);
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
        *text = checked_text(given, placeholders)?;
    }
    if let Some(Located { value: Reasons { illegal, repeated, unreadable }, location }) =
        file.reasons.map(|reasons| source.located(reasons))
    {
        // A reason may quote the rejected answer, as `{move}` or by the name of one of its fields.
        let mut named = Vec::from_iter(prompt.answer.fields.iter().map(|(key, _)| key.as_str()));
        named.extend((!named.contains(&"move")).then_some("move"));
        let reason = |value| checked_text(Located { value, location: location.clone() }, &named);
        prompt.reasons = Reasons {
            illegal: reason(illegal)?,
            repeated: reason(repeated)?,
            unreadable: reason(unreadable)?,
        };
    }
    // If the file changes the answer's fields but keeps the bundled reasons, those reasons may
    // refer to a field that no longer exists.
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

/// Checks that every answer that the schema allows is a possible answer in this game with this view
/// (the settings of the picture).
fn checked_schema(
    Located { value: schema, location }: Located<AnswerSchema>,
    game: &dyn Game,
    view: Option<&View>,
) -> Result<AnswerSchema, Diagnostic> {
    let words = ActionSpace::all_answers(game, view);
    let answers = schema.answers();
    let is_known = |action: &String| words.iter().any(|word| word.eq_ignore_ascii_case(action));
    match answers.iter().map(|answer| schema.move_of(answer)).find(|action| !is_known(action)) {
        None => Ok(schema),
        Some(action) => Err(location
            .diagnostic(format!(
                "this allows {action}, which is not a valid answer in {} with this view",
                game.name()
            ))
            .fix(format!(
                "answers go from {} to {}; correct `fields` or `move`, or use this prompt with the game and view that it was written for",
                words[0],
                words[words.len() - 1]
            ))),
    }
}

/// Validates a prompt text and normalizes its line endings and trailing whitespace, so that the
/// model gets the same text however the file was saved.
fn checked_text(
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
    fn bundled_prompts_mention_no_square_except_the_rejected_ones() {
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
    fn bundled_prompts_allow_every_answer_and_fill_in_every_placeholder() {
        for (&game, choices) in GAMES.iter().flat_map(|game| [(game, false), (game, true)]) {
            let view = View { choices, ..View::DEFAULT }.for_game(game);
            let words = ActionSpace::all_answers(game, Some(&view));
            let facts =
                Vec::from_iter(game.info().facts.iter().map(|&key| (key.into(), "T".into())));
            let rejected = [Reason::Illegal, Reason::Repeated]
                .map(|reason| Rejection { attempted: words[7].clone(), reason });
            for entry in game.assets().prompts {
                let prompt = bundled(entry.name, game, view);
                assert_eq!(prompt.answer.answers().len(), words.len());
                checked_schema(Located::unlocated(prompt.answer.clone()), game, Some(&view))
                    .unwrap();
                let text = prompt.text(game.sides()[0], &facts, &rejected);
                assert_eq!(unknown_placeholder(&text, &[]), None, "{text}");
                // The retry text also quotes a rejected answer whose values are out of range. It
                // names each value separately, so `90,77` does not appear in one piece.
                let attempted = ["90", "77"][..prompt.answer.fields.len()].join(",");
                let text =
                    prompt.text("", &facts, &[Rejection { attempted, reason: Reason::Illegal }]);
                assert!(text.contains("90") && !text.contains("90,77"), "{text}");
            }
        }
    }

    fn bundled(name: &str, game: &dyn Game, view: View) -> Prompt {
        load(Some((&Located::unlocated(name.to_owned()), Path::new(""))), game, Some(&view))
            .unwrap()
    }
}
