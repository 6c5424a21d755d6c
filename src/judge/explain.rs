//! A mismatch in words, with the differences that cannot be seen called by name.

use super::exact::common_prefix;
use crate::model::{Excerpt, Origin, Position, Reason};
use crate::util::text::is_unseen;

/// What one output has and the other lacks, such as "a trailing space".
struct Surplus {
    thing: String,
    in_actual: bool,
}

pub fn mismatch(expected: &Excerpt, actual: &Excerpt, at: Position, origin: &Origin) -> Reason {
    let shared = common_prefix(expected.bytes(), actual.bytes());
    let line_start = memchr::memrchr(b'\n', &expected.bytes()[..shared]).map_or(0, |newline| newline + 1);
    let (wanted, got) = (&expected.bytes()[line_start..], &actual.bytes()[line_start..]);
    let (wanted_line, got_line) = (first_line(wanted), first_line(got));
    let last_newline = last_newline(expected, actual);
    let line = at.line;

    let mut help = last_newline.as_ref().map(|surplus| last_newline_help(surplus, origin));
    let only_last_newline =
        last_newline.is_some() && (wanted.strip_suffix(b"\n") == Some(got) || got.strip_suffix(b"\n") == Some(wanted));
    let mut findings = Vec::new();
    if only_last_newline {
    } else if actual.size == 0 {
        return Reason::Mismatch { what: "the program printed nothing".into(), help: None };
    } else if expected.size == 0 {
        let help = match origin {
            Origin::Unstated { comment } => {
                Some(format!("the test has no `{comment}CHECK:` line; add one for each line"))
            }
            _ => None,
        };
        return Reason::Mismatch { what: "the test expects no output, but there was some".into(), help };
    } else if let Some(surplus) = blank_end(expected, actual, shared) {
        if let Origin::CheckLines { comment } = origin {
            help = Some(format!(
                "each empty `{comment}CHECK:` line adds one newline, and a space after its colon is text"
            ));
        }
        return Reason::Mismatch { what: surplus.describe(), help };
    } else if got.is_empty() {
        findings.push(format!("the output stops before line {line}"));
    } else if wanted.is_empty() {
        findings.push(format!("the output has more than the test expects, from line {line}"));
    } else if let Some(surplus) = unseen_surplus(wanted_line, got_line) {
        findings.push(format!("on line {line}, {}", surplus.describe()));
    } else if wanted_line.strip_prefix(b" ") == Some(got_line) {
        findings.push(format!("on line {line}, the test expects a leading space that the output lacks"));
        if let Origin::CheckLines { comment } = origin {
            help = Some(format!("a space after `{comment}CHECK:` is part of the expected text; remove it"));
        }
    } else if wanted_line != got_line && without_blanks(wanted_line).eq(without_blanks(got_line)) {
        findings.push(format!("line {line} differs only in spaces or tabs"));
    } else if wanted_line != got_line && wanted_line.eq_ignore_ascii_case(got_line) {
        findings.push(format!("line {line} differs only in letter case"));
    } else {
        findings.push(format!("the output differs from line {line}"));
    }
    findings.extend(last_newline.map(|surplus| surplus.describe()));
    Reason::Mismatch { what: findings.join("; "), help }
}

impl Surplus {
    fn describe(&self) -> String {
        if self.in_actual {
            format!("the output has {} that the test does not expect", self.thing)
        } else {
            format!("the test expects {} that the output lacks", self.thing)
        }
    }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())]
}

fn without_blanks(line: &[u8]) -> impl Iterator<Item = &u8> {
    line.iter().filter(|byte| !matches!(byte, b' ' | b'\t'))
}

