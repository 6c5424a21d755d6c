//! What a config says about some of a target's tests, over what they say themselves.

use super::{Env, Exit, Patterns, Redaction, Seconds};
use crate::util::problem::Place;

#[derive(Debug)]
pub struct Override {
    pub pattern: String,
    pub glob: Option<globset::GlobMatcher>,
    pub place: Place,
    pub title: Option<String>,
    pub hint: Option<String>,
    pub points: Option<f64>,
    pub labels: Vec<String>,
    pub timeout: Option<Seconds>,
    pub arguments: Option<Vec<String>>,
    pub env: Env,
    pub exit: Option<Exit>,
    /// This and the next hold a reason, or None to take back an earlier one.
    pub skip: Option<Option<String>>,
    pub known_failure: Option<Option<String>>,
    pub requires: Option<String>,
    pub unsupported: Option<String>,
    pub stdin: Option<String>,
    /// The expected output, or None to ignore the output.
    pub stdout: Option<Option<String>>,
    pub toolchains: Option<Vec<String>>,
    pub redactions: Vec<Redaction>,
    pub patterns: Option<Option<Patterns>>,
}

impl Override {
    /// Whether it says how a test file is run or judged.
    pub fn is_about_a_toolchain(&self) -> bool {
        self.stdin.is_some()
            || self.stdout.is_some()
            || self.toolchains.is_some()
            || self.patterns.is_some()
            || !self.redactions.is_empty()
    }

    /// Whether it changes what a test's processes are given, or how they must end.
    pub fn changes_process(&self) -> bool {
        self.arguments.is_some() || self.exit.is_some() || !self.env.is_empty()
    }

    pub fn may_skip(&self) -> bool {
        self.skip.is_some() || self.requires.is_some() || self.unsupported.is_some()
    }
}
