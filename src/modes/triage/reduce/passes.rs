//! The ways to make a program simpler. A pass is given one token, and proposes the edits that start there, best first.

use std::ops::Range;

use super::edit::{Edit, apply, dedented};
use super::outline::Outline;
use crate::util::tokens::{Kind, Token};

/// What nearly every language can take in place of an expression.
const VALUES: [&[u8]; 3] = [b"0", b"1", b"-1"];
/// Passes whose proposals grow with the square of a program wait until it has at most this many tokens.
const SMALL: usize = 60;

fn replace(outline: &Outline, tokens: &Range<usize>, with: &[u8]) -> Edit {
    vec![(outline.span(tokens), with.into())]
}

fn replace_each(outline: &Outline, places: &[usize], with: &[u8]) -> Edit {
    places.iter().map(|at| (outline.tokens[*at].span(), with.into())).collect()
}

/// The runs of up to `most` items that end within their statement.
fn short_runs(outline: &Outline, at: usize, most: usize) -> Vec<Range<usize>> {
    let goes_on = |at: usize| at >= outline.tokens.len() || outline.indent(at).is_none();
    let mut runs: Vec<Range<usize>> = Vec::new();
    for run in outline.runs(at).take(most) {
        if runs.last().is_some_and(|last| outline.tokens[last.end - 1].text == b";" || !goes_on(last.end)) {
            break;
        }
        runs.push(run);
    }
    runs
}

fn number(token: &Token) -> Option<u128> {
    std::str::from_utf8(token.text).ok()?.parse().ok()
}

/// The parts of what a pair of brackets holds, without their commas.
fn arguments(outline: &Outline, inside: &Range<usize>) -> Vec<Range<usize>> {
    let parts = outline.starts.get(&inside.start).map_or(&[][..], |(block, _)| &outline.blocks[*block].statements);
    parts.iter().map(|it| it.start..it.end - usize::from(outline.tokens[it.end - 1].text == b",")).collect()
}

/// Deletes `size` statements of a block at this depth. Large chunks are aligned, as in delta debugging.
pub fn delete_statements(outline: &Outline, at: usize, depth: Option<usize>, size: usize) -> Vec<Edit> {
    let Some(&(block, index)) = outline.starts.get(&at) else { return Vec::new() };
    let block = &outline.blocks[block];
    let chunk = &block.statements[index..block.statements.len().min(index + size)];
    if depth.is_some_and(|depth| depth != block.depth) || 2 * chunk.len() <= size || (size > 3 && index % size != 0) {
        return Vec::new();
    }
    vec![replace(outline, &(at..chunk[chunk.len() - 1].end), b"")]
}

/// Puts a body in the place of its statement. The statements beside that may be its `else` or its `end`.
pub fn unwrap_block(outline: &Outline, at: usize) -> Vec<Edit> {
    let Some(block) = outline.starts.get(&at).filter(|(_, index)| *index == 0).map(|(it, _)| &outline.blocks[*it])
    else {
        return Vec::new();
    };
    let is_body = outline.indent(at).is_some() || outline.tokens[at - 1].text == b"{";
    let Some((parent, index)) = block.parent.filter(|_| is_body) else { return Vec::new() };
    let (siblings, body) = (&outline.blocks[parent].statements, at..block.statements[block.statements.len() - 1].end);
    let unwrap = |(before, after): (usize, usize)| {
        let whole = siblings[index.checked_sub(before)?].start..siblings.get(index + after)?.end;
        let by = outline.indent(at).unwrap_or(0).saturating_sub(outline.indent(whole.start).unwrap_or(0));
        Some(replace(outline, &whole, &dedented(outline.text(&body), by)))
    };
    [(0, 0), (0, 1), (1, 0), (0, 2), (1, 1)].into_iter().filter_map(unwrap).collect()
}

