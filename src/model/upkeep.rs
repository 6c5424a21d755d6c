//! What a target says about its tests that are known to fail, or that fail now and then.

#[derive(Debug, Default)]
pub struct Upkeep {}
