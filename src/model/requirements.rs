//! What `check` holds a project to.

use crate::util::problem::Problem;
use crate::util::text::suggest;

#[derive(Debug, Clone, Default)]
pub struct Requirements {
    /// The name of the package that will be handed in.
    pub team: Option<String>,
    pub minimum_tests: Option<usize>,
    /// The codes of findings that are not wanted.
    pub ignore: Vec<String>,
}

impl Requirements {
    pub const CODES: [&str; 13] = [
        "misspelt-directive",
        "unheeded-directive",
        "invalid-test",
        "missing-payload",
        "outside-package",
        "git-ignored",
        "git-untracked",
        "stray-file",
        "no-package",
        "duplicate-test",
        "too-few-tests",
        "package-name",
        "absolute-path",
    ];

    pub fn code(typed: &str) -> Result<String, Problem> {
        if Self::CODES.contains(&typed) {
            return Ok(typed.into());
        }
        Err(Problem::error("bad-value", format!("no finding has the code `{typed}`"), suggest(typed, Self::CODES)))
    }

    pub fn minimum(amount: f64) -> Result<usize, Problem> {
        if amount >= 0.0 && amount.fract() == 0.0 {
            return Ok(amount as usize);
        }
        Err(Problem::error("bad-value", format!("a package cannot need {amount} tests"), "give a whole number"))
    }

    pub fn or(self, fallback: &Self) -> Self {
        Self {
            team: self.team.or_else(|| fallback.team.clone()),
            minimum_tests: self.minimum_tests.or(fallback.minimum_tests),
            ignore: [&self.ignore[..], &fallback.ignore].concat(),
        }
    }
}
