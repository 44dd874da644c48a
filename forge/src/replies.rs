//! Parses and validates the replies of the models that plan, write, repair and review a program.
//! The *contract* describes that program, and names its files. If a reply is refused, the model is
//! shown the message of the `ReplyError` and asked again.

use aireversi_chat::without_thoughts;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::MAX_FILE_BYTES;
use crate::ReplyError;
use crate::contract::Contract;
use crate::journal::Call;

/// The plan for the program, which a model makes before any file is written.
#[derive(Deserialize)]
pub struct Plan {
    /// A paragraph about the program as a whole.
    pub design: String,
    /// The steps for writing each file, keyed by file name.
    pub files: Map<String, Value>,
}

/// The reply of a model that was asked to repair the program.
#[derive(Deserialize)]
pub struct Patch {
    pub edits: Vec<Edit>,
}

/// An edit that replaces the only occurrence of `search` in `file`.
#[derive(Deserialize)]
pub struct Edit {
    pub file: String,
    pub search: String,
    pub replace: String,
}

/// A model's review of a program that has passed every check.
#[derive(Clone, Serialize, Deserialize)]
pub struct Review {
    pub findings: Vec<Finding>,
    pub verdict: Verdict,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Finding {
    pub file: String,
    pub problem: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Minor,
    Severe,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
}

/// Returns the JSON schema of an object that has exactly these fields.
fn object(fields: Value) -> Value {
    let required = Vec::from_iter(fields.as_object().into_iter().flat_map(Map::keys).cloned());
    json!({ "type": "object", "properties": fields, "required": required, "additionalProperties": false })
}

fn list(items: Value, min_items: u32, max_items: u32) -> Value {
    json!({ "type": "array", "items": items, "minItems": min_items, "maxItems": max_items })
}

fn one_of(words: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    json!({ "type": "string", "enum": Vec::from_iter(words.into_iter().map(|it| it.as_ref().to_owned())) })
}

fn text() -> Value {
    json!({ "type": "string" })
}

/// Returns the reply without its reasoning. Fails if nothing is left or the reply was cut off.
fn answer_text(call: &Call) -> Result<&str, ReplyError> {
    match without_thoughts(&call.reply).trim() {
        "" if call.reasoning.trim().is_empty() && call.reply.trim().is_empty() => {
            Err(ReplyError::Empty)
        }
        "" => Err(ReplyError::OnlyReasoning),
        _ if call.cut_off => Err(ReplyError::CutOff),
        answer => Ok(answer),
    }
}

/// Parses the JSON object that starts at the first `{` of a reply. Some servers silently ignore the
/// requested schema, so there may be other text around the object, or no object at all.
fn parse_json<T: DeserializeOwned>(call: &Call) -> Result<T, ReplyError> {
    let answer = answer_text(call)?;
    let object = &answer[answer.find('{').unwrap_or(0)..];
    T::deserialize(&mut serde_json::Deserializer::from_str(object)).map_err(ReplyError::Json)
}

impl Plan {
    pub fn schema(contract: &Contract) -> Value {
        let steps = contract.files.keys().map(|name| (name.clone(), list(text(), 1, 12)));
        object(json!({ "design": text(), "files": object(steps.collect()) }))
    }

    pub fn read(call: &Call, contract: &Contract) -> Result<Self, ReplyError> {
        let plan: Self = parse_json(call)?;
        let unplanned = contract.files.keys().find(|name| !plan.files.contains_key(*name));
        unplanned.map_or(Ok(plan), |name| Err(ReplyError::Unplanned(name.clone())))
    }
}

impl Patch {
    pub fn schema(contract: &Contract) -> Value {
        let edit = object(
            json!({ "file": one_of(contract.files.keys()), "search": text(), "replace": text() }),
        );
        object(json!({ "edits": list(edit, 1, 12) }))
    }

    pub fn read(call: &Call) -> Result<Self, ReplyError> {
        parse_json(call)
    }
}

impl Review {
    pub fn schema(contract: &Contract) -> Value {
        let finding = json!({ "file": one_of(contract.files.keys()), "problem": text(), "severity": one_of(["minor", "severe"]) });
        object(
            json!({ "findings": list(object(finding), 0, 8), "verdict": one_of(["pass", "fail"]) }),
        )
    }

