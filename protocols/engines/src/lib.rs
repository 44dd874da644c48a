//! GTP and NBoard, the two protocols that Othello engines already speak, from the host's side.
//! Engines differ in many details, so only what all of them agree on is used.
//!
//! ```
//! use aireversi_engine_protocols::gtp;
//!
//! assert_eq!(gtp::genmove(0), "genmove black");
//! assert_eq!(gtp::reply("= F5"), Some(Ok("F5")));
//! ```
#![warn(missing_docs)]

pub mod gtp;
pub mod nboard;
