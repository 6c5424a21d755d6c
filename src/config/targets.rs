//! A `[test.NAME]` table, which has exactly one source of tests.

use super::reader::{Field, Table};
use super::tree::Value;
use super::{convention, format, globs, keys, overrides, paths, template, top_level, units, upkeep, vectors};
use crate::model::{
    Binary, Cases, DeclaredCase, Env, Files, Format, Harness, Listing, Program, Proof, Seconds, Section, Shared,
    Source, Target, Template, Toolchain, Variable,
};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// Each source's key, and the other keys that go with it.
const SOURCES: [(&str, &[&str]); 6] = [
    (
        "dir",
        &[
            "packages",
            "include",
            "exclude",
            "comment",
            "features",
            "toolchains",
            "expect",
            "exclude_if",
            "cwd",
            "format",
            "substitutions",
            "shell",
            "indent",
            "args",
        ],
    ),
    ("binary", &["runner", "harness", "cases", "cwd"]),
    ("sources", &["build", "build_timeout", "runner", "harness", "cases", "cwd"]),
    ("worker", &["cwd"]),
    ("vectors", &["command", "materializers", "prepare"]),
    ("command", &["results", "build", "build_timeout"]),
];

/// `top` is the table that holds the toolchains and the usual runner.
pub fn read(field: Field, top: &Table, toolchains: &[Toolchain]) -> Option<Target> {
    let (name, table) = (name(field, field.key), field.section(&keys::TARGET)?);
    let mut shared = shared(&table);
    let env = shared.env.clone();
    let table = Table { entries: table.entries.iter().map(|entry| entry.with_env(&env)).collect(), ..table };
    let of_top = |key| top.get(key).map(|field| field.with_env(&env));
    // Beside `vectors`, `command` is their subject.
    let is_source = |key: &&str| *key != "command" || table.get("vectors").is_none();
    let sources: Vec<_> = SOURCES.iter().map(|(key, _)| *key).filter(is_source).collect();
    let Some(given) = table.one_of(&sources, "a target has one source of tests") else {
        let help = "give it one of `dir`, `command`, `binary`, `sources`, `worker` or `vectors`";
        field.key_error("missing-key", format!("the target `{}` has no source of tests", field.key), help);
        return None;
    };
    let owners = |key| SOURCES.iter().filter(move |(_, keys)| keys.contains(&key)).map(|(source, _)| *source);
    for stray in
        table.entries.iter().filter(|entry| !sources.contains(&entry.key) && owners(entry.key).next().is_some())
    {
        if !owners(stray.key).any(|owner| sources.contains(&owner) && table.get(owner).is_some()) {
            let message = format!("`{}` has no meaning beside `{}`", stray.key, given.key);
            let help = format!(
                "remove it, or move it to a target with `{}`",
                owners(stray.key).collect::<Vec<_>>().join("` or `")
            );
            stray.key_error("conflicting-declaration", message, help);
        }
    }
    // In a target that can do without executables, a variable of this name may be the user's own.
    let is_theirs = shared.env.iter().any(|(name, _)| name == "EXE") || std::env::var_os("EXE").is_some();
    let exe: &[Variable] = if top.get("executables").is_some() && !is_theirs { &[Variable::Exe] } else { &[] };
    let source = match given.key {
        "command" => Source::Command(Box::new(units::read(given, &table)?)),
        "dir" => {
            let own_forms = top_level::toolchains(of_top("toolchains").filter(|_| !shared.env.is_empty()), true);
            let format = format::read(&table, top.get("executables").is_some());
            let files = Files { own_forms, ..files(given, &table, toolchains, &format)? };
            if matches!(format, Format::Turnt { .. }) && table.get("cwd").is_none() {
                shared.cwd = Some(files.folder.clone());
            }
            Source::Files(Box::new(format::apply(format, files, &table)))
        }
        "worker" => workers(given, exe, &mut shared)?,
        "vectors" => Source::Vectors(Box::new(vectors::read(given, &table, exe)?)),
        _ => {
            let (program, cases) = (program(given, &table, exe), cases(&table));
            let runner = table.get("runner").or(of_top("runner")).map(runner).unwrap_or_default();
            Source::Binary(Box::new(Binary { program: program?, runner, cases: cases? }))
        }
    };
    let section = section(field.key, &table);
    let (overrides, upkeep, place) = (overrides::read(&table), upkeep::read(&table), Some(field.key_location()));
    Some(Target { name: name?, line: field.line(), shared, source, section, overrides, upkeep, place })
}

