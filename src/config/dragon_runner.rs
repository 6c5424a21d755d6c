//! dragon-runner's JSON config.

use super::reader::{Field, Reader, Table};
use super::toolchain::{self, TypedStep};
use super::tree::{Node, Value};
use super::{paths, requirements, sandbox, slips, template};
use crate::model::{Convention, Dialect, Executable, Files, Project, Shared, Source, Spelling, Target, Toolchain};
use crate::util::problem::Problem;
use crate::util::text::suggest;

const SETTINGS: [&str; 3] = ["timeout", "outputLimit", "errorMatch"];
const ERROR_NAMES: [&str; 2] = ["runtimeErrors", "linelessErrors"];
const KEYS: [&str; 6] = ["inputs", "testDir", "testedExecutablePaths", "toolchains", "runtimes", "solutionExecutable"];
pub const STEP_KEYS: [&str; 9] =
    ["stepName", "executablePath", "exe", "arguments", "args", "output", "allowError", "usesInStr", "usesRuntime"];

pub fn top_keys() -> Vec<&'static str> {
    [&KEYS[..], &SETTINGS, &ERROR_NAMES, &["sandbox", "check"]].concat()
}

pub fn lower(reader: &Reader, tree: &Node) -> Project {
    let top = reader.top(tree);
    if let Some(old) = top.find("inDir").or_else(|| top.find("outDir")) {
        let message = "this is the older tester's format, with `inDir` and `outDir`";
        let help = "name one folder of tests as `testDir`, and move each expected output into its test, \
                    as `//CHECK:` lines or a `//CHECK_FILE:`";
        old.report_key(Problem::error("old-format", message, help));
        return Project::default();
    }
    let Some(table) = top.table(&top_keys()) else {
        return Project::default();
    };

    let folder =
        table.require("testDir", r#""testDir": "testfiles""#).and_then(|field| paths::folder(field, "test folder"));
    let toolchains =
        table.require("toolchains", r#""toolchains": {"run": [{"executablePath": "$EXE", "arguments": ["$INPUT"]}]}"#);
    let toolchains: Vec<_> =
        toolchains.iter().flat_map(|field| field.some_entries("toolchain")).map(lower_toolchain).collect();
    let executables = executables(&table, toolchains.iter().any(Toolchain::runs_executable));
    let solution = table.get("solutionExecutable").and_then(|field| {
        let name = field.text()?;
        is_executable(name, &executables).map_err(|problem| field.report(problem)).ok().map(|()| name.to_owned())
    });
    Project {
        executables,
        solution,
        toolchains,
        targets: folder.into_iter().map(|folder| target(folder, reader.dialect)).collect(),
        inputs: paths::inputs(table.get("inputs")),
        settings: table.settings(SETTINGS),
        sandbox: sandbox::lower(&table, Spelling::Json),
        requirements: requirements::lower(&table, Spelling::Json),
        error_names: table.error_names(ERROR_NAMES),
        ..Project::default()
    }
}

fn target(folder: std::path::PathBuf, dialect: Dialect) -> Target {
    let convention = Convention { comment: "//".into(), dialect, ..Convention::default() };
    let files = Files { folder, needs_packages: true, convention, ..Files::default() };
    Target { name: String::new(), line: 1, shared: Shared::default(), source: Source::Files(Box::new(files)) }
}

/// Only a warning, since real configs hold such names and dragon-runner runs them.
fn is_executable(name: &str, executables: &[Executable]) -> Result<(), Problem> {
    let names = executables.iter().map(|executable| executable.name.as_str());
    if names.clone().any(|known| known == name) {
        return Ok(());
    }
    let message = format!("`{name}` is not in `testedExecutablePaths`, so this has no effect");
    Err(Problem::error("unknown-executable", message, suggest(name, names)).into_warning())
}

/// dragon-runner takes any empty value for no runtimes.
fn is_blank(field: &Field) -> bool {
    field.reader.dialect == Dialect::DragonRunner
        && match &field.node.value {
            Value::Text(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            _ => false,
        }
}

pub fn executables(table: &Table, is_run: bool) -> Vec<Executable> {
    let paths = table.require("testedExecutablePaths", r#""testedExecutablePaths": {"mine": "../bin/compiler"}"#);
    let runtimes = table.get("runtimes").filter(|field| !is_blank(field)).and_then(Field::entries).unwrap_or_default();
    let executables: Vec<_> = (paths.iter().flat_map(|field| field.some_entries("executable")))
        .map(|path| {
            paths::executable(path.key, path, runtimes.iter().copied().find(|runtime| runtime.key == path.key), is_run)
        })
        .collect();
    let lacks_runtime = |name: &&str| runtimes.iter().all(|runtime| runtime.key != *name);
    let lacking: Vec<_> = executables.iter().map(|executable| executable.name.as_str()).filter(lacks_runtime).collect();
    for runtime in &runtimes {
        let Err(problem) = is_executable(runtime.key, &executables) else { continue };
        let is_slip = runtime.reader.dialect == Dialect::Gantlet
            && lacking.iter().any(|name| slips::resembles(runtime.key, name));
        runtime.report_key(Problem { is_warning: !is_slip, ..problem });
    }
    executables
}

fn lower_toolchain(field: Field) -> Toolchain {
    let steps: Vec<_> = field.some_items("step").into_iter().filter_map(step).collect();
    toolchain::lower(&field.reader.root, field.key, &steps, &template::OF_JSON_STEP)
}

fn step(field: Field) -> Option<TypedStep> {
    let table = field.table(&STEP_KEYS)?;
    let either = |long, short| table.one_of(&[long, short], "they are two spellings of one key");
    Some(TypedStep {
        // A runtime applies to every step of its executable, so this is only for show.
        uses_runtime: table.is_set("usesRuntime"),
        name: table.get("stepName").and_then(Field::text),
        arguments: either("arguments", "args").and_then(Field::list).unwrap_or_default(),
        output: table.get("output"),
        allow_error: table.is_set("allowError"),
        reads_input: table.is_set("usesInStr"),
        program: either("executablePath", "exe")
            .or_else(|| table.require("executablePath", r#""executablePath": "$EXE""#))?,
    })
}
