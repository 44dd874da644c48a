//! Keeps API keys and other secrets out of run folders, reports and the terminal.
//!
//! There are two kinds of secret. The value of a secret environment variable is known exactly, so
//! `environment` masks it in all output of players and servers. A secret that a user wrote directly
//! in a file or a command is not known in advance, so `detect` has to recognise it by its format or
//! by the name in front of it. Output is also searched for the key formats of well-known providers.

mod detect;
mod environment;

pub use detect::{holds_secret, is_secret_name, mask_literal_secrets};
pub use environment::{
    expand_variables, mask, masked, partial_secret_len, register_env_file, register_variable,
    variables_in,
};

/// The minimum length of a secret. A shorter value is taken to be a placeholder, such as `ollama`,
/// and masking it would damage ordinary text.
pub const MIN_SECRET_BYTES: usize = 8;