fn section(name: &str, table: &Table) -> Option<Section> {
    let [is_bonus, is_all_or_nothing] = ["bonus", "all_or_nothing"].map(|key| table.is_set(key));
    let field =
        if is_bonus || is_all_or_nothing { table.require("points", "points = 10") } else { table.get("points") }?;
    let points = field.number()?;
    if !(0.0..=1e9).contains(&points) {
        field.error(
            "bad-value",
            format!("a section cannot be worth {points} points"),
            "give a number that is 0 or more",
        );
    }
    Some(Section { name: name.into(), points, is_bonus, is_all_or_nothing })
}

/// A package's or a target's name. It cannot hold `/` or `:`, because those separate the parts of an id.
pub fn name(field: Field, name: &str) -> Option<String> {
    let problem =
        || Problem::error("bad-value", format!("`{name}` cannot be a name"), "give some text without `/` or `:`");
    field.checked(if name.is_empty() || name.contains(['/', ':']) { Err(problem()) } else { Ok(name.into()) })
}

fn shared(table: &Table) -> Shared {
    Shared {
        timeout: table.get("timeout").and_then(Field::parsed),
        env: table.get("env").and_then(env).unwrap_or_default(),
        labels: table.get("labels").and_then(Field::texts).unwrap_or_default(),
        cwd: table
            .get("cwd")
            .filter(|field| {
                table.get("dir").is_none() || !["TEST_DIR", "TMPDIR"].iter().any(|name| is_variable(*field, name))
            })
            .and_then(|field| paths::folder(field, "working directory")),
        results: None,
    }
}

fn is_variable(field: Field, name: &str) -> bool {
    matches!(&field.node.value, Value::Text(text) if [format!("${name}"), format!("${{{name}}}")].contains(text))
}

pub fn env(field: Field) -> Option<Env> {
    let variable = |entry: Field| {
        if entry.key.is_empty() || entry.key.contains(['=', '\0']) {
            let message = format!("`{}` cannot name an environment variable", entry.key);
            entry.key_error("bad-value", message, "give a name without `=`");
        }
        let text = format::with_config_folder(entry.text()?, &entry.reader.root.to_string_lossy());
        Some((entry.key.into(), template::parse(&text, &[]).template.as_text()?.into()))
    };
    Some(field.entries()?.into_iter().filter_map(variable).collect())
}

fn files(dir: Field, table: &Table, toolchains: &[Toolchain], format: &Format) -> Option<Files> {
    let names = toolchains.iter().map(|toolchain| toolchain.name.as_str());
    let mut chosen = Vec::new();
    for field in table.get("toolchains").iter().flat_map(|field| field.some_items("toolchain")) {
        let Some(name) = field.text() else { continue };
        if !names.clone().any(|known| known == name) {
            field.error("no-match", format!("there is no toolchain `{name}`"), suggest(name, names.clone()));
        }
        chosen.push(name.to_owned());
    }
    if toolchains.is_empty() && format.is_plain() {
        let help = r#"add [toolchains], with a line such as run = [{ command = ["$EXE", "$INPUT"] }]"#;
        dir.key_error("missing-key", "test files need a toolchain to run under", help);
    }
    let used: Vec<_> =
        toolchains.iter().filter(|toolchain| chosen.is_empty() || chosen.contains(&toolchain.name)).collect();
    Some(Files {
        needs_packages: table.is_set("packages"),
        include: table.get("include").map(globs::set),
        exclude: table.get("exclude").map(globs::set).unwrap_or_default(),
        exclude_if: table.get("exclude_if").and_then(Field::parsed),
        runs_beside_test: table.get("cwd").is_some_and(|cwd| is_variable(cwd, "TEST_DIR")),
        toolchains: chosen,
        own_forms: Vec::new(),
        convention: convention::read(table, &used),
        folder: paths::folder(dir, "test folder")?,
    })
}

