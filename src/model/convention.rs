//! How the test files of a target state what they are given and what they expect.

use std::sync::Arc;

use super::{Comparison, DiagnosticRule, Exit, Format, Pattern, Skip};

#[derive(Debug, Clone, Default)]
pub struct Convention {
    pub format: Format,
    pub comment: String,
    /// A directive that cannot be used is taken as a plain comment, and does not make its test invalid.
    pub has_lenient_directives: bool,
    /// Folders whose names start with a dot may hold tests.
    pub searches_dot_folders: bool,
    /// The names that hold in a test's conditions. With this, any other name but a platform's is false.
    pub features: Option<Vec<String>>,
    /// Some step has `$ARGS`.
    pub takes_arguments: bool,
    pub stdout: Option<Stated>,
    pub stdin: Option<Stated>,
    pub stderr: Option<Stated>,
    /// The files that the program writes, each with the name of its answer beside the test.
    pub files: Vec<(String, String)>,
    pub arguments: Option<Pattern>,
    pub exit: Option<Vec<ExitRule>>,
    pub comparison: Arc<Comparison>,
    pub judged_output: JudgedOutput,
    /// A failing step is not matched with an error that the test names, even if no status is stated.
    pub ignores_error_names: bool,
    pub merges_stderr: bool,
    pub diagnostics: Vec<DiagnosticRule>,
    pub skip: Option<Skip>,
    /// The name of the executable that gives a test the output that it does not state.
    pub reference: Option<String>,
}

/// Which tests have their output compared.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum JudgedOutput {
    #[default]
    All,
    /// Those that state one. Unless the config `is_explicit`, that follows only from its other keys.
    Stated {
        is_explicit: bool,
    },
    None,
}

impl Convention {
    pub fn is_interactive(&self) -> bool {
        matches!(&self.comparison.method, super::Method::Checker(checker) if checker.is_interactive)
    }

    /// The names of the files beside a test that hold what it expects.
    pub fn answer_files(&self) -> impl Iterator<Item = &str> {
        let streams = [&self.stdout, &self.stderr].into_iter().filter_map(|stream| match stream {
            Some(Stated::Sibling(template)) => Some(template),
            _ => None,
        });
        streams.chain(self.files.iter().map(|(_, template)| template)).map(String::as_str)
    }
}

#[derive(Debug, Clone)]
pub enum Stated {
    Lines(Pattern),
    /// A file beside the test, whose name may hold `{name}` and `{stem}`.
    Sibling(String),
}

#[derive(Debug, Clone)]
pub struct ExitRule {
    /// None for every test.
    pub when: Option<Pattern>,
    /// None for the number that `when` captures.
    pub exit: Option<Exit>,
}
