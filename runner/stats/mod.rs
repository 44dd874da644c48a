//! Ratings and their intervals. `docs/ratings.md` explains the method.

mod interval;
mod likelihood;
mod mean;
mod pairs;
mod ratings;
mod share;

pub use mean::{Mean, Paired};
pub use pairs::Pairs;
pub use ratings::{Estimate, Meeting, Ratings};
pub use share::{Rate, Share};
