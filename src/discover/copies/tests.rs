use super::*;

fn groups<S: AsRef<str>>(tests: &[(S, S)]) -> Vec<Vec<usize>> {
    let shape = |(code, stdin): &(S, S)| Shape::new(code.as_ref().as_bytes(), stdin.as_ref().as_bytes(), &[]);
    grouped(tests.iter().enumerate().filter_map(|(at, test)| Some((at, shape(test)?))))
}

fn are_copies(a: &str, b: &str) -> bool {
    !groups(&[(a, ""), (b, "")]).is_empty()
}

#[test]
fn names_values_and_layout_make_no_new_test() {
    for (a, b) in [
        ("print(-7 % 2);", "print( -91%4 );"),
        ("x = 'a'\nprint(x)", "other = \"bc\"\nprint(other)"),
        ("int a, b; read(a); read(b);", "int n, m; read(n); read(m);"),
        ("def f(a, b):\n return a - b\nprint(f(1, 2))", "def sub(x, y):\n return x - y\nprint(sub(5, 3))"),
        ("fn f(a: i32) -> i32 { a } f(1)", "fn g(b: i32) -> i32 { b } g(2)"),
        ("for i in 1..3 { print(i) }", "for k in 2..9 { print(k) }"),
        ("1 2 3", "1  2\n3"),
    ] {
        assert!(are_copies(a, b), "{a}");
    }
}

#[test]
fn other_operations_types_and_data_do() {
    for (a, b) in [
        ("print min(1,2)", "print max(1,2)"),
        ("print min(1,2)\nx = min(3,4)", "print max(1,2)\nx = max(3,4)"),
        ("print true\nprint true", "print false\nprint false"),
        ("const int a = 1; int b = a;", "const real a = 1; real b = a;"),
        ("let a: u8 = 1; let b: u8 = a;", "let a: i8 = 1; let b: i8 = a;"),
        ("print(1 + 2)", "print(1 - 2)"),
        ("1 2 3", "4 5 6"),
        ("print(1);", &"print(1);".repeat(50)),
        ("", ""),
    ] {
        assert!(!are_copies(a, b), "{a}");
    }
}

fn calls(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("f{number}();")).collect()
}

#[test]
fn a_long_program_does_not_outweigh_its_input() {
    let long = calls(0..100);
    assert_eq!(groups(&[(&*long, "1 2"), (&long, "7 9"), (&long, "1 2\n")]), [[0, 2]]);
}

#[test]
fn a_chain_of_small_changes_is_not_one_group() {
    let tests: Vec<_> = (0..40).map(|start| (calls(start..start + 40), String::new())).collect();
    let found = groups(&tests);
    assert!(found.len() > 5 && found.iter().all(|group| group.len() < 8), "{found:?}");
}

#[test]
fn copies_are_found_among_many_tests_with_the_same_boilerplate() {
    let test = |at: usize, extra: &str| (calls(0..20) + &calls(at * 10..at * 10 + 10) + extra, String::new());
    let tests: Vec<_> = ["", "g();"].iter().flat_map(|extra| (2..302).map(|at| test(at, extra))).collect();
    assert_eq!(groups(&tests), (0..300).map(|at| [at, at + 300]).collect::<Vec<_>>());
}
