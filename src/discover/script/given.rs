//! Which parts of a test's commands give files to the program, and which may name an answer.

use std::sync::LazyLock;

use regex::Regex;

/// A command that starts the program, perhaps through an interpreter or a wrapper.
static RUNS_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let before = r"not|!|env|exec|timeout|python[\d.]*|java|node|perl|ruby|sh|bash|-[-\w]+|[\d.]+s?|\w+=[\w.]*";
    let keyword = r"if|then|elif|else|do|while|until|time|\{";
    Regex::new(&format!(r#"^\s*(?:(?:{keyword}|{before})\s+)*["']?(?:\$EXE\b|\$\{{EXE\}}|\x00\x10)"#)).unwrap()
});
/// The end of a pipeline, or the start or end of one within it.
static BOUNDARY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\|\||&&|&\s|[;()`\n]").unwrap());

/// The commands that run the program or pipe into it, and then all the others. What is unclear is among the others.
pub fn split(commands: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut given, mut others) = (Vec::new(), Vec::new());
    for pipeline in BOUNDARY.split(commands) {
        let stages: Vec<_> = pipeline.split('|').collect();
        let (before, after) =
            stages.split_at(stages.iter().rposition(|it| RUNS_PROGRAM.is_match(it)).map_or(0, |at| at + 1));
        given.extend(before);
        others.extend(after);
    }
    (given, others)
}

#[cfg(test)]
mod tests {
    use crate::model::Hole;

    #[test]
    fn only_what_reaches_the_program_is_given() {
        let lits = format!("not {} IN | sort - WANT", Hole::Executable.mark());
        for commands in [
            "$EXE IN | diff - WANT",
            "cat IN | python3 -u \"${EXE}\" 2>&1 | diff WANT -",
            "A=1 timeout 2 $EXE 2>&1 <IN >out && cmp out WANT",
            "diff <($EXE IN) WANT",
            "test \"$($EXE IN)\" = \"`cat WANT`\"",
            "$EXE IN; check $EXE WANT",
            "$EXE IN || $EXECUTOR WANT",
            "for n in 1; do $EXE IN; done | if cmp - WANT; then :; fi",
            &lits,
        ] {
            let (given, others) = super::split(commands);
            let has = |parts: &[&str]| ["IN", "WANT"].map(|name| parts.concat().contains(name));
            assert_eq!((has(&given), has(&others)), ([true, false], [false, true]), "{commands}");
        }
    }
}
