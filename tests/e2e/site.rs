//! Starts `serve` or `run --watch`, and sends raw HTTP requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::test_env::*;

pub struct WebServer {
    pub running: Running,
    /// The server's host and port, as written in a `Host` header.
    pub host: String,
}

impl WebServer {
    pub fn start(env: &TestEnv, line: &str) -> Self {
        let port = if line.contains("--port") { "" } else { "--port 0" };
        let running = env.start(&format!("{line} --no-browser {port}"));
        let host = || Some(running.output().split("http://").nth(1)?.split_once('/')?.0.to_owned());
        wait_until("it prints its address", || host().is_some());
        Self { host: host().unwrap(), running }
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.host)
    }

    /// Sends a request and returns the open connection. It uses HTTP/1.0 so that the response is
    /// not chunked. If `headers` is given, it replaces the default `Host` header.
    pub fn send(&self, request: &str, headers: Option<&str>, body: &str) -> TcpStream {
        let headers = headers.map_or(format!("Host: {}", self.host), String::from);
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let kind = if body.is_empty() || headers.contains("Content-Type") {
            ""
        } else {
            "Content-Type: application/json\r\n"
        };
        let text = format!(
            "{request} HTTP/1.0\r\n{headers}\r\n{kind}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Sends a request, and returns the status and the body of the response.
    pub fn ask(&self, request: &str, headers: Option<&str>, body: &str) -> (u16, String) {
        let mut bytes = Vec::new();
        self.send(request, headers, body).read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        (text[9..12].parse().unwrap(), text.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn post(&self, path: &str, body: Value) -> (u16, Value) {
        let (status, text) = self.ask(&format!("POST /api/{path}"), None, &body.to_string());
        (status, serde_json::from_str(&text).unwrap_or(text.into()))
    }

    /// Starts a game and returns the name of its run folder.
    pub fn start_game(&self, players: [&str; 2]) -> String {
        let (status, answer) = self.post("games", json!({ "players": players }));
        assert_eq!(status, 200, "{answer}");
        answer["run"].as_str().unwrap().to_owned()
    }

    /// Sends a command, such as a move, to a game. Returns a JSON boolean that says whether the
    /// game accepted it.
    pub fn order(&self, run: &str, order: Value) -> Value {
        self.post(&format!("runs/{run}/orders"), order).1["taken"].clone()
    }

    /// Yields each state of a run's first game from the server's event stream, until the stream
    /// ends.
    pub fn follow(&self, run: &str) -> impl Iterator<Item = Value> + use<> {
        let lines =
            BufReader::new(self.send(&format!("GET /api/runs/{run}/games/0"), None, "")).lines();
        lines.filter_map(|line| serde_json::from_str(line.unwrap().strip_prefix("data:")?).ok())
    }
}
