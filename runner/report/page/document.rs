//! Wraps the body of a report or a leaderboard in a complete file. The body is rendered once in each
//! language. The English is shown, until a script swaps the Japanese in for a reader who prefers it.

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{VIEWER_SCRIPT, VIEWER_STYLE};
use crate::text::{Bilingual, Language, printable};

const STYLE: &str = include_str!("report.css");

#[derive(Template)]
#[template(path = "document.html")]
struct Document<'a> {
    title: &'a str,
    body: String,
    japanese_title: String,
    japanese_body: String,
    replay_json: Option<&'a str>,
    script: &'a str,
    /// The Content Security Policy allows only the script with this hash, so injected scripts
    /// cannot run.
    script_hash: String,
}

pub fn render(
    title: &Bilingual,
    body: &impl Template,
    replay_json: Option<&str>,
) -> anyhow::Result<String> {
    let script = [include_str!("language.js"), &VIEWER_SCRIPT, include_str!("report.js")].concat();
    let document = Document {
        title: title.english(),
        body: body.render()?,
        japanese_title: Language::Japanese.scope(|| title.to_string()),
        japanese_body: Language::Japanese.scope(|| body.render())?,
        replay_json,
        script: &script,
        script_hash: BASE64_STANDARD.encode(Sha256::digest(&script)),
    };
    // Escape control characters, so that a player's output is also harmless when the file is
    // printed in a terminal.
    Ok(printable(&document.render()?))
}
