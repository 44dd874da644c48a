//! Starts Chromium and exchanges messages with it over its DevTools pipe.

use std::borrow::Cow;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;

use aireversi_tour::toolkit::{Diagnostic, Drain, Group, own_program};
use anyhow::ensure;
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};

const PROGRAM_NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
const FLAGS: [&str; 12] = [
    "--headless",
    "--remote-debugging-pipe",
    "--lang=en-US",
    "--disable-gpu",
    "--no-first-run",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    // Opening the browser's own window and toolbar would double the start-up time.
    "--no-startup-window",
    "--disable-features=BackForwardCache,SpareRendererForSitePerProcess,PreloadTopChromeWebUI,\
        InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--js-flags=--max-old-space-size=512",
];

/// A connection to a Chromium process. Dropping the connection kills the browser.
pub struct Devtools {
    /// The browser's process group, which is killed when it is dropped.
    _group: Group,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Reads the browser's standard error, and keeps its last lines.
    log: Drain,
    last_id: u64,
    _profile: TempDir,
}

impl Devtools {
    pub fn start() -> anyhow::Result<Self> {
        let profile = tempfile::Builder::new().prefix("forge-").tempdir()?;
        // This executable starts itself with the hidden command `internal browser`, which applies
        // the resource and network limits, and then starts Chromium.
        let mut command = Command::new(own_program());
        command
            .args(["internal", "browser", "--"])
            .arg(find_chromium()?)
            .arg(profile.path())
            .args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut group = Group::spawn(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()),
        )?;
        let child = &mut group.leader;
        Ok(Self {
            input: child.stdin.take().expect("it is piped"),
            output: BufReader::new(child.stdout.take().expect("it is piped")),
            log: Drain::start(child.stderr.take().expect("it is piped"), None),
            last_id: 0,
            _group: group,
            _profile: profile,
        })
    }

    /// Sends a command to a page's session, or to the browser itself if `session` is empty. Returns
    /// the id that the response will carry.
    pub async fn send(&mut self, session: &str, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if !session.is_empty() {
            message["sessionId"] = json!(session);
        }
        // A write error is ignored. If the browser has exited, `receive` fails next and reports the
        // browser's log, which gives the cause.
        let _ = self.input.write_all(format!("{message}\0").as_bytes()).await;
        self.last_id
    }

    /// Waits for the next message, which is a response or an event. Each ends with a NUL byte.
    pub async fn receive(&mut self) -> anyhow::Result<Value> {
        let mut message = Vec::new();
        (&mut self.output).take(MAX_MESSAGE_BYTES).read_until(0, &mut message).await?;
        ensure!(
            message.pop() == Some(0),
            "Chromium exited or sent an oversized message. The end of its log is:\n{}",
            self.log.finish().await
        );
        Ok(serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(&message)))?)
    }
}

/// Replaces each half of a surrogate pair that stands alone in a JSON text. A JavaScript string may
/// contain one, but serde_json rejects it.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("the pattern is valid")
    });
    // The pattern is slow to search for, and a screenshot is long.
    if !json.contains("\\ud") {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| {
        found.get(1).map_or("\u{fffd}", |it| it.as_str()).to_owned()
    })
}

fn find_chromium() -> Result<PathBuf, Diagnostic> {
    let chosen = std::env::var("CHROMIUM").ok().filter(|path| !path.is_empty());
    let mut names =
        chosen.as_deref().map_or(PROGRAM_NAMES.to_vec(), |chosen| vec![chosen]).into_iter();
    names.find_map(|name| which::which(name).ok()).ok_or_else(|| {
        Diagnostic::new(format!(
            "this contract needs Chromium, but {} was not found",
            chosen.as_deref().unwrap_or(PROGRAM_NAMES[0])
        ))
        .fix("install it, for example with `apt install chromium`, or export CHROMIUM=/path/to/chrome")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let json = without_lone_surrogates(r#""\ud83d \ud83d\ude00 \\ud83d""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "\u{fffd} 😀 \\ud83d");
    }
}
