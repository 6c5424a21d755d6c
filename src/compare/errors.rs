//! Error tests: whether a failing step's stderr is the error that the test names.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::{ErrorMatch, ErrorNames, Exit};

/// The first error name in a text, and the first line number.
#[derive(Debug, PartialEq)]
pub struct NamedError {
    name: String,
    line: Option<String>,
}

impl NamedError {
    pub fn find(text: &[u8]) -> Option<Self> {
        const LONGEST: usize = 200;
        static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+Error\b").unwrap());
        static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)\bon\s+line\s+0*(\d+)").unwrap());
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\x1b\[[0-9;]*[mK]").unwrap());
        // The `m` that ends a colour code would otherwise count as the first letter of the name.
        let text = COLOUR.replace_all(text, b"");
        let owned = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]).into_owned();
        let name = owned(NAME.find(&text)?.as_bytes());
        Some(Self { name, line: LINE.captures(&text).map(|found| owned(&found[1])) })
    }

    /// Whether `self`, as produced, satisfies a test that expects `expected`. The `exact` rule is not decided here.
    pub fn satisfies(&self, expected: &Self, rule: ErrorMatch, names: &ErrorNames) -> bool {
        let same_name = self.name == expected.name;
        let same_line = self.line.is_some() && self.line == expected.line;
        let is_runtime = names.runtime.contains(&self.name);
        let needs_line = expected.line.is_some() && !is_runtime && !names.lineless.contains(&self.name);
        let name_and_line = same_name && (same_line || !needs_line);
        match rule {
            ErrorMatch::Name => same_name,
            ErrorMatch::NameAndLine => name_and_line,
            ErrorMatch::Course => name_and_line || (same_line && !is_runtime),
            ErrorMatch::Exact => false,
        }
    }
}

impl fmt::Display for NamedError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.line.iter().try_for_each(|line| write!(out, " on line {line}"))
    }
}

/// Why an exit looks like a crash, though no signal shows it. `stated` is what the test asks for, if it says.
pub fn sign_of_crash(status: i32, stderr: &[u8], stated: Option<&Exit>) -> Option<&'static str> {
    /// Python, Java, Rust and the sanitizers end with these and a plain status, where other programs die by a signal.
    const WORDS: [&str; 4] =
        ["Traceback (most recent call last):", "Exception in thread \"", " panicked at ", "Sanitizer: "];
    let is_named = matches!(stated, Some(Exit::OneOf(statuses)) if statuses.contains(&status));
    if (126..160).contains(&status) && !is_named {
        Some("which is how a shell reports a crash or a missing program")
    } else if status != 0 && WORDS.iter().any(|words| memchr::memmem::find(stderr, words.as_bytes()).is_some()) {
        Some("after an uncaught exception, a panic or a sanitizer's report")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        NamedError::find(text.as_bytes()).map(|error| error.to_string())
    }

    #[test]
    fn a_name_is_the_first_whole_word_that_ends_in_error() {
        assert_eq!(read("Error: 3 TypeErrors, SizeError IndexError").as_deref(), Some("SizeError"));
        assert_eq!(read("\x1b[1;31mTypeError\x1b[0m ON  Line 007").as_deref(), Some("TypeError on line 7"));
        assert_eq!(read("TypeError: bad expression line 4").as_deref(), Some("TypeError"));
        assert_eq!(read("error on line 3"), None);
    }

    #[test]
    fn whatever_passes_by_name_and_line_passes_by_name_and_by_course() {
        let errors: Vec<_> = ["TypeError", "SymbolError", "SizeError", "MainError"]
            .iter()
            .flat_map(|name| ["", " on line 1", " on line 2"].map(|line| format!("{name}{line}")))
            .map(|text| NamedError::find(text.as_bytes()).unwrap())
            .collect();
        let mut passes = 0;
        for produced in &errors {
            for expected in &errors {
                let under = |rule| produced.satisfies(expected, rule, &ErrorNames::default());
                if under(ErrorMatch::NameAndLine) {
                    passes += 1;
                    assert!(under(ErrorMatch::Name) && under(ErrorMatch::Course), "{produced} for {expected}");
                }
            }
        }
        assert_eq!(passes, 5 + 5 + 9 + 9);
    }
}
