//! From the keys of dragon-runner's JSON config to a project.

use super::{Dialect, unknown_keys};
use crate::config::reader::{Field, Reader, Table};
use crate::config::toolchain::{self, TypedStep};
use crate::config::tree::Value;
use crate::config::{paths, sandbox, settings, template};
use crate::model::{Executable, Files, Project, Shared, Source, Spelling, Target, Toolchain, Variable};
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

/// dragon-runner takes a config with any file name.
pub fn looks_like_a_config(text: &str) -> bool {
    text.contains("\"testDir\"")
}

pub fn read(reader: &mut Reader, dialect: Dialect) -> Project {
    reader.leniency = dialect.leniency();
    let top = reader.top();
    if let Some(old) = top.find("inDir").or_else(|| top.find("outDir")) {
        let message = "this is the older tester's format, with `inDir` and `outDir`";
        let help = "name one folder of tests as `testDir`, and move each expected output into its test, \
                    as `//CHECK:` lines or a `//CHECK_FILE:`";
        old.key_error("old-format", message, help);
        return Project::default();
    }
    let Some(table) = top.table(&top_keys(), "key", |key| !dialect.is_lenient() && unknown_keys::matters(key)) else {
        return Project::default();
    };

    let folder =
        table.require("testDir", r#""testDir": "testfiles""#).and_then(|field| paths::folder(field, "test folder"));
    let toolchains =
        table.require("toolchains", r#""toolchains": {"run": [{"executablePath": "$EXE", "arguments": ["$INPUT"]}]}"#);
    let toolchains = toolchains.iter().flat_map(|field| field.some_entries("toolchain"));
    let toolchains: Vec<_> = toolchains.map(|field| read_toolchain(field, dialect)).collect();
    let executables = executables(&table, toolchains.iter().any(Toolchain::runs_executable), dialect);
    let solution = table.get("solutionExecutable").and_then(|field| {
        let name = field.text()?;
        field.checked(is_executable(name, &executables)).map(|()| name.to_owned())
    });
    Project {
        executables,
        solution,
        toolchains,
        targets: folder.into_iter().map(|folder| target(folder, dialect)).collect(),
        inputs: paths::inputs(table.get("inputs")),
        settings: settings::read(&table, SETTINGS),
        sandbox: sandbox::read(&table, Spelling::Json),
        requirements: settings::requirements(&table, Spelling::Json),
        error_names: settings::error_names(&table, ERROR_NAMES),
        ..Project::default()
    }
}

fn target(folder: std::path::PathBuf, dialect: Dialect) -> Target {
    let files = Files { folder, needs_packages: true, convention: dialect.convention(), ..Files::default() };
    Target {
        section: None,
        overrides: Vec::new(),
        upkeep: Default::default(),
        place: None,
        name: String::new(),
        line: 1,
        shared: Shared::default(),
        source: Source::Files(Box::new(files)),
    }
}

/// An unknown name is only a warning, because real configs hold such names and dragon-runner runs them.
fn is_executable(name: &str, executables: &[Executable]) -> Result<(), Problem> {
    let names = executables.iter().map(|executable| executable.name.as_str());
    if names.clone().any(|known| known == name) {
        return Ok(());
    }
    let message = format!("`{name}` is not in `testedExecutablePaths`, so this has no effect");
    Err(Problem::warning("unknown-executable", message, suggest(name, names)))
}

/// dragon-runner takes any empty value for no runtimes.
fn is_blank(field: &Field) -> bool {
    match &field.node.value {
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        _ => false,
    }
}

pub fn executables(table: &Table, is_run: bool, dialect: Dialect) -> Vec<Executable> {
    let paths = table.require("testedExecutablePaths", r#""testedExecutablePaths": {"mine": "../bin/compiler"}"#);
    let runtimes = table
        .get("runtimes")
        .filter(|field| !(dialect.is_lenient() && is_blank(field)))
        .and_then(Field::entries)
        .unwrap_or_default();
    let executables: Vec<_> = (paths.iter().flat_map(|field| field.some_entries("executable")))
        .map(|path| {
            paths::executable(path.key, path, runtimes.iter().copied().find(|runtime| runtime.key == path.key), is_run)
        })
        .collect();
    let lacks_runtime = |name: &&str| runtimes.iter().all(|runtime| runtime.key != *name);
    let lacking: Vec<_> = executables.iter().map(|executable| executable.name.as_str()).filter(lacks_runtime).collect();
    for runtime in &runtimes {
        let Err(problem) = is_executable(runtime.key, &executables) else { continue };
        let is_misspelt =
            !dialect.is_lenient() && lacking.iter().any(|name| unknown_keys::resembles(runtime.key, name));
        runtime.report_key(Problem { is_warning: !is_misspelt, ..problem });
    }
    executables
}

fn read_toolchain(field: Field, dialect: Dialect) -> Toolchain {
    let steps: Vec<_> = field.some_items("step").into_iter().filter_map(|field| step(field, dialect)).collect();
    // In this format `$ARGS` is an ordinary environment variable.
    let variables: Vec<_> = template::STEP_VARIABLES.into_iter().filter(|it| *it != Variable::Arguments).collect();
    toolchain::read(&field.reader.root, field.key, &steps, &variables)
}

pub fn step(field: Field, dialect: Dialect) -> Option<TypedStep> {
    let table = field.table(&STEP_KEYS, "key", |key| !dialect.is_lenient() && unknown_keys::matters_in_step(key))?;
    let either = |long, short| table.one_of(&[long, short], "they are two spellings of one key");
    Some(TypedStep {
        // A runtime applies to every step of its executable, so this key changes nothing.
        uses_runtime: table.is_set("usesRuntime"),
        name: table.get("stepName").and_then(Field::text),
        arguments: either("arguments", "args").and_then(Field::list).unwrap_or_default(),
        output: table.get("output"),
        allow_error: table.is_set("allowError"),
        reads_input: table.is_set("usesInStr"),
        is_piped: false,
        program: either("executablePath", "exe")
            .or_else(|| table.require("executablePath", r#""executablePath": "$EXE""#))?,
    })
}
