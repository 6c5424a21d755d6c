use super::*;

fn read(kind: Kind, text: &str, features: Option<&[String]>) -> Result<Option<bool>, String> {
    holds(&Directive { kind, text: text.as_bytes(), line: 1 }, features).map_err(|problem| problem.message)
}

#[test]
fn operators_bind_as_in_lit() {
    let features = ["a".to_owned()];
    for (text, wanted) in [
        ("a || b && b", true),
        ("(a || b) && b", false),
        ("!b && !(a && b)", true),
        ("a, b", false),
        ("b // why not", false),
        ("unix, !system-windows", true),
    ] {
        assert_eq!(read(Kind::Requires, text, Some(&features)), Ok(Some(wanted)), "{text}");
    }
    assert_eq!(read(Kind::Unsupported, "b, a", Some(&features)), Ok(Some(true)));
}

#[test]
fn a_remark_is_no_condition() {
    for text in ["", ":", ": not yet", ": #12", ": 12", ": f(x)", ": broken!", ": n > 0 && m", " - slow", ": é"] {
        assert_eq!(read(Kind::KnownFailure, text, None), Ok(None), "{text}");
    }
}

#[test]
fn a_reason_that_names_a_platform_or_a_feature_excuses_nothing() {
    let features = ["gpu".to_owned()];
    for text in [": only on windows", " (windows)", " - windows", ": without a gpu"] {
        assert!(read(Kind::KnownFailure, text, Some(&features)).is_err(), "{text}");
    }
    assert_eq!(read(Kind::KnownFailure, ": * # the match arm is wrong", None), Ok(Some(true)));
    assert_eq!(read(Kind::KnownFailure, ": slow and flaky", None), Ok(None));
}

#[test]
fn what_cannot_be_decided_is_refused() {
    let deep = "(".repeat(100_000);
    for text in [
        "gpu",
        "unix ||",
        "(unix",
        "on Windows",
        "windows only",
        "windows (why)",
        "only on Windows.",
        "windows or darwin",
        "*-windows-*",
        "gpu and cuda",
        "64bit",
        "gpu # why",
        "target={{.*}}",
        &deep,
    ] {
        assert!(read(Kind::Unsupported, text, None).is_err(), "{text}");
    }
}