/// Replaces brackets, or a call, with a plain value or with one of the parts inside.
pub fn simplify_group(outline: &Outline, at: usize) -> Vec<Edit> {
    let open = at + usize::from(outline.tokens[at].kind == Kind::Word);
    let Some(inside) = outline.inside(open) else { return Vec::new() };
    let whole = at..inside.end + 1;
    let is_operand = |it: &Range<usize>| outline.tokens[it.start].kind != Kind::Symbol;
    let items = outline.items(inside.clone()).filter(is_operand);
    let parts = items.take(8).chain(arguments(outline, &inside).into_iter().take(8)).chain([inside.clone()]);
    VALUES[..2]
        .iter()
        .copied()
        .chain(parts.map(|it| outline.text(&it)))
        .map(|it| replace(outline, &whole, it))
        .collect()
}

pub fn delete_items(outline: &Outline, at: usize) -> Vec<Edit> {
    short_runs(outline, at, 5).iter().rev().map(|run| replace(outline, run, b"")).collect()
}

/// A name may also stand for one of the program's own numbers, as a parameter does.
pub fn use_plain_values(outline: &Outline, at: usize) -> Vec<Edit> {
    let runs = short_runs(outline, at, 3).into_iter().rev();
    let plain = runs.flat_map(|run| VALUES.map(|value| replace(outline, &run, value)));
    let is_name = outline.tokens[at].kind == Kind::Word && outline.tokens.len() <= SMALL;
    let numbers = outline.tokens.iter().take_while(|_| is_name).filter(|token| token.kind == Kind::Number);
    plain.chain(numbers.take(4).map(|number| replace_each(outline, &[at], number.text))).collect()
}

/// Takes the rest of the statement in which a word first occurs for its value, and puts that where it is used.
pub fn inline_name(outline: &Outline, at: usize) -> Vec<Edit> {
    let name = outline.tokens[at];
    let uses = outline.uses.get(name.text).filter(|uses| name.kind == Kind::Word && uses[0] == at && uses.len() > 1);
    let start = (at.saturating_sub(4)..=at).rev().find_map(|start| outline.starts.get(&start));
    let (Some(uses), Some(&(block, index))) = (uses, start) else { return Vec::new() };
    let mut whole = outline.blocks[block].statements[index].clone();
    let is_symbol = |at: usize| outline.tokens.get(at).is_some_and(|token| token.kind == Kind::Symbol);
    let value = at + 1 + usize::from(is_symbol(at + 1))..whole.end - usize::from(is_symbol(whole.end - 1));
    // A definition may have brackets of its own, as in Lisp.
    if whole.start > 0 && outline.inside(whole.start - 1) == Some(whole.clone()) {
        whole = whole.start - 1..whole.end + 1;
    }
    if value.start >= value.end || uses[1] < whole.end {
        return Vec::new();
    }
    let value = outline.text(&value);
    let inlined = |value: &[u8]| [replace(outline, &whole, b""), replace_each(outline, &uses[1..], value)].concat();
    vec![inlined(value), inlined(&[b"(", value, b")"].concat())]
}

/// A call, or the head of a definition, that has its name at `at`: the whole of it, and each argument.
fn call(outline: &Outline, at: usize) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let touches = |at: usize| outline.tokens[at - 1].span().end == outline.tokens[at].start;
    if let Some(inside) = outline.inside(at + 1).filter(|_| touches(at + 1)) {
        return Some((at..inside.end + 1, arguments(outline, &inside)));
    }
    // In Lisp the name is inside the brackets, and blanks separate the arguments.
    let (inside, mut parts) = (outline.inside(at.checked_sub(1)?)?, Vec::<Range<usize>>::new());
    for item in outline.items(at + 1..inside.end) {
        match parts.last_mut() {
            Some(last) if touches(item.start) => last.end = item.end,
            _ => parts.push(item),
        }
    }
    Some((at - 1..inside.end + 1, parts))
}

