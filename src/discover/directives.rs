//! The directives in a test's comments. A test is read as bytes, so its encoding need only extend ASCII.

use memchr::memmem;

use crate::model::{Convention, Dialect, Seconds};
use crate::util::text::lines;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Check,
    CheckFile,
    Input,
    InputFile,
    Skip,
    KnownFailure,
    Requires,
    Unsupported,
    Timeout,
    Labels,
    Points,
    Arguments,
}

/// These count anywhere in a comment, as in dragon-runner.
const ANYWHERE: [(&str, Kind); 4] = [
    ("CHECK:", Kind::Check),
    ("CHECK_FILE:", Kind::CheckFile),
    ("INPUT:", Kind::Input),
    ("INPUT_FILE:", Kind::InputFile),
];
/// These are also ordinary words, so they count only as the first word of a comment.
const LEADING: [(&str, Kind); 8] = [
    ("SKIP", Kind::Skip),
    ("XFAIL", Kind::KnownFailure),
    ("REQUIRES:", Kind::Requires),
    ("UNSUPPORTED:", Kind::Unsupported),
    ("TIMEOUT:", Kind::Timeout),
    ("LABELS:", Kind::Labels),
    ("POINTS:", Kind::Points),
    ("ARGS:", Kind::Arguments),
];

impl Kind {
    pub fn spelling(self) -> &'static str {
        ANYWHERE.iter().chain(&LEADING).find(|(_, kind)| *kind == self).map_or("", |(spelling, _)| spelling)
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::CheckFile | Self::InputFile)
    }

    /// Another convention for a stream turns off the directives for it.
    pub fn is_heeded(self, convention: &Convention) -> bool {
        match self {
            Self::Check | Self::CheckFile => convention.stdout.is_none(),
            Self::Input | Self::InputFile => convention.stdout.is_none() && convention.stdin.is_none(),
            Self::Arguments => convention.takes_arguments && convention.arguments.is_none(),
            _ => true,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Directive<'a> {
    pub kind: Kind,
    /// The rest of the line.
    pub text: &'a [u8],
    pub line: usize,
}

impl Directive<'_> {
    fn value(&self) -> Option<&str> {
        std::str::from_utf8(self.text.trim_ascii()).ok()
    }

    pub fn timeout(&self) -> Option<Seconds> {
        self.value()?.parse().ok()
    }

    pub fn points(&self) -> Option<f64> {
        self.value()?.parse().ok().filter(|points| (0.0..=1e9).contains(points))
    }
}

/// The directives that a test has under its convention.
pub fn of<'a>(source: &'a [u8], convention: &Convention) -> Vec<Directive<'a>> {
    let found = scan(source, &convention.comment);
    if convention.dialect == Dialect::DragonRunner { as_in_dragon_runner(found) } else { found }
}

/// To dragon-runner our own directives are comments, so they must hide none of its own, and make no test invalid.
fn as_in_dragon_runner(mut found: Vec<Directive>) -> Vec<Directive> {
    for directive in found.iter_mut().filter(|found| LEADING.iter().any(|(_, kind)| *kind == found.kind)) {
        if let Some((kind, text)) = first_in(directive.text, None) {
            (directive.kind, directive.text) = (kind, text);
        }
    }
    // It takes an empty text for none at all, which therefore conflicts with nothing.
    found.retain(|found| !(found.kind.is_file() && found.text.is_empty()));
    for (inline, file) in [(Kind::Check, Kind::CheckFile), (Kind::Input, Kind::InputFile)] {
        let texts = found.iter().filter(|found| found.kind == inline).map(|found| found.text);
        if texts.eq([b""]) && found.iter().any(|found| found.kind == file) {
            found.retain(|found| found.kind != inline);
        }
    }
    let (mut has_timeout, mut has_points) = (false, false);
    found.retain(|found| match found.kind {
        Kind::Timeout => found.timeout().is_some() && !std::mem::replace(&mut has_timeout, true),
        Kind::Points => found.points().is_some() && !std::mem::replace(&mut has_points, true),
        // `SKIP (the header)` is a sentence.
        Kind::Skip | Kind::KnownFailure if found.text.trim_ascii().first().is_some_and(|next| *next != b':') => false,
        Kind::KnownFailure => super::condition::holds(found, None).is_ok(),
        Kind::Requires | Kind::Unsupported => false,
        _ => true,
    });
    found
}

pub fn scan<'a>(source: &'a [u8], comment: &str) -> Vec<Directive<'a>> {
    let marker = memmem::Finder::new(comment);
    let on_line = |(index, line): (usize, &'a [u8])| {
        let (kind, text) = first_in(&line[marker.find(line)? + comment.len()..], Some(comment.as_bytes()))?;
        Some(Directive { kind, text, line: index + 1 })
    };
    lines(source).enumerate().filter_map(on_line).collect()
}

/// Without a marker, only those that count anywhere.
fn first_in<'a>(comment: &'a [u8], marker: Option<&[u8]>) -> Option<(Kind, &'a [u8])> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut word_starts =
        (0..comment.len()).filter(|&at| comment[at].is_ascii_uppercase() && !comment[..at].last().is_some_and(in_word));
    word_starts.find_map(|at| {
        let (before, rest) = comment.split_at(at);
        let spelt = |&(spelling, kind): &(&str, Kind)| Some((kind, rest.strip_prefix(spelling.as_bytes())?));
        ANYWHERE.iter().find_map(spelt).or_else(|| {
            let (marker, (kind, text)) = (marker?, LEADING.iter().find_map(spelt)?);
            // `SKIP the first item` is a sentence.
            let goes_on = text.trim_ascii_start().first().is_some_and(in_word);
            let whole_word =
                kind.spelling().ends_with(':') || (text.first().is_none_or(|byte| b": \t".contains(byte)) && !goes_on);
            // From the end, or a long run of markers would be read again for every word after it.
            let before = before.trim_ascii_end();
            (whole_word && (before.iter().rev().all(|byte| marker.contains(byte)) || before.ends_with(marker)))
                .then_some((kind, text))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str) -> Vec<(Kind, &str, usize)> {
        let directives = scan(source.as_bytes(), "//");
        directives.iter().map(|found| (found.kind, std::str::from_utf8(found.text).unwrap(), found.line)).collect()
    }

    #[test]
    fn the_first_whole_word_after_the_marker_takes_the_line() {
        assert_eq!(found("CHECK:a // RECHECK:b INPUT: CHECK:c "), [(Kind::Input, " CHECK:c ", 1)]);
        assert_eq!(found("// CHECK a\n// check:b\n//CHECK_FILES:c"), []);
    }

    #[test]
    fn every_line_ending_gives_the_same_directives() {
        for ending in ["\n", "\r\n", "\r"] {
            let source = ["\u{feff}//CHECK:1", "", "//CHECK:", ""].join(ending);
            assert_eq!(found(&source), [(Kind::Check, "1", 1), (Kind::Check, "", 3)]);
        }
    }

    #[test]
    fn skip_must_open_its_comment() {
        assert_eq!(found("x // SKIP\n///SKIP: slow"), [(Kind::Skip, "", 1), (Kind::Skip, ": slow", 2)]);
        assert_eq!(found("// we SKIP blanks\n// SKIPPED\n// SKIP-list\n// SKIP the first\nSKIP //"), []);
        assert_eq!(found("//CHECK:// SKIP"), [(Kind::Check, "// SKIP", 1)]);
    }
}
