//! Headless Chromium, driven through ChromeDriver.

use std::path::Path;

use serde_json::{Value, json};

use crate::test_env::*;

/// The key under which WebDriver gives an element's id.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

/// The size of a window, in CSS pixels.
#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    width: u32,
    height: u32,
}

pub const PHONE: Size = Size { width: 390, height: 844 };
pub const SIDEWAYS: Size = Size { width: 844, height: 390 };
pub const LAPTOP: Size = Size { width: 1280, height: 720 };

// WebDriver's codes for keys.
pub const LEFT: &str = "\u{e012}";
pub const END: &str = "\u{e010}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    agent: ureq::Agent,
    session: String,
    _driver: Running,
}

impl Browser {
    /// Starts the browser. Returns `None` if Chromium or ChromeDriver is not installed.
    pub fn start(env: &TestEnv) -> Option<Self> {
        if !(has("chromium") && has("chromedriver")) {
            return None;
        }
        let driver = env.spawn(&mut env.command("sh", "-c 'exec chromedriver --port=0 > driver'"));
        let port = || {
            Some(
                env.read("driver")
                    .split("successfully on port ")
                    .nth(1)?
                    .split_once('.')?
                    .0
                    .to_owned(),
            )
        };
        wait_until("the driver listens", || port().is_some());
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-component-update",
            "--disable-quic",
            "--disable-dev-shm-usage",
        ];
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let agent =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut browser = Self {
            agent,
            session: format!("http://127.0.0.1:{}/session", port()?),
            _driver: driver,
        };
        let wanted = json!({
            "goog:chromeOptions": { "binary": which::which("chromium").unwrap(), "args": args },
            "goog:loggingPrefs": { "browser": "ALL" },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let mut response =
            self.agent.post(format!("{}{path}", self.session)).send_json(body).unwrap();
        let value = response.body_mut().read_json::<Value>().unwrap()["value"].take();
        assert!(response.status().is_success(), "{path}: {}", value["message"]);
        value
    }

    /// Sends a command from the `Emulation` domain of the DevTools protocol.
    pub fn emulate(&self, what: &str, params: Value) {
        self.post(
            "/goog/cdp/execute",
            json!({ "cmd": format!("Emulation.{what}"), "params": params }),
        );
    }

    pub fn set_offline(&self, offline: bool) {
        let conditions = json!({ "offline": offline, "latency": 0, "throughput": -1 });
        self.post("/chromium/network_conditions", json!({ "network_conditions": conditions }));
    }

    /// Opens a local file with the network turned off.
    pub fn open(&self, file: &Path, size: Size) {
        self.set_offline(true);
        self.visit(&format!("file://{}", file.display()), size);
    }

    pub fn visit(&self, url: &str, size: Size) {
        let metrics = json!({ "width": size.width, "height": size.height, "deviceScaleFactor": 1, "mobile": size != LAPTOP });
        self.emulate("setDeviceMetricsOverride", metrics);
        self.post("/url", json!({ "url": url }));
    }

    pub fn reload(&self) {
        self.post("/refresh", json!({}));
    }

    /// Accepts the dialog that the page has opened.
    pub fn confirm(&self) {
        self.post("/alert/accept", json!({}));
    }

    pub fn dismiss(&self) {
        self.post("/alert/dismiss", json!({}));
    }

    /// Clicks `count` times in quick succession at the centre of an element, whatever is there by
    /// then. `pointer` is `mouse` or `touch`.
    pub fn tap(&self, selector: &str, pointer: &str, count: usize) {
        let id = self.element(selector).replace("/element/", "");
        let mut actions = vec![
            json!({ "type": "pointerMove", "origin": { ELEMENT: id }, "x": 0, "y": 0, "duration": 0 }),
        ];
        for _ in 0..count {
            actions
                .extend(["pointerDown", "pointerUp"].map(|it| json!({ "type": it, "button": 0 })));
            actions.push(json!({ "type": "pause", "duration": 120 }));
        }
        let source = json!({ "type": "pointer", "id": pointer, "parameters": { "pointerType": pointer }, "actions": actions });
        self.post("/actions", json!({ "actions": [source] }));
    }

    /// Clicks an element with the mouse, and calls `meanwhile` while the button is down.
    pub fn click_slowly(&self, selector: &str, meanwhile: impl FnOnce()) {
        let id = self.element(selector).replace("/element/", "");
        let send = |actions: Value| {
            let source = json!({ "type": "pointer", "id": "mouse", "actions": actions });
            self.post("/actions", json!({ "actions": [source] }));
        };
        send(json!([
            { "type": "pointerMove", "origin": { ELEMENT: id }, "x": 0, "y": 0, "duration": 0 },
            { "type": "pointerDown", "button": 0 },
        ]));
        meanwhile();
        send(json!([{ "type": "pointerUp", "button": 0 }]));
    }

    /// Types into whatever has the focus, without moving it.
    pub fn keys(&self, keys: &str) {
        let press = |key: char| ["keyDown", "keyUp"].map(|it| json!({ "type": it, "value": key }));
        let actions = Vec::from_iter(keys.chars().flat_map(press));
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        );
    }

    /// Waits until an element that matches `selector` contains `words`.
    #[track_caller]
    pub fn wait_for(&self, selector: &str, words: &str) {
        wait_until(&format!("{selector} has {words:?}"), || {
            self.texts(selector).iter().any(|text| text.contains(words))
        });
    }

    /// Returns the entries of the browser's console log, and clears the log.
    pub fn log(&self) -> Value {
        self.post("/se/log", json!({ "type": "browser" }))
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// Returns the text of each element that matches `selector`.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.evaluate(&format!(
            "[...document.querySelectorAll({})].map(it => it.textContent.trim())",
            json!(selector)
        ));
        serde_json::from_value(texts).unwrap()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        format!("/element/{}", found[ELEMENT].as_str().unwrap())
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    #[track_caller]
    pub fn press(&self, selector: &str, keys: &str) {
        self.post(&format!("{}/value", self.element(selector)), json!({ "text": keys }));
    }

    /// Asserts that the page logged nothing, fetched nothing from other hosts, is no wider than the
    /// window, and has only controls that are large enough to tap.
    #[track_caller]
    pub fn assert_page_is_clean(&self) {
        assert_eq!(self.log(), json!([]));
        let foreign = "performance.getEntriesByType('resource').map(it => it.name).filter(url => !url.startsWith(`http://${location.host}/`))";
        assert_eq!(self.evaluate(foreign), json!([]));
        // A scroll bar may take up to 20 pixels of the window's width.
        let width = self.evaluate("document.documentElement.scrollWidth");
        assert!(
            [PHONE.width, SIDEWAYS.width, LAPTOP.width]
                .iter()
                .any(|&window| (window - 20..=window).contains(&(width.as_u64().unwrap() as u32))),
            "{width}"
        );
        assert_eq!(width, self.evaluate("document.documentElement.clientWidth"));
        let small = "[...document.querySelectorAll('button, select, .button, .switch, .list a')]
            .filter(it => it.checkVisibility() && Math.min(it.offsetWidth, it.offsetHeight) < 44).map(it => it.outerHTML)";
        assert_eq!(self.evaluate(small), json!([]));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
    }
}
