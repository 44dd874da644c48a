//! The flags that limit how much money and how many tokens a run may spend on models.

use std::str::FromStr;

use clap::Args;

use crate::plan::Limits;

const NO_LIMIT: &str = "none";

#[derive(Args, Default)]
pub struct LimitArgs {
    /// Stop when the run's total cost reaches this many US dollars. The limit is saved with the
    /// run; to change it, give `resume` another limit or `none`
    #[arg(long, value_name = "USD", value_parser = parse_cost)]
    cost_limit: Option<Limit<f64>>,
    /// Stop when the run's input and output tokens add up to this many; the limit is saved with the
    /// run, like --cost-limit
    #[arg(long, value_name = "N", value_parser = parse_tokens)]
    token_limit: Option<Limit<u64>>,
}

/// The value of a limit flag. It holds `None` if the user wrote `none`, which removes the limit
/// that was saved with the run.
#[derive(Clone, Copy)]
struct Limit<T>(Option<T>);

impl LimitArgs {
    /// Returns the run's saved limits, with each one replaced by its flag if that flag was given.
    pub fn applied_to(&self, saved: Limits) -> Limits {
        Limits {
            cost: self.cost_limit.map_or(saved.cost, |limit| limit.0),
            tokens: self.token_limit.map_or(saved.tokens, |limit| limit.0),
        }
    }
}

fn parse_cost(text: &str) -> Result<Limit<f64>, &'static str> {
    parse(text.trim_start_matches('$'), |cost: &f64| cost.is_finite() && *cost > 0.0)
        .ok_or("give an amount above 0, such as 2.50, or `none`")
}

fn parse_tokens(text: &str) -> Result<Limit<u64>, &'static str> {
    parse(text, |&tokens| tokens > 0)
        .ok_or("give a whole number above 0, such as 2000000, or `none`")
}

fn parse<T: FromStr>(text: &str, is_valid: impl Fn(&T) -> bool) -> Option<Limit<T>> {
    match text {
        NO_LIMIT => Some(Limit(None)),
        _ => text.parse().ok().filter(is_valid).map(|limit| Limit(Some(limit))),
    }
}
