//! Tests a web page that a model wrote, by running check scripts against it in Chromium. The
//! scripts come from the *contract*, which describes the program to write and the checks on it.
//!
//! Two pages are open. The *page under test* is the generated program. The *driver page* runs
//! `driver.js` and the check scripts, where the generated code cannot interfere with them. A check
//! reaches the page under test only by sending requests to this module, which passes them on over
//! Chromium's DevTools protocol.

mod devtools;

use std::path::Path;
use std::time::Duration;

use aireversi_tour::toolkit::{Diagnostic, Diagnostics, shortened};
use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use devtools::Devtools;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::Files;
use crate::contract::Contract;

/// The origin of the page under test. No such host exists; requests are answered from memory.
const ORIGIN: &str = "https://game.invalid/";
const CONTENT_SECURITY_POLICY: &str = "default-src 'self' 'unsafe-inline' data: blob:; connect-src 'none'; worker-src 'none'; \
    frame-src 'none'; form-action 'none'; sandbox allow-scripts allow-same-origin";
/// The time limit for starting the browser, and for each check.
const TIMEOUT: Duration = Duration::from_secs(60);
/// At most this many exceptions, and this many unexpected requests, are kept for a page.
const MAX_PAGE_ERRORS: usize = 20;
const MAX_QUOTED_CHARS: usize = 160;

pub struct Browser {
    devtools: Devtools,
    /// The DevTools session of the driver page, in which the check scripts run.
    driver: String,
    /// The DevTools session of the page under test.
    page: String,
    /// The generated files, from which the page's requests are answered.
    files: Files,
    /// Whether the page that `go_to` is waiting for has finished loading.
    has_loaded: bool,
    /// The uncaught exceptions of the page under test.
    exceptions: Vec<String>,
    /// The page's requests for anything other than its own files.
    unexpected_requests: Vec<String>,
}

/// The page hung or crashed, so the browser must be restarted. The value describes what happened.
pub struct Hang(pub String);

impl Browser {
    pub async fn start(contract: &Contract) -> anyhow::Result<Self> {
        let mut browser = Self {
            devtools: Devtools::start()?,
            driver: String::new(),
            page: String::new(),
            files: Files::new(),
            has_loaded: false,
            exceptions: Vec::new(),
            unexpected_requests: Vec::new(),
        };
        let ready =
            timeout(TIMEOUT, browser.prepare()).await.context("Chromium did not start in time");
        if let Err(error) = ready.flatten() {
            let fix = "use a Chromium with a working sandbox, which requires user namespaces; the snap package does not work";
            return Err(Diagnostic::new(format!("a model's page is not run here: {error:#}"))
                .fix(fix)
                .into());
        }
        browser.evaluate(include_str!("driver.js")).await?;
        for (script, number) in contract.scripts.iter().zip(1..) {
            let broken = |error| {
                Diagnostic::new(format!(
                    "file {number} in the contract's `scripts` is broken: {error}"
                ))
            };
            browser.evaluate(script).await.map_err(broken)?;
        }
        // A check is either a condition on a command's output (`expect`), or a function that a
        // script has added to `CHECKS`. Each check without `expect` must have such a function.
        for (id, _) in contract.checks.iter().filter(|(_, check)| check.expect.is_none()) {
            if browser.evaluate(&format!("{} in CHECKS", json!(id))).await? != true {
                let cause = format!("no script of the contract defines the check `{id}`");
                return Err(Diagnostic::new(cause)
                    .fix(format!("add CHECKS[{id:?}], or an `expect`"))
                    .into());
            }
        }
        let defined = browser.evaluate("Object.keys(CHECKS)").await?;
        for id in serde_json::from_value::<Vec<String>>(defined)? {
            if !contract.checks.contains_key(&id) {
                tracing::warn!(
                    "CHECKS[{id:?}] is not run, because the contract has no [check.{id}]"
                );
            }
        }
        Ok(browser)
    }

    /// Opens the two pages. Fails if Chromium's own sandbox is not working.
    async fn prepare(&mut self) -> anyhow::Result<()> {
        self.driver = self.open_page().await?;
        self.go_to(&self.driver.clone(), "chrome://sandbox").await?;
        let sandbox_status = self.evaluate("document.body.innerText").await?;
        ensure!(
            sandbox_status.to_string().contains("You are adequately sandboxed"),
            "Chromium's own sandbox is off"
        );
        self.go_to(&self.driver.clone(), "about:blank").await?;
        self.page = self.open_page().await?;
        for (method, params) in [
            ("Fetch.enable", json!({})),
            ("Log.enable", json!({})),
            (
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": include_str!("clock.js") }),
            ),
        ] {
            self.call(&self.page.clone(), method, params).await?;
        }
        Ok(())
    }

