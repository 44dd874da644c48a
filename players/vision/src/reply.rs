//! Extracts the move or the board from a model's reply, or the reason why the reply is unreadable.

use aireversi_chat::{Completion, Finish};
use aireversi_protocol::Unreadable;
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::answer::find_answer;
use crate::{AnswerSchema, BoardFormat, BoardLayout, Pattern};

/// Returns whether the text is the JSON object that was asked for, and nothing else.
pub fn is_strict(schema: &AnswerSchema, text: &str) -> bool {
    let Ok(object) = serde_json::from_str::<Map<String, Value>>(text) else { return false };
    let is_given = |(key, pattern): &(String, Pattern)| {
        let given = object.get(key).map(Value::to_string).unwrap_or_default();
        pattern.json_values().iter().any(|value| value.to_string().eq_ignore_ascii_case(&given))
    };
    object.len() == schema.fields.len() && schema.fields.iter().all(is_given)
}

/// Reads the move that the model chose. If `strict` is set, only the bare JSON object counts.
pub fn read_move(
    schema: &AnswerSchema,
    reply: &Completion,
    strict: bool,
) -> Result<String, Unreadable> {
    let text = answer_text(reply, |text| is_strict(schema, text))?;
    let answer =
        find_answer(schema, &text).filter(|_| !strict || is_strict(schema, reply.answer()));
    Ok(schema.move_of(&answer.ok_or(Unreadable::Format)?).to_lowercase())
}

/// Reads the board or the list of moves that the model wrote down, as [`BoardFormat::read`] does.
pub fn read_board(
    format: BoardFormat,
    cells: &BoardLayout,
    reply: &Completion,
) -> Result<String, Unreadable> {
    let text = answer_text(reply, |text| serde_json::from_str::<Value>(text).is_ok())?;
    format.read(cells, &text).ok_or(Unreadable::Format)
}

/// Returns the text of the reply without the model's thoughts, or the reason why the reply is
/// unreadable.
///
/// `is_object` must return whether a text is the JSON object that was requested. It is used for two
/// exceptions: a truncated reply is accepted if it is exactly that object, and a reply that
/// contains the object never counts as garbled (the noise that a broken server sends).
fn answer_text(reply: &Completion, is_object: impl Fn(&str) -> bool) -> Result<String, Unreadable> {
    let text = reply.answer();
    let metadata = &reply.metadata;
    let mut objects = text.split_inclusive('}').filter_map(|part| Some(&part[part.rfind('{')?..]));
    if matches!(metadata.finish, Finish::Refusal | Finish::Malformed) {
        Err(Unreadable::Format)
    } else if reply.is_garbled() && !objects.any(&is_object) {
        Err(Unreadable::Garbled)
    } else if reply.is_empty() && !metadata.thinking {
        Err(Unreadable::Empty)
    } else if metadata.finish.is_cut_off() && !is_object(text) {
        Err(Unreadable::Truncated)
    } else if text.trim().is_empty() {
        Err(Unreadable::Empty)
    } else {
        // NFKC turns full-width letters and punctuation into plain ones.
        Ok(text.nfkc().collect())
    }
}

#[cfg(test)]
mod tests {
    use aireversi_chat::Metadata;
    use serde_json::json;

    use super::*;

    fn schema() -> AnswerSchema {
        AnswerSchema::of(json!({ "move": "[A-H][1-8]" }))
    }

    fn reply(content: &str, reasoning: &str, finish: Finish) -> Completion {
        let metadata = Metadata { finish, ..Metadata::default() };
        Completion { content: content.to_owned(), reasoning: reasoning.to_owned(), metadata }
    }

    #[test]
    fn thoughts_and_decoration_do_not_hide_the_answer() {
        for content in [
            "Ａ１",
            "｛＂ｍｏｖｅ＂：＂Ａ１＂｝",
            r#"<think>{"move": "D3"}</think> a1"#,
            "The answer is d3</think>a1",
            "<think>Row 1 is ????????</think>A1",
            "####################\nA1",
            r#"Is it D3???? No. {"move": "A1"}"#,
        ] {
            let read = read_move(&schema(), &reply(content, "surely d3", Finish::Stop), false);
            assert_eq!(read.as_deref(), Ok("a1"), "{content}");
        }
    }

    #[test]
    fn a_reply_without_a_move_says_why() {
        for (content, reasoning, finish, kind) in [
            ("I cannot see a board.", "", Finish::Stop, Unreadable::Format),
            ("D3", "", Finish::Refusal, Unreadable::Format),
            (r#"{"move": "D3"}"#, "", Finish::Malformed, Unreadable::Format),
            ("{\n    \"move", "", Finish::Length, Unreadable::Truncated),
            ("I play d3, and", "", Finish::Loop, Unreadable::Truncated),
            ("", "d3 is ????????", Finish::Length, Unreadable::Truncated),
            ("<think>d3", "", Finish::Length, Unreadable::Truncated),
            ("", "", Finish::Length, Unreadable::Empty),
            (" ", "d3", Finish::Stop, Unreadable::Empty),
            ("GGGGGGGG", "", Finish::Length, Unreadable::Garbled),
            ("d3 ????????", "", Finish::Stop, Unreadable::Garbled),
        ] {
            let read = read_move(&schema(), &reply(content, reasoning, finish), false);
            assert_eq!(read, Err(kind), "{content}");
        }
    }

    #[test]
    fn a_cut_off_reply_is_truncated_if_it_is_all_hidden_thoughts_but_not_if_it_is_the_object() {
        let mut hidden = reply("", "", Finish::Length);
        hidden.metadata.thinking = true;
        assert_eq!(read_move(&schema(), &hidden, false), Err(Unreadable::Truncated));
        let padded = reply("{\"move\": \"D3\"}\n\n\n", "", Finish::Length);
        assert_eq!(read_move(&schema(), &padded, false).as_deref(), Ok("d3"));
    }

    #[test]
    fn strict_mode_accepts_only_the_bare_object_after_any_thoughts() {
        let read = |content| read_move(&schema(), &reply(content, "", Finish::Stop), true);
        assert!(read(" {\n\"move\": \"D3\"}\n").is_ok());
        assert!(read(r#"<think>hm</think>{"move": "D3"}"#).is_ok());
        for content in
            ["D3", "```{\"move\": \"D3\"}```", r#"{"move": "d-3"}"#, r#"{"move": "D3", "why": ""}"#]
        {
            assert_eq!(read(content), Err(Unreadable::Format), "{content}");
        }
        let placement = AnswerSchema::of(json!({ "target_rot": "0-3", "target_x": "0-9" }));
        assert!(is_strict(&placement, r#"{"target_x": 4, "target_rot": 1}"#));
        for text in [r#"{"target_x": "4", "target_rot": 1}"#, r#"{"target_x": 4, "target_rot": 4}"#]
        {
            assert!(!is_strict(&placement, text), "{text}");
        }
    }
}
