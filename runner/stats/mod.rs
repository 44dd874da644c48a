//! Ratings, confidence intervals and statistical tests. `docs/ratings.md` explains the method.

mod interval;
mod likelihood;
mod mean;
mod normal;
mod pairs;
mod proportion;
mod ratings;
mod sprt;
mod sums;

pub use mean::{Mean, Paired};
pub use normal::NormalFigures;
pub use pairs::Pairs;
pub use proportion::{Proportion, Rate};
pub use ratings::{Estimate, PairResults, Ratings};
pub use sprt::{EloModel, Sprt};
pub use sums::Sums;

/// The half-width of a 95% interval, in standard errors.
const Z_95: f64 = 1.959_963_984_540_054;
