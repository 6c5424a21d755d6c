//! Tests that bring their own commands, in the format of another runner.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default)]
pub enum Format {
    /// A toolchain runs each test.
    #[default]
    Plain,
}

#[derive(Debug, Clone)]
pub struct Script {}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScriptJob {}
