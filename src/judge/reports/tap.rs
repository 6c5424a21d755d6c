//! The Test Anything Protocol, up to version 14. As under `prove`, a subtest is a part of the case that follows it.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{MOST_CASES, Reported, State, too_many};
use crate::util::text::{count, cut_to};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is valid")
}

static POINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(not )?ok\b(?:\s+(\d+)\b)?(?:\s+-(?:\s|$))?(.*)$"));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:(?:[^\\#]|\\.|[^\s\\]#)*?(?:\s|\\\\))?(#)\s*(?:(skip)\S*|(todo)\b\S*|time=\S*)\s*(.*)$")
});
static PLAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^1\.\.(\d+)\s*(?:#\s*(?:skip\S*)?\s*(.*))?$"));
static BAIL_OUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\s*bail out!\s*(.*)$"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([\\#])"));

/// As `junit`. With `is_strict`, the plan and the numbers must be as the protocol says, and an empty plan is a skip.
/// Without it, only a plan that is not met is a fault.
pub fn tap(text: &str, cases: &mut Vec<Reported>, is_strict: bool) -> Option<String> {
    let (start, mut subtests, mut numbers, mut fault) = (cases.len(), String::new(), HashSet::new(), None);
    // The amount, how many cases came before it, and its comment.
    let mut plan: Option<(u64, usize, &str)> = None;
    // The indent of an open YAML block.
    let mut yaml: Option<usize> = None;
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim_end) {
        let (bare, reported) = (line.trim_start(), cases.len() - start);
        let indent = line.len() - bare.len();
        yaml = match yaml {
            Some(open) if bare.is_empty() || indent > open || (indent == open && bare != "...") => yaml,
            _ => (indent > 0 && bare == "---").then_some(indent),
        };
        if let Some(point) = POINT.captures(line) {
            if cases.len() >= MOST_CASES {
                return Some(too_many());
            }
            let number = point.get(2).map_or(reported as u64 + 1, |it| it.as_str().parse().unwrap_or(u64::MAX));
            if !numbers.insert(number) {
                fault.get_or_insert(format!("two cases have the number {number}"));
            }
            cases.push(case(point.get(1).is_some(), number, &point[3], std::mem::take(&mut subtests)));
        } else if let Some(why) = BAIL_OUT.captures(line).filter(|_| yaml.is_none()) {
            return Some(format!("the tests bailed out: {}", cut_to(1000, why[1].as_bytes())));
        } else if let Some(found) = PLAN.captures(line) {
            let comment = found.get(2).map_or("", |it| it.as_str());
            if plan.replace((found[1].parse().unwrap_or(u64::MAX), reported, comment)).is_some() {
                fault.get_or_insert("the tests printed two plans".into());
            }
        } else if !subtests.is_empty() || line.starts_with("# Subtest") || (indent >= 4 && is_of_a_subtest(bare, yaml))
        {
            subtests.extend([line, "\n"]);
        } else if let Some(case) = cases[start..].last_mut() {
            match line.strip_prefix("# ").or(line.strip_prefix('#')).or(line.strip_prefix("  ")) {
                Some("---" | "...") | None => {}
                Some(said) => case.detail.extend([said, "\n"]),
            }
        }
    }
    cases[start..].iter_mut().for_each(take_fields);
    let reported = cases.len() - start;
    let Some((planned, before, comment)) = plan else {
        return is_strict.then(|| "the tests printed no plan, such as `1..3`, so they may have ended early".into());
    };
    if planned != reported as u64 {
        return Some(format!("the tests planned {} but reported {reported}", count(planned, "case")));
    }
    if planned == 0 && is_strict {
        cases.push(Reported {
            name: "all".into(),
            state: State::Skipped,
            message: comment.into(),
            ..Reported::default()
        });
    }
    let stray = numbers.into_iter().filter(|number| !(1..=planned).contains(number)).min();
    let fault = fault.or(stray.map(|number| format!("the case number {number} is outside the plan")));
    let fault = fault.or((before != 0 && before != reported).then(|| "the plan is neither first nor last".into()));
    fault.filter(|_| is_strict)
}

