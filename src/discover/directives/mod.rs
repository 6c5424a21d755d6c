//! The directives in a test's comments. A test is read as bytes, so its encoding need only extend ASCII.

mod lenient;

use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::model::{Convention, Seconds};
use crate::util::files::LONGEST_PATH;
use crate::util::text::{cut_to, lines, shortened};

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
    Name,
    Hint,
}

/// These count anywhere in a comment, as in dragon-runner.
const ANYWHERE: [(&str, Kind); 4] = [
    ("CHECK:", Kind::Check),
    ("CHECK_FILE:", Kind::CheckFile),
    ("INPUT:", Kind::Input),
    ("INPUT_FILE:", Kind::InputFile),
];
/// These are also ordinary words, so they count only as the first word of a comment.
const LEADING: [(&str, Kind); 10] = [
    ("SKIP", Kind::Skip),
    ("XFAIL", Kind::KnownFailure),
    ("REQUIRES:", Kind::Requires),
    ("UNSUPPORTED:", Kind::Unsupported),
    ("TIMEOUT:", Kind::Timeout),
    ("LABELS:", Kind::Labels),
    ("POINTS:", Kind::Points),
    ("ARGS:", Kind::Arguments),
    ("NAME:", Kind::Name),
    ("HINT:", Kind::Hint),
];

impl Kind {
    pub fn spelling(self) -> &'static str {
        ANYWHERE.iter().chain(&LEADING).find(|(_, kind)| *kind == self).map_or("", |(spelling, _)| spelling)
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::CheckFile | Self::InputFile)
    }

    /// Whether both state the same thing, as `CHECK` and `CHECK_FILE` do.
    pub fn overlaps(self, other: Self) -> bool {
        let inline = |kind| match kind {
            Self::CheckFile => Self::Check,
            Self::InputFile => Self::Input,
            _ => kind,
        };
        inline(self) == inline(other)
    }

    /// If the convention states a stream in another way, the directives for that stream have no effect.
    pub fn has_effect(self, convention: &Convention) -> bool {
        match self {
            _ if !convention.format.is_plain() => false,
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

    /// The file that a `CHECK_FILE` or an `INPUT_FILE` names, as it was typed.
    pub fn file_name(&self) -> String {
        // A name that is cut here is still too long to be any file's.
        cut_to(LONGEST_PATH, self.text.trim_ascii()).trim().into()
    }

    pub fn file(&self, test: &Path) -> PathBuf {
        test.with_file_name(self.file_name())
    }

    /// The words after a directive such as `SKIP`.
    pub fn remark(&self) -> String {
        shortened(self.text).trim_start_matches([':', '-', ' ', '\t']).trim_end().into()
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
    // Another runner's test may use these words for its own ends, such as FileCheck's prefixes.
    if !convention.format.is_plain() {
        return Vec::new();
    }
    let found = scan(source, &convention.comment);
    if convention.has_lenient_directives { lenient::usable(found) } else { found }
}

pub fn scan<'a>(source: &'a [u8], comment: &str) -> Vec<Directive<'a>> {
    let marker = memmem::Finder::new(comment);
    let on_line = |(index, line): (usize, &'a [u8])| {
        let (kind, text) = first_in(&line[marker.find(line)? + comment.len()..], Some(comment.as_bytes()))?;
        Some(Directive { kind, text, line: index + 1 })
    };
    lines(source).enumerate().filter_map(on_line).collect()
}

/// The first directive in a comment. Without a marker, it finds only the directives that count anywhere.
fn first_in<'a>(comment: &'a [u8], marker: Option<&[u8]>) -> Option<(Kind, &'a [u8])> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut word_starts =
        (0..comment.len()).filter(|&at| comment[at].is_ascii_uppercase() && !comment[..at].last().is_some_and(in_word));
    word_starts.find_map(|at| {
        let (before, rest) = comment.split_at(at);
        let spelt = |&(spelling, kind): &(&str, Kind)| Some((kind, rest.strip_prefix(spelling.as_bytes())?));
        ANYWHERE.iter().find_map(spelt).or_else(|| {
            let (marker, (kind, text)) = (marker?, LEADING.iter().find_map(spelt)?);
            // These are free text, which must not hide a `CHECK:` later in the line.
            let hides_another =
                || ANYWHERE.iter().any(|(spelling, _)| memmem::find(text, spelling.as_bytes()).is_some());
            // `SKIP the first item` is a sentence.
            let goes_on = text.trim_ascii_start().first().is_some_and(in_word);
            let whole_word =
                kind.spelling().ends_with(':') || (text.first().is_none_or(|byte| b": \t".contains(byte)) && !goes_on);
            // Searching from the end keeps a long run of markers from being read again for every word after it.
            let before = before.trim_ascii_end();
            (whole_word && (before.iter().rev().all(|byte| marker.contains(byte)) || before.ends_with(marker)))
                .then_some((kind, text))
                .filter(|_| !(matches!(kind, Kind::Name | Kind::Hint) && hides_another()))
        })
    })
}

#[cfg(test)]
mod tests;
