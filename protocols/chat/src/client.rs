//! Sends HTTP requests to one server that runs a language model, and enforces their time limits.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use crate::error_body::ErrorBody;
use crate::request::RequestBody;
use crate::response::{MAX_REPLY_BYTES, ResponseReader, too_long};
use crate::settings::FIRST_TOKEN_FACTOR;
use crate::{ChatRequest, Completion, Dialect, Error, Finish, Progress, Settings};

/// Some gateways refuse a request that does not name its client.
const USER_AGENT: &str = concat!("aireversi-tour/", env!("CARGO_PKG_VERSION"));

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The time limit for a request that does not run a model, such as a request for the model list.
const METADATA_TIMEOUT: Duration = Duration::from_secs(10);

/// How long to wait for the token counts, which a server sends after the end of the reply.
const USAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// The shortest time between two reports of a reply's progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

static IS_OFFLINE: AtomicBool = AtomicBool::new(false);

/// Makes every later request of this process fail before it is sent. This is for fuzzers, whose
/// input may name any address.
pub fn go_offline() {
    IS_OFFLINE.store(true, Ordering::Relaxed);
}

/// A client for one model on one server.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    key: Option<String>,
    pub(crate) endpoint: Url,
    pub(crate) settings: Settings,
    /// What has been learned about the server so far. The client never changes this; the caller
    /// updates it, for example after the server has refused a field.
    pub dialect: Dialect,
}

/// Returns whether the URL points to this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