    /// Opens a blank page, and returns the id of its DevTools session.
    async fn open_page(&mut self) -> anyhow::Result<String> {
        let target = self
            .call("", "Target.createTarget", json!({ "url": "about:blank", "newWindow": true }))
            .await?;
        let attach_params = json!({ "targetId": target["result"]["targetId"], "flatten": true });
        let attached = self.call("", "Target.attachToTarget", attach_params).await?;
        let session =
            attached["result"]["sessionId"].as_str().context("Chromium did not open a page")?;
        for method in ["Page.enable", "Runtime.enable"] {
            self.call(session, method, json!({})).await?;
        }
        Ok(session.to_owned())
    }

    /// Returns the syntax error in `code`, if any. Chromium compiles the code without running it.
    pub async fn syntax_error(&mut self, code: &str) -> anyhow::Result<Option<String>> {
        let script = json!({ "expression": code, "sourceURL": "", "persistScript": false });
        let answer = self.call(&self.driver.clone(), "Runtime.compileScript", script).await?;
        Ok(answer["result"].get("exceptionDetails").map(|thrown| {
            let index = thrown["lineNumber"].as_u64().unwrap_or(0) as usize;
            describe_exception(thrown, &Files::new()) + &quote_line(code, index).unwrap_or_default()
        }))
    }

