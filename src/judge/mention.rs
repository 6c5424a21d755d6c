//! Telling the expected text of an error test from ordinary output that only mentions an error's name.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::{course, errors};
use crate::model::{ErrorMatch, Method, Tokens};
use crate::util::text::lines;

/// What may stand before the name in an error's own line: `error:`, `main.c:3:`, `java.lang.` or mere decoration.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^\W*(\w+(\.|::))*$|error|exception|fatal|panic|uncaught|what\(\)|(compile|run).?time|\bline\s*\d|\w:\d+\b").unwrap()
});
/// What may follow it: nothing, its message, or its place.
static SEQUEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)^\w*(\W*$|[\]>'`]?\s*[:(\[]|\s+-+\s|\W+((on|at|in)\s+)?line(\b|\d)|\s+at\s+\S*\d)").unwrap()
});

/// What stands before a line's first error name, and after it.
fn around_name(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let name = errors::name(line).or_else(|| course::loose_name(line))?;
    Some((&line[..name.start()], &line[name.end()..]))
}

pub fn states_error(line: &[u8]) -> bool {
    around_name(line).is_some_and(|(before, after)| LABEL.is_match(before) && SEQUEL.is_match(after))
}

/// Whether a step that failed with the right error has met all that the test expects. The error's own line need not
/// match to the letter, nor the indented lines or further errors under it. All else must have been printed.
pub fn is_met(expected: &[u8], stdout: &[u8], stderr: &[u8], rule: ErrorMatch, method: &Method) -> bool {
    let [expected, stdout, stderr] = [expected, stdout, stderr].map(errors::without_colour);
    // An output that has no last newline shares its line with the error.
    let rest = expected.strip_prefix(&*stdout).filter(|rest| lines(rest).next().is_some_and(states_error));
    let wanted: Vec<_> = lines(rest.unwrap_or(&expected)).filter(|line| !line.trim_ascii().is_empty()).collect();
    let stated = wanted.iter().position(|line| states_error(line));
    // dragon-runner looks no further than the line number, and tests that were written for it rely on that.
    if rule == ErrorMatch::Course && (stated.is_some() || wanted.len() == 1) && course::line(&expected).is_some() {
        return true;
    }
    let Some(at) = stated else { return are_among(&wanted, lines(&stderr)) };
    let is_detail = |line: &&[u8]| line[0].is_ascii_whitespace() || states_error(line);
    let (before, after) = (&wanted[..at], wanted[at + 1..].iter().copied().filter(|line| !is_detail(line)));
    let is_output = |tokens: &Tokens| tokens.first_difference(&before.join(&b'\n'), &stdout).is_none();
    (are_among(before, lines(&stdout).chain(lines(&stderr))) || matches!(method, Method::Tokens(it) if is_output(it)))
        && are_among(&after.collect::<Vec<_>>(), lines(&stderr))
}

/// Whether each line was printed, in this order. Only one that names an error may be a part of a longer line, or the
/// `1` of a traceback's `line 1` would pass for output.
fn are_among<'a>(wanted: &[&[u8]], mut printed: impl Iterator<Item = &'a [u8]>) -> bool {
    wanted.iter().map(|line| line.trim_ascii()).all(|line| match around_name(line) {
        Some(_) => printed.any(|whole| memmem::find(whole, line).is_some()),
        None => printed.any(|whole| whole.trim_ascii() == line),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn met(expected: &str, stdout: &str, stderr: &str) -> bool {
        is_met(expected.as_bytes(), stdout.as_bytes(), stderr.as_bytes(), ErrorMatch::NameAndLine, &Method::Exact)
    }

    #[test]
    fn an_errors_own_line_need_not_be_printed() {
        for expected in [
            " IndexError\n",
            "IndexError on Line 3: why",
            "IndexError at line 3",
            "IndexError (line 3)",
            "[IndexError] on line 3",
            "error: IndexError",
            "main.c:3:1: IndexError: why",
            "java.lang.IndexError",
            "\x1b[31mIndexError\x1b[0m",
            "IndexError on line 3\n  a[9]\nSizeError on line 4",
        ] {
            assert!(met(expected, "", "IndexError: no"), "{expected}");
        }
    }

    #[test]
    fn a_mention_is_not_met_by_dying_with_the_name() {
        for expected in [
            "caught IndexError",
            "caught: IndexError",
            "IndexError was caught",
            "IndexError, going on",
            "1 2 3 IndexError",
            "1\nIndexError",
            "IndexError: caught\ndone",
        ] {
            assert!(!met(expected, "", "IndexError: no"), "{expected}");
        }
        assert!(!met("caught IndexError", "caught IndexError", "IndexError"));
        assert!(!met("IndexError\ndone", "IndexError\ndone", "IndexError"));
    }

    #[test]
    fn other_text_counts_once_it_is_printed() {
        assert!(met("1\n2\nIndexError", "1\n2\n", "IndexError: no"));
        assert!(met("1\n[2 3]IndexError", "1\n[2 3]", "IndexError: no"));
        assert!(!met("1\n[2 3]IndexError", "1\n[2]", "IndexError: no"));
        assert!(!met("1\n2\nIndexError", "10\n20\n", "IndexError: no"));
        assert!(!met("1\n2\nIndexError", "", "IndexError on line 12"));
        assert!(!met("IndexError\n1", "", "IndexError on line 1"));
        assert!(!met("1\n2\nIndexError", "2\n1\n", "IndexError: no"));
        assert!(met("oh no, an IndexError\nsorry", "", "oh no, an IndexError\nsorry\n"));
    }

    #[test]
    fn the_course_rule_checks_only_an_error_that_has_its_line() {
        let is_met =
            |expected: &str| is_met(expected.as_bytes(), b"", b"MathError", ErrorMatch::Course, &Method::Exact);
        assert!(is_met("1\nMathError on line 3") && is_met("oh no, a MathError on line 3"));
        assert!(!is_met("1\nMathError") && !is_met("1\ncaught a MathError on line 3"));
        assert!(!met("1\nMathError on line 3", "", "MathError"));
    }
}
