//! What must hold of every parser, whatever it is given. Each target panics where that fails, and
//! otherwise says whether it could read its input.

mod files;
mod games;
mod replies;
mod wires;

pub type Target = fn(&[u8]) -> bool;

/// Each has its samples in `seeds/NAME`.
pub const TARGETS: [(&str, Target); 6] = [
    ("lines", wires::lines),
    ("consoles", wires::consoles),
    ("games", games::notations),
    ("replies", replies::of_models),
    ("settings", files::settings),
    ("records", files::records),
];
