//! Changes to a program's text that keep its tokens apart and its layout tidy.

use std::ops::Range;

use crate::util::tokens::{is_in_word, tokens};

/// Spans of bytes, in order and apart, each with what replaces it.
pub type Edit = Vec<(Range<usize>, Vec<u8>)>;

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

/// Widens a deletion over the blanks that it would leave behind, and over its line if nothing else is on that.
fn with_blanks(source: &[u8], Range { start, end }: Range<usize>) -> Range<usize> {
    let first = start - source[..start].iter().rev().take_while(|byte| is_blank(byte)).count();
    let last = end + source[end..].iter().take_while(|byte| is_blank(byte)).count();
    match (first == 0 || source[first - 1] == b'\n', source.get(last)) {
        (true, None | Some(b'\n')) => first..source.len().min(last + 1),
        (false, None | Some(b'\n' | b')' | b']' | b';' | b',')) => first..end,
        _ if first < start || source[..start].last().is_none_or(|byte| b"\n([".contains(byte)) => start..last,
        _ => start..end,
    }
}

pub fn apply(source: &[u8], edit: &Edit) -> Vec<u8> {
    let (mut result, mut done) = (Vec::with_capacity(source.len()), 0);
    let mut add = |piece: &[u8]| {
        if result.last().zip(piece.first()).is_some_and(|(last, first)| is_in_word(*last) && is_in_word(*first)) {
            result.push(b' ');
        }
        result.extend_from_slice(piece);
    };
    for (span, with) in edit {
        let span = if with.is_empty() { with_blanks(source, span.clone()) } else { span.clone() };
        add(&source[done..span.start.max(done)]);
        add(with);
        done = done.max(span.end);
    }
    add(&source[done..]);
    result
}

/// Moves every line but the first to the left.
pub fn dedented(text: &[u8], by: usize) -> Vec<u8> {
    let mut lines = text.split_inclusive(|byte| *byte == b'\n');
    let first = lines.next().unwrap_or_default().iter();
    first
        .chain(lines.flat_map(|line| &line[line.iter().take(by).take_while(|it| is_blank(it)).count()..]))
        .copied()
        .collect()
}

/// Without empty lines, runs of spaces, or indentation that every line has.
pub fn tidied(source: &[u8]) -> Vec<u8> {
    let (mut result, mut done, mut margin) = (Vec::new(), 0, None);
    for token in tokens(source) {
        let gap = &source[done..token.start];
        let indent = gap.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let margin = *margin.get_or_insert(indent.len());
        if done > 0 && indent.len() < gap.len() {
            result.push(b'\n');
            result.extend(&indent[margin.min(indent.len())..]);
        } else if done > 0 {
            result.extend(gap.first());
        }
        result.extend(token.text);
        done = token.span().end;
    }
    result.extend((done > 0).then_some(b'\n'));
    result
}
