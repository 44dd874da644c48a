//! Reads the settings of an SPRT, from an `[sprt]` table or from command-line options.
//!
//! An SPRT (sequential probability ratio test) is a match between two players that continues until
//! the games show which of two Elo leads, `elo0` or `elo1`, fits the results better.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Location};
use crate::stats::{EloModel, Sprt};

/// The default of both `alpha` and `beta`.
const DEFAULT_ERROR_RATE: f64 = 0.05;

/// The limit on the absolute values of `elo0` and `elo1`. They may be given in normalized Elo,
/// which measures a lead relative to the spread of the results. On that scale, the SPRT cannot
/// model a much larger lead.
const MAX_ELO: f64 = 200.0;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with elo0 and elo1")]
pub struct SprtTable {
    /// The first player's lead in Elo under the null hypothesis. If the games fit this lead better
    /// than `elo1`, the verdict is "rejected".
    #[schemars(range(min = -MAX_ELO, max = MAX_ELO))]
    elo0: f64,
    /// The first player's lead in Elo under the alternative hypothesis. If the games fit this lead
    /// better than `elo0`, the verdict is "accepted".
    #[schemars(range(min = -MAX_ELO, max = MAX_ELO))]
    elo1: f64,
    /// The probability of "accepted" when the true lead is `elo0` (a false positive).
    #[schemars(range(min = 0, max = 0.5))]
    alpha: Option<f64>,
    /// The probability of "rejected" when the true lead is `elo1` (a false negative).
    #[schemars(range(min = 0, max = 0.5))]
    beta: Option<f64>,
    /// The Elo scale of `elo0` and `elo1`.
    model: Option<EloModel>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "SPRT")]
pub struct SprtOptions {
    /// Run a sequential test: play until the games show whether the first player's lead is ELO1
    /// (accepted) or ELO0 (rejected)
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true, value_parser = bounds)]
    sprt: Option<(f64, f64)>,
    /// The probability of accepting when the true lead is ELO0 [default: 0.05]
    #[arg(long, value_name = "P", requires = "sprt")]
    alpha: Option<f64>,
    /// The probability of rejecting when the true lead is ELO1 [default: 0.05]
    #[arg(long, value_name = "P", requires = "sprt")]
    beta: Option<f64>,
    /// The Elo scale of ELO0 and ELO1 [default: logistic]
    #[arg(long, value_name = "MODEL", requires = "sprt")]
    sprt_model: Option<EloModel>,
}

fn bounds(text: &str) -> Result<(f64, f64), &'static str> {
    let both = text
        .split_once(',')
        .and_then(|(low, high)| low.trim().parse().ok().zip(high.trim().parse().ok()));
    both.ok_or("give two numbers, such as 0,5")
}

impl SprtOptions {
    pub fn table(&self) -> Option<SprtTable> {
        let (elo0, elo1) = self.sprt?;
        Some(SprtTable { elo0, elo1, alpha: self.alpha, beta: self.beta, model: self.sprt_model })
    }
}

impl SprtTable {
    pub(super) fn resolve(self, location: &Location) -> Result<Sprt, Diagnostic> {
        let Self { elo0, elo1, .. } = self;
        let [alpha, beta] =
            [self.alpha, self.beta].map(|chance| chance.unwrap_or(DEFAULT_ERROR_RATE));
        if !(-MAX_ELO <= elo0 && elo0 < elo1 && elo1 <= MAX_ELO) {
            let cause = format!("elo0 must be less than elo1, and both within ±{MAX_ELO}");
            Err(location
                .diagnostic(cause)
                .fix("use 0 and 5 to test for a gain, or -5 and 0 to test that nothing was lost"))
        } else if ![alpha, beta].iter().all(|&chance| 0.0 < chance && chance < 0.5) {
            Err(location
                .diagnostic("alpha and beta must be above 0 and below 0.5")
                .fix("0.05 is usual"))
        } else {
            Ok(Sprt { elo0, elo1, alpha, beta, model: self.model.unwrap_or_default() })
        }
    }
}
