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
            if matches!(found.kind, Kind::Check | Kind::CheckFile) {
                cuts.push(start - found.kind.spelling().len()..end);
            }
        }
    }
    let streams = [&convention.stdout, &convention.stderr].into_iter().filter_map(|stated| match stated {
        Some(Stated::Lines(pattern)) => Some(pattern),
        _ => None,
    });
    for pattern in streams.chain(convention.exit.iter().flatten().filter_map(|rule| rule.when.as_ref())) {
        cuts.extend(lines(source).filter_map(|line| answer_in(line, pattern, &convention.comment)).map(place));
    }
    cuts.sort_by_key(|cut| cut.start);
    let (mut kept, mut done) = (Vec::new(), 0);
    for cut in cuts {
        kept.extend(&source[done..cut.start.max(done)]);
        // Or the CR that ends the line before could pair with this line's LF.
        if kept.last() == Some(&b'\r') {
            kept.push(b' ');
        }
        done = done.max(cut.end);
    }
    kept.extend(&source[done..]);
    kept
}

/// All of a match that is a comment, but for its marker. Any other may hold code, so only what it captures.
fn answer_in<'a>(line: &'a [u8], pattern: &Pattern, comment: &str) -> Option<&'a [u8]> {
    let groups = pattern.captures(line)?;
    let in_comment = groups.get(0)?.as_bytes().trim_ascii_start().strip_prefix(comment.as_bytes());
    in_comment.or_else(|| Some(groups.iter().skip(1).flatten().next()?.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ExitRule;

    fn usual() -> Convention {
        Convention { comment: "//".into(), ..Convention::default() }
    }

    fn blanked(source: &str, convention: &Convention) -> String {
        String::from_utf8(without_answers(source.as_bytes(), convention)).unwrap()
    }

    #[test]
    fn only_the_answers_go() {
        let source = "\u{feff}a // CHECK:1\r\n//INPUT:CHECK:2\n\"CHECK:3\" //CHECK_FILE:x.out\r//CHECK:";
        assert_eq!(blanked(source, &usual()), "\u{feff}a // \r\n//INPUT:CHECK:2\n\"CHECK:3\" //\r//");
    }

    #[test]
    fn a_pattern_takes_its_comment_or_else_what_it_captures() {
        let lines = |pattern: &str| Some(Stated::Lines(pattern.parse().unwrap()));
        let rule = |when: &str| ExitRule { when: Some(when.parse().unwrap()), exit: None };
        let convention = Convention {
            stdout: lines(r"/\* out: (.*) \*/"),
            stderr: lines("// error: (.*)"),
            exit: Some(vec![rule("// error"), rule("panic")]),
            ..usual()
        };
        let source = "f(); /* out: 1 */ g();\npanic(); // error: no\n//CHECK:text\n";
        assert_eq!(blanked(source, &convention), "f(); /* out:  */ g();\npanic(); //\n//CHECK:text\n");
    }

    #[test]
    fn any_test_keeps_its_lines_and_states_no_answer() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["//", "CHECK:", "CHECK_FILE:", "INPUT:", "x", " ", "\n", "\r", "\r\n"];
        for _ in 0..5000 {
            let source: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let copy = without_answers(source.as_bytes(), &usual());
            let (before, after) = (directives::scan(source.as_bytes(), "//"), directives::scan(&copy, "//"));
            assert_eq!(lines(&copy).count(), lines(source.as_bytes()).count(), "{source:?}");
            assert_eq!(after, before.into_iter().filter(|found| found.kind == Kind::Input).collect::<Vec<_>>());
        }
    }
}