/// Replaces the one call of a function with an expression from its body.
pub fn inline_call(outline: &Outline, at: usize) -> Vec<Edit> {
    let uses = outline.uses.get(outline.tokens[at].text).filter(|_| outline.tokens.len() <= SMALL);
    let Some(&[_, used]) = uses.filter(|uses| uses[0] == at).map(Vec::as_slice) else { return Vec::new() };
    let home = outline.blocks[0].statements.iter().find(|it| it.contains(&at) && !it.contains(&used));
    let (Some(home), Some((head, names)), Some((whole, values))) = (home, call(outline, at), call(outline, used))
    else {
        return Vec::new();
    };
    let inlined = |body: Range<usize>| {
        let offset = outline.span(&body).start;
        // A parameter's name may follow its type.
        let value_of =
            |token: &Token| names.iter().zip(&values).find(|(name, _)| outline.tokens[name.end - 1].text == token.text);
        let filled = outline.tokens[body.clone()].iter().filter_map(|token| {
            Some((token.start - offset..token.span().end - offset, outline.text(value_of(token)?.1).into()))
        });
        [replace(outline, home, b""), replace(outline, &whole, &apply(outline.text(&body), &filled.collect()))].concat()
    };
    (head.end..home.end)
        .flat_map(|start| short_runs(outline, start, 4))
        .filter(|run| run.end <= home.end)
        .map(inlined)
        .collect()
}

/// Gives a name the first letter that is free.
pub fn rename(outline: &Outline, at: usize) -> Vec<Edit> {
    let name = outline.tokens[at];
    let Some(uses) = outline.uses.get(name.text).filter(|uses| name.kind == Kind::Word && uses[0] == at) else {
        return Vec::new();
    };
    let first = if name.text[0].is_ascii_uppercase() { b'A' } else { b'a' };
    let free = (first..first + 26).find(|letter| !outline.uses.contains_key(&[*letter][..]));
    free.map(|letter| replace_each(outline, uses, &[letter])).into_iter().collect()
}

/// Lowers a number, first together with its equals.
pub fn lower_number(outline: &Outline, at: usize) -> Vec<Edit> {
    let token = outline.tokens[at];
    let Some(uses) = outline.uses.get(token.text).filter(|_| token.kind == Kind::Number) else { return Vec::new() };
    let mut lower: Vec<_> = match number(&token) {
        // The distance below it halves, so repeats of this pass make a binary search.
        Some(value) => [0, 1, 2]
            .into_iter()
            .chain((1..128).map(|bits| value - (value >> bits)).take_while(|it| *it < value))
            .filter(|it| *it < value)
            .map(|it| it.to_string().into_bytes())
            .collect(),
        None => [&b"0"[..], b"1", b"0.0", b"0.5", b"1.0", &token.text[..token.text.len() - 1]].map(Vec::from).into(),
    };
    lower.dedup();
    let together =
        lower.iter().take(3).filter(|_| uses[0] == at && uses.len() > 1).map(|it| replace_each(outline, uses, it));
    together.chain(lower.iter().map(|it| replace_each(outline, &[at], it))).collect()
}

pub fn shorten_text(outline: &Outline, at: usize) -> Vec<Edit> {
    let token = outline.tokens[at];
    let Some(text) = (token.kind == Kind::Text).then(|| &token.text[1..token.text.len() - 1]) else {
        return Vec::new();
    };
    let with = |span: Range<usize>, new: &[u8]| {
        let whole = [&token.text[..=span.start], new, &token.text[span.end + 1..]].concat();
        (std::str::from_utf8(&whole).is_ok() || std::str::from_utf8(text).is_err()).then(|| vec![(token.span(), whole)])
    };
    let sizes = std::iter::successors(Some(text.len().next_power_of_two()), |size| (*size > 1).then_some(size / 2));
    let chunks =
        sizes.flat_map(|size| (0..text.len()).step_by(size).map(move |start| start..text.len().min(start + size)));
    let letters = (0..text.len()).filter(|at| text[*at].is_ascii_alphabetic()).map(|at| with(at..at + 1, b"a"));
    chunks.map(|chunk| with(chunk, b"")).chain(letters).flatten().take(200).collect()
}

