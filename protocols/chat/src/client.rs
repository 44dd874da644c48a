//! Requests to one server.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use crate::error_body::ErrorBody;
use crate::request::RequestBody;
use crate::response::{MAX_REPLY_BYTES, ResponseReader, too_long};
use crate::{ChatRequest, Completion, Dialect, Error, Progress, Settings};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The limit on a request that makes no model compute.
const PAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// The limit on the wait for the token counts, which follow the end of a reply.
const USAGE_TIMEOUT: Duration = Duration::from_secs(10);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// A connection to one server.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    key: Option<String>,
    pub(crate) endpoint: Url,
    pub(crate) settings: Settings,
    /// What is known of the server. The caller updates it as it learns more.
    pub dialect: Dialect,
}

/// Returns whether the address is this machine's own.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost"
        || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

impl Client {
    /// `endpoint` is the address that `/chat/completions` follows, such as `http://host/v1`.
    pub fn new(endpoint: &str, settings: Settings) -> Result<Self, Error> {
        let endpoint =
            Url::parse(endpoint).map_err(|error| Error::Fatal(format!("{endpoint}: {error}")))?;
        // This fails only if a provider is installed already.
        #[allow(deprecated, reason = "the post-quantum provider may need cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A kept connection may be closed just as it is reused, which would look like an outage.
        let mut http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0);
        if is_loopback(&endpoint) {
            http = http.no_proxy();
        }
        if endpoint.scheme() == "http" {
            // Loading the system's certificates fails where there are none.
            http = http.tls_certs_only([]);
        }
        let dialect =
            Dialect { provider: settings.provider.unwrap_or_default(), ..Dialect::default() };
        Ok(Self { http: http.build()?, endpoint, key: settings.key()?, settings, dialect })
    }

    /// Returns the address that it was made with.
    pub fn endpoint(&self) -> &Url {
        &self.endpoint
    }

    /// Returns a client of the same server with another user's settings.
    pub fn with_settings(&self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self.clone() }
    }

    /// Asks for one completion, and reports its progress a few times a second.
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
        let post = self.authorize(self.http.post(self.url("chat/completions")).json(&body.json));
        let mut last_event = Instant::now();
        let mut allowed = self.settings.first_token_timeout();
        let mut response = timeout(allowed, post.send()).await.map_err(|_| silence(allowed))??;
        let status = response.status().as_u16();
        let mut reader = ResponseReader::new(self, &body, status, response.headers().clone());
        let mut next_report = last_event;
        let mut last_new_text = last_event;
        while !reader.is_done() {
            let chunk = match timeout_at(last_event + allowed, response.chunk()).await {
                Ok(Ok(Some(chunk))) => chunk,
                Ok(Ok(None)) => break,
                // The reply is whole and paid for, and only its token counts are lost.
                _ if reader.has_finish_reason() => break,
                Ok(Err(error)) => return Err(error.into()),
                Err(_) => return Err(silence(allowed)),
            };
            if !reader.push(&chunk)? {
                continue;
            }
            last_event = Instant::now();
            if reader.has_finish_reason() {
                allowed = USAGE_TIMEOUT;
            } else if reader.has_text() {
                allowed = self.settings.idle_timeout();
            }
            if reader.has_text() && last_event >= next_report {
                next_report = last_event + PROGRESS_INTERVAL;
                on_progress(reader.progress());
                match reader.loop_timeout() {
                    None => last_new_text = last_event,
                    Some(limit) if last_event - last_new_text > limit => reader.give_up_loop(),
                    Some(_) => {}
                }
            }
        }
        reader.finish(request)
    }

    /// Returns the names of the models that the server offers. This fails while it loads one.
    pub async fn models(&self) -> Result<Vec<String>, Error> {
        let models = self.model_list().await?;
        Ok(models.iter().filter_map(|model| Some(model["id"].as_str()?.to_owned())).collect())
    }

    pub(crate) async fn model_list(&self) -> Result<Vec<Value>, Error> {
        let mut listed = self.fetch(self.http.get(self.url("models"))).await?;
        let models = listed.get_mut("data").and_then(Value::as_array_mut);
        Ok(models.map(std::mem::take).unwrap_or_default())
    }

    /// Gets one of the server's own pages, which lie beside `/v1`.
    pub(crate) async fn get_native(&self, path: &str) -> Result<Value, Error> {
        self.fetch(self.http.get(self.native_url(path))).await
    }

    pub(crate) async fn post_native(&self, path: &str, body: &Value) -> Result<Value, Error> {
        self.fetch(self.http.post(self.native_url(path)).json(body)).await
    }

    /// Some servers quote a key that they refuse.
    pub(crate) fn hide_key(&self, text: String) -> String {
        self.settings.secret().map(|secret| text.replace(&secret, "[key]")).unwrap_or(text)
    }

    async fn fetch(&self, request: RequestBuilder) -> Result<Value, Error> {
        let limit = PAGE_TIMEOUT.min(self.settings.idle_timeout());
        let mut response = self.authorize(request).timeout(limit).send().await?;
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

    fn authorize(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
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

fn silence(allowed: Duration) -> Error {
    Error::Failed(format!("the server sent nothing for {allowed:?}, which is the idle timeout"))
}