    pub fn read(call: &Call) -> Result<Self, ReplyError> {
        match parse_json::<Self>(call)? {
            review if review.verdict == Verdict::Fail && review.findings.is_empty() => {
                Err(ReplyError::NoFinding)
            }
            review => Ok(review),
        }
    }

    /// Returns the findings that prevent a pass: all of them if the verdict is `fail`, and
    /// otherwise the severe ones.
    pub fn objections(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|it| it.severity == Severity::Severe || self.verdict == Verdict::Fail)
    }
}

/// Extracts a file's text from a reply. It takes the longest code block. A block whose language
/// label does not match the extension of `name` is taken only if all blocks are like that. If there
/// is no code block, it takes the entire reply.
pub fn file(call: &Call, name: &str) -> Result<String, ReplyError> {
    let lines = Vec::from_iter(answer_text(call)?.lines());
    let fences =
        Vec::from_iter((0..lines.len()).filter(|&at| lines[at].trim_start().starts_with("```")));
    // A pair is the line numbers of an opening and a closing fence. The last block may be unclosed.
    let block = |pair: &[usize]| {
        let kind = lines[pair[0]]
            .trim()
            .trim_start_matches('`')
            .to_lowercase()
            .replace("javascript", "js")
            .replace("python", "py");
        let is_right_language = kind.is_empty() || name.ends_with(&format!(".{kind}"));
        (
            is_right_language,
            lines[pair[0] + 1..pair.get(1).copied().unwrap_or(lines.len())].join("\n"),
        )
    };
    let longest = fences
        .chunks(2)
        .map(block)
        .max_by_key(|(is_right_language, code)| (*is_right_language, code.len()));
    let code = longest.map_or_else(|| lines.join("\n"), |(_, code)| code);
    clean(&format!("{}\n", code.trim_end()))
        .filter(|_| !code.trim().is_empty())
        .ok_or(ReplyError::InvalidFile)
}

/// Removes carriage returns and a byte order mark. `folder::read_files` normalizes the text that it
/// reads from disk. Without this step, a saved file would differ from its copy in memory when it is
/// read back, as if a person had edited it. Returns `None` if the text is too large or contains a
/// NUL.
pub fn clean(text: &str) -> Option<String> {
    (text.len() <= MAX_FILE_BYTES && !text.contains('\0'))
        .then(|| text.replace('\r', "").trim_start_matches('\u{feff}').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call_with(reply: &str) -> Call {
        Call { reply: reply.to_owned(), ..Call::default() }
    }

    #[test]
    fn the_code_of_a_file_is_extracted_from_prose_reasoning_and_other_code_blocks() {
        for reply in [
            "let a;",
            "Here:\r\n```js\r\nlet a;\r\n```\r\nDone.",
            "<think>```js\nlet wrong, longer;\n```</think>```\nlet a;\n```",
            "```html\n<p>The page that goes with it</p>\n```\n```JavaScript\nlet a;\n```",
            "```js\nlet a;",
        ] {
            assert_eq!(file(&call_with(reply), "script.js").unwrap(), "let a;\n", "{reply}");
        }
        for reply in ["", "<think>let a;", "```js\n```", "a\0"] {
            assert!(file(&call_with(reply), "script.js").is_err(), "{reply}");
        }
        assert!(file(&Call { cut_off: true, ..call_with("let a;") }, "script.js").is_err());
    }

    #[test]
    fn a_severe_finding_overrides_a_pass() {
        let objections = |verdict, severity| {
            let findings = [json!({ "file": "a.js", "problem": "", "severity": severity })];
            let reply =
                format!("```json\n{}\n```", json!({ "verdict": verdict, "findings": findings }));
            Review::read(&call_with(&reply)).unwrap().objections().count()
        };
        assert_eq!(
            [
                objections("pass", "minor"),
                objections("pass", "severe"),
                objections("fail", "minor")
            ],
            [0, 1, 1]
        );
        assert!(Review::read(&call_with(r#"{"verdict": "fail", "findings": []}"#)).is_err());
    }
}
