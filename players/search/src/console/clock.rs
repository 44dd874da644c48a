//! Follows the engine's own game clock. Hosts report it only in whole seconds, or not at all.

use std::time::Instant;

use aireversi_protocol::Go;

/// Takes the time since `started` off the game clock of `limits`, if it has one.
pub fn charge(limits: &mut Go, started: Instant) {
    let spent = started.elapsed().as_millis() as u64 + 1;
    limits.time = limits.time.map(|left| left.saturating_sub(spent));
}

/// Returns the milliseconds left, given what the host has `reported` and the engine's `own` count.
/// The count is used if the report is that count rounded down to whole seconds. Otherwise the
/// engine would believe that it has no time for the whole of its last second.
pub fn time_left(reported: u64, own: Option<u64>) -> u64 {
    own.filter(|own| own - own % 1000 == reported).unwrap_or(reported)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_own_count_adds_only_the_fraction_that_the_host_left_out() {
        assert_eq!(time_left(0, Some(900)), 900);
        assert_eq!(time_left(2000, Some(2999)), 2999);
        for own in [None, Some(1999), Some(3000)] {
            assert_eq!(time_left(2000, own), 2000);
        }
        assert_eq!(time_left(250, Some(900)), 250);
    }
}
