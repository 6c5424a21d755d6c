//! A target's `format`: its tests are written for lit, cram or turnt.

use super::reader::{Field, Table};
use super::{paths, template};
use crate::model::{
    Convention, Files, Format, Hole, JudgedOutput, Project, Source, Stated, Target, Toolchain, Variable, Word,
};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// The keys that only some formats have.
const OWN_KEYS: [(&str, &[&str]); 7] = [
    ("substitutions", &["lit"]),
    ("shell", &["lit", "cram"]),
    ("indent", &["cram"]),
    ("args", &["turnt"]),
    ("comment", &[""]),
    ("toolchains", &["", "turnt"]),
    ("expect", &["", "turnt"]),
];

pub fn read(table: &Table, has_executables: bool) -> Format {
    let shell = || table.get("shell").map(shell);
    let typed = table.get("format").and_then(|field| Some((field, field.text()?.to_ascii_lowercase())));
    let format = match typed.as_ref().map(|(field, name)| (field, name.as_str())) {
        None => Format::Plain,
        Some((_, "lit")) => {
            let named = table.named("substitutions").into_iter();
            Format::Lit {
                substitutions: named.filter_map(|it| substitution(it, has_executables)).collect(),
                shell: shell(),
            }
        }
        Some((_, "cram")) => Format::Cram {
            shell: shell().unwrap_or(vec!["/bin/sh".into()]),
            indent: table.get("indent").and_then(indent).unwrap_or(2),
        },
        Some((_, "turnt")) => Format::Turnt { arguments: table.get("args").and_then(Field::texts).unwrap_or_default() },
        Some((field, name)) => {
            field.error("bad-value", format!("`{name}` is not a known format of tests"), suggest(name, Format::NAMES));
            return Format::Cram { shell: Vec::new(), indent: 0 };
        }
    };
    let name = format.name().unwrap_or_default();
    for (field, owners) in OWN_KEYS.iter().filter_map(|(key, owners)| Some((table.get(key)?, owners))) {
        let (message, help) = match name {
            _ if owners.contains(&name) => continue,
            "" => {
                (format!("`{}` needs a `format`", field.key), format!("add format = \"{}\", or remove it", owners[0]))
            }
            _ => (format!("`{}` has no meaning for {name}'s tests", field.key), "remove it".into()),
        };
        field.key_error("conflicting-declaration", message, help);
    }
    format
}

fn shell(field: Field) -> Vec<String> {
    let words = paths::words(&field.one_or_more("word"), &[]);
    words.iter().map(|word| word.fill(|_| None).text().into()).collect()
}

fn indent(field: Field) -> Option<usize> {
    let spaces = field.number()?;
    let problem = Problem::error("bad-value", "this is not a valid indent", "give a number of spaces from 0 to 16");
    field.checked(Some(spaces as usize).filter(|whole| *whole as f64 == spaces && *whole <= 16).ok_or(problem))
}

fn substitution(field: Field, has_executables: bool) -> Option<(String, String)> {
    if field.is_table() {
        field.key_error("bad-type", "a dot in a key makes a table", r#"put the text in quotes, as in "%opt.exe""#);
        return None;
    }
    if field.key.replace(r"\b", "").is_empty() {
        field.key_error("bad-value", "this substitution has no text to replace", r#"give one, such as "%opt""#);
    }
    let template =
        template::parse(&with_config_folder(field.text()?, Hole::ConfigFolder.mark()), &[Variable::Exe]).template;
    if template.uses(Variable::Exe) && !has_executables {
        let help = r#"add [executables], with a line such as mine = "bin/compiler""#;
        field.error("missing-key", "this substitution uses `$EXE`, but there is no executable", help);
    }
    let mark = Word::new(Hole::Executable.mark());
    Some((field.key.into(), template.fill(|_| Some(&mark)).text().into()))
}

/// The result is still a template.
pub fn with_config_folder(text: &str, folder: &str) -> String {
    let folder = folder.replace('$', "$$");
    let fill = |part: &str| part.replace("${CONFIG_DIR}", &folder).replace("$CONFIG_DIR", &folder);
    text.split("$$").map(fill).collect::<Vec<_>>().join("$$")
}

/// What the format's own runner takes for granted.
pub fn apply(format: Format, mut files: Files, table: &Table) -> Files {
    let ignores_stdout = files.convention.judged_output == JudgedOutput::None;
    match format {
        Format::Lit { .. } => files.runs_beside_test |= table.get("cwd").is_none(),
        Format::Turnt { .. } if !ignores_stdout => {
            _ = files.convention.stdout.get_or_insert(Stated::Sibling("{stem}.out".into()))
        }
        _ => {}
    }
    Files { convention: Convention { format, ..files.convention }, ..files }
}

/// Tests that need no toolchain of the config's run under an empty one that is named for their format.
pub fn add_toolchains(mut project: Project) -> Project {
    let declared: Vec<_> = project.toolchains.iter().map(|toolchain| toolchain.name.clone()).collect();
    let own = |target: &Target| {
        let format = &target.files()?.convention.format;
        let name = format.name().filter(|_| format.is_script() || declared.is_empty())?;
        Some(if declared.iter().any(|it| it == name) { format!("{name}-format") } else { name.into() })
    };
    let names: Vec<_> = project.targets.iter().map(own).collect();
    if names.iter().all(Option::is_none) {
        return project;
    }
    for (target, name) in project.targets.iter_mut().zip(names) {
        let Source::Files(files) = &mut target.source else { continue };
        match name {
            Some(name) => {
                if project.toolchains.iter().all(|toolchain| toolchain.name != name) {
                    project.toolchains.push(Toolchain { name: name.clone(), ..Toolchain::default() });
                }
                files.toolchains = vec![name];
            }
            None if files.toolchains.is_empty() => files.toolchains = declared.clone(),
            None => {}
        }
    }
    project
}
