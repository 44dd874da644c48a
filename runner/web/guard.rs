//! Refuses requests that lack the server's token, and those that other web sites send through a
//! visitor's browser.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::AppState;

/// The Content Security Policy, which lets the page load only this server's own resources.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub async fn guard(State(app): State<Arc<AppState>>, request: Request, next: Next) -> Response {
    if let Some(why) = refusal(request.headers(), request.uri().path(), app.token.is_none()) {
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    if let Some(response) = app.token.as_ref().and_then(|token| token.intercept(&request)) {
        return response;
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-cache"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Returns the reason to refuse a request, or `None` if it is allowed. `is_loopback` says whether
/// the server listens only on a loopback address.
fn refusal(headers: &HeaderMap, path: &str, is_loopback: bool) -> Option<&'static str> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or(""));
    let host = text("host").unwrap_or("");
    // The `Host` header must be `localhost` or an IP address. Any other name could belong to an
    // attacker who makes it resolve to this machine (DNS rebinding). The port is not checked,
    // because a tunnel may change it.
    let is_own =
        |authority: Authority| match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            _ if host.contains('@') => false,
            Ok(address) => address.is_loopback() || !is_loopback,
            Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
        };
    if !host.parse().is_ok_and(is_own) {
        Some("This page answers only to `localhost` and to its IP address.")
    } else if text("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        || (path != "/" && matches!(text("sec-fetch-site"), Some("cross-site" | "same-site")))
    {
        // Another site may link to the page at `/`, but may request nothing else.
        Some("This page does not accept requests from other sites.")
    } else {
        None
    }
}
