//! Messages that a program gives about lines of its test.

use regex::bytes::Captures;
use serde::{Deserialize, Serialize};

use super::Pattern;
use crate::util::text::shortened;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DiagnosticRule {
    /// It finds the marks in a test.
    pub expect: Pattern,
    /// It finds the diagnostics in what the program prints.
    pub actual: Pattern,
}

/// All that one test expects under a rule.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnostics {
    pub rule: DiagnosticRule,
    pub expected: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnostic {
    pub line: u64,
    /// What each of the rule's shared groups took.
    pub shared: Vec<Option<super::Bytes>>,
    /// Text that the program's line must hold.
    pub part: Option<super::Bytes>,
}

impl DiagnosticRule {
    pub const LINE: &str = "line";
    pub const MESSAGE: &str = "message";

    /// The groups that both patterns have, other than the line. They must take the same text.
    pub fn shared_groups(&self) -> impl Iterator<Item = &str> {
        let names = self.expect.capture_names().flatten();
        names.filter(|name| *name != Self::LINE && self.actual.has_group(name))
    }

    /// A match of either pattern, as a diagnostic on this line.
    pub fn diagnostic(&self, line: u64, found: &Captures) -> Diagnostic {
        let taken = |name: &str| found.name(name).map(|group| group.as_bytes().trim_ascii().to_vec().into());
        let part = taken(Self::MESSAGE).filter(|_| !self.actual.has_group(Self::MESSAGE));
        Diagnostic { line, shared: self.shared_groups().map(taken).collect(), part }
    }
}

impl Pattern {
    pub fn has_group(&self, name: &str) -> bool {
        self.capture_names().flatten().any(|own| own == name)
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let texts: Vec<_> = self.shared.iter().chain([&self.part]).flatten().map(|text| shortened(&text.0)).collect();
        if texts.is_empty() {
            write!(out, "line {}", self.line)
        } else {
            write!(out, "line {} (`{}`)", self.line, texts.join(" "))
        }
    }
}
