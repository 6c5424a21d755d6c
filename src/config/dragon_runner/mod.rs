//! All that only dragon-runner's JSON config needs: its keys, its lenient rules, and its conversion to TOML.
//!
//! The rest of the crate sees only the settings that `Dialect` fills in: a reader's `Leniency`, and two flags of a
//! target's `Convention`.

mod convert;
mod dialect;
mod extend;
mod format;
#[cfg(test)]
mod tests;
mod unknown_keys;

pub use convert::{as_data, to_toml};
pub use dialect::Dialect;
pub use extend::extend;
pub use format::{looks_like_a_config, read};
