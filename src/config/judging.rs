//! The keys of `expect` that say what is judged: streams, diagnostics, patterns, skips and a reference.

use super::convention::{capturing, statuses};
use super::keys;
use super::reader::{Field, Table};
use crate::model::{Convention, DiagnosticRule, JudgedOutput, Method, Pattern, Patterns, Skip, Toolchain};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// The keys that have a use only if the output is compared.
const OF_OUTPUT: [&str; 4] = ["stdout_line", "stdout_file", "reference", "interactor"];
/// With any of these, a test that states no output must print none.
const OF_COMPARING: [&str; 6] = ["compare", "redact", "patterns", "files", "stderr_line", "stderr_file"];

/// Adds them to the rest of the convention. A target that `has_format` takes from that where an output is stated.
pub fn read(table: &Table, convention: Convention, toolchains: &[&Toolchain], has_format: bool) -> Convention {
    let has = |keys: &[&str]| keys.iter().any(|key| table.get(key).is_some());
    let conflict = |key: &str, others: &[&str], why: &str| {
        others.iter().for_each(|other| _ = table.one_of(&[key, other], why));
    };
    let judged_output = match table.get("stdout").and_then(|field| choice(field, &["compare", "if-stated", "ignore"])) {
        Some("ignore") => JudgedOutput::None,
        Some("if-stated") => JudgedOutput::Stated { is_explicit: true },
        None if has(&["exit", "diagnostics"]) && !has(&OF_OUTPUT) && !has(&OF_COMPARING) && !has_format => {
            JudgedOutput::Stated { is_explicit: false }
        }
        _ => JudgedOutput::All,
    };
    match judged_output {
        JudgedOutput::None => {
            conflict("stdout", &OF_OUTPUT, "the output is ignored");
            let has_checker = matches!(convention.comparison.method, Method::Checker(_));
            if has_checker || !has(&["files", "stderr_file"]) {
                conflict("stdout", &["compare", "patterns"], "the output is ignored");
            }
        }
        JudgedOutput::Stated { .. } => {
            conflict("stdout", &["reference"], "both say what to expect from a test that states no output")
        }
        JudgedOutput::All => {}
    }
    let stderr = table.get("stderr").and_then(|field| choice(field, &["merge", "ignore"]));
    conflict("stderr", &["stderr_line", "stderr_file"], "stderr is not judged by itself");
    if stderr == Some("ignore") && judged_output == JudgedOutput::All {
        conflict("stderr", &["diagnostics"], "they are looked for in stderr");
    }
    let writes_file = |toolchain: &&&Toolchain| toolchain.steps.last().is_some_and(|step| step.output.is_some());
    if let (Some("merge"), Some(field), Some(toolchain)) =
        (stderr, table.get("stderr"), toolchains.iter().find(writes_file))
    {
        let message = format!("the output of `{}` is a file, so stderr cannot be merged into it", toolchain.name);
        field.error("conflicting-declaration", message, "judge it with `stderr_line` or `stderr_file`");
    }
    let merge = if stderr == Some("merge") { &["stderr"][..] } else { &[] };
    conflict(
        "interactor",
        &[merge, &["diagnostics", "skip", "reference"]].concat(),
        "the interactor gives the verdict",
    );
    if convention.comparison.patterns.is_some() && !matches!(convention.comparison.method, Method::Exact) {
        conflict("patterns", &["compare", "interactor"], "patterns need the exact comparison");
    }
    let rules = table.get("diagnostics").into_iter().flat_map(|field| field.one_or_more("rule"));
    Convention {
        judged_output,
        ignores_error_names: judged_output == JudgedOutput::None || has(&["stderr", "diagnostics"]),
        merges_stderr: stderr == Some("merge"),
        diagnostics: rules.filter_map(diagnostic_rule).collect(),
        skip: table.get("skip").and_then(skip),
        reference: table.get("reference").and_then(reference),
        ..convention
    }
}

