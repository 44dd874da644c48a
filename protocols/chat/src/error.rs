//! Failures that are not the model's, sorted by what can be done about them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Why a request gave no completion.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    /// The server is healthy, but wants to be asked later.
    #[error("{cause}")]
    Busy {
        /// How much later, if it said.
        wait: Option<Duration>,
        /// The server's words.
        cause: String,
    },
    /// The server may be broken. A restart or a wait could help.
    #[error("{0}")]
    Failed(String),
    /// Nothing listens at the address.
    #[error("{0}")]
    Unreachable(String),
    /// The server refused a field that the request can do without. Add the field to
    /// [`Dialect::unsupported`](crate::Dialect::unsupported), and ask again.
    #[error("{cause}")]
    Unsupported {
        /// The name of the field, with its value if the server may accept another.
        field: String,
        /// The server's words.
        cause: String,
    },
    /// The server refused something else in the request, such as its constraint.
    #[error("{0}")]
    BadRequest(String),
    /// The account's credit or its daily quota is used up.
    #[error("{0}")]
    Exhausted(String),
    /// The prompt or the reply does not fit in the model's context.
    #[error("{0}")]
    ContextFull(String),
    /// The set-up is wrong, as with a wrong key. No request can succeed.
    #[error("{0}")]
    Fatal(String),
}

impl Error {
    /// Returns whether the server may be broken or down.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Unreachable(_))
    }

    /// Returns whether the request was given up while the model may have been at work.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Failed(cause) if cause.contains("timeout"))
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        // The causes between the first and the last only repeat those two.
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
