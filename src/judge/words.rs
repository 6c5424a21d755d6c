//! One line of a diff: shortened around its first change, with the changed words marked and blanks made visible.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::diff::Style;
use super::exact::common_prefix;
use crate::util::text::visible;

/// The most bytes of a line that are shown.
pub const WIDTH: usize = 80;
const LEAD: usize = 20;

pub struct Line<'a> {
    /// With its newline, if it has one.
    pub bytes: &'a [u8],
    /// It starts before, or ends after, what the result kept.
    pub cut_before: bool,
    pub cut_after: bool,
}

impl Line<'_> {
    fn text(&self) -> &[u8] {
        self.bytes.strip_suffix(b"\n").unwrap_or(self.bytes)
    }

    fn has_newline(&self) -> bool {
        self.bytes.ends_with(b"\n")
    }

    fn window(&self, start: usize) -> &[u8] {
        let text = self.text();
        &text[start..character_start(text, (start + WIDTH).min(text.len()))]
    }

    /// Adds notes on either side for what the window from `start` leaves out.
    fn with_cuts(&self, start: usize, mut parts: Vec<(Style, String)>) -> Vec<(Style, String)> {
        let note = |left_out: usize, unknown: bool| {
            (Style::Note, format!("[… {}{left_out} bytes]", if unknown { "over " } else { "" }))
        };
        if start > 0 {
            parts.insert(0, note(start, self.cut_before));
        }
        let after = self.text().len() - start - self.window(start).len();
        if after > 0 || self.cut_after {
            parts.push(note(after, self.cut_after));
        }
        parts
    }
}

/// `at`, moved back out of the middle of a UTF-8 character.
fn character_start(text: &[u8], at: usize) -> usize {
    (0..=at).rev().take(4).find(|at| text.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80)).unwrap_or(at)
}

fn split(text: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.chunk_by(|a, b| in_word(a) && in_word(b)).collect()
}

fn show(text: &[u8]) -> String {
    visible(text).replace('␉', "→")
}

pub fn unchanged(line: &Line) -> Vec<(Style, String)> {
    line.with_cuts(0, vec![(Style::Plain, show(line.window(0)))])
}

/// `line`, marked where it differs from the `other` that took its place.
pub fn changed(line: &Line, other: Option<&Line>) -> Vec<(Style, String)> {
    let shared = other.map_or(0, |other| common_prefix(line.text(), other.text()));
    let start = if shared > WIDTH - LEAD { character_start(line.text(), shared - LEAD) } else { 0 };
    let words = split(line.window(start));
    let mut marked = vec![other.is_some(); words.len()];
    if let Some(other) = other {
        // Both reach past the window, or the words that it cuts off one side would seem new on the other.
        let [mine, theirs] =
            [line, other].map(|side| split(&side.text()[start..side.text().len().min(start + 3 * WIDTH)]));
        for op in capture_diff_slices(Algorithm::Myers, &mine, &theirs) {
            marked
                .iter_mut()
                .take(op.old_range().end)
                .skip(op.old_range().start)
                .for_each(|mark| *mark = op.tag() != DiffTag::Equal);
        }
    }
    let reaches_end = start + line.window(start).len() == line.text().len();
    let trailing_from = words.iter().rposition(|word| !word.trim_ascii().is_empty()).map_or(0, |last| last + 1);

    let mut parts: Vec<(Style, String)> = Vec::new();
    let mut add = |style, text: &str| match parts.last_mut() {
        Some((last, so_far)) if *last == style => so_far.push_str(text),
        _ => parts.push((style, text.into())),
    };
    for (index, word) in words.iter().enumerate() {
        let beside_marked_word = |at: usize| marked.get(at) == Some(&true) && words[at] != b" ";
        let lone = marked[index] && !beside_marked_word(index + 1) && !beside_marked_word(index.wrapping_sub(1));
        let dotted = *word == b" " && (lone || (reaches_end && index >= trailing_from));
        add(if marked[index] { Style::Changed } else { Style::Plain }, &if dotted { "·".into() } else { show(word) });
    }
    let other_lacks_newline = other.is_some_and(|other| !other.has_newline() && !other.cut_after);
    if reaches_end && line.has_newline() && (other_lacks_newline || words.is_empty()) {
        add(if other_lacks_newline { Style::Changed } else { Style::Plain }, "⏎");
    }
    line.with_cuts(start, parts)
}
