//! Runs the target named by `FUZZ_TARGET` under libFuzzer. `fuzz/run` builds and starts this
//! binary.

#![no_main]

use std::sync::LazyLock;

use aireversi_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target");
    TARGETS.iter().find(|(known, _)| *known == name).expect("there is such a target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    TARGET(input);
});
