//! The marks by which a test expects diagnostics on its lines.

use std::collections::HashMap;

use memchr::memmem;

use super::LineProblem;
use crate::model::{Convention, DiagnosticRule, Diagnostics};
use crate::util::text::{lines, shortened};

/// Pairing the diagnostics of one line takes more than linear time.
const MOST_FOR_A_LINE: usize = 100;

pub fn expected(source: &[u8], convention: &Convention) -> Result<Vec<Diagnostics>, LineProblem> {
    let of_rule = |rule: &DiagnosticRule| {
        let (mut expected, mut amounts) = (Vec::new(), HashMap::new());
        for (text, own) in lines(source).zip(1..) {
            for found in rule.expect.captures_iter(text) {
                let typed = found.name(DiagnosticRule::LINE).map_or(&b""[..], |group| group.as_bytes());
                let line = line_meant(typed, own).ok_or_else(|| {
                    let help = "give a line's number, or a distance from this line such as `+1` or `-2`";
                    LineProblem::new(own as usize, format!("`{}` is not a line of the test", shortened(typed)), help)
                })?;
                if *amounts.entry(line).and_modify(|amount| *amount += 1).or_insert(1) > MOST_FOR_A_LINE {
                    let message =
                        format!("it expects over {MOST_FOR_A_LINE} diagnostics on one line, which is the limit");
                    return Err(LineProblem::new(own as usize, message, "spread them over more lines"));
                }
                expected.push(rule.diagnostic(line, &found));
            }
        }
        Ok(Diagnostics { rule: rule.clone(), expected })
    };
    convention.diagnostics.iter().map(of_rule).collect()
}

/// Reads a number, clang's `@+1` and `@-1`, and rustc's `^`, which is one line up for each.
fn line_meant(typed: &[u8], own: u64) -> Option<u64> {
    let typed = str::from_utf8(typed).ok()?.trim().trim_start_matches('@');
    let distance = match typed {
        _ if typed.bytes().all(|byte| byte == b'^') => -(typed.len() as i64),
        _ if typed.starts_with(['+', '-']) => typed.parse().ok()?,
        _ => return typed.parse().ok(),
    };
    own.checked_add_signed(distance).filter(|line| *line > 0)
}

/// The parts of a line to remove. A comment goes whole, since even an empty one would show which line is marked.
pub fn marks<'a>(line: &'a [u8], convention: &'a Convention) -> impl Iterator<Item = &'a [u8]> {
    let marker = convention.comment.as_bytes();
    convention.diagnostics.iter().flat_map(move |rule| rule.expect.captures_iter(line)).map(move |found| {
        let whole = found.get_match();
        let first_group = found.iter().skip(1).flatten().map(|group| group.start()).min().unwrap_or(whole.end());
        let start = whole.end() - whole.as_bytes().trim_ascii_start().len();
        let before = line[..start].trim_ascii_end();
        let comment = match () {
            _ if line[start..].starts_with(marker) => Some(start),
            _ if before.ends_with(marker) => Some(before.len() - marker.len()),
            _ => memmem::rfind(&line[whole.start()..first_group], marker).map(|at| whole.start() + at),
        };
        comment.map_or(whole.as_bytes(), |at| &line[line[..at].trim_ascii_end().len()..])
    })
}
