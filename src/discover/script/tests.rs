use std::path::Path;

use super::{read, without_answers};
use crate::model::{Convention, Format};

fn conventions() -> [Convention; 3] {
    let lit = Format::Lit { substitutions: vec![("%a".into(), "%s %%".into())], shell: None };
    let others = [Format::Cram { shell: vec!["sh".into()], indent: 2 }, Format::Turnt { arguments: Vec::new() }];
    let [cram, turnt] = others;
    [lit, cram, turnt].map(|format| Convention { format, ..Convention::default() })
}

#[test]
fn lits_answers_go_under_every_prefix_and_the_program_stays() {
    let test = "; RUN: x | FileCheck %s --check-prefixes=A,B-C\nf: 1 /* A-NEXT: 2 */\n; B-C: 3\n; CHECK-COUNT-2: 4\n";
    let blanked = without_answers(test.as_bytes(), &conventions()[0]);
    assert_eq!(String::from_utf8_lossy(&blanked), "; RUN:\nf: 1 /* A-NEXT:*/\n; B-C:\n; CHECK-COUNT-2:\n");
}

fn refusal(test: &str, convention: &Convention) -> String {
    read(Path::new("/no/such/test"), test.as_bytes(), convention, false).err().expect("it is refused").message
}

#[test]
fn a_small_lit_test_cannot_grow_without_bound() {
    let long = "a".repeat(90_000);
    let definitions: String = (0..1000).map(|number| format!("DEFINE: %{{a{number}}} =\n")).collect();
    for (start, said) in [
        (format!("DEFINE: %{{b}} = {long}\n"), "grow past 4 MiB"),
        (format!("RUN: export A={long}\n"), "grow past 4 MiB"),
        (definitions, "over 1000 substitutions"),
        ("XFAIL: {{a{99}{99}}}\n".into(), "is not a condition"),
    ] {
        assert!(refusal(&(start + &"RUN: %{b}\n".repeat(50)), &conventions()[0]).contains(said), "{said}");
    }
}

#[test]
fn a_cram_test_whose_commands_only_look_right_is_not_skipped() {
    assert!(refusal("Prose\r  $ false\r", &conventions()[1]).contains("CR alone"));
    for test in ["\u{a0}\u{a0}$ false\n", "  $\u{a0}false\n", "  $\tfalse\n"] {
        assert!(refusal(test, &conventions()[1]).contains("no command"), "{test}");
    }
}

#[test]
fn a_byte_order_mark_does_not_keep_the_first_command_from_being_blanked() {
    assert_eq!(without_answers("\u{feff}  $ test $x = 42\n".as_bytes(), &conventions()[1]), "\u{feff}\n".as_bytes());
}

#[test]
fn any_text_is_read_or_refused_and_keeps_its_lines_when_blanked() {
    let pieces = [
        "RUN: ",
        "\n",
        "\r\n",
        "\\",
        " ",
        "  $ ",
        "  > ",
        "%",
        "%a",
        "%t",
        "%{",
        "%}",
        "%if ",
        "%else",
        "}",
        "é",
        "|",
        "&",
        ";",
        "2>&",
        "<",
        "'",
        "\"",
        "*",
        "not ",
        "env ",
        "-u ",
        "cd ",
        "popd",
        "grep",
        "DEFINE: ",
        "=",
        "XFAIL: ",
        "(",
        "{{",
        "CHECK:",
        "ARGS: ",
        "CMD: ",
        "OUT: ",
        "RETURN: ",
        "1",
        "%{readfile:",
        "\0",
    ];
    let (mut random, count) = (fastrand::Rng::with_seed(17), |text: &[u8]| memchr::memchr_iter(b'\n', text).count());
    for _ in 0..3000 {
        let rest: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let text = format!("RUN: {rest}");
        for convention in &conventions() {
            let _ = read(Path::new("/no/such/test"), text.as_bytes(), convention, false);
            assert_eq!(count(&without_answers(text.as_bytes(), convention)), count(text.as_bytes()), "{text:?}");
        }
    }
}
