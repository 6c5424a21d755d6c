//! What is wrong with a test file, and on which line.

pub struct LineProblem {
    pub line: usize,
    pub message: String,
    pub help: String,
}

impl LineProblem {
    pub fn new(line: usize, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line, message: message.into(), help: help.into() }
    }
}