fn workers(field: Field, exe: &[Variable], shared: &mut Shared) -> Option<Source> {
    let table = field.section(&keys::WORKER)?;
    shared.results = table.get("results").and_then(units::format);
    let results: &[Variable] = if table.get("results").is_some() { &[Variable::Results] } else { &[] };
    let mut command = table
        .get("command")
        .map(|field| paths::command(field, &[exe, results, &[Variable::Input]].concat()))
        .unwrap_or_default();
    if !command.iter().any(|word| word.uses(Variable::Input)) {
        command.push(Template::variable(Variable::Input));
    }
    Some(Source::Workers { files: globs::files(table.require("files", r#"files = ["spec/*.sh"]"#)?), command })
}

fn runner(field: Field) -> Vec<String> {
    let words = match field.is_table().then(|| field.section(&keys::RUNNER)).flatten() {
        Some(table) => {
            let arguments = table.get("args").and_then(Field::list).unwrap_or_default();
            table.require("command", r#"command = "qemu-aarch64""#).into_iter().chain(arguments).collect()
        }
        None => field.list().unwrap_or_default(),
    };
    paths::words(&words, &[]).iter().map(|word| word.fill(|_| None).text().into()).collect()
}

fn program(given: Field, table: &Table, exe: &[Variable]) -> Option<Program> {
    if given.key == "binary" {
        let mark = crate::model::Word::executable();
        return Some(Program::Ready(paths::words(&[given], exe).first()?.fill(|_| Some(&mark)).text().into()));
    }
    let [sources, output] = [Variable::Sources, Variable::Output].map(Template::variable);
    let command =
        table.get("build").map_or(vec![Template::text("cc"), sources, Template::text("-o"), output], |field| {
            let command = paths::command(field, &[Variable::Sources, Variable::Output]);
            if !command.is_empty() && !command.iter().any(|word| word.uses(Variable::Output)) {
                let help = r#"say where the program goes, as in ["cc", "$SOURCES", "-o", "$OUTPUT"]"#;
                field.error("bad-value", "`build` does not use `$OUTPUT`", help);
            }
            command
        });
    let timeout = table.get("build_timeout").and_then(Field::parsed).unwrap_or(Seconds::FOR_A_BUILD);
    Some(Program::Built { sources: globs::files(given), command, timeout })
}

fn cases(table: &Table) -> Option<Cases> {
    match table.one_of(&["harness", "cases"], "both say what the target's cases are") {
        None => Some(Cases::Bare),
        Some(field) if field.key == "cases" => {
            Some(Cases::Declared(field.some_entries("case").into_iter().filter_map(declared_case).collect()))
        }
        Some(field) => Some(Cases::Listed(Box::new(harness(field)?))),
    }
}

fn declared_case(field: Field) -> Option<DeclaredCase> {
    let table = field.section(&keys::CASE)?;
    if field.key.trim().is_empty() {
        field.key_error("bad-value", "this case has no name", "give it one");
    }
    Some(DeclaredCase {
        name: field.key.into(),
        line: field.line(),
        arguments: table.get("args").and_then(Field::texts).unwrap_or_default(),
        should_fail: table.is_set("should_fail"),
        shared: shared(&table),
    })
}

fn harness(field: Field) -> Option<Harness> {
    let table = field.section(&keys::HARNESS)?;
    let pattern = |key| table.get(key).and_then(Field::parsed);
    let typed = table.get("run").and_then(Field::texts).unwrap_or_default();
    let mut run: Vec<_> = typed.iter().map(|word| template::parse_literal(word, &[Variable::Name])).collect();
    if !run.iter().any(|word| word.uses(Variable::Name)) {
        run.push(Template::variable(Variable::Name));
    }
    Some(Harness {
        run,
        listing: Listing {
            exit: table.get("list_exit").and_then(convention::statuses).unwrap_or_default(),
            names: table.get("name_pattern").and_then(convention::capturing),
        },
        escape: table.get("escape").and_then(Field::text).unwrap_or_default().into(),
        proof: Proof { ran: pattern("ran_pattern"), skipped: pattern("skip_pattern"), unlike: None },
        shared: shared(&table),
        list: table.require("list", r#"list = ["--list"]"#)?.texts()?,
    })
}
