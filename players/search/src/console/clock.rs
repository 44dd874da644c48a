//! Tracks the engine's game clock. Hosts report it only in whole seconds, or not at all.

use std::time::Instant;

use aireversi_protocol::Go;

/// Takes the time since `started` off the game clock of `limits`, if it has one.
pub fn charge(limits: &mut Go, started: Instant) {
    let spent = started.elapsed().as_millis() as u64 + 1;
    limits.time = limits.time.map(|left| left.saturating_sub(spent));
}

/// Returns the milliseconds left, given what the host has `reported` and the engine's `own`
/// estimate. The estimate is used if it rounds down to the reported seconds. Without it, the engine
/// would play the whole of its last second as if it had no time.
pub fn time_left(reported: u64, own: Option<u64>) -> u64 {
    own.filter(|own| own - own % 1000 == reported).unwrap_or(reported)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_adds_only_the_fraction_that_the_host_left_out() {
        assert_eq!(time_left(0, Some(900)), 900);
        assert_eq!(time_left(2000, Some(2999)), 2999);
        for own in [None, Some(1999), Some(3000)] {
            assert_eq!(time_left(2000, own), 2000);
        }
        assert_eq!(time_left(250, Some(900)), 250);
    }
}