    /// Runs one check and saves its screenshots in the folder `evidence`. The inner result holds
    /// the failure message, or `None` if the check passed, or `Hang` if the page stopped answering.
    pub async fn run_check(
        &mut self,
        id: &str,
        files: &Files,
        evidence: &Path,
    ) -> anyhow::Result<Result<Option<String>, Hang>> {
        self.files.clone_from(files);
        self.exceptions.clear();
        let mut screenshots = Vec::new();
        let outcome = match timeout(TIMEOUT, self.drive_check(id, &mut screenshots)).await {
            Ok(Ok(failure)) => Ok(failure),
            Ok(Err(error)) if error.is::<Diagnostics>() => return Err(error),
            Ok(Err(error)) => Err(Hang(error.to_string())),
            Err(_) => Err(Hang(format!(
                "the page did not answer within {} s; it may be in an endless loop",
                TIMEOUT.as_secs()
            ))),
        };
        for (name, png) in screenshots {
            let path = evidence.join(name.replace('/', "-") + ".png");
            let written =
                std::fs::create_dir_all(evidence).and_then(|()| std::fs::write(&path, png));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(outcome)
    }

    /// Starts a check in the driver page, and answers its requests until it ends. This module
    /// handles the `Forge.*` requests itself, and forwards all others to the page under test.
    async fn drive_check(
        &mut self,
        id: &str,
        screenshots: &mut Vec<(String, Vec<u8>)>,
    ) -> anyhow::Result<Option<String>> {
        let page = self.page.clone();
        let mut request =
            self.evaluate(&format!("startCheck({}, {})", json!(id), json!(self.files))).await?;
        while let Some(method) = request["method"].as_str() {
            let answer = match method {
                "Forge.load" => {
                    (self.exceptions, self.unexpected_requests) = Default::default();
                    self.go_to(&page, &format!("{ORIGIN}index.html")).await.map(|()| json!({}))?
                }
                "Forge.troubles" => {
                    json!({ "result": { "exceptions": self.exceptions, "requests": self.unexpected_requests } })
                }
                "Forge.screenshot" => {
                    let shot = self.call(&page, "Page.captureScreenshot", json!({})).await?;
                    let png =
                        BASE64_STANDARD.decode(shot["result"]["data"].as_str().unwrap_or(""))?;
                    screenshots
                        .push((request["params"]["name"].as_str().unwrap_or(id).to_owned(), png));
                    json!({})
                }
                _ => self.call(&page, method, request["params"].clone()).await?,
            };
            request = self
                .evaluate(&format!("proceed(JSON.parse({}))", json!(answer.to_string())))
                .await?;
        }
        let failure =
            (request["passed"] != true).then(|| request["failure"].as_str().unwrap_or(""));
        if let Some(why) = failure.filter(|_| request["isScriptFault"] == true) {
            return Err(Diagnostic::new(format!(
                "the contract's script for the check `{id}` is broken: {why}"
            ))
            .into());
        }
        // An uncaught exception usually caused the failure, so it is reported first.
        Ok(failure.map(|failure| match self.exceptions.first() {
            Some(thrown) if !failure.contains(thrown) => {
                format!("the page threw {thrown}; and {failure}")
            }
            _ => failure.to_owned(),
        }))
    }

    /// Evaluates a JavaScript expression in the driver page.
    async fn evaluate(&mut self, expression: &str) -> anyhow::Result<Value> {
        let params =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.call(&self.driver.clone(), "Runtime.evaluate", params).await?;
        match answer["result"].get("exceptionDetails") {
            Some(thrown) => bail!(describe_exception(thrown, &self.files)),
            None => Ok(answer["result"]["result"]["value"].take()),
        }
    }

    async fn go_to(&mut self, session: &str, url: &str) -> anyhow::Result<()> {
        self.has_loaded = false;
        self.call(session, "Page.navigate", json!({ "url": url })).await?;
        while !self.has_loaded {
            self.next_message().await?;
        }
        Ok(())
    }

    /// Sends a DevTools command and returns the full response, which has a `result` or an `error`.
    async fn call(&mut self, session: &str, method: &str, params: Value) -> anyhow::Result<Value> {
        let id = self.devtools.send(session, method, params).await;
        loop {
            let message = self.next_message().await?;
            if message["id"] == id {
                return Ok(message);
            }
        }
    }

    /// Receives the next DevTools message. If it is an event, such as a request for a file, the
    /// event is handled before the message is returned.
    async fn next_message(&mut self) -> anyhow::Result<Value> {
        let message = self.devtools.receive().await?;
        let params = &message["params"];
        match message["method"].as_str().unwrap_or("") {
            "Page.loadEventFired" => self.has_loaded = true,
            "Inspector.targetCrashed" => bail!("the page crashed; it may have run out of memory"),
            "Runtime.exceptionThrown" => {
                let thrown = describe_exception(&params["exceptionDetails"], &self.files);
                push_limited(&mut self.exceptions, &thrown);
            }
            // Chromium logs such an error when the content security policy blocks a request.
            "Log.entryAdded"
                if params["entry"]["source"] == "security"
                    && params["entry"]["level"] == "error" =>
            {
                push_limited(
                    &mut self.unexpected_requests,
                    &format!("something that is blocked: {}", params["entry"]["text"]),
                );
            }
            "Fetch.requestPaused" => self.serve(params).await,
            _ => {}
        }
        Ok(message)
    }

    /// Answers a request of the page under test with one of the generated files, or with a 404.
    async fn serve(&mut self, paused: &Value) {
        let url = paused["request"]["url"].as_str().unwrap_or("");
        let name = url.strip_prefix(ORIGIN).and_then(|rest| rest.split('?').next()).unwrap_or(url);
        let text = self.files.get(name);
        if text.is_none() && name != "favicon.ico" {
            push_limited(&mut self.unexpected_requests, name);
        }
        let kind = match text.and(name.rsplit('.').next()) {
            Some("html") => "text/html",
            Some("css") => "text/css",
            Some("js" | "mjs") => "text/javascript",
            Some("json") => "application/json",
            Some("svg") => "image/svg+xml",
            _ => "text/plain",
        };
        let header = |name, value: &str| json!({ "name": name, "value": value });
        let response = json!({
            "requestId": paused["requestId"],
            "responseCode": if text.is_some() { 200 } else { 404 },
            "responseHeaders": [
                header("Content-Type", &format!("{kind}; charset=utf-8")),
                header("Content-Security-Policy", CONTENT_SECURITY_POLICY),
                header("Cache-Control", "no-store"),
            ],
            "body": BASE64_STANDARD.encode(text.map_or("", String::as_str)),
        });
        self.devtools.send(&self.page, "Fetch.fulfillRequest", response).await;
    }
}

/// Appends a shortened copy of `text`, unless the list already has `MAX_PAGE_ERRORS` messages.
fn push_limited(messages: &mut Vec<String>, text: &str) {
    messages.extend((messages.len() < MAX_PAGE_ERRORS).then(|| shortened(text, 400)));
}

/// Returns the end of a message that quotes a line of `code`, because a model cannot find a line by
/// its number.
fn quote_line(code: &str, index: usize) -> Option<String> {
    let line = code.lines().nth(index)?.trim();
    Some(format!(", in the line `{}`", shortened(line, MAX_QUOTED_CHARS)))
}

/// Describes an exception and the line that threw it, which is quoted if it is in `files`.
fn describe_exception(thrown: &Value, files: &Files) -> String {
    let text =
        thrown["exception"]["description"].as_str().or(thrown["text"].as_str()).unwrap_or("");
    let mut lines = text.lines().map(str::trim);
    let what = lines.next().unwrap_or_default();
    // A frame of the stack looks like `at draw (https://game.invalid/script.js:20:43)`.
    let with_code = |frame: &str| {
        let mut place = frame.split_once(ORIGIN)?.1.split(':');
        let file = files.get(place.next()?)?;
        let index = place.next()?.parse::<usize>().ok()?.checked_sub(1)?;
        Some(format!("{frame}{}", quote_line(file, index)?))
    };
    let location = (lines.clone().find_map(with_code))
        .or(lines.next().map(str::to_owned))
        .unwrap_or_else(|| format!("at line {}", thrown["lineNumber"].as_u64().unwrap_or(0) + 1));
    format!("{what}, {location}").replace(ORIGIN, "")
}