fn last_newline(expected: &Excerpt, actual: &Excerpt) -> Option<Surplus> {
    let (wanted, got) = (expected.bytes(), actual.bytes());
    let one_more = |longer: &[u8], shorter: &[u8]| longer.strip_suffix(b"\n") == Some(shorter);
    let ends_differ = wanted.ends_with(b"\n") != got.ends_with(b"\n") && wanted.len().min(got.len()) > 0;
    // An output that breaks off midway lacks more than a newline.
    let broke_off = wanted.starts_with(got) || got.starts_with(wanted);
    let in_actual = if one_more(got, wanted) || one_more(wanted, got) {
        got.len() > wanted.len()
    } else if ends_differ && !broke_off {
        got.ends_with(b"\n")
    } else {
        return None;
    };
    (expected.reaches_end() && actual.reaches_end()).then(|| Surplus { thing: "a last newline".into(), in_actual })
}

/// The blanks that one output has after the whole of the other.
fn blank_end(expected: &Excerpt, actual: &Excerpt, shared: usize) -> Option<Surplus> {
    let (rest, in_actual) = match (&expected.bytes()[shared..], &actual.bytes()[shared..]) {
        ([], rest) => (rest, true),
        (rest, []) => (rest, false),
        _ => return None,
    };
    let thing = match rest {
        _ if !expected.reaches_end() || !actual.reaches_end() => return None,
        [b'\n', ..] if rest.iter().all(|byte| *byte == b'\n') => format!("{} more newlines at the end", rest.len()),
        [b' ', ..] if rest.iter().all(|byte| *byte == b' ') => "a trailing space at the end".into(),
        _ => return None,
    };
    Some(Surplus { thing, in_actual })
}

fn last_newline_help(surplus: &Surplus, origin: &Origin) -> String {
    match (origin, surplus.in_actual) {
        (Origin::File { name }, true) => format!("if the newline is right, add one at the end of {name}"),
        (Origin::File { name }, false) => format!("print the newline, or remove it from the end of {name}"),
        (Origin::Override, _) => "a text in an `override` ends in a newline only if it is written with one".into(),
        (Origin::Reference { name }, _) => format!("end the output as `{name}` does"),
        (Origin::PatternLines, _) => {
            "each expected line ends in a newline, so print one after the last line too".into()
        }
        (Origin::CheckLines { comment }, true) => {
            format!("if the newline is right, end the test with an empty `{comment}CHECK:` line")
        }
        (Origin::Unstated { comment }, _) => format!("if the newline is right, add two empty `{comment}CHECK:` lines"),
        (Origin::CheckLines { comment }, false) => {
            format!("print the newline, or remove the test's last, empty `{comment}CHECK:` line")
        }
    }
}

fn unseen_surplus(wanted: &[u8], got: &[u8]) -> Option<Surplus> {
    let shared = common_prefix(wanted, got);
    let sides = [(got, wanted, true), (wanted, got, false)];
    let unseen = sides.into_iter().find_map(|(line, _, in_actual)| {
        // The two may part inside a character.
        let start = (0..=shared).rev().take(4).find(|at| line.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80));
        let rest = [start, Some(shared)].into_iter().flatten().map(|at| &line[at..]).find(|rest| {
            let first = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            line.len() - rest.len() + first.map_or(1, char::len_utf8) > shared
        })?;
        Some(Surplus { thing: name_of_first(rest)?, in_actual })
    });
    unseen.or_else(|| {
        let (line, _, in_actual) = sides.into_iter().find(|(line, other, _)| {
            other.len() == shared && line.len() > shared && without_blanks(&line[shared..]).next().is_none()
        })?;
        let thing = if line[shared] == b'\t' { "a trailing tab" } else { "a trailing space" };
        Some(Surplus { thing: thing.into(), in_actual })
    })
}

