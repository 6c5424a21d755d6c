//! What a test file expects, and how output is compared with that.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, Diagnostics, Ending, Pattern, Payload, Template, Word};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Expectation {
    pub output: Payload,
    pub rule: OutputRule,
    pub origin: Origin,
    /// Without this, a non-zero exit is judged as an error test.
    pub end: Option<StatedEnd>,
    pub comparison: Arc<Comparison>,
    /// The test is known to fail, for this reason.
    pub known_failure: Option<String>,
    pub files: Vec<ExpectedFile>,
    /// What a checker's score is out of, if the test has points.
    pub points: Option<f64>,
    /// Its stderr is a part of its output.
    pub merges_stderr: bool,
    pub diagnostics: Vec<Diagnostics>,
    pub skip: Option<Skip>,
}

/// What becomes of the program's output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum OutputRule {
    #[default]
    Compared,
    Ignored,
    /// The reference has yet to say what is expected, and perhaps which exit status.
    Awaited {
        with_status: bool,
    },
    /// The program is the reference, so its output is the answer.
    Taken,
}

/// How a program says that a test does not apply to it. All that is given must hold.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Skip {
    pub exit: Option<Exit>,
    pub stdout: Option<Pattern>,
    /// The program is being marked, so a skip is a failure.
    pub is_refused: bool,
}

impl Expectation {
    /// Makes it expect this output, whatever the test itself states.
    pub fn state(&mut self, output: Payload, origin: Origin) {
        if self.rule == (OutputRule::Awaited { with_status: true }) {
            self.end.get_or_insert_default().exit = Exit::default();
        }
        (self.output, self.origin, self.rule) = (output, origin, OutputRule::Compared);
    }

    /// Makes it expect what another program did. That program's output holds no patterns.
    pub fn follow(&mut self, output: Payload, status: i32, origin: Origin) {
        let takes_status = self.rule == (OutputRule::Awaited { with_status: true });
        self.state(output, origin);
        if takes_status {
            self.end.get_or_insert_default().exit = Exit::OneOf(vec![status]);
        }
        self.drop_patterns();
    }

    pub fn drop_patterns(&mut self) {
        if self.comparison.patterns.is_some() {
            Arc::make_mut(&mut self.comparison).patterns = None;
        }
    }

    pub fn is_awaited(&self) -> bool {
        matches!(self.rule, OutputRule::Awaited { .. })
    }

    /// What the reference is held to, when it runs in order to give this test its answer.
    pub fn of_the_reference(&self) -> Self {
        Self {
            rule: OutputRule::Taken,
            end: self.end.as_ref().map(|end| StatedEnd { exit: end.exit.clone(), ..StatedEnd::default() }),
            merges_stderr: self.merges_stderr,
            skip: self.skip.clone(),
            ..Self::default()
        }
    }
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
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Unstated {
        comment: String,
    },
    CheckLines {
        comment: String,
    },
    #[default]
    PatternLines,
    File {
        name: String,
    },
    Override,
    Reference {
        name: String,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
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

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub method: Method,
    pub redactions: Vec<Redaction>,
    pub patterns: Option<Patterns>,
}

/// The parts of an expected output that do not stand for themselves.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Patterns {
    /// It finds such a part, and captures the regular expression in it.
    pub regex: Option<Pattern>,
    /// Texts, each with the regular expression that it stands for.
    pub wildcards: Vec<(String, Pattern)>,
    /// A line that stands for any number of lines.
    pub any_lines: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Method {
    #[default]
    Exact,
    Tokens(Tokens),
    Checker(Checker),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tokens {
    pub ignore_case: bool,
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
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

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Redaction {
    pub pattern: Pattern,
    pub with: String,
}