impl Client {
    /// Creates a client. `endpoint` is the server's base URL, such as `http://host/v1`, to which
    /// `/chat/completions` is appended.
    pub fn new(endpoint: &str, settings: Settings) -> Result<Self, Error> {
        let endpoint =
            Url::parse(endpoint).map_err(|error| Error::Fatal(format!("{endpoint}: {error}")))?;
        // Installing the TLS crypto provider fails only if a provider is already installed, so the
        // error is ignored.
        #[allow(deprecated, reason = "the post-quantum provider may need cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // Connections are not reused. A server may close an idle connection just as a new request
        // is sent on it, and that would look like a failure of the server.
        let mut http = reqwest::Client::builder()
            .user_agent(USER_AGENT)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0);
        if is_loopback(&endpoint) {
            http = http.no_proxy();
        }
        if endpoint.scheme() == "http" {
            // Plain HTTP needs no certificates, and loading them would fail on a system that has
            // none.
            http = http.tls_certs_only([]);
        }
        let dialect =
            Dialect { provider: settings.provider.unwrap_or_default(), ..Dialect::default() };
        Ok(Self { http: http.build()?, endpoint, key: settings.key()?, settings, dialect })
    }

    /// Returns the base URL that the client was created with.
    pub fn endpoint(&self) -> &Url {
        &self.endpoint
    }

    /// Returns a copy of this client with different settings, for another player that uses the same
    /// server.
    pub fn with_settings(&self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self.clone() }
    }

    /// Sends one chat request, and returns the model's reply. While the reply arrives,
    /// `on_progress` is called up to four times a second.
    pub async fn complete(
        &self,
        request: &ChatRequest<'_>,
        on_progress: impl FnMut(Progress),
    ) -> Result<Completion, Error> {
        let limit = self.settings.timeout().unwrap_or(Duration::MAX);
        let timed_out = |_| Err(Error::Failed("no reply within the timeout".to_owned()));
        timeout(limit, self.stream(request, on_progress)).await.unwrap_or_else(timed_out)
    }

    async fn stream(
        &self,
        request: &ChatRequest<'_>,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Completion, Error> {
        let body = RequestBody::new(request, &self.settings, &self.dialect);
        let post = self.prepare(self.http.post(self.url("chat/completions")).json(&body.json))?;
        let mut last_event = Instant::now();
        let mut max_wait = self.settings.first_token_timeout();
        let mut response =
            timeout(max_wait, post.send()).await.map_err(|_| no_first_token(max_wait))??;
        let status = response.status().as_u16();
        let mut reader = ResponseReader::new(self, &body, status, response.headers().clone());
        let mut next_report = last_event;
        let mut last_new_text = last_event;
        while !reader.is_done() {
            let chunk = match timeout_at(last_event + max_wait, response.chunk()).await {
                Ok(Ok(Some(chunk))) => chunk,
                Ok(Ok(None)) => break,
                // The reply is already complete and paid for, so an error or timeout now loses only
                // its token counts.
                _ if reader.has_finish_reason() => break,
                Ok(Err(error)) => return Err(error.into()),
                Err(_) if reader.has_text() => return Err(silence(max_wait)),
                Err(_) => return Err(no_first_token(max_wait)),
            };
            // A chunk that only keeps the connection open does not restart the timeout.
            if !reader.push(&chunk)? {
                continue;
            }
            last_event = Instant::now();
            if reader.has_finish_reason() {
                max_wait = USAGE_TIMEOUT;
            } else if reader.has_text() {
                max_wait = self.settings.idle_timeout();
            }
            if reader.has_text() && last_event >= next_report {
                next_report = last_event + PROGRESS_INTERVAL;
                on_progress(reader.progress());
                if !reader.has_finish_reason()
                    && request.has_enough.is_some_and(|it| it(reader.answer()))
                {
                    reader.end_early(Finish::Stop);
                    break;
                }
                // A model that has only repeated itself for too long is cut off.
                match reader.loop_timeout() {
                    None => last_new_text = last_event,
                    Some(limit) if last_event - last_new_text > limit => {
                        reader.end_early(Finish::Loop)
                    }
                    Some(_) => {}
                }
            }
        }
        reader.finish(request)
    }

    /// Returns the names of the models that the server offers. This fails while the server is still
    /// loading its model.
    pub async fn models(&self) -> Result<Vec<String>, Error> {
        let models = self.model_list().await?;
        Ok(models.iter().filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
    }

    pub(crate) async fn model_list(&self) -> Result<Vec<Value>, Error> {
        let mut listed = self.fetch(self.http.get(self.url("models"))).await?;
        let models = listed.get_mut("data").and_then(Value::as_array_mut);
        Ok(models.map(std::mem::take).unwrap_or_default())
    }

    /// Sends a GET request to the server's own API, as opposed to its OpenAI-compatible API. `path`
    /// is relative to the base URL without its final `/v1`.
    pub(crate) async fn get_native(&self, path: &str) -> Result<Value, Error> {
        self.fetch(self.http.get(self.native_url(path))).await
    }

    pub(crate) async fn post_native(&self, path: &str, body: &Value) -> Result<Value, Error> {
        self.fetch(self.http.post(self.native_url(path)).json(body)).await
    }

    /// Replaces the API key in `text` with a placeholder. This is needed because some servers quote
    /// a rejected key in their error message.
    pub(crate) fn hide_key(&self, text: String) -> String {
        self.settings.secret().map(|secret| text.replace(&secret, "[key]")).unwrap_or(text)
    }

    async fn fetch(&self, request: RequestBuilder) -> Result<Value, Error> {
        let limit = METADATA_TIMEOUT.min(self.settings.idle_timeout());
        let mut response = self.prepare(request)?.timeout(limit).send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(too_long());
            }
        }
        let body = self.hide_key(String::from_utf8_lossy(&body).into_owned());
        match serde_json::from_str::<Value>(&body) {
            Ok(json) if response.status().is_success() && json["error"].is_null() => Ok(json),
            _ => Err(ErrorBody::parse(response.status().as_u16(), response.headers(), &body)
                .into_error(&self.settings, None)),
        }
    }

    /// Adds the API key to a request. Fails if the process has gone offline.
    fn prepare(&self, request: RequestBuilder) -> Result<RequestBuilder, Error> {
        if IS_OFFLINE.load(Ordering::Relaxed) {
            return Err(Error::Fatal("this process sends no requests".to_owned()));
        }
        Ok(match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }

    fn url(&self, path: &str) -> Url {
        self.url_under(self.endpoint.path().trim_end_matches('/'), path)
    }

    fn native_url(&self, path: &str) -> Url {
        self.url_under(self.endpoint.path().trim_end_matches('/').trim_end_matches("/v1"), path)
    }

    fn url_under(&self, base: &str, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }
}

fn no_first_token(allowed: Duration) -> Error {
    Error::Failed(format!(
        "the server sent no first token for {allowed:?}, which is {FIRST_TOKEN_FACTOR} times the idle timeout"
    ))
}

fn silence(allowed: Duration) -> Error {
    Error::Failed(format!("the server sent nothing for {allowed:?}, which is the idle timeout"))
}
