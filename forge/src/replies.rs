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

// These limits keep a model from writing the program itself into its plan, or an essay into its
// review.
const MAX_DESIGN_CHARS: u32 = 800;
const MAX_STEPS_PER_FILE: u32 = 8;
const MAX_STEP_CHARS: u32 = 160;
const MAX_FINDINGS: u32 = 4;
const MAX_FINDING_CHARS: u32 = 400;

const MAX_PREAMBLE_BYTES: usize = 2048;
const MIN_FILE_BYTES: usize = 300;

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

fn short_text(max_chars: u32) -> Value {
    json!({ "type": "string", "maxLength": max_chars })
}

/// Returns the reply without its reasoning. Fails if nothing is left or the reply was cut off.
pub fn answer_text(call: &Call) -> Result<&str, ReplyError> {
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
        let steps = contract
            .files
            .keys()
            .map(|name| (name.clone(), list(short_text(MAX_STEP_CHARS), 1, MAX_STEPS_PER_FILE)));
        object(json!({ "design": short_text(MAX_DESIGN_CHARS), "files": object(steps.collect()) }))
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
        let finding = json!({ "file": one_of(contract.files.keys()), "problem": short_text(MAX_FINDING_CHARS), "severity": one_of(["minor", "severe"]) });
        object(
            json!({ "verdict": one_of(["pass", "fail"]), "findings": list(object(finding), 0, MAX_FINDINGS) }),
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

/// A fenced block of code in a reply.
struct CodeBlock {
    /// The label after the opening fence, as a file extension. It may be empty.
    language: String,
    code: String,
    /// Whether the block is closed, and more text follows it.
    is_followed: bool,
}

impl CodeBlock {
    fn all_in(answer: &str) -> Vec<Self> {
        let lines = Vec::from_iter(answer.trim_end().lines());
        let fences = Vec::from_iter(
            (0..lines.len()).filter(|&at| lines[at].trim_start().starts_with("```")),
        );
        // A pair is the line numbers of an opening and a closing fence. The last block may be
        // unclosed.
        let block = |pair: &[usize]| {
            let label = lines[pair[0]].trim().trim_start_matches('`').to_lowercase();
            let end = pair.get(1).copied().unwrap_or(lines.len());
            Self {
                language: label.replace("javascript", "js").replace("python", "py"),
                code: lines[pair[0] + 1..end].join("\n"),
                is_followed: end + 1 < lines.len(),
            }
        };
        fences.chunks(2).map(block).collect()
    }

    fn differs_from(&self, file: &str) -> bool {
        self.code.trim_end() != file.trim_end()
    }

    fn suits(&self, file: &str) -> bool {
        self.language.is_empty() || file.ends_with(&format!(".{}", self.language))
    }
}

/// Extracts a file's text from a reply. It takes the longest code block. A block whose language
/// label does not match the extension of `name`, or that only quotes the `old` file, is taken only
/// if all blocks are like that. If there is no code block, it takes the entire reply.
pub fn file(call: &Call, name: &str, old: &str) -> Result<String, ReplyError> {
    let answer = answer_text(call)?;
    let longest = CodeBlock::all_in(answer)
        .into_iter()
        .max_by_key(|it| (it.suits(name), it.differs_from(old), it.code.len()));
    let code = longest.map_or_else(|| answer.to_owned(), |block| block.code);
    clean(&format!("{}\n", code.trim_end()))
        .filter(|_| !code.trim().is_empty())
        .ok_or(ReplyError::InvalidFile)
}

/// Returns the text of all code blocks in a reply, or the entire reply if it has none.
pub fn all_code(call: &Call) -> Result<String, ReplyError> {
    let answer = answer_text(call)?;
    let blocks = Vec::from_iter(CodeBlock::all_in(answer).into_iter().map(|block| block.code));
    Ok(if blocks.is_empty() { answer.to_owned() } else { blocks.join("\n") })
}

/// Returns whether an unfinished answer has given the file `name`, and has gone on to something else.
/// A block that is tiny, or much shorter than the `old` file, is taken to be only a quotation.
pub fn is_past_file(answer: &str, name: &str, old: &str) -> bool {
    let min_bytes = MIN_FILE_BYTES.max(old.len() * 2 / 3);
    CodeBlock::all_in(answer).iter().any(|it| {
        it.is_followed && it.suits(name) && it.differs_from(old) && it.code.len() >= min_bytes
    })
}

/// Returns whether an answer has run far past the one sentence that may come before its code block.
/// A small model that argues with itself like this can go on for thousands of tokens.
pub fn has_long_preamble(answer: &str) -> bool {
    answer.len() > MAX_PREAMBLE_BYTES && !answer.contains("```")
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
            assert_eq!(file(&call_with(reply), "script.js", "").unwrap(), "let a;\n", "{reply}");
        }
        for reply in ["", "<think>let a;", "```js\n```", "a\0"] {
            assert!(file(&call_with(reply), "script.js", "").is_err(), "{reply}");
        }
        assert!(file(&Call { cut_off: true, ..call_with("let a;") }, "script.js", "").is_err());
    }

    #[test]
    fn a_reply_is_past_its_file_only_when_text_follows_a_long_block_in_the_right_language() {
        let code = "let a;\n".repeat(50);
        let answer = format!("```js\n{code}```\nThis");
        assert!(is_past_file(&answer, "a.js", ""));
        assert!(!is_past_file(&answer, "a.css", ""));
        assert!(!is_past_file(&answer, "a.js", &code.repeat(2)));
        assert!(!is_past_file(answer.trim_end_matches("This"), "a.js", ""));
        assert!(!is_past_file("```js\nlet a;\n```\nThis", "a.js", ""));
    }

    #[test]
    fn a_quotation_of_the_old_file_is_not_taken_for_the_new_one() {
        let old = "let a;\n".repeat(50);
        let quotation = format!("The old file:\n```js\n{old}```\nThe new one:");
        assert!(!is_past_file(&quotation, "a.js", &old));
        let reply = call_with(&format!("{quotation}\n```js\nlet b;\n```"));
        assert_eq!(file(&reply, "a.js", &old).unwrap(), "let b;\n");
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
