use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn found(source: &str) -> Vec<(Kind, &str, usize)> {
    let directives = scan(source.as_bytes(), "//");
    directives.iter().map(|found| (found.kind, std::str::from_utf8(found.text).unwrap(), found.line)).collect()
}

#[test]
fn the_first_whole_word_after_the_marker_takes_the_line() {
    assert_eq!(found("CHECK:a // RECHECK:b INPUT: CHECK:c "), [(Kind::Input, " CHECK:c ", 1)]);
    assert_eq!(found("// CHECK a\n// check:b\n//CHECK_FILES:c"), []);
}

#[test]
fn skip_must_open_its_comment() {
    assert_eq!(found("x // SKIP\n///SKIP: slow"), [(Kind::Skip, "", 1), (Kind::Skip, ": slow", 2)]);
    assert_eq!(found("// we SKIP blanks\n// SKIPPED\n// SKIP-list\n// SKIP the first\nSKIP //"), []);
    assert_eq!(found("//CHECK:// SKIP"), [(Kind::Check, "// SKIP", 1)]);
}

/// A directive of any kind, with text that may itself look like one.
fn directive() -> impl Strategy<Value = (Kind, String)> {
    let spellings: Vec<_> = ANYWHERE.into_iter().chain(LEADING).collect();
    (select(spellings), "([ a1é:#/]|CHECK:|SKIP){0,4}")
        .prop_filter("these give way to a CHECK", |((_, kind), text)| {
            !(matches!(kind, Kind::Name | Kind::Hint) && text.contains("CHECK:"))
        })
        .prop_map(|((spelling, kind), text)| (kind, if spelling.ends_with(':') { text } else { format!(":{text}") }))
}

/// Any mixture of the pieces that directives are made of.
const JUMBLE: &str = "(//|CHECK:|CHECK_FILE:|INPUT:|INPUT_FILE:|SKIP|XFAIL|TIMEOUT:|POINTS:|REQUIRES:|[x1: \n]){0,14}";

fn lenient() -> Convention {
    Convention { comment: "//".into(), has_lenient_directives: true, ..Convention::default() }
}

proptest! {
    #![proptest_config(crate::util::testing::config())]

    #[test]
    fn a_written_directive_reads_back_under_every_line_ending(
        written in vec(("[a-z(); ]{0,4}", " {0,2}", directive()), 0..4),
        marker in select(&["//", "#", "--", ";;"]),
        ending in select(&["\n", "\r\n", "\r"]),
        start in select(&["", "\u{feff}"]),
    ) {
        let line = |(code, gap, (kind, text)): &(String, String, (Kind, String))| format!("{code}{marker}{gap}{}{text}", kind.spelling());
        let source = format!("{start}{}", written.iter().map(line).collect::<Vec<_>>().join(ending));
        let wanted = written.iter().zip(1..).map(|((.., (kind, text)), line)| Directive { kind: *kind, text: text.as_bytes(), line });
        assert_eq!(scan(source.as_bytes(), marker), wanted.collect::<Vec<_>>());
    }

    #[test]
    fn a_line_without_the_marker_holds_no_directive(source in JUMBLE) {
        assert_eq!(scan(source.as_bytes(), "#"), []);
    }

    #[test]
    fn a_lenient_reading_keeps_nothing_that_would_make_a_test_invalid(source in JUMBLE) {
        let found = of(source.as_bytes(), &lenient());
        let all = |kind| found.iter().filter(move |found| found.kind == kind);
        assert!(all(Kind::Timeout).count() <= 1 && all(Kind::Timeout).all(|found| found.timeout().is_some()));
        assert!(all(Kind::Points).count() <= 1 && all(Kind::Points).all(|found| found.points().is_some()));
        assert_eq!(all(Kind::Requires).count(), 0);
    }

    #[test]
    fn in_a_lenient_reading_no_other_directive_hides_a_check(first in select(&LEADING), text in "[a-z ]{0,4}") {
        let source = format!("// {} CHECK:{text}", first.0);
        assert_eq!(of(source.as_bytes(), &lenient()), [Directive { kind: Kind::Check, text: text.as_bytes(), line: 1 }]);
    }
}
