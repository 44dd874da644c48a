//! Ratings and their intervals. `docs/ratings.md` explains the method.

mod interval;
mod likelihood;
mod pairs;
mod ratings;

pub use pairs::Pairs;
pub use ratings::{Estimate, Meeting, Ratings};
