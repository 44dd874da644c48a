//! How much a run may spend on its models.

use serde::{Deserialize, Serialize};

/// The limits apply to all requests in a run folder, including those made before a resume.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The maximum cost in US dollars.
    pub cost: Option<f64>,
    /// The maximum number of input and output tokens combined.
    pub tokens: Option<u64>,
}

impl Limits {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }
}
