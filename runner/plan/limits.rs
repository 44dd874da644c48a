//! How much a run may spend on its models.

use serde::{Deserialize, Serialize};

/// The limits count all requests of a run's folder, also those before it was resumed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// In US dollars.
    pub cost: Option<f64>,
    /// Input and output together.
    pub tokens: Option<u64>,
}

impl Limits {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }
}
