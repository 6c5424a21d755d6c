//! Errors as dragon-runner matches them, which is by pieces of text and not by whole words.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Match, Regex};

use crate::model::ErrorNames;

/// The first thing that may be a name, such as `Syntax_error`.
pub fn loose_name(text: &[u8]) -> Option<Match<'_>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(?i-u:error)").unwrap());
    NAME.find(text)
}

pub fn line(text: &[u8]) -> Option<&[u8]> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u:on)\s+(?i-u:line)\s+(\d+)").unwrap());
    Some(LINE.captures(text)?.get(1)?.as_bytes())
}

/// Only the first run-time name in `produced` counts, or a program could pass by printing them all.
pub fn agree(produced: &[u8], expected: &[u8], names: &ErrorNames) -> bool {
    if str::from_utf8(produced).and(str::from_utf8(expected)).is_err() {
        return false;
    }
    let place = |text, name: &String| memmem::find(text, name.as_bytes());
    if let Some((_, raised)) = names.runtime.iter().filter_map(|name| Some((place(produced, name)?, name))).min() {
        return names.runtime.iter().find(|name| place(expected, name).is_some()) == Some(raised);
    }
    let (Some(got), Some(wanted)) = (loose_name(produced), loose_name(expected)) else { return false };
    let is_lineless = |name: &String| [got, wanted].iter().all(|found| found.as_bytes() == name.as_bytes());
    names.lineless.iter().any(is_lineless) || line(produced).is_some_and(|got| Some(got) == line(expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_run_time_name_decides_or_else_the_line() {
        for (produced, expected, passes) in [
            ("RuntimeError: MathError on line 3", "MathError", true),
            ("IndexError MathError", "MathError", false),
            ("MathError on line 3", "TypeError on line 3", false),
            ("Syntax_error ON  LINE 3", "TypeError on line 3", true),
            ("TypeError on line 30", "TypeError on line 3", false),
            ("TypeError", "SymbolError", false),
            ("error on line 3", "TypeError on line 3", false),
            ("MainError", "MainError on line 1", true),
            ("MainError", "TypeError", false),
        ] {
            assert_eq!(agree(produced.as_bytes(), expected.as_bytes(), &ErrorNames::default()), passes, "{produced}");
        }
        assert!(!agree(b"MathError \xff", b"MathError", &ErrorNames::default()));
    }
}