/// Input often says how many values follow. This deletes some of them, and lowers that number to match.
pub fn delete_counted(outline: &Outline, at: usize) -> Vec<Edit> {
    let (Some(count), rest) = (number(&outline.tokens[at]), outline.tokens.len() - at - 1) else { return Vec::new() };
    let line_ends =
        (at + 1..=outline.tokens.len()).filter(|end| *end == outline.tokens.len() || outline.indent(*end).is_some());
    let (Some(count), true) = (usize::try_from(count).ok().filter(|count| (1..=rest).contains(count)), at < 8) else {
        return Vec::new();
    };
    let lines: Vec<_> = line_ends.take(count + 1).collect();
    let values: Vec<_> = (lines[0]..=outline.tokens.len()).take(count + 1).collect();
    let mut edits = Vec::new();
    for bounds in [lines, values].into_iter().filter(|bounds| bounds.len() > count) {
        for size in std::iter::successors(Some(count.div_ceil(2)), |size| (*size > 1).then_some(size / 2)) {
            edits.extend((0..=count - size).step_by(size).take(32).map(|first| {
                let lowered = replace_each(outline, &[at], (count - size).to_string().as_bytes());
                [lowered, replace(outline, &(bounds[first]..bounds[first + size]), b"")].concat()
            }));
        }
    }
    edits
}

/// Deletes a part of a list together with the same part of a later list, as a parameter and its argument.
pub fn delete_pair(outline: &Outline, at: usize) -> Vec<Edit> {
    let Some(uses) = outline.uses.get(outline.tokens[at].text).filter(|uses| uses[0] == at && uses.len() > 1) else {
        return Vec::new();
    };
    let parts = |at: &usize| Some(&outline.blocks[outline.starts.get(&outline.inside(at + 1)?.start)?.0].statements);
    let lists: Vec<_> = uses.iter().filter_map(parts).collect();
    let without = |index: usize| {
        let part = |list: &&Vec<Range<usize>>| {
            let Range { start, end } = *list.get(index)?;
            let has_comma_before = index > 0 && index + 1 == list.len();
            Some((outline.span(&(start - usize::from(has_comma_before)..end)), Vec::new()))
        };
        let mut edit: Edit = lists.iter().filter_map(part).collect();
        edit.sort_by_key(|(span, _)| span.start);
        edit
    };
    (0..lists.first().map_or(0, |list| list.len().min(8))).map(without).collect()
}

/// Moves an expression into another statement, and deletes the one that it came from. That frees it from a condition
/// or a function.
pub fn move_expression(outline: &Outline, at: usize) -> Vec<Edit> {
    let top = &outline.blocks[0].statements;
    let Some(home) = top.iter().find(|statement| statement.contains(&at)).filter(|_| outline.tokens.len() <= SMALL)
    else {
        return Vec::new();
    };
    let is_operand = |at: usize| !matches!(outline.tokens[at].kind, Kind::Symbol);
    let expressions = short_runs(outline, at, 4).into_iter().filter(|run| run.len() > 1 && is_operand(run.end - 1));
    let mut edits = Vec::new();
    for expression in expressions.filter(|run| run != home) {
        let text = outline.text(&expression);
        for statement in outline.blocks.iter().flat_map(|block| &block.statements) {
            let is_apart = statement.end <= expression.start || expression.end <= statement.start;
            let slots = (statement.start + 1..statement.end).filter(|at| is_apart && is_operand(*at));
            for slot in slots
                .flat_map(|slot| short_runs(outline, slot, 2))
                .filter(|slot| slot.end <= statement.end && is_operand(slot.end - 1))
            {
                let (offset, span) = (outline.span(statement).start, outline.span(&slot));
                let filled =
                    apply(outline.text(statement), &vec![(span.start - offset..span.end - offset, text.into())]);
                let mut edit = replace(outline, home, if home.contains(&statement.start) { &filled } else { b"" });
                if !home.contains(&statement.start) {
                    edit.push((outline.span(statement), filled));
                    edit.sort_by_key(|(span, _)| span.start);
                }
                edits.push(edit);
            }
        }
    }
    edits
}
