//! A streaming client for OpenAI-compatible chat servers.
//!
//! Each call makes one request and never retries. The client separates the model's failures from
//! all other failures. A failure of the model itself, such as a refusal to answer, is returned as a
//! [`Completion`], whatever its HTTP status. An [`Error`] is never the model's fault, and its
//! variant says what the caller can do about it.
//!
//! ```
//! use aireversi_chat::{ChatRequest, Client, Error, Settings};
//!
//! async fn greet() -> Result<String, Error> {
//!     let client = Client::new("http://localhost:8080/v1", Settings::default())?;
//!     let request = ChatRequest { text: "Say hello.", ..ChatRequest::default() };
//!     let reply = client.complete(&request, |progress| println!("{} tokens", progress.tokens)).await?;
//!     Ok(reply.answer().to_owned())
//! }
//! ```
#![warn(missing_docs)]

mod backend;
mod client;
mod completion;
mod error;
mod error_body;
mod noise;
mod provider;
mod request;
mod response;
mod settings;
mod thinking;

pub use backend::{Backend, LoadedModel, ModelInfo};
pub use client::{Client, go_offline, is_loopback};
pub use completion::{Completion, Finish, Metadata, Served, Tokens};
pub use error::Error;
pub use provider::Provider;
pub use request::{ChatRequest, schema_field};
pub use reqwest::Url;
pub use response::{Progress, parse_response};
pub use settings::{Dialect, Settings, TokenField};
pub use thinking::{Thinking, without_thoughts};
