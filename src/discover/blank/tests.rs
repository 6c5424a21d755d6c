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

proptest::proptest! {
    #![proptest_config(crate::util::testing::config())]

    #[test]
    fn any_test_keeps_its_lines_and_states_no_answer(source in "(//|//CHECK:|CHECK_FILE:|INPUT:|[x \n\r]){0,14}") {
        let copy = without_answers(source.as_bytes(), &usual());
        let (before, after) = (directives::scan(source.as_bytes(), "//"), directives::scan(&copy, "//"));
        assert_eq!(lines(&copy).count(), lines(source.as_bytes()).count());
        assert_eq!(after, before.into_iter().filter(|found| found.kind == Kind::Input).collect::<Vec<_>>());
    }
}
