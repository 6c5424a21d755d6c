//! A test file without what it expects. Every line keeps its number, and all that is not an answer stays.

use std::ops::Range;

use super::directives::{self, Kind};
use crate::model::{Convention, Pattern, Stated};
use crate::util::text::lines;

pub fn without_answers(source: &[u8], convention: &Convention) -> Vec<u8> {
    let place = |part: &[u8]| {
        let start = part.as_ptr().addr() - source.as_ptr().addr();
        start..start + part.len()
    };
    let mut cuts = Vec::new();
    if convention.stdout.is_none() {
        for found in directives::of(source, convention) {
            let Range { start, end } = place(found.text);
            if matches!(found.kind, Kind::Check | Kind::CheckFile)
                || convention.is_interactive() && matches!(found.kind, Kind::Input | Kind::InputFile)
            {
                cuts.push(start - found.kind.spelling().len()..end);
            }
        }
    }
    // An interactor's input holds what the program has to find out.
    let secret_input = convention.is_interactive().then_some(&convention.stdin);
    let streams =
        [&convention.stdout, &convention.stderr].into_iter().chain(secret_input).filter_map(|stated| match stated {
            Some(Stated::Lines(pattern)) => Some(pattern),
            _ => None,
        });
    for pattern in streams.chain(convention.exit.iter().flatten().filter_map(|rule| rule.when.as_ref())) {
        cuts.extend(lines(source).filter_map(|line| answer_in(line, pattern, &convention.comment)).map(place));
    }
    if !convention.diagnostics.is_empty() {
        cuts.extend(lines(source).flat_map(|line| super::diagnostics::marks(line, convention)).map(place));
    }
    cuts.sort_by_key(|cut| cut.start);
    let (mut kept, mut done) = (Vec::new(), 0);
    for cut in cuts {
        kept.extend(&source[done..cut.start.max(done)]);
        // Without a space, the CR that ends the line before could join this line's LF, and a line would be lost.
        if kept.last() == Some(&b'\r') {
            kept.push(b' ');
        }
        done = done.max(cut.end);
    }
    kept.extend(&source[done..]);
    kept
}

/// If the match is a comment, all that follows its marker. Otherwise it may hold code, so only what it captures.
fn answer_in<'a>(line: &'a [u8], pattern: &Pattern, comment: &str) -> Option<&'a [u8]> {
    let groups = pattern.captures(line)?;
    let in_comment = groups.get(0)?.as_bytes().trim_ascii_start().strip_prefix(comment.as_bytes());
    in_comment.or_else(|| Some(groups.iter().skip(1).flatten().next()?.as_bytes()))
}

#[cfg(test)]
mod tests;
