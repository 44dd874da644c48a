//! Turns an error into a response: JSON for the page's script, or a page for a person.

use askama::filters::escape;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::routes::INDEX;
use crate::diagnostic::Diagnostics;
use crate::text::printable;

pub struct ApiError(pub anyhow::Error);

/// The error of an address that a person opens. It is shown by the page's script, in its language.
pub struct PageError(ApiError);

#[derive(Debug, thiserror::Error)]
#[error("there is no such run, game or picture")]
pub struct Missing;

impl<E: Into<anyhow::Error>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<ApiError> for PageError {
    fn from(error: ApiError) -> Self {
        Self(error)
    }
}

impl ApiError {
    /// Returns `ApiError` of `app/types.d.ts`.
    pub fn json(&self) -> Value {
        json!({ "error": printable(&format!("{:#}", self.0)), "is_missing": self.0.is::<Missing>() })
    }

    fn status(&self) -> StatusCode {
        match &self.0 {
            error if error.is::<Missing>() => StatusCode::NOT_FOUND,
            error if error.is::<Diagnostics>() => StatusCode::UNPROCESSABLE_ENTITY,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status(), Json(self.json())).into_response()
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        let Ok(error) = escape(self.0.json(), askama::filters::Html);
        let page = INDEX.replacen("<main ", &format!(r#"<main data-error="{error}" "#), 1);
        (self.0.status(), Html(page)).into_response()
    }
}
