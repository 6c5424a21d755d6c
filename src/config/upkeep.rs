//! A target's `known_failures` and `retries`.

use super::reader::Table;
use crate::model::Upkeep;

pub fn read(_target: &Table) -> Upkeep {
    Upkeep {}
}
