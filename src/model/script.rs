//! Tests that bring their own commands, in the format of another runner.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Bytes, Word};

#[derive(Debug, Clone, Default)]
pub enum Format {
    /// A toolchain runs each test, and the test's directives are gantlet's.
    #[default]
    Plain,
    Lit {
        /// Each text to replace, and what takes its place, which may hold the marks of `Hole`.
        substitutions: Vec<(String, String)>,
        /// It gets the `RUN:` lines as they are. Without one, they have the meaning that lit's own shell gives them.
        shell: Option<Vec<String>>,
    },
    Cram {
        shell: Vec<String>,
        indent: usize,
    },
    Turnt {
        /// For a test without `ARGS:`.
        arguments: Vec<String>,
    },
}

impl Format {
    pub const NAMES: [&str; 3] = ["lit", "cram", "turnt"];

    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Lit { .. } => Some("lit"),
            Self::Cram { .. } => Some("cram"),
            Self::Turnt { .. } => Some("turnt"),
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Plain)
    }

    /// Whether each test says what to run, and checks the result itself.
    pub fn is_script(&self) -> bool {
        matches!(self, Self::Lit { .. } | Self::Cram { .. })
    }
}

/// A path in a test's command that is known only when its job is made.
#[derive(Debug, Clone, Copy)]
pub enum Hole {
    Executable,
    Test,
    TestFolder,
    ConfigFolder,
    Scratch,
}

impl Hole {
    pub const ALL: [Self; 5] = [Self::Executable, Self::Test, Self::TestFolder, Self::ConfigFolder, Self::Scratch];

    /// No command can hold NUL. A mark has no blank, so a path stays one word whatever it holds.
    pub fn mark(self) -> &'static str {
        ["\0\u{10}", "\0\u{11}", "\0\u{12}", "\0\u{13}", "\0\u{14}"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Script {
    pub commands: Commands,
    /// The files near the test that the program is given, and so may read in the sandbox.
    pub inputs: Vec<PathBuf>,
    /// The files that its commands name but never give to the program, and the folders that other commands name.
    pub possible_answers: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub enum Commands {
    Lit(Vec<(Invocation, Role)>),
    Cram(Transcript),
    /// A shell's command with turnt's placeholders, and the text for `{args}`. Its output is judged as a toolchain's is.
    Turnt {
        command: String,
        arguments: String,
    },
}

/// How one step of a lit test is started.
#[derive(Debug, Clone, PartialEq)]
pub enum Invocation {
    Direct {
        words: Vec<String>,
        reads_test: bool,
        merges_stderr: bool,
    },
    /// The shell's words before the text of the script, and that text.
    Shell(Vec<String>, Vec<Fragment>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fragment {
    /// The shell must not read anything into it.
    Quoted(String),
    Syntax(String),
}

/// The part that a step plays in its `RUN:` line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub name: String,
    pub link: Link,
    pub wants: Wants,
    /// It is a tool that only judges, such as FileCheck, and so may read the answers.
    pub is_checker: bool,
    /// It is one such as `cd`, whose failure ends the test whatever follows.
    pub is_setting: bool,
}

/// How a step follows the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Link {
    NewLine,
    /// `;`
    Then,
    And,
    Or,
    Pipe,
}

/// The ends of a step that count as its success, which `not` changes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Wants {
    pub zero: bool,
    pub non_zero: bool,
    pub crash: bool,
}

impl Wants {
    pub const SUCCESS: Self = Self { zero: true, non_zero: false, crash: false };
}

/// A cram test. Its lines end in LF, however they were saved.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Transcript {
    pub text: Bytes,
    pub indent: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScriptJob {
    pub checks: Checks,
    /// Folders to make in the scratch folder.
    pub folders: Vec<String>,
    pub known_failure: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Checks {
    /// A role for each of the job's commands. `test` is the whole test, as the checkers name it.
    Lit {
        roles: Vec<Role>,
        test: Word,
    },
    Cram(Transcript),
}
