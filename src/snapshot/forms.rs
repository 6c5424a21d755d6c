//! The ways in which a test's own lines can state an output.

use regex_syntax::hir::{Class, Hir, HirKind};

pub use super::lines::Layout;
use super::lines::{Form, Slot, Text};
use crate::discover::directives::{self, Kind};
use crate::model::Pattern;
use crate::util::text::lines;

/// Past either, an output goes to a file, unless the test already holds nearly as much.
const MOST_LINES: usize = 1000;
const MOST_BYTES: usize = 64 << 10;

/// Why these bytes would not survive as the ends of comments, in an editor and before a compiler.
pub fn unfit(output: &[u8]) -> Option<&'static str> {
    // In C, a backslash joins the next line to the comment, even with blanks after it.
    let joins = |line: &str| line.trim_end().ends_with('\\') || line.trim_end().ends_with("??/");
    let is_odd = |it: char| (it.is_control() && !matches!(it, '\t' | '\n')) || matches!(it, '\u{2028}' | '\u{2029}');
    match std::str::from_utf8(output) {
        Err(_) => Some("it is not UTF-8"),
        Ok(text) if text.contains(is_odd) => Some("it holds a control code, such as a carriage return"),
        Ok(text) if text.split('\n').any(joins) => Some("a line of it ends in a backslash"),
        Ok(_) => None,
    }
}

fn check_slots(source: &[u8], comment: &str) -> Vec<Slot> {
    let lengths: Vec<_> = lines(source).map(<[u8]>::len).collect();
    let checks = directives::scan(source, comment).into_iter().filter(|found| found.kind == Kind::Check);
    let slot = |found: directives::Directive| {
        let (line, end) = (found.line - 1, lengths[found.line - 1]);
        let text = end - found.text.len()..end;
        Slot { line, start: Some(text.start - Kind::Check.spelling().len()), text }
    };
    checks.map(slot).collect()
}

/// None if the output belongs in a file.
pub fn check_lines(source: &[u8], comment: &str, output: &[u8]) -> Option<Layout> {
    let slots = check_slots(source, comment);
    let held: usize = slots.iter().map(|slot| slot.text.len() + 1).sum();
    if output.len() > MOST_BYTES.max(2 * held) || unfit(output).is_some() {
        return None;
    }
    let wanted: Vec<_> = output.split(|byte| *byte == b'\n').collect();
    let form = Form { lead: format!("{comment}{}", Kind::Check.spelling()).into(), tail: Vec::new() };
    let fits = wanted.len() <= MOST_LINES.max(2 * slots.len());
    fits.then(|| Text::new(source, comment).rewrite(&slots, &form, &wanted))?
}

/// The `CHECK:` lines become one `CHECK_FILE:`.
pub fn check_file(source: &[u8], comment: &str, name: &str) -> Option<Layout> {
    let whole = |slot: Slot| Slot { text: slot.start.unwrap_or(0)..slot.text.end, ..slot };
    let slots: Vec<_> = check_slots(source, comment).into_iter().map(whole).collect();
    let directive = format!("{}{name}", Kind::CheckFile.spelling());
    Text::new(source, comment).rewrite(
        &slots,
        &Form { lead: comment.into(), tail: Vec::new() },
        &[directive.as_bytes()],
    )
}

pub fn pattern_lines(source: &[u8], comment: &str, pattern: &Pattern, output: &[u8]) -> Result<Layout, &'static str> {
    unfit(output).map_or(Ok(()), Err)?;
    let wanted: Option<Vec<_>> =
        output.split_inclusive(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\n")).collect();
    let wanted = wanted.ok_or("it does not end in a newline")?;
    let mut form = sample(pattern).ok_or("the pattern gives no way to start a line")?;
    let slot = |(line, content): (usize, &[u8])| {
        let found = pattern.captures(content)?;
        let end = found.get_match().end();
        let text = found.iter().skip(1).flatten().next().map_or(end..end, |group| group.range());
        // Only the pattern's fixed words are ours to remove. What a wildcard matched may be code.
        let start = memchr::memmem::rfind(&content[..text.start], form.lead.trim_ascii())
            .filter(|start| content[start + form.lead.trim_ascii().len()..text.start].trim_ascii().is_empty())
            .filter(|_| content[text.end..].trim_ascii() == form.tail.trim_ascii());
        Some(Slot { line, text, start })
    };
    let slots: Vec<_> = lines(source).enumerate().filter_map(slot).collect();
    if form.lead[0].is_ascii_alphanumeric() && !form.lead.starts_with(comment.as_bytes()) {
        form.lead = [comment.as_bytes(), b" ", &form.lead].concat();
    }
    Text::new(source, comment).rewrite(&slots, &form, &wanted).ok_or("a line would have to go that may hold code")
}

/// The plainest text that the pattern matches before its first group, and after it.
fn sample(pattern: &Pattern) -> Option<Form> {
    let tree = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern.as_str()).ok()?;
    let mut sides = vec![Vec::new()];
    spell(&tree, &mut sides);
    let [lead, tail] = sides.as_slice() else { return None };
    let form = Form { lead: lead.trim_ascii_start().into(), tail: tail.trim_ascii_end().into() };
    (!form.lead.is_empty()).then_some(form)
}

fn spell(tree: &Hir, sides: &mut Vec<Vec<u8>>) {
    let last = sides.len() - 1;
    match tree.kind() {
        HirKind::Literal(literal) => sides[last].extend(&literal.0),
        HirKind::Class(_) if is_blank(tree) => sides[last].push(b' '),
        HirKind::Class(Class::Bytes(class)) => sides[last].extend(class.iter().next().map(|range| range.start())),
        HirKind::Capture(_) if last == 0 => sides.push(Vec::new()),
        HirKind::Capture(group) => spell(&group.sub, sides),
        HirKind::Repetition(repeated) => {
            let is_worth_one = is_blank(&repeated.sub) || repeated.sub.properties().explicit_captures_len() > 0;
            (0..repeated.min.max(is_worth_one.into())).for_each(|_| spell(&repeated.sub, sides));
        }
        HirKind::Concat(parts) => parts.iter().for_each(|part| spell(part, sides)),
        HirKind::Alternation(choices) => spell(&choices[0], sides),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => {}
    }
}

fn is_blank(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Literal(literal) => *literal.0 == *b" ",
        HirKind::Class(Class::Bytes(class)) => class.iter().last().is_some_and(|range| range.end() == b' '),
        _ => false,
    }
}