fn choice(field: Field, words: &[&'static str]) -> Option<&'static str> {
    let typed = field.text()?;
    let problem = || {
        Problem::error(
            "bad-value",
            format!("`{}` cannot be `{typed}`", field.key),
            suggest(typed, words.iter().copied()),
        )
    };
    field.checked(words.iter().copied().find(|word| word.eq_ignore_ascii_case(typed)).ok_or_else(problem))
}

fn reference(field: Field) -> Option<String> {
    let name = field.text()?;
    let executables = field.reader.top().find("executables").filter(|it| it.is_table()).and_then(Field::entries);
    let names = executables.iter().flatten().map(|executable| executable.key);
    if !names.clone().any(|known| known == name) {
        let help = if executables.is_some() { suggest(name, names) } else { "list it under [executables]".into() };
        field.error("unknown-executable", format!("there is no executable `{name}`"), help);
    }
    Some(name.into())
}

/// A pattern that would match everywhere is a mistake.
fn selective(field: Field) -> Option<Pattern> {
    let pattern: Pattern = field.parsed()?;
    let problem =
        Problem::error("bad-pattern", "this pattern matches an empty text", "give the words that it must find");
    field.checked(if pattern.is_match(b"") { Err(problem) } else { Ok(pattern) })
}

fn diagnostic_rule(field: Field) -> Option<DiagnosticRule> {
    let table = field.section(&keys::DIAGNOSTICS)?;
    let expect = table.require("expect", "expect = '// error'").and_then(selective);
    let field = table.require("actual", r"actual = ':(?<line>\d+): error'")?;
    let actual = selective(field)?;
    if !actual.has_group(DiagnosticRule::LINE) {
        field.error("bad-pattern", "this pattern has no group `line`", r"take the line's number with `(?<line>\d+)`");
    }
    let expect = expect?;
    let is_known = |name: &&str| *name == DiagnosticRule::MESSAGE || actual.has_group(name);
    if let Some(name) = expect.capture_names().flatten().find(|name| !is_known(name)) {
        let message = format!("this pattern lacks the group `{name}` of `expect`, so that would not be compared");
        field.error("bad-pattern", message, "give both patterns the group, or take its name away");
    }
    Some(DiagnosticRule { expect, actual })
}

fn skip(field: Field) -> Option<Skip> {
    let table = field.section(&keys::SKIP)?;
    if table.entries.is_empty() {
        field.error(
            "missing-key",
            "this table does not say how a test skips itself",
            "give `exit = 77`, or `stdout = '^SKIP$'`",
        );
    }
    let (exit, stdout) = (table.get("exit").and_then(statuses), table.get("stdout").and_then(selective));
    if table.get("stdout").is_none() && exit.as_ref().is_some_and(|exit| exit.admits(crate::model::Ending::Status(0))) {
        field.error(
            "bad-value",
            "every test that exits with 0 would be skipped",
            "give another status, or add `stdout`",
        );
    }
    Some(Skip { exit, stdout, is_refused: false })
}

/// The inner None is for `false`.
pub fn patterns(field: Field) -> Option<Option<Patterns>> {
    if !field.is_table() {
        // A third closing brace belongs to the expression, as in `{{a{2}}}`.
        return Some(
            field.flag()?.then(|| Patterns { regex: r"\{\{(.+?\}*)\}\}".parse().ok(), ..Patterns::default() }),
        );
    }
    let table = field.section(&keys::PATTERNS)?;
    if table.entries.is_empty() {
        field.error(
            "missing-key",
            "this table does not say what a pattern looks like",
            "give `regex`, `wildcards` or `any_lines`",
        );
    }
    let one_line = |field: Field, text: &str| {
        let problem = Problem::error("bad-value", "this must be some text on one line", "give a mark such as `...`");
        field.checked(if text.is_empty() || text.contains('\n') { Err(problem) } else { Ok(text.to_owned()) })
    };
    let wildcard = |field: Field| Some((one_line(field, field.key)?, field.parsed()?));
    Some(Some(Patterns {
        regex: table.get("regex").and_then(|field| selective(field).and(capturing(field))),
        wildcards: table.named("wildcards").into_iter().filter_map(wildcard).collect(),
        any_lines: table.get("any_lines").and_then(|field| one_line(field, field.text()?)),
    }))
}
