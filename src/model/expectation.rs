//! What a test file expects, and how output is compared with that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, Ending, Pattern, Payload, Template, Word};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Expectation {
    pub output: Payload,
    pub origin: Origin,
    /// Without this, a non-zero exit is judged as an error test.
    pub end: Option<StatedEnd>,
    pub comparison: Arc<Comparison>,
    /// The test is known to fail, for this reason.
    pub known_failure: Option<String>,
    pub files: Vec<ExpectedFile>,
    /// What a checker's score is out of, if the test has points.
    pub points: Option<f64>,
}

/// A file that the program may write in its working directory.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ExpectedFile {
    pub name: String,
    /// The file beside the test that it must equal.
    pub answer: std::path::PathBuf,
    /// The answer is there. Otherwise the program must not write the file.
    pub is_stated: bool,
}

/// Where a test states its expected output, so that advice can name the thing to edit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Unstated { comment: String },
    CheckLines { comment: String },
    PatternLines,
    File { name: String },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StatedEnd {
    pub exit: Exit,
    pub stderr_holds: Vec<Bytes>,
    pub stderr_is: Option<Payload>,
}

/// The exit statuses that will do. Death by a signal never does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Exit {
    #[error("status {}", .0.iter().map(i32::to_string).collect::<Vec<_>>().join(" or "))]
    OneOf(Vec<i32>),
    #[error("a non-zero status")]
    NonZero,
    #[error("an exit")]
    Any,
}

impl Exit {
    pub fn admits(&self, ending: Ending) -> bool {
        match (self, ending) {
            (_, Ending::Signal(_)) => false,
            (Self::OneOf(statuses), Ending::Status(status)) => statuses.contains(&status),
            (Self::NonZero, Ending::Status(status)) => status != 0,
            (Self::Any, _) => true,
        }
    }
}

impl Default for Exit {
    fn default() -> Self {
        Self::OneOf(vec![0])
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub method: Method,
    pub redactions: Vec<Redaction>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub enum Method {
    #[default]
    Exact,
    Tokens(Tokens),
    Checker(Checker),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tokens {
    pub ignore_case: bool,
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Checker {
    pub words: Vec<Template>,
    pub accept: Exit,
    pub reject: Exit,
    /// It talks with the last step while that runs.
    pub is_interactive: bool,
}

impl Checker {
    /// The folder in the scratch folder where its files are put.
    pub const FOLDER: &str = ".checker";

    pub fn file(name: &str) -> Word {
        Word::in_scratch(&format!("{}/{name}", Self::FOLDER))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Redaction {
    pub pattern: Pattern,
    pub with: String,
}
