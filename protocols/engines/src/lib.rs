//! Writes the commands and parses the replies of GTP and NBoard, the two text protocols that
//! existing Othello engines use. The tournament runner uses this crate to talk to such engines.
//! They differ in many details, so this crate uses only the features on which they all agree.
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
