//! The `sandbox` table, in either format.

use std::path::PathBuf;

use super::reader::{Field, Table};
use super::{keys, paths, template};
use crate::model::{Limits, Piece, SandboxConfig, Spelling, Template, Variable};
use crate::util::problem::Problem;

pub fn lower(top: &Table, spelling: Spelling) -> SandboxConfig {
    let root = top.field.reader.root.clone();
    let names: Vec<_> = keys::SANDBOX.names().into_iter().map(|name| spelling.key(name)).collect();
    // A slip here would leave something unguarded, so even JSON takes no other keys.
    let Some(table) = top.get("sandbox").and_then(|field| field.closed(&names)) else {
        return SandboxConfig { root, spelling, ..SandboxConfig::default() };
    };
    let size = |key| table.get(spelling.key(key)).and_then(Field::parsed);
    SandboxConfig {
        root,
        mode: table.get("mode").and_then(Field::parsed),
        allow_unconfined: table.is_set(spelling.key("allow_unconfined")),
        read: each(&table, "read", readable),
        write: each(&table, "write", |field| paths::existing(field, "path")),
        hide: hidden(&table),
        env: each(&table, "env", variable),
        limits: Limits {
            memory: size("memory"),
            processes: table.get("processes").and_then(processes),
            file_size: size("file_size"),
            disk: size("disk"),
        },
        spelling,
    }
}

/// Adds the table of a config that extends another to that one's.
pub fn extend(base: &mut SandboxConfig, top: &Table) {
    let SandboxConfig { mode, allow_unconfined, read, write, hide, env, limits, .. } = lower(top, Spelling::Toml);
    base.mode = mode.or(base.mode);
    base.allow_unconfined |= allow_unconfined;
    base.read.extend(read);
    base.write.extend(write);
    base.hide.extend(hide);
    base.env.extend(env);
    base.limits = Limits {
        memory: limits.memory.or(base.limits.memory),
        processes: limits.processes.or(base.limits.processes),
        file_size: limits.file_size.or(base.limits.file_size),
        disk: limits.disk.or(base.limits.disk),
    };
}

/// These need not exist yet.
pub fn hidden(table: &Table) -> Vec<PathBuf> {
    each(table, "hide", |field| Some(paths::under(&field.reader.root, field.checked(paths::expanded(field.text()?))?)))
}

fn each<T>(table: &Table, key: &str, item: impl Fn(Field) -> Option<T>) -> Vec<T> {
    let items =
        table.get(key).map(|field| if field.is_list() { field.list().unwrap_or_default() } else { vec![field] });
    items.into_iter().flatten().filter_map(item).collect()
}

fn readable(field: Field) -> Option<Template> {
    let typed = field.text()?;
    let expansion = template::parse(typed, &[Variable::Exe, Variable::RuntimeFolder]);
    match expansion.template.0[..] {
        [Piece::Variable { .. }, ..] => field.checked(paths::settled(typed, &expansion)).map(|()| expansion.template),
        _ => Some(Template::text(paths::existing(field, "path")?.to_string_lossy())),
    }
}

fn variable(field: Field) -> Option<String> {
    let name = field.text()?;
    let help = "give only the name of a variable to pass on; a target's `env` sets values";
    let problem = || Problem::error("bad-value", format!("`{name}` cannot name an environment variable"), help);
    field.checked(if name.is_empty() || name.contains(['=', '$', ' ', ',']) { Err(problem()) } else { Ok(name.into()) })
}

fn processes(field: Field) -> Option<u64> {
    let (count, most) = (field.number()?, Limits::MOST_PROCESSES);
    let is_valid = count.fract() == 0.0 && (1.0..=most as f64).contains(&count);
    let (message, help) = (format!("`processes` cannot be {count}"), format!("give a whole number from 1 to {most}"));
    field.checked(if is_valid { Ok(count as u64) } else { Err(Problem::error("bad-value", message, help)) })
}
