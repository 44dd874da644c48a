//! Keeps API keys and other secrets out of run folders, reports and the terminal.
//!
//! There are two kinds. The secrets in the environment are known by their values, and are masked in
//! everything that players and servers say. A secret that a user wrote in a file can only be
//! recognised by its look, or by the name in front of it.

mod detect;
mod environment;

pub use detect::{holds_secret, is_secret_name, mask_written_secrets};
pub use environment::{
    expand_variables, mask, masked, partial_secret_len, register_variable, variables_in,
};

/// A shorter value is a placeholder, such as `ollama`, and masking it would damage ordinary text.
const MIN_SECRET_BYTES: usize = 8;
