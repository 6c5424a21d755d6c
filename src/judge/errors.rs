//! Error tests: whether a failing step's stderr is the error that the test names.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::bytes::{Match, Regex};

use super::course;
use crate::model::{ErrorMatch, ErrorNames, Exit};

/// The first error name in a text, and the first line number.
#[derive(Debug, PartialEq)]
pub struct NamedError {
    name: String,
    line: Option<String>,
    /// The number in other words straight after the name, as in `at line 3` or `(line 3)`, where there is no `line`.
    place: Option<String>,
}

/// The `m` that ends a colour code would otherwise count as the first letter of a name.
pub(super) fn without_colour(text: &[u8]) -> Cow<'_, [u8]> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\x1b\[[0-9;]*[mK]").unwrap());
    COLOUR.replace_all(text, b"")
}

pub(super) fn name(text: &[u8]) -> Option<Match<'_>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w+Error\b").unwrap());
    NAME.find(text)
}

/// Whether the error in `produced` is the one in `expected`. The `exact` rule is not decided here.
pub fn agree(produced: &[u8], expected: &[u8], rule: ErrorMatch, names: &ErrorNames) -> bool {
    let errors = NamedError::find(produced).zip(NamedError::find(expected));
    let same_name = errors.filter(|(got, wanted)| got.name == wanted.name);
    let name_and_line = same_name.as_ref().is_some_and(|(got, wanted)| {
        let needs_line = !names.runtime.contains(&got.name) && !names.lineless.contains(&got.name);
        !needs_line || got.is_at(wanted)
    });
    match rule {
        ErrorMatch::Name => same_name.is_some(),
        ErrorMatch::NameAndLine => name_and_line,
        ErrorMatch::Course => name_and_line || course::agree(produced, expected, names),
        ErrorMatch::Exact => false,
    }
}

impl NamedError {
    pub fn find(text: &[u8]) -> Option<Self> {
        const LONGEST: usize = 200;
        static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)\bon\s+line\s+0*(\d+)").unwrap());
        static PLACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i-u)^[^\w\n]+(?:(?:at|in) +)?line *0*(\d+)").unwrap());
        let text = without_colour(text);
        let owned = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]).into_owned();
        let name = name(&text)?;
        let line = LINE.captures(&text).map(|found| owned(&found[1]));
        let place = PLACE.captures(&text[name.end()..]).filter(|_| line.is_none()).map(|found| owned(&found[1]));
        Some(Self { name: owned(name.as_bytes()), line, place })
    }

    /// Whether it is on the line that `wanted` gives, if that gives one.
    fn is_at(&self, wanted: &Self) -> bool {
        match (&wanted.line, &wanted.place) {
            (Some(_), _) => self.line == wanted.line,
            (_, Some(place)) => self.line.as_ref().or(self.place.as_ref()) == Some(place),
            _ => true,
        }
    }
}

impl fmt::Display for NamedError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.line.iter().try_for_each(|line| write!(out, " on line {line}"))?;
        self.place.iter().try_for_each(|line| write!(out, " at line {line}"))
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
            .collect();
        let mut passes = 0;
        for produced in &errors {
            for expected in &errors {
                let under = |rule| agree(produced.as_bytes(), expected.as_bytes(), rule, &ErrorNames::default());
                if under(ErrorMatch::NameAndLine) {
                    passes += 1;
                    assert!(under(ErrorMatch::Name) && under(ErrorMatch::Course), "{produced} for {expected}");
                }
            }
        }
        assert_eq!(passes, 5 + 5 + 9 + 9);
    }
}
