//! Ratings and their intervals. `docs/ratings.md` explains the method.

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

/// How many standard errors a 95% interval reaches to either side.
const Z_95: f64 = 1.959_963_984_540_054;
