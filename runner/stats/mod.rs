//! Ratings, confidence intervals and statistical tests. `docs/ratings.md` explains the method.

mod confidence;
mod interval;
mod likelihood;
mod mean;
mod normal;
mod overlap;
mod pairs;
mod proportion;
mod ratings;
mod shared_pairs;
mod sprt;
mod sums;

pub use confidence::{Confidence, Extended, InterimLooks};
pub use mean::{Mean, Paired};
pub use normal::NormalFigures;
pub use overlap::{Overlap, Trace};
pub use pairs::{PairId, Pairs};
pub use proportion::{Proportion, Rate};
pub use ratings::{Estimate, PairingResults, Ratings};
pub use sprt::{EloModel, Sprt};
pub use sums::Sums;
