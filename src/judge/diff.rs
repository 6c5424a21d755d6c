//! A bounded line diff that starts just before the first difference.

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::exact::{common_prefix, count_newlines};
use super::words::{self, Line};
use crate::model::{Excerpt, Position};
use crate::util::text::count;

pub use super::layout::lay_out;

const CONTEXT: usize = 3;
/// Lines of each side that are compared. This bounds the time, so the diff needs no deadline and never varies.
const COMPARED: usize = 300;
/// Lines of each side shown for one change.
const PER_CHANGE: usize = 10;
const MOST_ROWS: usize = 30;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Same,
    Expected,
    Actual,
    /// Our own remark, such as how many lines are left out.
    Note,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    Changed,
    /// Our own words inside a line, where some of it is left out.
    Note,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub kind: Kind,
    pub expected_line: Option<u64>,
    pub actual_line: Option<u64>,
    /// Text that is safe to print.
    pub parts: Vec<(Style, String)>,
}

struct Side<'a> {
    lines: Vec<Line<'a>>,
    /// The output goes on past these lines.
    goes_on: bool,
}

impl<'a> Side<'a> {
    fn new(excerpt: &'a Excerpt, start: usize) -> Self {
        let mut pieces = excerpt.bytes()[start..].split_inclusive(|byte| *byte == b'\n');
        let lines = (pieces.by_ref().take(COMPARED).enumerate())
            .map(|(index, bytes)| Line {
                bytes,
                cut_before: index == 0 && start == 0 && excerpt.offset > 0 && bytes.len() > words::WIDTH,
                cut_after: !bytes.ends_with(b"\n") && !excerpt.reaches_end(),
            })
            .collect();
        Self { lines, goes_on: pieces.next().is_some() || !excerpt.reaches_end() }
    }

    fn texts(&self) -> Vec<&'a [u8]> {
        self.lines.iter().map(|line| line.bytes).collect()
    }
}

struct Table<'a> {
    expected: Side<'a>,
    actual: Side<'a>,
    first_line: u64,
    rows: Vec<Row>,
}

pub fn rows(expected: &Excerpt, actual: &Excerpt, at: Position) -> Vec<Row> {
    let shared = &expected.bytes()[..common_prefix(expected.bytes(), actual.bytes())];
    let start = memchr::memrchr_iter(b'\n', shared).nth(CONTEXT).map_or(0, |newline| newline + 1);
    let mut table = Table {
        expected: Side::new(expected, start),
        actual: Side::new(actual, start),
        first_line: at.line.saturating_sub(count_newlines(&shared[start..])).max(1),
        rows: Vec::new(),
    };
    table.fill();
    table.rows
}

