//! Finding the final answer in what a model wrote.

use aireversi_chat::{Completion, without_thoughts};
use aireversi_protocol::Unreadable;
use regex_lite::{Captures, Regex};
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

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
    let answer = match &shape.fields[..] {
        [(key, pattern @ Pattern::Name(_))] => final_name(key, pattern, &words)
            .map(|name| vec![name.chars().filter(char::is_ascii_alphanumeric).collect()]),
        fields => final_values(fields, &words),
    };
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

fn regex(pattern: String) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("keys and patterns are letters and digits")
}

/// From the surest sign that there is: keys in JSON; keys with a colon; values that are announced
/// as the answer or are a line of their own; or keys in a sentence, if each is there once.
fn final_values(fields: &[(String, Pattern)], reply: &str) -> Option<Vec<String>> {
    let keyed = |before: &str, between: &str, most: usize| {
        let of_field = |(key, pattern): &(String, Pattern)| {
            // `target_rot` may be written `rot` or `Rotation`.
            let (stem, value) = (key.rsplit('_').next().unwrap_or(key), pattern.regex(""));
            let found = regex(format!(r"{before}(?:[a-z]+_)?{stem}[a-z]*{between}({value}\b)?"));
            let last =
                found.captures_iter(reply).enumerate().last().filter(|(at, _)| *at < most)?;
            Some(last.1.get(1).map(|value| value.as_str().to_owned()))
        };
        let values = Vec::from_iter(fields.iter().map(of_field));
        values
            .iter()
            .any(Option::is_some)
            .then(|| values.into_iter().map(Option::flatten).collect())
    };
    let bare = || {
        let values = Vec::from_iter(fields.iter().map(|(_, it)| format!("({})", it.regex(""))))
            .join("[ ,]+");
        let bare = regex(format!(
            r"(?m)(?:^[^\w\n]*?|(?:{ANNOUNCING}|{DOING})\W*?(?:[a-z]+\W+?){{0,2}}?){values}(?:[^\w\n]*$|[.,]\s|番|です)"
        ));
        let last = bare.captures_iter(reply).last()?;
        Some(last.iter().skip(1).map(|value| Some(value?.as_str().to_owned())).collect())
    };
    keyed(r#"["'“”]"#, r#"["'“”]\s*:[\s"'“”]*"#, usize::MAX)
        .or_else(|| keyed(r"\b", r"[*`]*\s*(?::|=|は)[\s*`<#]*", usize::MAX))
        .or_else(bare)
        .or_else(|| keyed(r"\b", r"[*`]* (?:is )?[*`#]*", 1))?
}

const ANNOUNCING: &str = r"\banswer[ *]*(?::|=|\bis\b)|\\boxed\{|<answer>|(?:答え|回答|手) ?[:は]";
const DOING: &str = r"\bI(?:'ll|'d| will| would)? (?:play|choose|pick|select|prefer|take)\b";

/// The last name that is announced as the answer. Without one, a name that is a line of its
/// own; and without that, the last one that is not said to be flipped.
fn final_name(key: &str, pattern: &Pattern, reply: &str) -> Option<String> {
    // In a sentence "a 3" is more likely words than a square, so only a value that stands apart is loose.
    let (tight, loose) = (pattern.regex("-?"), pattern.regex(r"[ ,<>\-]*"));
    let in_json = format!(r#"["'“”]{key}["'“”]\s*:[^\w,}}]*(?:(?<json>{loose})\b)?[^{{}}]*\}}?"#);
    let naming = format!(r"\b{key}[ *]*(?::|=|\bis\b)|{ANNOUNCING}");
    let value = format!(
        r"\W*?(?:(?<apart>{loose})[ *]*(?:[.!}}<\n]|$)|(?:[a-z]+ +){{0,3}}?\W*?\b(?<worded>{tight})\b)"
    );
    let announced = regex(format!(
        r"{in_json}|(?<supposing>\b(?:if|candidate|possible) )?(?:{naming}|{DOING}){value}"
    ));
    if let Some(last) =
        announced.captures_iter(reply).filter(|found| found.name("supposing").is_none()).last()
    {
        return ["json", "apart", "worded"]
            .into_iter()
            .find_map(|name| Some(last.name(name)?.as_str().to_owned()));
    }
    let alone = regex(format!(r"(?m)^[^\w\n]*(?:json\W*)?({loose})[^\w\n]*$"));
    let named = regex(format!(
        r"(?<before>(?:flip|captur|outflank)\w* (?:(?:the|a|one|black|white|discs?|pieces?) |(?:disc|piece) (?:on|at) )*)?\b({tight})\b(?<after>を裏?返)?"
    ));
    let is_flipped = |found: &Captures| found.name("before").or(found.name("after")).is_some();
    let last_named = || {
        Some(named.captures_iter(reply).filter(|found| !is_flipped(found)).last()?[2].to_owned())
    };
    alone
        .captures_iter(reply)
        .filter(|found| found[0].is_ascii())
        .last()
        .map(|found| found[1].to_owned())
        .or_else(last_named)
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
    fn a_square_may_be_written_in_many_ways() {
        for reply in [
            "D3",
            " d-3.",
            "d 3",
            "Ｄ３",
            "**D3**",
            "D3に打ちます。",
            "{\n    \"move\": \"D3\"\n}",
            "```json\n{\"move\": \"d 3\"}\n```",
            "｛＂ｍｏｖｅ＂：＂Ｄ３＂｝",
            "{'move': 'D3'}",
            r#"{"square": "D3"}"#,
            r#"{"move": "<D><3>"}"#,
            "The answer is a 3-disc capture at D3",
        ] {
            assert_eq!(reading(reply, "", false).as_deref(), Ok("d3"), "{reply}");
        }
    }

    #[test]
    fn only_the_final_answer_counts() {
        for reply in [
            "d3 looks good, but I will play a1.",
            r#"Maybe {"move": "D3"}? No. {"move": "A1"}"#,
            r#"{"move": "A1"} since D3 is weak"#,
            r#"{"move": "A1", "instead_of": "D3"}"#,
            "Perhaps {\"move\": \"D3\"}.\n**Final answer:** a1, which beats d3.",
            "One candidate move: d3. I prefer a1.",
            r#"{"move": "A1", "reason": "My move is D3's rival"}"#,
            "{\"move\": \"A1\"}\nI hope this answer is helpful!",
            "{\"move\": \"A1\"}\nMy move is good because it flips D3",
            "The best move is A1, which beats D3.",
            "**Best move: A1**\nIt is better than D3.",
            "A1\n\nExplanation: D3 is taken.",
            "A1 flips the disc on D3.",
            "I choose A1 because D3 was rejected.",
            "If I play d3, I lose a corner. So a1.",
            r"$\boxed{A1}$ and not D3",
            "<answer>A1</answer> and not D3",
            "[THINK]The answer is d3[/THINK]a1",
            "最善手はA1です。D3を裏返します。",
            "Move: A1\nD3 would lose a corner.",
            "My answer is the corner a1, not d3.",
            r#"<think>{"move": "D3"}</think> a1"#,
            "d3 is tempting</think>a1 gives a 3 disc lead",
            "D3も考えましたが、答えはA1です。D3は悪手です。",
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
    }

    #[test]
    fn numbers_are_read_whole_and_only_where_they_are_the_answer() {
        let placement = Shape::of(json!({ "target_rot": "0-3", "target_x": "0-9" }));
        let choice = Shape::of(json!({ "choice": "1-34" }));
        for (shape, content, meant) in [
            (&placement, r#"{"target_x": 4, "target_rot": 1}"#, Some("1,4")),
            (&placement, "```json\n{\"target_rot\": \"1\",\n \"target_x\": 4}\n```", Some("1,4")),
            (
                &placement,
                r#"{"target_rot": 0, "target_x": 0}? No: {"target_rot": 1, "target_x": 4}"#,
                Some("1,4"),
            ),
            (&placement, "**Rotation:** 1, x = ４. That fills 2 rows.", Some("1,4")),
            (&placement, "There are 10 columns.\n1, 4", Some("1,4")),
            (&placement, "My answer is (1,4).", Some("1,4")),
            (&placement, r#"{"target_rot": 90, "target_x": -1}"#, Some("90,-1")),
            (&placement, r#"{"target_rot": 1, "target_x": 4.5}"#, Some("1,4.5")),
            (&placement, r#"{"target_rot": 1}"#, None),
            (&placement, r#"x = 3? {"target_rot": 1, "target_x": null}"#, None),
            (&placement, "Columns 3, 4 and 5 are full.", None),
            (&choice, r#"{"choice": 12}"#, Some("12")),
            (&choice, " 12.", Some("12")),
            (&choice, "Of the 17, I choose picture 12, which leaves 0 holes.", Some("12")),
            (&choice, "Choice 12 clears 2 rows", Some("12")),
            (&choice, "答えは12番です。", Some("12")),
            (
                &placement,
                r#"{"target_rot":1,"target_x":3,"why":"target_x: 8 leaves a hole"}"#,
                Some("1,3"),
            ),
            (&placement, "{\"target_rot\":2,\"target_x\":6}\nI avoided target_x = 0.", Some("2,6")),
            (&choice, "{\"choice\":2}\nChoice 9 is worse.", Some("2")),
            (&choice, "Choice 3 leaves a hole, so I take 5.", Some("5")),
            (&choice, "Choice 3 is flat, and choice 5 is low", None),
            (&choice, "-3", Some("-3")),
            (&choice, "I see 17 wells.", None),
        ] {
            let reply = Completion { content: content.to_owned(), ..Completion::default() };
            assert_eq!(read_move(shape, &reply).ok().as_deref(), meant, "{content}");
        }
        assert!(is_strict(&placement, r#"{"target_x": 4, "target_rot": 1}"#));
        for reply in
            [r#"{"target_x": "4", "target_rot": 1}"#, r#"{"target_x": 4, "target_rot": 4}"#]
        {
            assert!(!is_strict(&placement, reply), "{reply}");
        }
    }
}
