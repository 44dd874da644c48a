//! Fuzz targets that check the invariants of every parser on arbitrary input. A target panics if an
//! invariant is violated. Otherwise it returns whether the input could be parsed.
//!
//! ```
//! for (name, target) in aireversi_fuzz::TARGETS {
//!     println!("{name} can parse it: {}", target(b"f5d6c3"));
//! }
//! ```

mod files;
mod games;
mod protocols;
mod replies;

pub type Target = fn(&[u8]) -> bool;

/// The targets and their names. The sample inputs of each target are in `seeds/NAME`.
pub const TARGETS: [(&str, Target); 6] = [
    ("lines", protocols::lines),
    ("consoles", protocols::consoles),
    ("games", games::notations),
    ("replies", replies::model_replies),
    ("settings", files::settings),
    ("records", files::records),
];
