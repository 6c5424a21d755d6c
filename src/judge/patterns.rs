//! An expected output with patterns in it, lined up with the actual one.
//!
//! No line is taken back once it is matched, so the time grows in step with the output. Only a long run of identical
//! expected lines between two gaps multiplies it, by the length of that run.

use std::collections::HashMap;
use std::fmt::Write;

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

use crate::model::Patterns;
use crate::util::text::shortened;

/// How many lines ahead to look for the place where two outputs agree again.
const REACH: usize = 20;
/// Once the output is known to be wrong, a gap is searched only this far. The rest is just for the diff.
const REACH_OF_A_GAP: usize = 1000;
const LARGEST_REGEX: usize = 1 << 20;

enum Line {
    Plain,
    Regex(Regex),
    Gap,
}

#[derive(Clone, Copy)]
enum Step {
    Both(usize, usize),
    Gap(usize),
    /// An actual line that a gap stands for.
    Covered(usize),
    Missing(usize),
    Extra(usize),
}

pub struct Expected<'a> {
    patterns: &'a Patterns,
    lines: Vec<(&'a [u8], Line)>,
}

fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n')
}

fn is_gap(line: &[u8], patterns: &Patterns) -> bool {
    patterns.any_lines.as_ref().is_some_and(|gap| gap.as_bytes() == line)
}

/// The regular expression for a whole line. None if all of the line stands for itself.
fn expression(line: &[u8], patterns: &Patterns) -> Option<String> {
    let mut parts = Vec::new();
    for found in patterns.regex.iter().flat_map(|regex| regex.captures_iter(line)) {
        let taken = found.iter().skip(1).flatten().next().map_or(&b""[..], |group| group.as_bytes());
        parts.push((found.get_match().range(), String::from_utf8_lossy(taken)));
    }
    for (text, meaning) in &patterns.wildcards {
        parts.extend(memmem::find_iter(line, text).map(|at| (at..at + text.len(), meaning.as_str().into())));
    }
    parts.first()?;
    parts.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let (mut whole, mut done) = (r"\A".to_owned(), 0);
    let plain = |whole: &mut String, bytes: &[u8]| bytes.iter().for_each(|byte| _ = write!(whole, r"\x{byte:02x}"));
    for (place, meaning) in parts {
        if place.start >= done {
            plain(&mut whole, &line[done..place.start]);
            whole += &format!("(?:{meaning})");
            done = place.end;
        }
    }
    plain(&mut whole, &line[done..]);
    Some(whole + r"\z")
}

impl<'a> Expected<'a> {
    /// None if the text has no pattern. The error says which line has a bad one.
    pub fn new(text: &'a [u8], patterns: &'a Patterns) -> Result<Option<Self>, String> {
        let (mut lines, mut compiled) = (Vec::new(), HashMap::<_, Regex>::new());
        for (line, number) in split(text).zip(1..) {
            let kind = match expression(line, patterns) {
                _ if is_gap(line, patterns) => Line::Gap,
                None => Line::Plain,
                Some(_) if compiled.contains_key(line) => Line::Regex(compiled[line].clone()),
                Some(whole) => {
                    let built = RegexBuilder::new(&whole).unicode(false).size_limit(LARGEST_REGEX).build();
                    let regex = built.map_err(|error| {
                        let error = error.to_string();
                        let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                        format!("line {number} of its expected output, `{}`, has a bad pattern: {why}", shortened(line))
                    })?;
                    Line::Regex(compiled.entry(line).or_insert(regex).clone())
                }
            };
            lines.push((line, kind));
        }
        Ok(lines.iter().any(|(_, kind)| !matches!(kind, Line::Plain)).then_some(Self { patterns, lines }))
    }

    fn is_gap(&self, at: usize) -> bool {
        matches!(self.lines.get(at), Some((_, Line::Gap)))
    }

    fn matches(&self, at: usize, actual: Option<&&[u8]>) -> bool {
        match (self.lines.get(at), actual) {
            (Some((line, Line::Plain)), Some(actual)) => line == actual,
            (Some((_, Line::Regex(regex))), Some(actual)) => regex.is_match(actual),
            _ => false,
        }
    }

    /// How many of the `rest` of the actual lines a gap takes, given the first line after it.
    fn gap_length(&self, next: usize, rest: &[&[u8]], reach: usize) -> usize {
        let length = (next..self.lines.len()).take_while(|at| !self.is_gap(*at)).count();
        let latest = rest.len().saturating_sub(length);
        if next + length == self.lines.len() {
            return latest;
        }
        let first_with = |amount: usize| {
            (0..=latest.min(reach)).find(|start| (0..amount).all(|at| self.matches(next + at, rest.get(start + at))))
        };
        first_with(length).or_else(|| first_with(1)).unwrap_or(0)
    }