fn is_of_a_subtest(bare: &str, yaml: Option<usize>) -> bool {
    yaml.is_none() && (POINT.is_match(bare) || PLAN.is_match(bare) || bare.starts_with("# Subtest"))
}

/// `rest` is what follows the number.
fn case(has_failed: bool, number: u64, rest: &str, subtests: String) -> Reported {
    let directive = DIRECTIVE.captures(rest);
    let name = rest[..directive.as_ref().and_then(|it| it.get(1)).map_or(rest.len(), |mark| mark.start())].trim();
    let name = if name.is_empty() { format!("test {number}") } else { ESCAPE.replace_all(name, "$1").into() };
    let [is_skipped, is_to_do] = [2, 3].map(|at| directive.as_ref().is_some_and(|it| it.get(at).is_some()));
    let (state, message) = match &directive {
        Some(it) if if has_failed { is_to_do } else { is_skipped } => {
            let unsaid = if is_to_do { "it is yet to be done" } else { "the test was skipped" };
            (State::Skipped, if it[4].is_empty() { unsaid } else { &it[4] })
        }
        _ if has_failed => {
            let mut inner = subtests.lines().map(str::trim_start);
            let is_failure = |line: &&str| line.starts_with("not ok") && !DIRECTIVE.is_match(line);
            (State::Failed, inner.find(is_failure).unwrap_or_default())
        }
        _ => (State::Passed, ""),
    };
    // Node announces every case so, and the line says nothing.
    let detail = if subtests.lines().count() > 1 { subtests.clone() } else { String::new() };
    Reported { name, state, message: message.into(), detail, ..Reported::default() }
}

/// Takes the message and the duration from a case's YAML.
fn take_fields(case: &mut Reported) {
    let value = |key: &str| {
        let mut lines = case.detail.lines();
        let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?;
        let value = if value.starts_with(['|', '>']) { lines.next()? } else { value }.trim();
        let unquoted = ['\'', '"'].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Some(unquoted.unwrap_or(value).to_owned())
    };
    let (message, duration) = (value("message").or_else(|| value("error")), value("duration_ms"));
    case.message.extend(message.filter(|_| case.message.is_empty()));
    case.seconds = duration.and_then(|it| it.parse::<f64>().ok()).unwrap_or_default() / 1e3;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strict_plan_is_single_first_or_last_and_covers_each_number_once() {
        for (text, words) in [
            ("ok 2\nok 1\n1..2", ""),
            ("ok", "the tests printed no plan"),
            ("1..1\nok\n1..1", "the tests printed two plans"),
            ("ok\n1..2\nok", "the plan is neither first nor last"),
            ("1..2\nok 1\nok 1", "two cases have the number 1"),
            ("1..2\nok 1\nok 3", "the case number 3 is outside the plan"),
        ] {
            // The cases of an earlier report do not count towards the plan.
            let fault = tap(text, &mut vec![Reported::default()], true).unwrap_or_default();
            assert!(fault.starts_with(words) && fault.is_empty() == words.is_empty(), "{text}: {fault}");
            assert_eq!(tap(text, &mut Vec::new(), false), None);
        }
    }

    #[test]
    fn yaml_is_a_cases_own_text_whatever_it_quotes() {
        let yaml =
            "not ok\n  ---\n  duration_ms: 250\n  message: |\n    wrong\n\n    Bail out! quoted\n    ok 9\n  ...\n";
        let mut cases = Vec::new();
        assert_eq!(tap(&format!("{yaml}1..1"), &mut cases, true), None);
        assert_eq!((&*cases[0].message, cases[0].seconds), ("wrong", 0.25));
        assert_eq!(tap(&format!("{yaml}  Bail out! real"), &mut cases, true).unwrap(), "the tests bailed out: real");
    }
}
