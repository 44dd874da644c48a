//! Finding the final answer in what a model wrote.

use aireversi_chat::{Completion, without_thoughts};
use aireversi_protocol::Unreadable;
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::answer::find_answer;
use crate::{Pattern, Shape};

/// Whether the reply is the JSON object that was asked for, and nothing else.
pub fn is_strict(shape: &Shape, reply: &str) -> bool {
    let Ok(object) = serde_json::from_str::<Map<String, Value>>(reply) else { return false };
    let is_given = |(key, pattern): &(String, Pattern)| {
        let given = object.get(key).map(Value::to_string).unwrap_or_default();
        pattern.json_values().iter().any(|value| value.to_string().eq_ignore_ascii_case(&given))
    };
    object.len() == shape.fields.len() && shape.fields.iter().all(is_given)
}

pub fn read_move(shape: &Shape, completion: &Completion) -> Result<String, Unreadable> {
    let words = final_words(completion, |reply| is_strict(shape, reply))?;
    let answer = find_answer(shape, &words);
    Ok(shape.move_of(&answer.ok_or(Unreadable::Format)?).to_lowercase())
}

/// The reply without its thoughts. One that was cut off counts only if it `is_whole` even so.
pub fn final_words(
    completion: &Completion,
    is_whole: impl Fn(&str) -> bool,
) -> Result<String, Unreadable> {
    let reply = without_thoughts(&completion.content);
    if completion.is_empty() {
        Err(Unreadable::Empty)
    } else if completion.is_garbled() {
        Err(Unreadable::Garbled)
    } else if completion.cut_off && !is_whole(reply) {
        Err(Unreadable::Truncated)
    } else if reply.trim().is_empty() {
        Err(Unreadable::Empty)
    } else {
        // NFKC turns full-width letters and punctuation into plain ones.
        Ok(reply.nfkc().collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shape() -> Shape {
        Shape::of(json!({ "move": "[A-H][1-8]" }))
    }

    fn reading(content: &str, reasoning: &str, cut_off: bool) -> Result<String, Unreadable> {
        let (content, reasoning) = (content.to_owned(), reasoning.to_owned());
        read_move(&shape(), &Completion { content, reasoning, cut_off, ..Completion::default() })
    }

    #[test]
    fn thoughts_and_full_width_forms_are_removed_first() {
        for reply in [
            "Ａ１",
            "｛＂ｍｏｖｅ＂：＂Ａ１＂｝",
            "[THINK]The answer is d3[/THINK]a1",
            r#"<think>{"move": "D3"}</think> a1"#,
            "d3 is tempting</think>a1",
        ] {
            assert_eq!(reading(reply, "surely d3", false).as_deref(), Ok("a1"), "{reply}");
        }
    }

    #[test]
    fn a_reply_without_a_move_says_why() {
        for (content, reasoning, cut_off, kind) in [
            ("I cannot see a board.", "", false, Unreadable::Format),
            (r#"Not D3. {"move": "Z9"}"#, "", false, Unreadable::Format),
            (r#"{"move": "D33"}"#, "", false, Unreadable::Format),
            (r#"{"move": "pass", "last": "D3"}"#, "", false, Unreadable::Format),
            ("{\n    \"move", "", true, Unreadable::Truncated),
            ("Let me look at d3, and", "", true, Unreadable::Truncated),
            ("", "d3 is", true, Unreadable::Truncated),
            ("<think>d3", "", true, Unreadable::Truncated),
            ("", "", true, Unreadable::Empty),
            (" ", "d3", false, Unreadable::Empty),
            ("GGGGGGGG", "", true, Unreadable::Garbled),
            ("d3 ????????", "", false, Unreadable::Garbled),
        ] {
            assert_eq!(reading(content, reasoning, cut_off), Err(kind), "{content}");
        }
        assert_eq!(reading("{\"move\": \"D3\"}\n\n\n", "", true).as_deref(), Ok("d3"));
    }

    #[test]
    fn strict_is_the_bare_object() {
        assert!(is_strict(&shape(), " {\n\"move\": \"D3\"}\n"));
        for reply in
            ["D3", "```{\"move\": \"D3\"}```", r#"{"move": "d-3"}"#, r#"{"move": "D3", "why": ""}"#]
        {
            assert!(!is_strict(&shape(), reply), "{reply}");
        }
        let placement = Shape::of(json!({ "target_rot": "0-3", "target_x": "0-9" }));
        assert!(is_strict(&placement, r#"{"target_x": 4, "target_rot": 1}"#));
        for reply in
            [r#"{"target_x": "4", "target_rot": 1}"#, r#"{"target_x": 4, "target_rot": 4}"#]
        {
            assert!(!is_strict(&placement, reply), "{reply}");
        }
    }
}