    /// Every line of both, in order.
    fn line_up(&self, actual: &[&[u8]], mut take: impl FnMut(Step)) -> bool {
        let (mut wanted, mut got, mut fits) = (0, 0, true);
        while wanted < self.lines.len() {
            if self.is_gap(wanted) {
                let length =
                    self.gap_length(wanted + 1, &actual[got..], if fits { usize::MAX } else { REACH_OF_A_GAP });
                take(Step::Gap(wanted));
                (got..got + length).map(Step::Covered).for_each(&mut take);
                (wanted, got) = (wanted + 1, got + length);
            } else if self.matches(wanted, actual.get(got)) {
                take(Step::Both(wanted, got));
                (wanted, got) = (wanted + 1, got + 1);
            } else {
                let room = (wanted..self.lines.len()).take(REACH).take_while(|at| !self.is_gap(*at)).count();
                let mut ways = (1..=REACH).flat_map(|both| (0..=both.min(room)).map(move |lost| (lost, both - lost)));
                let resumes = |(lost, added): &(usize, usize)| self.matches(wanted + lost, actual.get(got + added));
                let (lost, added) = ways.find(resumes).unwrap_or((1, usize::from(got < actual.len())));
                (wanted..wanted + lost)
                    .map(Step::Missing)
                    .chain((got..got + added).map(Step::Extra))
                    .for_each(&mut take);
                (wanted, got, fits) = (wanted + lost, got + added, false);
            }
        }
        (got..actual.len()).map(Step::Extra).for_each(take);
        fits && got == actual.len()
    }

    /// Whether the output matches, and the expected text with what each pattern matched in its place.
    pub fn filled_in(&self, actual: &[u8]) -> (bool, Vec<u8>) {
        let (actual, mut lines): (Vec<_>, Vec<_>) = (split(actual).collect(), Vec::new());
        let fits = self.line_up(&actual, |step| match step {
            Step::Both(_, got) | Step::Covered(got) => lines.push(actual[got]),
            Step::Missing(wanted) => lines.push(self.lines[wanted].0),
            Step::Gap(_) | Step::Extra(_) => {}
        });
        (fits, lines.join(&b'\n'))
    }

    /// The text that expects this output, and keeps each pattern that still matches.
    fn blessed(&self, actual: &[u8]) -> Result<Vec<u8>, String> {
        let (actual, mut lines): (Vec<_>, Vec<_>) = (split(actual).collect(), Vec::new());
        self.line_up(&actual, |step| match step {
            Step::Both(wanted, _) | Step::Gap(wanted) => lines.push(Ok(self.lines[wanted].0)),
            Step::Extra(got) => lines.push(plain(actual[got], self.patterns)),
            Step::Covered(_) | Step::Missing(_) => {}
        });
        Ok(lines.into_iter().collect::<Result<Vec<_>, _>>()?.join(&b'\n'))
    }
}

fn plain<'a>(line: &'a [u8], patterns: &Patterns) -> Result<&'a [u8], String> {
    match is_gap(line, patterns) || expression(line, patterns).is_some() {
        true => Err(format!("its output has the line `{}`, which would be read as a pattern", shortened(line))),
        false => Ok(line),
    }
}

/// What to expect in place of `expected`, so that `actual` passes. The error says why nothing can be.
pub fn blessed(expected: &[u8], actual: Vec<u8>, patterns: &Patterns) -> Result<Vec<u8>, String> {
    if let Some(expected) = Expected::new(expected, patterns)? {
        return expected.blessed(&actual);
    }
    split(&actual).try_for_each(|line| plain(line, patterns).map(drop))?;
    Ok(actual)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries every way to share the lines among the gaps.
    fn fits(expected: &[&str], actual: &[&str]) -> bool {
        match (expected.split_first(), actual.split_first()) {
            (Some((&"...", rest)), _) => (0..=actual.len()).any(|taken| fits(rest, &actual[taken..])),
            (Some((wanted, rest)), Some((got, others))) => {
                (wanted == got || *wanted == "?" && *got != "c") && fits(rest, others)
            }
            (wanted, got) => wanted.is_none() && got.is_none(),
        }
    }

    #[test]
    fn an_output_passes_just_when_it_fits_and_once_blessed_it_does() {
        let wildcards = vec![("?".into(), "a|b".parse().unwrap())];
        let patterns = Patterns { regex: None, wildcards, any_lines: Some("...".into()) };
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..600 {
            let mut some = |kinds| -> Vec<_> {
                (0..random.usize(1..7)).map(|_| ["a", "b", "c", "?", "...", "..."][random.usize(..kinds)]).collect()
            };
            let (expected, actual) = (some(6), some(3));
            let (wanted, got) = (expected.join("\n").into_bytes(), actual.join("\n").into_bytes());
            let passes =
                |text: &[u8]| Expected::new(text, &patterns).unwrap().map_or(text == got, |it| it.filled_in(&got).0);
            assert_eq!(passes(&wanted), fits(&expected, &actual), "{expected:?} {actual:?}");
            assert!(passes(&blessed(&wanted, got.clone(), &patterns).unwrap()), "{expected:?} {actual:?}");
        }
    }

    #[test]
    fn the_diff_of_a_mismatch_has_only_the_lines_that_differ() {
        let patterns = Patterns {
            regex: None,
            wildcards: vec![("?".into(), r"\d".parse().unwrap())],
            any_lines: Some("...".into()),
        };
        for (expected, actual, shown) in [
            ("a?\n...\nz?", "a1\nb\nc\nz2", "a1\nb\nc\nz2"),
            ("a?\nb?\nc?", "a1\nnew\nnewer\nb2\nc3", "a1\nb2\nc3"),
            ("a?\nlost?\nc?", "a1\nc3", "a1\nlost?\nc3"),
        ] {
            let (fits, filled) =
                Expected::new(expected.as_bytes(), &patterns).unwrap().unwrap().filled_in(actual.as_bytes());
            assert_eq!((fits, str::from_utf8(&filled).unwrap()), (shown == actual, shown));
        }
    }
}
