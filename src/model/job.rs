//! What the coordinator and a worker say to each other, a JSON line at a time.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ErrorMatch, ErrorNames, Outcome, Payload, Seconds, Size, Word};

/// All that a worker needs to run one case in one bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub commands: Vec<Command>,
    pub env: Vec<(String, String)>,
    pub links: Vec<PathBuf>,
    pub stdin: Payload,
    pub expectation: Expectation,
    pub timeout: Seconds,
    pub output_limit: Size,
    /// No other job of this run is running, so a timeout stands.
    pub alone: bool,
    /// Keep the scratch folder if the job fails.
    pub keep: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub name: String,
    pub words: Vec<Word>,
    pub product: Product,
    pub reads_input: bool,
    pub allow_error: bool,
    /// The program is the one under test, or was made by it, so a failure to start is its fault.
    pub under_test: bool,
}

/// What a step hands on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Product {
    Stdout,
    /// Its stdout, saved as this executable file for the next step.
    SavedStdout(Word),
    File(Word),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Expectation {
    pub output: Payload,
    pub origin: Origin,
    pub error_match: ErrorMatch,
    pub error_names: ErrorNames,
}

/// Where a test states its expected output, so that advice can name the thing to edit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Unstated { comment: String },
    CheckLines { comment: String },
    File { name: String },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Message {
    Ready {
        pid: i32,
    },
    TestResult(Box<Outcome>),
    /// The job ran past its limit while it was kept waiting for a CPU. Only a run alone can judge it.
    Starved,
}
