//! What is wrong with a test file, and on which line.

pub struct Flaw {
    pub line: usize,
    pub problem: String,
    pub help: String,
}

impl Flaw {
    pub fn new(line: usize, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line, problem: problem.into(), help: help.into() }
    }
}
