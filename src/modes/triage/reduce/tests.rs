use proptest::prelude::*;

use super::*;
use crate::util::testing::config;

struct Wanting<F>(F);

impl<F: Fn(&str) -> bool + Sync> Goal for Wanting<F> {
    fn holds(&self, text: &[u8]) -> bool {
        self.0(&String::from_utf8_lossy(text))
    }

    fn took(&self, _: &[u8]) {}

    fn is_stopped(&self) -> bool {
        false
    }
}

fn reduced(text: &str, threads: usize, holds: impl Fn(&str) -> bool + Sync) -> String {
    let mut reducer = Reducer { text: text.into(), goal: &Wanting(holds), threads, syntax: None };
    reducer.delete_comments("//");
    reducer.finish();
    String::from_utf8_lossy(&reducer.text).into()
}

fn matching(text: &str, pattern: &str) -> String {
    let pattern = regex::Regex::new(pattern).unwrap();
    reduced(text, 1, |text| pattern.is_match(text))
}

#[test]
fn a_body_is_freed_from_braces_indentation_and_keywords() {
    for source in
        ["if (x) {\n  go;\n} else { no; }", "if x:\n  go;\nelse:\n  no", "if x then\n  go;\nend", "a { b { go; } }"]
    {
        assert_eq!(matching(source, r"go;"), "go;\n");
    }
}

#[test]
fn a_number_falls_to_the_least_that_will_do() {
    assert_eq!(
        reduced("f 100000", 1, |text| text.trim_start_matches(['f', ' ']).trim().parse().is_ok_and(|n: u32| n > 255)),
        "256\n"
    );
}

#[test]
fn quoted_text_keeps_only_what_matters() {
    assert_eq!(matching(r#"say "héllo, %d world""#, r#"".*%.*""#), "\"%\"\n");
}

#[test]
fn a_name_is_replaced_by_its_value() {
    assert_eq!(matching("let x = 7;\nshow x;", r"^(let x = 7;\s*show x;|show 7;)\s*$"), "show 7;\n");
}

#[test]
fn a_call_is_replaced_by_the_functions_body() {
    for (source, inlined) in [
        ("int f(int a, int b) { return a % b; }\nshow f(-7, 3);", "show -7 % 3;"),
        ("(define (f a b) (mod a b))\n(show (f -7 3))", "(show (mod -7 3))"),
    ] {
        assert_eq!(reduced(source, 1, |text| text == inlined), inlined);
    }
}

#[test]
fn a_count_falls_with_the_values_that_it_counts() {
    let is_counted = |text: &str| {
        let values: Vec<_> = text.split_whitespace().collect();
        values.first().is_some_and(|count| count.parse() == Ok(values.len() - 1)) && values[1..].contains(&"77")
    };
    assert_eq!(reduced("6\n11 22 77 33 44 55\n", 1, is_counted), "1\n77\n");
}

#[test]
fn brackets_of_any_depth_are_read() {
    assert_eq!(Outline::of("(".repeat(100_000).as_bytes()).tokens.len(), 100_000);
    assert_eq!(matching(&format!("{}x{}", "(".repeat(300), ")".repeat(300)), "x"), "x\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..config() })]

    #[test]
    fn the_result_holds_and_is_the_same_for_any_number_of_threads(text in r#"([a-c0-9é(){}\[\];,"'=-]| |\n  |\n){0,40}"#, salt: u8) {
        let holds = |it: &str| it == text || blake3::hash(it.as_bytes()).as_bytes()[0].wrapping_add(salt) < 20;
        let alone = reduced(&text, 1, holds);
        prop_assert!(holds(&alone));
        prop_assert_eq!(reduced(&text, 3, holds), alone);
    }
}
