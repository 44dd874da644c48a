//! A client for OpenAI-compatible chat servers. It makes one request a call, and says whether a
//! failure is worth another.
#![warn(missing_docs)]

mod client;
mod completion;
mod error;
mod make;

pub use client::{Chat, Client, Settings, TokenField, is_loopback, read_response, schema_field};
pub use completion::{Completion, Tokens, without_thoughts};
pub use error::Error;
pub use make::Make;
pub use reqwest::Url;
