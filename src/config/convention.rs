//! A target's `comment` and `expect`: how its files state what they expect, and how output is compared with that.

use std::sync::Arc;

use super::reader::{Field, Table};
use super::tree::Value;
use super::{judging, keys, paths};
use crate::model::{
    Checker, Comparison, Convention, Exit, ExitRule, Method, Pattern, Redaction, Stated, Template, Tokens, Toolchain,
    Variable,
};
use crate::util::problem::Problem;
use crate::util::text::suggest;

pub fn read(target: &Table, toolchains: &[&Toolchain]) -> Convention {
    let comment = target.get("comment").and_then(|field| {
        let problem = Problem::error("bad-value", "the comment marker is empty", "give one, such as `#`");
        field.checked(Some(field.text()?.trim()).filter(|marker| !marker.is_empty()).ok_or(problem))
    });
    let takes_arguments = toolchains.iter().any(|toolchain| toolchain.uses(Variable::Arguments));
    let features = target.get("features").and_then(Field::texts);
    let plain =
        Convention { comment: comment.unwrap_or("//").into(), features, takes_arguments, ..Convention::default() };
    let Some(table) = target.section("expect", &keys::EXPECT) else { return plain };

    let reads_input = toolchains.iter().flat_map(|toolchain| &toolchain.steps).any(|step| step.reads_input)
        || table.get("interactor").is_some();
    let unused = [
        ("args_line", takes_arguments, r#"add "$ARGS" to a step's command"#),
        ("stdin_line", reads_input, "set `stdin = true` on a step"),
        ("stdin_file", reads_input, "set `stdin = true` on a step"),
    ];
    for (key, _, help) in unused.into_iter().filter(|(_, is_used, _)| !is_used && !toolchains.is_empty()) {
        let problem = Problem::error("bad-value", format!("no step would get what `{key}` gives"), help);
        table.get(key).into_iter().for_each(|field| field.report_key(problem.clone()));
    }
    let patterns = table.get("patterns").and_then(judging::patterns).flatten();
    let convention = Convention {
        stdout: stated(&table, ["stdout_line", "stdout_file"]),
        stdin: stated(&table, ["stdin_line", "stdin_file"]),
        stderr: stated(&table, ["stderr_line", "stderr_file"]),
        files: table.named("files").into_iter().filter_map(written_file).collect(),
        arguments: table.get("args_line").and_then(capturing),
        exit: table.get("exit").map(exit_rules),
        comparison: Arc::new(Comparison { method: method(&table), redactions: redactions(&table), patterns }),
        ..plain
    };
    judging::read(&table, convention, toolchains, target.get("format").is_some())
}

pub fn redactions(table: &Table) -> Vec<Redaction> {
    table.get("redact").and_then(Field::list).into_iter().flatten().filter_map(redaction).collect()
}

/// A pattern that must take something from what it matches.
pub fn capturing(field: Field) -> Option<Pattern> {
    let pattern: Pattern = field.parsed()?;
    let problem = Problem::error("bad-pattern", "this pattern has no group", "put the part to take in round brackets");
    field.checked(if pattern.captures_len() > 1 { Ok(pattern) } else { Err(problem) })
}

fn stated(table: &Table, keys: [&str; 2]) -> Option<Stated> {
    let field = table.one_of(&keys, "both say where to find the same input or output")?;
    if field.key == keys[0] {
        return capturing(field).map(Stated::Lines);
    }
    sibling(field).map(Stated::Sibling)
}

fn written_file(field: Field) -> Option<(String, String)> {
    use std::path::{Component, Path};
    let name = field.key.trim_start_matches("./");
    if name.is_empty()
        || name.contains('\0')
        || !Path::new(name).components().all(|it| matches!(it, Component::Normal(_)))
    {
        let help = "give a path from the program's working directory, without `..`";
        field.key_error("bad-value", format!("`{}` cannot be a file that the program writes", field.key), help);
    }
    if field.is_table() {
        field.key_error(
            "bad-type",
            "a dot in a key makes a table",
            r#"put the file's name in quotes, as in "out.txt""#,
        );
        return None;
    }
    Some((name.into(), sibling(field)?))
}

fn sibling(field: Field) -> Option<String> {
    let name = field.text()?;
    if name.is_empty() || name.replace("{name}", "").replace("{stem}", "").contains('{') {
        let help = "use `{name}` for the test's file name, and `{stem}` for that without its extension";
        field.error("bad-value", format!("`{name}` does not name a file beside the test"), help);
    }
    Some(name.into())
}

pub fn statuses(field: Field) -> Option<Exit> {
    let bad = || {
        let help = r#"give a number from 0 to 255, a list of them, "nonzero" or "any""#;
        Problem::error("bad-value", "this is not an exit status", help)
    };
    let status = |item: Field| match item.node.value.as_number() {
        Some(number) if f64::from(number as u8) == number => Some(number as i32),
        _ => item.checked(Err(bad())),
    };
    match &field.node.value {
        Value::Text(word) if word.eq_ignore_ascii_case("nonzero") => Some(Exit::NonZero),
        Value::Text(word) if word.eq_ignore_ascii_case("any") => Some(Exit::Any),
        _ => Some(Exit::OneOf(field.one_or_more("status").into_iter().filter_map(status).collect())),
    }
}

fn exit_rules(field: Field) -> Vec<ExitRule> {
    let rule = |item: Field| {
        let table = item.section(&keys::EXIT_RULE)?;
        Some(match table.get("code") {
            Some(code) => ExitRule { when: table.get("when").and_then(Field::parsed), exit: statuses(code) },
            None => ExitRule { when: table.require("when", r"when = 'exit: (\d+)'").and_then(capturing), exit: None },
        })
    };
    match &field.node.value {
        Value::List(items) if items.iter().any(|item| matches!(item.value, Value::Table(_))) => {
            field.one_or_more("rule").into_iter().filter_map(rule).collect()
        }
        _ => vec![ExitRule { when: None, exit: statuses(field) }],
    }
}

fn redaction(field: Field) -> Option<Redaction> {
    const USUAL: &str = "[redacted]";
    if !field.is_table() {
        return Some(Redaction { pattern: field.parsed()?, with: USUAL.into() });
    }
    let table = field.section(&keys::REDACTION)?;
    let with = table.get("with").and_then(Field::text).unwrap_or(USUAL).into();
    Some(Redaction { pattern: table.require("pattern", "pattern = '0x[0-9a-f]+'")?.parsed()?, with })
}

fn method(table: &Table) -> Method {
    let given = table.one_of(&["compare", "interactor"], "both say how the output is judged");
    let method = match given.map(|field| (field, &field.node.value)) {
        None => Method::Exact,
        Some((field, _)) if field.key == "interactor" => Method::Checker(checker(field, table)),
        Some((_, Value::Text(word))) if word.eq_ignore_ascii_case("exact") => Method::Exact,
        Some((_, Value::Text(word))) if word.eq_ignore_ascii_case("tokens") => Method::Tokens(tokens(table)),
        Some((field, Value::Text(word))) => {
            let help = format!("{} A checker's command is a list", suggest(word, ["exact", "tokens"]));
            field.error("bad-value", format!("`{word}` is not a way to compare output"), help);
            return Method::Exact;
        }
        Some((field, _)) => Method::Checker(checker(field, table)),
    };
    let needs = [
        (["float_tolerance", "ignore_case"], matches!(method, Method::Tokens(_)), r#"add compare = "tokens""#),
        (["accept", "reject"], matches!(method, Method::Checker(_)), "give a checker's command as `compare`"),
    ];
    for (keys, _, help) in needs.into_iter().filter(|(_, is_met, _)| !is_met) {
        for field in keys.into_iter().filter_map(|key| table.get(key)) {
            let message = format!("`{}` has no meaning for this comparison", field.key);
            field.key_error("conflicting-declaration", message, help);
        }
    }
    method
}

fn tokens(table: &Table) -> Tokens {
    let amount = |field: Field| {
        let problem = Problem::error(
            "bad-value",
            "this is not a valid tolerance",
            "give a number that is 0 or more, such as 1e-6",
        );
        field.checked(Some(field.number()?).filter(|amount| amount.is_finite() && *amount >= 0.0).ok_or(problem))
    };
    let given = table.get("float_tolerance");
    let [absolute, relative] =
        match given.filter(|field| field.is_table()).and_then(|field| field.section(&keys::TOLERANCE)) {
            Some(table) => ["absolute", "relative"].map(|key| table.get(key).and_then(amount)),
            None => [given.and_then(amount); 2],
        };
    Tokens { ignore_case: table.is_set("ignore_case"), absolute, relative }
}

fn checker(field: Field, table: &Table) -> Checker {
    const KATTIS: [Variable; 3] = [Variable::Stdin, Variable::Expected, Variable::Feedback];
    let mut words = paths::command(field, &[&KATTIS[..], &[Variable::Input, Variable::Output]].concat());
    if field.key == "interactor" && words.iter().any(|word| word.uses(Variable::Output)) {
        field.error(
            "bad-value",
            "an interactor has no `$OUTPUT`",
            "remove it; the program's output comes on its stdin",
        );
    }
    if !words.iter().any(Template::has_variables) {
        words.extend(KATTIS.map(Template::variable));
    }
    let status = |key, usual| table.get(key).and_then(statuses).unwrap_or(Exit::OneOf(vec![usual]));
    let (accept, reject) = (status("accept", 42), status("reject", 43));
    if (0..=255).map(crate::model::Ending::Status).any(|ending| accept.admits(ending) && reject.admits(ending)) {
        let message = "one status of the checker would both accept and reject";
        field.error("conflicting-declaration", message, "give `accept` and `reject` different statuses");
    }
    let is_void =
        |other: &Field| other.key == "redact" || matches!(&other.node.value, Value::Text(it) if it == "merge");
    for other in ["redact", "stderr"]
        .iter()
        .filter_map(|key| table.get(key))
        .filter(|_| field.key == "interactor")
        .filter(is_void)
    {
        other.key_error(
            "conflicting-declaration",
            format!("this `{}` has no effect when there is an interactor", other.key),
            "remove it",
        );
    }
    Checker { words, accept, reject, is_interactive: field.key == "interactor" }
}
