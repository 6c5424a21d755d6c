//! One test, as discovery found it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Origin, Payload, Reason};

/// What names a case wherever it is shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub name: String,
    pub suite: String,
    pub package: String,
    /// The file that declares it.
    pub path: String,
    pub labels: Vec<String>,
}

#[derive(Debug)]
pub struct Case {
    pub identity: Arc<Identity>,
    pub line: usize,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    File(FileTest),
    /// There is nothing to run: the case is skipped or invalid.
    Settled(Reason),
}

#[derive(Debug)]
pub struct FileTest {
    pub stdin: Payload,
    pub expected: Payload,
    pub origin: Origin,
    /// For each line of the expected output, the line of the test that gives it.
    pub expected_lines: Vec<usize>,
}
