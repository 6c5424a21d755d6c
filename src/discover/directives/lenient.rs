//! Directives in tests that were written for a tool which knows only `CHECK`, `INPUT` and their `_FILE` forms.
//!
//! That tool takes our other directives for comments. So they must not hide one of its own, or make a test invalid.

use super::{Directive, Kind, LEADING, first_in};
use crate::discover::condition;

pub fn usable(mut found: Vec<Directive>) -> Vec<Directive> {
    for directive in found.iter_mut().filter(|found| LEADING.iter().any(|(_, kind)| *kind == found.kind)) {
        if let Some((kind, text)) = first_in(directive.text, None) {
            (directive.kind, directive.text) = (kind, text);
        }
    }
    // A directive with no text counts as absent, so it conflicts with nothing.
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
        Kind::KnownFailure => condition::holds(found, None).is_ok(),
        Kind::Requires | Kind::Unsupported => false,
        _ => true,
    });
    found
}
