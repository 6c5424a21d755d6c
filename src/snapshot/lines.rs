//! Rewriting the lines of a test that state its output, and no other byte.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, capture_diff_slices_deadline};

use crate::util::text::lines;

/// Where a line of the test gives one line of the output.
pub struct Slot {
    /// From 0.
    pub line: usize,
    pub text: Range<usize>,
    /// Where its directive starts, if all from there on may be removed.
    pub start: Option<usize>,
}

/// What stands around the text on a new line.
#[derive(Clone)]
pub struct Form {
    pub lead: Vec<u8>,
    pub tail: Vec<u8>,
}

pub struct Layout {
    pub source: Vec<u8>,
    /// For each old line, and for the end of the file, how many new lines come before it.
    places: Vec<usize>,
}

impl Layout {
    /// The new number of an old line, from 1.
    pub fn line_of(&self, old: usize) -> Option<usize> {
        Some(self.places.get(old.checked_sub(1)?)? + 1)
    }
}

struct Line<'a> {
    content: &'a [u8],
    ending: &'a [u8],
}

/// What takes an old line's place.
#[derive(Default, Clone)]
struct Fate {
    above: Vec<Vec<u8>>,
    /// None to keep it, and `Some(None)` to remove it.
    content: Option<Option<Vec<u8>>>,
    below: Vec<Vec<u8>>,
}

pub struct Text<'a> {
    /// A byte order mark, or nothing.
    mark: &'a [u8],
    lines: Vec<Line<'a>>,
    comment: &'a [u8],
}

impl<'a> Text<'a> {
    pub fn new(source: &'a [u8], comment: &'a str) -> Self {
        let offset = |line: &[u8]| line.as_ptr().addr() - source.as_ptr().addr();
        let ends = lines(source).skip(1).map(offset).chain([source.len()]);
        let line =
            |(content, end): (&'a [u8], usize)| Line { content, ending: &source[offset(content) + content.len()..end] };
        let mark = &source[..lines(source).next().map_or(source.len(), offset)];
        Self { mark, lines: lines(source).zip(ends).map(line).collect(), comment: comment.as_bytes() }
    }

    /// A line that is still right stays as it is, where it is. None if a slot must go that cannot.
    pub fn rewrite(&self, slots: &[Slot], usual: &Form, wanted: &[&[u8]]) -> Option<Layout> {
        let old: Vec<_> = slots.iter().map(|slot| &self.lines[slot.line].content[slot.text.clone()]).collect();
        // The last is for the end of the file.
        let mut fates = vec![Fate::default(); self.lines.len() + 1];
        // Any alignment gives the right output, so running out of time costs only neatness.
        let deadline = Instant::now() + Duration::from_secs(1);
        for step in capture_diff_slices_deadline(Algorithm::Myers, &old, wanted, Some(deadline)) {
            let (own, mut texts) = (step.old_range(), wanted[step.new_range()].iter());
            for slot in &slots[own.clone()] {
                let content = self.lines[slot.line].content;
                fates[slot.line].content = Some(match texts.next() {
                    Some(text) => Some([&content[..slot.text.start], text, &content[slot.text.end..]].concat()),
                    None => self.without(slot)?,
                });
            }
            let neighbour = slots.get(own.end.saturating_sub(1));
            let Form { lead, tail } = neighbour.map_or(usual.clone(), |slot| self.form_beside(slot, usual));
            let added = texts.map(|text| [&lead, *text, &tail].concat());
            match neighbour {
                Some(slot) if own.end > 0 => fates[slot.line].below.extend(added),
                _ => fates[neighbour.map_or(self.lines.len(), |slot| slot.line)].above.extend(added),
            }
        }
        Some(self.assemble(&fates))
    }

    /// Where the comment starts, if it holds nothing but the directive, or else where the directive does.
    fn opening(&self, slot: &Slot) -> Option<usize> {
        let (content, start) = (self.lines[slot.line].content, slot.start?);
        // A `#` before the marker is how a script carries the comments of another language.
        let is_filler = |byte: &&u8| b" \t#".contains(byte) || self.comment.contains(byte);
        let first = start - content[..start].iter().rev().take_while(is_filler).count();
        let marker = (first..=start).find(|at| content[*at..].starts_with(self.comment));
        Some(marker.map_or(start, |at| at - content[..at].iter().rev().take_while(|byte| **byte == b'#').count()))
    }

    /// What is left of a line without its directive: nothing, if that was all.
    fn without(&self, slot: &Slot) -> Option<Option<Vec<u8>>> {
        let rest = self.lines[slot.line].content[..self.opening(slot)?].trim_ascii_end();
        Some((!rest.is_empty()).then(|| rest.into()))
    }

    /// A new line has its neighbour's indent and, where that is a comment of its own, its spelling.
    fn form_beside(&self, slot: &Slot, usual: &Form) -> Form {
        let content = self.lines[slot.line].content;
        let indent = &content[..content.len() - content.trim_ascii_start().len()];
        let is_comment = |at: &usize| content[*at..].starts_with(self.comment) || !content[*at].is_ascii_alphanumeric();
        match self.opening(slot).filter(is_comment).filter(|_| !slot.text.is_empty() || usual.lead.ends_with(b":")) {
            Some(at) => {
                Form { lead: [indent, &content[at..slot.text.start]].concat(), tail: content[slot.text.end..].into() }
            }
            None => Form { lead: [indent, &usual.lead].concat(), tail: usual.tail.clone() },
        }
    }

    fn assemble(&self, fates: &[Fate]) -> Layout {
        let (mut new, mut places): (Vec<Line>, _) = (Vec::new(), Vec::new());
        let last_ending = self.lines.last().map_or(&b"\n"[..], |line| line.ending);
        for (line, fate) in self.lines.iter().chain([&Line { content: b"", ending: last_ending }]).zip(fates) {
            let (ending, is_end) = (line.ending, places.len() == self.lines.len());
            new.extend(fate.above.iter().map(|content| Line { content, ending }));
            places.push(new.len());
            let own = fate.content.as_ref().map_or(Some(line.content).filter(|_| !is_end), Option::as_deref);
            new.extend(
                own.into_iter().chain(fate.below.iter().map(Vec::as_slice)).map(|content| Line { content, ending }),
            );
        }
        let usual = self.lines.iter().rev().map(|line| line.ending).find(|it| !it.is_empty()).unwrap_or(b"\n");
        let mut source = self.mark.to_vec();
        for (index, Line { content, ending }) in new.iter().enumerate() {
            source.extend_from_slice(content);
            source.extend_from_slice(if ending.is_empty() && index + 1 < new.len() { usual } else { ending });
        }
        Layout { source, places }
    }
}