/// The name of the first character, if it cannot be seen.
fn name_of_first(bytes: &[u8]) -> Option<String> {
    let chunk = bytes.utf8_chunks().next()?;
    Some(match chunk.valid().chars().next() {
        None if encoding_rs::Encoding::for_bom(bytes).is_some() => "the mark of a file saved as UTF-16".into(),
        None => format!("a byte that is not UTF-8 (\\x{:02x})", bytes[0]),
        Some('\r') => "a carriage return (CR, as in Windows line endings)".into(),
        Some('\0') => "a NUL byte".into(),
        Some('\x1b') => "an escape code (ESC, as used for colour)".into(),
        Some('\u{feff}') => "a byte order mark (BOM)".into(),
        Some('\u{a0}') => "a no-break space".into(),
        Some(other) if other != '\t' && (other.is_control() || is_unseen(other)) => {
            format!("an invisible character (U+{:04X})", u32::from(other))
        }
        Some(_) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::exact::{excerpts, first_difference};
    use crate::util::blob::Blob;

    fn explain(expected: &[u8], actual: &[u8]) -> Option<String> {
        let (expected, actual) = (Blob::Held(expected.into()), Blob::Held(actual.into()));
        let at = first_difference(&expected, &actual).unwrap()?;
        let (expected, actual) = excerpts(&expected, &actual, Some(at)).unwrap();
        Some(mismatch(&expected, &actual, at, &Origin::CheckLines { comment: "//".into() }).to_string())
    }

    #[test]
    fn each_kind_of_difference_is_named() {
        let cases: &[(&[u8], &[u8], &str)] = &[
            (b"1", b"1\n", "the output has a last newline that the test does not expect"),
            (b"1\n\n", b"1\n", "the test expects a last newline that the output lacks"),
            (
                b"1",
                b"2\n",
                "the output differs from line 1; the output has a last newline that the test does not expect",
            ),
            (b"1\n2\n", b"1", "the output differs from line 1"),
            (b"1\n2\n", b"1\n", "the output stops before line 2"),
            (b"1\n2\n", b"1\n2 \n", "on line 2, the output has a trailing space that the test does not expect"),
            (b"a\0b", b"ab", "on line 1, the test expects a NUL byte that the output lacks"),
            (b"a b", b"a\tb", "line 1 differs only in spaces or tabs"),
            (b"True", b"true", "line 1 differs only in letter case"),
            ("é".as_bytes(), "è".as_bytes(), "the output differs from line 1"),
            (
                "©".as_bytes(),
                "\u{a0}".as_bytes(),
                "on line 1, the output has a no-break space that the test does not expect",
            ),
            (b"1", b"1\n\n", "the output has 2 more newlines at the end that the test does not expect"),
            (b"1\n ", b"1\n", "the test expects a trailing space at the end that the output lacks"),
            (b"1", b"", "the program printed nothing"),
        ];
        for (expected, actual, words) in cases {
            assert_eq!(explain(expected, actual).as_deref(), Some(*words));
        }
    }

    #[test]
    fn a_surplus_is_named_only_if_it_cannot_be_seen() {
        let cases: &[(&[u8], &[u8], &str)] = &[
            (b"1\t\n", b"1\n", "on line 1, the test expects a trailing tab that the output lacks"),
            (b"1\n", b"1 2\n", "the output differs from line 1"),
            (b"1 2\n", b"1 2 3\n", "the output differs from line 1"),
            (b"1\n2\n", b"1\n2\n3\n", "the output has more than the test expects, from line 3"),
            (b" 1", b"1", "on line 1, the test expects a leading space that the output lacks"),
            (
                b"\xff\xfe1",
                b"1",
                "on line 1, the test expects the mark of a file saved as UTF-16 that the output lacks",
            ),
            (
                b"1",
                b"\xff1",
                "on line 1, the output has a byte that is not UTF-8 (\\xff) that the test does not expect",
            ),
            (b"1", b"\x071", "on line 1, the output has an invisible character (U+0007) that the test does not expect"),
        ];
        for (expected, actual, words) in cases {
            assert_eq!(explain(expected, actual).as_deref(), Some(*words));
        }
    }

    #[test]
    fn every_mismatch_gets_some_words() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut text =
            || -> Vec<u8> { (0..random.usize(..6)).map(|_| b"a \n\r\0\xc2\xa0"[random.usize(..7)]).collect() };
        for _ in 0..20_000 {
            let (expected, actual) = (text(), text());
            assert_eq!(explain(&expected, &actual).is_some_and(|words| !words.is_empty()), expected != actual);
        }
    }
}
