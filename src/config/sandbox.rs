//! The `sandbox` table, in either format.

use super::reader::{Field, Table};
use super::{keys, paths, settings, template};
use crate::model::{Limits, Piece, SandboxConfig, Spelling, Template, Variable};
use crate::util::problem::Problem;

pub fn read(top: &Table, spelling: Spelling) -> SandboxConfig {
    let root = top.field.reader.root.clone();
    let Some(table) = settings::section(top, "sandbox", &keys::SANDBOX, spelling) else {
        return SandboxConfig { root, spelling, ..SandboxConfig::default() };
    };
    let size = |key| table.get(spelling.key(key)).and_then(Field::parsed);
    SandboxConfig {
        root,
        mode: table.get("mode").and_then(Field::parsed),
        allow_unconfined: table.is_set(spelling.key("allow_unconfined")),
        read: each(&table, "read", readable),
        write: each(&table, "write", |field| paths::existing(field, "path")),
        hide: each(&table, "hide", paths::path),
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

/// Adds this config's table to that of the config that it extends.
pub fn extend(base: &mut SandboxConfig, top: &Table) {
    let SandboxConfig { mode, allow_unconfined, read, write, hide, env, limits, .. } = read(top, Spelling::Toml);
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

fn each<T>(table: &Table, key: &str, item: impl Fn(Field) -> Option<T>) -> Vec<T> {
    table.get(key).into_iter().flat_map(Field::items).filter_map(item).collect()
}

fn readable(field: Field) -> Option<Template> {
    let typed = field.text()?;
    let expansion = template::parse(typed, &[Variable::Exe, Variable::RuntimeFolder]);
    match expansion.template.0[..] {
        [Piece::Variable { .. }, ..] => {
            field.checked(paths::check_filled_in(typed, &expansion)).map(|()| expansion.template)
        }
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
