//! A dragon-runner config, written again as a `gantlet.toml` for the same folder.
//!
//! It works from the text as typed, and not from the project, so that variables and relative paths stay as they are.

use std::path::Path;

use ::toml::{Table as Toml, Value};

use super::{Dialect, format, unknown_keys};
use crate::config::file::{self, NAME, has_extension};
use crate::config::reader::{Field, Table};
use crate::config::{self, template, tree};
use crate::model::{Project, Variable};
use crate::util::problem::{Problem, RunError, Source};

/// These change their shape. Every other key only changes its spelling.
pub const RESHAPED: [&str; 5] = ["testDir", "testedExecutablePaths", "runtimes", "solutionExecutable", "toolchains"];
const RULE_NOTE: &str = "\
# Error tests are judged by \"name-and-line\" under `gantlet`, and by \"course\" under `dragon-runner`. This fixes one:
# error_match = \"course\"
";

pub fn to_toml(project: &Project) -> Result<String, RunError> {
    let file = project.file.as_deref().unwrap_or(&project.root);
    if has_extension(file, "toml") || !project.extended.is_empty() {
        let message = format!("{} is not a dragon-runner config, so there is nothing to convert", file.display());
        return Err(Problem::error("bad-value", message, "name a JSON config that has `toolchains`").into());
    }
    let reader = file::parse(file)?;
    let top = reader.top().table(&format::top_keys(), "key", unknown_keys::matters);
    let text = top.map(|top| written(&top, project, file)).unwrap_or_default();
    reader.finish([]).map_err(RunError::Config)?;
    // Reading the result back refuses any key that gantlet.toml lacks, so that none is lost silently.
    let source = Source { name: NAME.into(), text: text.clone() };
    config::read(source, project.root.clone(), Some(project.root.join(NAME)), Default::default())?;
    Ok(text)
}

/// A config of either format as JSON, with its keys spelt as in TOML.
pub fn as_data(file: &Path) -> Result<String, Problem> {
    Ok(crate::util::text::json(&value(file::parse(file)?.top())))
}

fn written(top: &Table, project: &Project, file: &Path) -> String {
    let plain = top.entries.iter().filter(|entry| !RESHAPED.contains(&entry.key));
    let mut settings: Toml = plain.filter_map(|entry| Some((snake_case(entry.key), value(*entry)?))).collect();
    settings.extend(project.solution.clone().map(|name| ("solution".into(), name.into())));
    let note = if project.settings.error_match.is_none() { RULE_NOTE } else { "" };

    let runtimes = top.named("runtimes");
    let executable = |path: Field| {
        let runtime = runtimes.iter().find(|runtime| runtime.key == path.key).and_then(|runtime| value(*runtime));
        let whole = match runtime.filter(|runtime| runtime.as_str() != Some("")) {
            Some(runtime) => table([("path", value(path)), ("runtime", Some(runtime))]).into(),
            None => value(path)?,
        };
        Some((path.key.into(), whole))
    };
    let executables: Toml = top.named("testedExecutablePaths").into_iter().filter_map(executable).collect();
    let toolchain = |steps: Field| {
        let lines: String =
            steps.some_items("step").into_iter().filter_map(step).map(|s| format!("  {s},\n")).collect();
        format!("{} = [\n{lines}]\n", key(steps.key))
    };
    let toolchains: String = top.named("toolchains").into_iter().map(toolchain).collect();
    let target = table([
        ("dir", top.get("testDir").and_then(value)),
        ("packages", Some(true.into())),
        ("exclude", among_tests(project, file).map(Value::from)),
    ]);
    let [settings, executables, target] = [settings, executables, target].map(lines);
    let text = format!(
        "{settings}{note}\n[executables]\n{executables}\n[toolchains]\n{toolchains}\n[test.programs]\n{target}"
    );
    text.trim_start().into()
}

fn step(field: Field) -> Option<Value> {
    let step = format::step(field, Dialect::Gantlet)?;
    for argument in &step.arguments {
        if template::parse_literal(argument.text()?, &[Variable::Arguments]).uses(Variable::Arguments) {
            let message = "in gantlet.toml, `$ARGS` means a test's own arguments, and not this variable";
            argument.error("bad-value", message, "rename the variable, and convert again");
        }
    }
    let command: Vec<_> = [step.program].into_iter().chain(step.arguments).filter_map(value).collect();
    let keys = [
        ("name", step.name.map(Value::from)),
        ("command", Some(command.into())),
        ("output", step.output.and_then(value)),
        ("stdin", step.reads_input.then_some(true.into())),
        ("allow_error", step.allow_error.then_some(true.into())),
    ];
    Some(table(keys).into())
}

/// The old config, if it lies among the tests. The new config must exclude it, or it would run as one.
fn among_tests(project: &Project, file: &Path) -> Option<String> {
    let under = file.strip_prefix(&project.targets.first()?.files()?.folder).ok()?.to_str()?;
    under.contains('/').then(|| globset::escape(under))
}

/// None for a null, which counts as absent.
fn value(field: Field) -> Option<Value> {
    Some(match &field.node.value {
        tree::Value::Null => return None,
        tree::Value::Flag(flag) => (*flag).into(),
        tree::Value::Integer(number) => (*number).into(),
        tree::Value::Number(number) if (*number as i64) as f64 == *number => (*number as i64).into(),
        tree::Value::Number(number) => (*number).into(),
        tree::Value::Text(text) => text.clone().into(),
        tree::Value::List(_) => Value::Array(field.list()?.into_iter().filter_map(value).collect()),
        tree::Value::Table(_) => {
            let entries = field.entries()?.into_iter();
            Value::Table(entries.filter_map(|entry| Some((snake_case(entry.key), value(entry)?))).collect())
        }
    })
}

fn table<const N: usize>(entries: [(&str, Option<Value>); N]) -> Toml {
    entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect()
}

/// Inner tables stay on their key's line.
fn lines(table: Toml) -> String {
    table.iter().map(|(name, value)| format!("{} = {value}\n", key(name))).collect()
}

/// The library quotes a key only as part of a table.
fn key(name: &str) -> String {
    let line = table([(name, Some(0.into()))]).to_string();
    line.strip_suffix(" = 0\n").unwrap_or(&line).into()
}

pub fn snake_case(key: &str) -> String {
    let words = key.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
    words.collect::<String>().to_lowercase()
}
