//! Whether a program gave the diagnostics that its test expects: none missing, and none extra.

use std::collections::BTreeMap;

use memchr::{memchr, memmem, memrchr};

use super::errors::without_colour;
use crate::model::{Diagnostic, DiagnosticRule, Diagnostics, Reason};

const MOST_NAMED: usize = 5;
/// Past this many more than a test expects, it has failed, and the rest are not read.
const MOST_EXTRA: usize = 1000;
/// How far from a match a message is looked for, on a very long line.
const REACH: usize = 16 << 10;

/// A diagnostic, with the whole lines that it was found in.
type Given<'a> = (Diagnostic, &'a [u8]);

/// What is wrong, if anything. `texts` are all that the program printed where they may be.
pub fn fault(rules: &[Diagnostics], texts: &[&[u8]]) -> Option<Reason> {
    let texts: Vec<_> = texts.iter().map(|text| without_colour(text)).collect();
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    for Diagnostics { rule, expected } in rules {
        let mut by_line = BTreeMap::<u64, (Vec<&Diagnostic>, Vec<Given>)>::new();
        expected.iter().for_each(|it| by_line.entry(it.line).or_default().0.push(it));
        for given in texts.iter().flat_map(|text| given_in(text, rule)).take(expected.len() + MOST_EXTRA) {
            by_line.entry(given.0.line).or_default().1.push(given);
        }
        for (wanted, given) in by_line.into_values() {
            let mut owners = vec![None; given.len()];
            for one in 0..wanted.len() {
                if !pair(one, &wanted, &given, &mut owners, &mut vec![false; given.len()]) {
                    missing.push(wanted[one].clone());
                }
            }
            extra.extend(given.into_iter().zip(owners).filter(|(_, owner)| owner.is_none()).map(|(it, _)| it.0));
        }
    }
    let parts = [
        listed(missing, "an expected diagnostic is missing", "expected diagnostics are missing"),
        listed(extra, "there is an unexpected diagnostic", "there are unexpected diagnostics"),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| Reason::Diagnostics(parts.join("; ")))
}

fn given_in<'a>(text: &'a [u8], rule: &'a DiagnosticRule) -> impl Iterator<Item = Given<'a>> {
    rule.actual.captures_iter(text).map(move |found| {
        // One without a line that can be read is still a diagnostic, and must not go unnoticed.
        let line =
            found.name(DiagnosticRule::LINE).and_then(|it| str::from_utf8(it.as_bytes()).ok()?.trim().parse().ok());
        let (from, to) = (found.get_match().start(), found.get_match().end());
        let to = to - usize::from(text[from..to].ends_with(b"\n"));
        let (least, most) = (from.saturating_sub(REACH), text.len().min(to + REACH));
        let start = memrchr(b'\n', &text[least..from]).map_or(least, |at| least + at + 1);
        let end = memchr(b'\n', &text[to..most]).map_or(most, |at| to + at);
        (Diagnostic { part: None, ..rule.diagnostic(line.unwrap_or(0), &found) }, &text[start..end])
    })
}

/// A group that took no part in the test's mark allows anything.
fn agree(wanted: &Diagnostic, (given, text): &Given) -> bool {
    wanted.shared.iter().zip(&given.shared).all(|(wanted, given)| wanted.is_none() || wanted == given)
        && wanted.part.as_ref().is_none_or(|part| memmem::find(text, &part.0).is_some())
}

/// Finds `one` a diagnostic of its own. A vague mark gives way if it took the only one that suits a precise mark.
fn pair(one: usize, wanted: &[&Diagnostic], given: &[Given], owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    let free = (0..given.len()).find(|at| owners[*at].is_none() && agree(wanted[one], &given[*at]));
    let found = free.or_else(|| {
        (0..given.len()).find(|at| {
            let Some(owner) = owners[*at].filter(|_| !tried[*at] && agree(wanted[one], &given[*at])) else {
                return false;
            };
            tried[*at] = true;
            pair(owner, wanted, given, owners, tried)
        })
    });
    found.map(|at| owners[at] = Some(one)).is_some()
}

fn listed(mut all: Vec<Diagnostic>, one: &str, many: &str) -> Option<String> {
    all.sort_by_key(|it| it.line);
    let named: Vec<_> = all.iter().take(MOST_NAMED).map(Diagnostic::to_string).collect();
    let more = if all.len() > MOST_NAMED { " and more" } else { "" };
    (!all.is_empty()).then(|| format!("{} on {}{more}", if all.len() == 1 { one } else { many }, named.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each mark is a line and a part of its message.
    fn judged(marks: &[(u64, &str)], printed: &str) -> String {
        let rule = DiagnosticRule {
            expect: "(?<message>.*)".parse().unwrap(),
            actual: r"line (?<line>\w+):".parse().unwrap(),
        };
        let mark = |(line, text): &(u64, &str)| rule.diagnostic(*line, &rule.expect.captures(text.as_bytes()).unwrap());
        let expected = marks.iter().map(mark).collect();
        fault(&[Diagnostics { rule, expected }], &[printed.as_bytes()]).map(|it| it.to_string()).unwrap_or_default()
    }

    #[test]
    fn none_may_be_missing_and_none_extra() {
        assert_eq!(judged(&[(1, "x"), (2, "y")], "banner\nline 2: y\n\x1b[31mline 1\x1b[0m: no x"), "");
        assert_eq!(judged(&[(1, "x"), (1, "x")], "line 1: x"), "an expected diagnostic is missing on line 1 (`x`)");
        assert_eq!(judged(&[], "line 3: x\nline 2: y"), "there are unexpected diagnostics on line 2, line 3");
        assert!(judged(&[], "line three: x").starts_with("there is an unexpected diagnostic"));
        assert_eq!([5, 6].map(|times| judged(&[], &"line 1:\n".repeat(times)).ends_with("and more")), [false, true]);
    }

    #[test]
    fn a_message_must_be_on_the_diagnostics_own_line() {
        assert_eq!(judged(&[(1, "x")], "first\nx in line 1: y\nlast"), "");
        assert_eq!(
            judged(&[(1, "x")], "x\nline 1: y\nx"),
            "an expected diagnostic is missing on line 1 (`x`); there is an unexpected diagnostic on line 1"
        );
    }

    #[test]
    fn a_vague_mark_gives_way_to_a_precise_one() {
        assert_eq!(judged(&[(1, "bad"), (1, "bad type")], "line 1: bad type\nline 1: bad name"), "");
        assert_ne!(judged(&[(1, "bad type"), (1, "bad type")], "line 1: bad type\nline 1: bad name"), "");
    }
}
