//! GTP and NBoard, the two protocols that Othello engines already speak, from the host's side.
//! Engines differ in many details, so only what all of them agree on is used.
#![warn(missing_docs)]

pub mod gtp;
pub mod nboard;
