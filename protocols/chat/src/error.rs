//! Defines the failures of a request that are not the model's fault. They are classified by what
//! the caller can do about them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The reason why a request returned no completion.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    /// The server works, but is overloaded or has a rate limit. Send the request again later.
    #[error("{cause}")]
    Busy {
        /// How long the server asked the client to wait, if it gave a time.
        wait: Option<Duration>,
        /// The server's error message.
        cause: String,
    },
    /// The server may be broken. A restart or a wait could help.
    #[error("{0}")]
    Failed(String),
    /// Nothing listens at the address.
    #[error("{0}")]
    Unreachable(String),
    /// The server refused an optional field of the request. Add the field to
    /// [`Dialect::unsupported`](crate::Dialect::unsupported), and send the request again.
    #[error("{cause}")]
    Unsupported {
        /// The name of the field. For a field that sets how much the model thinks, this is the JSON
        /// of the field with its value, because the server may accept a different value.
        field: String,
        /// The server's error message.
        cause: String,
    },
    /// The server refused a part of the request that is not optional, such as the field that forces
    /// the reply into a format.
    #[error("{0}")]
    BadRequest(String),
    /// The account's credit or its daily quota is used up, or none of the providers that the
    /// request allows offers the model.
    #[error("{0}")]
    Exhausted(String),
    /// The prompt or the reply does not fit in the model's context.
    #[error("{0}")]
    ContextFull(String),
    /// The configuration is wrong, for example the API key, so no request can succeed.
    #[error("{0}")]
    Fatal(String),
}

impl Error {
    /// Returns whether the server may be broken or down.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Unreachable(_))
    }

    /// Returns whether the request timed out. The model may have been working on it, so the request
    /// may have used tokens.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Failed(cause) if cause.contains("timeout"))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        // The message has only the outermost error and its root cause, because the errors between
        // them add no information.
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
        let message = match causes.skip(1).last() {
            Some(root) => format!("{error}: {root}"),
            None => error.to_string(),
        };
        if error.is_builder() {
            Self::Fatal(message)
        } else if error.is_connect() {
            Self::Unreachable(message)
        } else {
            Self::Failed(message)
        }
    }
}
