//! What the property tests share.

use proptest::test_runner::{Config, RngSeed};

/// The seed is fixed, so a failure repeats on every machine and needs no file to remember it.
pub fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