impl Table<'_> {
    fn fill(&mut self) {
        let mut changes = capture_diff_slices(Algorithm::Myers, &self.expected.texts(), &self.actual.texts());
        let is_change = |op: &DiffOp| op.tag() != DiffTag::Equal;
        let mut unfinished = self.expected.goes_on || self.actual.goes_on;
        // Where we stopped reading, one side seems to have lines that the other lacks.
        if unfinished && changes.iter().filter(|op| is_change(op)).count() > 1 {
            changes.pop_if(|op| is_change(op));
        }
        if self.first_line > 1 {
            self.note(count(self.first_line - 1, "equal line"));
        }
        for (index, op) in changes.iter().enumerate() {
            if self.rows.len() >= MOST_ROWS && is_change(op) {
                unfinished = true;
                break;
            }
            if is_change(op) { self.add_change(op) } else { self.add_equal(op, index + 1 == changes.len(), unfinished) }
        }
        if unfinished {
            self.note("the rest is not shown".into());
        }
    }

    fn add_equal(&mut self, op: &DiffOp, is_last: bool, unfinished: bool) {
        let length = op.old_range().len();
        let hidden = CONTEXT..if is_last { length } else { length.saturating_sub(CONTEXT) };
        for (index, (old, new)) in op.old_range().zip(op.new_range()).enumerate() {
            if !hidden.contains(&index) {
                self.push(Kind::Same, Some(old), Some(new), words::unchanged(&self.expected.lines[old]));
            } else if index == hidden.start && !(is_last && unfinished) {
                self.note(count(hidden.len() as u64, "equal line"));
            }
        }
    }

    fn add_change(&mut self, op: &DiffOp) {
        let (old, new) = (op.old_range(), op.new_range());
        for (kind, own, other) in [(Kind::Expected, &old, &new), (Kind::Actual, &new, &old)] {
            let is_expected = kind == Kind::Expected;
            for (index, at) in own.clone().enumerate().take(PER_CHANGE) {
                let (mine, theirs) =
                    if is_expected { (&self.expected, &self.actual) } else { (&self.actual, &self.expected) };
                let parts = words::changed(&mine.lines[at], other.clone().nth(index).map(|at| &theirs.lines[at]));
                self.push(kind, is_expected.then_some(at), (!is_expected).then_some(at), parts);
            }
            if own.len() > PER_CHANGE {
                let side = if is_expected { &self.expected } else { &self.actual };
                let at_least = if side.goes_on && own.end == side.lines.len() { "at least " } else { "" };
                let noun = if is_expected { "more expected line" } else { "more actual line" };
                self.note(format!("{at_least}{}", count((own.len() - PER_CHANGE) as u64, noun)));
            }
        }
    }

    fn push(&mut self, kind: Kind, old: Option<usize>, new: Option<usize>, parts: Vec<(Style, String)>) {
        let number = |index: usize| self.first_line.saturating_add(index as u64);
        self.rows.push(Row { kind, expected_line: old.map(number), actual_line: new.map(number), parts });
    }

    fn note(&mut self, text: String) {
        self.push(Kind::Note, None, None, vec![(Style::Note, text)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::exact::{excerpts, first_difference};
    use crate::util::blob::Blob;

    fn diff(expected: &[u8], actual: &[u8]) -> Option<Vec<Row>> {
        let (expected, actual) = (Blob::Held(expected.into()), Blob::Held(actual.into()));
        let at = first_difference(&expected, &actual).unwrap()?;
        let (expected, actual) = excerpts(&expected, &actual, Some(at)).unwrap();
        Some(rows(&expected, &actual, at))
    }

    #[test]
    fn one_lost_line_in_a_long_output_is_the_only_change_shown() {
        let lines = |lost| (1..100_000).filter(|n| *n != lost).map(|n| format!("{n}\n")).collect::<String>();
        let rows = diff(lines(0).as_bytes(), lines(70_000).as_bytes()).unwrap();
        let changed: Vec<_> = rows.iter().filter(|row| matches!(row.kind, Kind::Expected | Kind::Actual)).collect();
        assert_eq!(changed.len(), 1);
        assert_eq!((changed[0].expected_line, changed[0].parts[0].1.as_str()), (Some(70_000), "70000"));
    }

    #[test]
    fn any_difference_is_visible_bounded_and_safe_to_print() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..1500 {
            let alphabet = [&b"ab \n\n\r\t\0\x1b\xc3\xa9"[..], b"ab ", b"a"][random.usize(..3)];
            let length = [5, 500, 5000][random.usize(..3)];
            let expected: Vec<u8> = (0..random.usize(..length)).map(|_| *random.choice(alphabet).unwrap()).collect();
            let mut actual = expected.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=actual.len());
                actual.splice(at..(at + random.usize(..2)).min(actual.len()), random.choice(alphabet).copied());
            }
            let Some(rows) = diff(&expected, &actual) else { continue };
            let side = |kind| -> Vec<_> {
                let own = rows.iter().filter(|row| row.kind == kind);
                own.map(|row| (row.expected_line.or(row.actual_line), &row.parts)).collect()
            };
            assert!(side(Kind::Expected) != side(Kind::Actual), "round {round}");
            let text = lay_out(&rows, false);
            assert!(rows.len() < 2 * MOST_ROWS + 5 && text.len() < 50_000);
            assert!(!text.chars().any(|character| character != '\n' && character.is_control()));
        }
    }

    #[test]
    fn carets_point_at_the_changed_words_and_blanks_are_spelt_out() {
        for (expected, actual, wanted) in [
            (
                "ab cd_1 e\n",
                "ab cd_2 e\n",
                &["- 1 | ab cd_1 e", "         ^^^^", "+ 1 | ab cd_2 e", "         ^^^^"][..],
            ),
            ("a b", "a b\n", &["- 1 | a b", "+ 1 | a b⏎", "         ^"]),
            ("a b\n", "a b \n", &["- 1 | a b", "+ 1 | a b·", "         ^"]),
            ("a,b\n", "a, b\n", &["- 1 | a,b", "+ 1 | a,·b", "        ^"]),
            ("a\n", "a b\n", &["- 1 | a", "+ 1 | a b", "       ^^"]),
            ("a\n", "b a\n", &["- 1 | a", "+ 1 | b a", "      ^^"]),
            ("a\n\nb\n", "a\nb\n", &["  1 | a", "- 2 | ⏎", "  2 | b"]),
        ] {
            let text = lay_out(&diff(expected.as_bytes(), actual.as_bytes()).unwrap(), false);
            assert_eq!(text.lines().skip(1).collect::<Vec<_>>(), wanted);
        }
    }

    #[test]
    fn a_long_line_is_shown_from_just_before_its_change() {
        for (before, note) in [(60, ""), (61, "[… 41 bytes]"), (300, "[… 280 bytes]")] {
            let line = |last: &str| ",".repeat(before) + last;
            let rows = diff(line("a").as_bytes(), line("b\n").as_bytes()).unwrap();
            let shown: String = rows[1].parts.iter().map(|(_, text)| text.as_str()).collect();
            assert_eq!(shown, format!("{note}{}b⏎", ",".repeat(if note.is_empty() { before } else { 20 })));
        }
    }

    #[test]
    fn a_change_at_the_edge_of_what_is_compared_is_shown_if_it_is_the_only_one() {
        let rows = diff("a\n".repeat(2 * COMPARED).as_bytes(), "b\n".repeat(2 * COMPARED).as_bytes()).unwrap();
        let amount = |kind| rows.iter().filter(|row| row.kind == kind).count();
        assert_eq!([Kind::Expected, Kind::Actual].map(amount), [PER_CHANGE; 2]);
    }
}
