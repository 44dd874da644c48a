//! The random token that a visitor needs if the server listens on more than a loopback address. It
//! is part of the printed link, and a cookie keeps it after the first visit.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::response::{IntoResponse, Redirect, Response};
use sha2::{Digest, Sha256};

const QUERY_KEY: &str = "token";

pub struct AccessToken {
    secret: String,
    /// The name includes the port, because all ports of a host share their cookies.
    cookie_name: String,
}

impl AccessToken {
    pub fn new(port: u16) -> Result<Self, getrandom::Error> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)?;
        Ok(Self { secret: hex::encode(bytes), cookie_name: format!("aireversi-{port}") })
    }

    /// Returns the query that the link to the page needs.
    pub fn query(&self) -> String {
        format!("?{QUERY_KEY}={}", self.secret)
    }

    /// Returns `None` if the request has the cookie, and may go on. A request with the token in its
    /// URL gets the cookie and a redirect, which takes the token out of the address bar. Any other
    /// request is refused.
    pub fn intercept(&self, request: &Request) -> Option<Response> {
        let Self { secret, cookie_name } = self;
        if self.is_among(request.uri().query().unwrap_or("").split('&'), QUERY_KEY) {
            let cookie = format!("{cookie_name}={secret}; Path=/; HttpOnly; SameSite=Lax");
            return Some(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response());
        }
        let cookies =
            request.headers().get(COOKIE).map(|it| String::from_utf8_lossy(it.as_bytes()));
        let why = "Open this page by the link that aireversi-tour printed, which has its token.";
        (!self.is_among(cookies.unwrap_or_default().split(';'), cookie_name))
            .then(|| (StatusCode::FORBIDDEN, why).into_response())
    }

    /// Returns whether one of the `KEY=VALUE` pairs has the token under `key`. Hashes are compared,
    /// so that the time taken tells nothing about the token.
    fn is_among<'a>(&self, pairs: impl Iterator<Item = &'a str>, key: &str) -> bool {
        let mut values = pairs.filter_map(|pair| pair.trim().strip_prefix(key)?.strip_prefix('='));
        values.any(|value| Sha256::digest(value) == Sha256::digest(&self.secret))
    }
}
