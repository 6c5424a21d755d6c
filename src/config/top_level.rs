//! The top level of `gantlet.toml`.

use super::reader::{Field, Table};
use super::toolchain::{self, TypedStep};
use super::tree::Value;
use super::{class, globs, keys, paths, sandbox, settings, targets, template};
use crate::model::{Executable, Project, Spelling, Toolchain, Variable};
use crate::util::problem::Problem;
use crate::util::text::suggest;

const SETTINGS: [&str; 3] = ["timeout", "output_limit", "error_match"];
/// With `SETTINGS`, these are all the keys that a config may have if it extends another.
const BESIDE_EXTENDS: [&str; 7] = ["extends", "class", "policy", "solution", "faulty", "sandbox", "validity"];

pub fn read(top: Field) -> Project {
    let Some(top) = top.section(&keys::TOP) else { return Project::default() };
    let named = |key, thing| top.get(key).map(|field| field.some_entries(thing)).unwrap_or_default();
    let toolchains = toolchains(top.get("toolchains"), top.get("executables").is_some());
    let is_run = toolchains.iter().any(Toolchain::runs_executable);
    let executables: Vec<_> =
        named("executables", "executable").into_iter().filter_map(|field| executable(field, is_run)).collect();
    let folder_name = top.field.reader.root.file_name().unwrap_or("root".as_ref()).to_string_lossy();
    let targets =
        top.require("test", r#"[test.programs] with dir = "tests""#).map(|field| field.some_entries("target"));
    let mut project = Project {
        package: top.get("package").and_then(|field| targets::name(field, field.text()?)).unwrap_or(folder_name.into()),
        solution: top.get("solution").and_then(|field| solution(field, &executables)),
        targets: targets.into_iter().flatten().filter_map(|field| targets::read(field, &top, &toolchains)).collect(),
        validity: top.get("validity").map(|field| read_toolchain(field, !executables.is_empty())),
        executables,
        toolchains,
        inputs: paths::inputs(top.get("inputs")),
        settings: settings::read(&top, SETTINGS),
        sandbox: sandbox::read(&top, Spelling::Toml),
        requirements: settings::requirements(&top, Spelling::Toml),
        error_names: settings::error_names(&top, ["runtime_errors", "lineless_errors"]),
        ..Project::default()
    };
    read_faulty(&top, &mut project);
    class::read(&top, &mut project);
    project
}

/// Adds a class and a policy to a config that cannot hold them.
pub fn extend(mut project: Project, top: Field) -> Option<Project> {
    let top = top.section(&keys::TOP)?;
    for entry in
        top.entries.iter().filter(|entry| !BESIDE_EXTENDS.contains(&entry.key) && !SETTINGS.contains(&entry.key))
    {
        let message = format!("a config with `extends` cannot have `{}`", entry.key);
        entry.report_key(Problem::error("conflicting-declaration", message, "put it in the config that it extends"));
    }
    project.solution = top.get("solution").and_then(|field| solution(field, &project.executables)).or(project.solution);
    project.settings = settings::read(&top, SETTINGS).or(project.settings);
    project.validity = top.get("validity").map(|field| read_toolchain(field, true)).or(project.validity);
    read_faulty(&top, &mut project);
    sandbox::extend(&mut project.sandbox, &top);
    class::read(&top, &mut project);
    Some(project)
}

fn solution(field: Field, executables: &[Executable]) -> Option<String> {
    let (name, names) = (field.text()?, executables.iter().map(|executable| executable.name.as_str()));
    if !names.clone().any(|known| known == name) {
        let message = format!("there is no executable `{name}`");
        field.report(Problem::error("unknown-executable", message, suggest(name, names)));
    }
    Some(name.into())
}

/// Globs are matched now, so that none can take a team that joins the executables later.
fn read_faulty(top: &Table, project: &mut Project) {
    let names = project.executables.iter().map(|executable| executable.name.as_str());
    let matching = |item: Field| {
        let typed = item.text()?;
        let found: Vec<_> = if names.clone().any(|name| name == typed) {
            vec![typed]
        } else {
            let glob = globs::glob(item, typed)?.compile_matcher();
            names.clone().filter(|name| glob.is_match(name)).collect()
        };
        if found.is_empty() {
            item.error("unknown-executable", format!("no executable matches `{typed}`"), suggest(typed, names.clone()));
        }
        Some(found.into_iter().map(String::from).collect::<Vec<_>>())
    };
    if let Some(field) = top.get("faulty") {
        project.faulty = field.items().into_iter().filter_map(matching).flatten().collect();
    }
    let both = project.solution.as_ref().filter(|name| project.faulty.contains(*name));
    if let Some((name, field)) = both.zip(top.get("faulty").or(top.get("solution"))) {
        let message = format!("`{name}` cannot be both the solution and a faulty build");
        field.error("conflicting-declaration", message, "make `faulty` match only the faulty builds");
    }
}

fn executable(field: Field, is_run: bool) -> Option<Executable> {
    if !field.is_table() {
        return Some(paths::executable(field.key, field, None, is_run));
    }
    let table = field.section(&keys::EXECUTABLE)?;
    let path = table.require("path", r#"path = "bin/compiler""#)?;
    let inputs = paths::inputs(table.get("inputs"));
    Some(Executable { inputs, ..paths::executable(field.key, path, table.get("runtime"), is_run) })
}

pub fn toolchains(field: Option<Field>, has_executables: bool) -> Vec<Toolchain> {
    let named = field.into_iter().flat_map(|field| field.some_entries("toolchain"));
    named.map(|field| read_toolchain(field, has_executables)).collect()
}

fn read_toolchain(field: Field, has_executables: bool) -> Toolchain {
    let steps: Vec<_> = field.some_items("step").into_iter().filter_map(step).collect();
    let variables = [&template::STEP_VARIABLES[..], &template::TEST_VARIABLES].concat();
    let toolchain = toolchain::read(&field.reader.root, field.key, &steps, &variables);
    if toolchain.uses(Variable::Exe) && !has_executables {
        let help = r#"add [executables], with a line such as mine = "bin/compiler""#;
        field.report_key(Problem::error("missing-key", "this toolchain uses `$EXE`, but there is no executable", help));
    }
    toolchain
}

fn step(field: Field) -> Option<TypedStep> {
    let table = field.section(&keys::STEP)?;
    let (name, output) = (table.get("name").and_then(Field::text), table.get("output"));
    let typed_stdin = table.get("stdin").filter(|field| matches!(field.node.value, Value::Text(_)));
    if let Some(field) = typed_stdin.filter(|field| !matches!(field.text(), Some("$INPUT" | "${INPUT}"))) {
        let help = r#"give `true` for the test's input, or "$INPUT" for the test or the last step's output"#;
        field.error("bad-value", "a step cannot read its stdin from this", help);
    }
    let is_piped = typed_stdin.is_some();
    let (allow_error, reads_input) = (table.is_set("allow_error"), !is_piped && table.is_set("stdin"));
    let words = table.require("command", r#"command = ["$EXE", "$INPUT"]"#)?.some_items("word");
    let (program, arguments) = words.split_first()?;
    Some(TypedStep {
        name,
        program: *program,
        arguments: arguments.into(),
        output,
        allow_error,
        reads_input,
        is_piped,
        uses_runtime: false,
    })
}
