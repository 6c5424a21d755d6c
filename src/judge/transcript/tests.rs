use super::{replay, verdict};
use crate::model::{Line, Transcript};

#[test]
fn any_output_passes_once_it_is_blessed_and_never_becomes_a_command() {
    let pieces: [&[u8]; 14] = [
        b"a",
        b"\n",
        b"\r",
        b"\\",
        b"$ ",
        b"> ",
        b"\xff",
        b"\xc2\xa0",
        b"\t",
        b" (re)",
        b" (esc)",
        b"[1]",
        b"'",
        b"x24",
    ];
    let (mut random, old) = (fastrand::Rng::with_seed(3), Transcript { text: b"  $ f\n".to_vec().into(), indent: 2 });
    for _ in 0..1000 {
        let printed: Vec<_> =
            (0..random.usize(..8)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
        let [start, end] = [0, 1].map(|count| format!("{} {count} 0\n", old.separator()));
        let output = [start.as_bytes(), &printed, end.as_bytes()].concat();
        let new = Transcript { text: replay(&old, &output, "").text.into(), indent: 2 };
        assert!(new.lines().skip(1).all(|(_, kind)| matches!(kind, Line::Output(_))), "{printed:?}");
        assert!(!verdict(&new, &replay(&new, &output, "")).unwrap().is_failure(), "{printed:?}");
        assert_eq!(verdict(&old, &replay(&old, &output, "")).unwrap().is_failure(), !printed.is_empty());
    }
}

/// The transcript of one command, as it is replayed and as it is judged.
fn judged(expected: &str, printed: &str, status: u8) -> (String, String) {
    let stated: String = expected.lines().map(|line| format!("  {line}\n")).collect();
    let test = Transcript { text: format!("prose\n  $ f\n{stated}").into_bytes().into(), indent: 2 };
    let output = format!("{0} 0 0\n{printed}{0} 1 {status}\n", test.separator());
    let replay = replay(&test, output.as_bytes(), "/tmp/t");
    let reason = verdict(&test, &replay).unwrap().words().reason;
    (String::from_utf8(replay.text).unwrap().replace("prose\n  $ f\n  ", ""), reason)
}

#[test]
fn a_line_passes_as_it_stands_by_its_escapes_or_by_its_whole_pattern() {
    for (expected, right, wrong) in [
        ("a (no-eol)", "a", "a\n"),
        (r"a\tb\xc3\xa9 (esc)", "a\tbé\n", "a\\tbé\n"),
        (r"\d+ (re)", "12\n", "12a\n"),
        (r"[]a]{,2}{ (re)", "]a{\n", "aaa{\n"),
        (r"a?*\* (glob)", "abcd*\n", "a*\n"),
        ("$TMPDIR/a", "/tmp/t/a\n", "/tmp/u/a\n"),
    ] {
        assert_eq!(
            [right, wrong].map(|printed| judged(expected, printed, 0).1.is_empty()),
            [true, false],
            "{expected}"
        );
    }
}

#[test]
fn only_what_cannot_be_seen_is_written_as_an_escape() {
    assert_eq!(judged("", "a é\\\n", 0).0, "a é\\\n");
    assert_eq!(judged("", "a\u{a0}b\t\n", 3).0, "a\\xc2\\xa0b\\t (esc)\n  [3]\n");
}

#[test]
fn a_failure_names_the_command_and_what_it_did() {
    for (expected, printed, status, words) in [
        ("a\nb", "a\nc\n", 0, "printed `c`, but the test expects `b`"),
        ("a\nb", "a\n", 0, "did not print `b`"),
        ("", "a\n", 0, "printed `a`, which the test does not expect"),
        ("", "", 3, "exited with status 3, but the test expects 0"),
        ("[2]", "", 3, "exited with status 3, but the test expects 2"),
        ("[2]", "", 0, "exited with status 0, but the test expects 2"),
    ] {
        assert_eq!(judged(expected, printed, status).1, format!("`f` on line 2 {words}"));
    }
}
