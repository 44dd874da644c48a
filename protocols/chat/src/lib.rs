//! A client for OpenAI-compatible chat servers. It makes one request a call, and says whether a
//! failure is worth another.
#![warn(missing_docs)]

mod client;
mod completion;
mod error;

pub use client::{Chat, Client, Settings, TokenField, is_loopback};
pub use completion::{Completion, Tokens};
pub use error::Error;
pub use reqwest::Url;
