//! Finding the files and programs that a config names.

use std::path::{Component, Path, PathBuf};

use rustix::fs::{Access, access};

use super::reader::Field;
use super::template::{self, Expansion, Role};
use crate::model::{Executable, Template, Variable};
use crate::util::problem::Problem;

/// `path` from a canonical `root`. Only leading `..`s are folded, since a later one may follow a link.
pub fn under(root: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut parts = path.as_ref().components().filter(|part| *part != Component::CurDir).peekable();
    let mut joined = root.to_path_buf();
    while parts.next_if_eq(&Component::ParentDir).is_some() {
        joined.pop();
    }
    joined.extend(parts);
    joined
}

/// Refuses a path that was never filled in.
pub fn check_filled_in(typed: &str, expansion: &Expansion) -> Result<(), Problem> {
    if let Some(name) = expansion.unset.first() {
        let message = format!("the environment variable `{name}` is not set");
        return Err(Problem::error(
            "unset-variable",
            message,
            format!("set it with `export {name}=...`, or write the path out"),
        ));
    }
    if typed.find('<').is_some_and(|open| typed[open..].contains('>')) {
        let message = format!("`{typed}` is still a placeholder");
        return Err(Problem::error("placeholder", message, "replace it, with its angle brackets, by the real path"));
    }
    if typed.trim().is_empty() {
        return Err(Problem::error("bad-value", "this path is empty", "give a path"));
    }
    Ok(())
}

fn expanded(typed: &str) -> Result<String, Problem> {
    let expansion = template::parse(typed, &[]);
    check_filled_in(typed, &expansion)?;
    Ok(expansion.template.as_text().unwrap_or_default().into())
}

fn missing(what: &str, typed: &str, path: &Path, help: &str) -> Problem {
    let help = match typed {
        _ if typed.starts_with('~') => "write `$HOME` in place of `~`",
        _ if typed.contains('\\') => "separate folders with `/`",
        _ => help,
    };
    Problem::error("missing-path", format!("cannot find the {what} {}", path.display()), help)
}

/// The field's text, with its environment variables filled in.
pub fn typed(field: Field) -> Option<String> {
    field.checked(expanded(field.text()?))
}

/// An absolute path, which need not exist.
pub fn path(field: Field) -> Option<PathBuf> {
    Some(under(&field.reader.root, typed(field)?))
}

pub fn folder(field: Field, what: &str) -> Option<PathBuf> {
    find(field, what, Path::is_dir, "give a folder that exists; a relative path starts from the config's folder")
}

pub fn existing(field: Field, what: &str) -> Option<PathBuf> {
    find(field, what, Path::exists, "name a file or a whole folder, without wildcards")
}

fn find(field: Field, what: &str, is_there: fn(&Path) -> bool, help: &str) -> Option<PathBuf> {
    let typed = typed(field)?;
    let path = under(&field.reader.root, &typed);
    field.checked(if is_there(&path) { Ok(path) } else { Err(missing(what, &typed, &path, help)) })
}

/// Files and folders that results depend on. Each must exist, because a misspelt one would let stale results be reused.
pub fn inputs(field: Option<Field>) -> Vec<PathBuf> {
    field.into_iter().flat_map(|field| field.one_or_more("path")).filter_map(|item| existing(item, "input")).collect()
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| check_runnable(path).is_ok());
    std::path::absolute(found?).ok()
}

/// A program's absolute path. A bare name is looked for in `root`, then on PATH.
pub fn locate_executable(root: &Path, typed: &str) -> Result<PathBuf, Problem> {
    let path = under(root, typed);
    if path.is_file() {
        return Ok(path);
    }
    if !typed.contains(['/', '\\']) {
        let message = format!("cannot find the program `{typed}` in {} or on PATH", root.display());
        return on_path(typed)
            .ok_or_else(|| Problem::error("missing-path", message, "build or install it, or give its path"));
    }
    if path.is_dir() {
        let message = format!("{} is a folder, not a program", path.display());
        return Err(Problem::error("missing-path", message, "add the program's name to the path"));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let help = match on_path(&name).filter(|_| typed.starts_with('/')) {
        Some(found) => format!("write just `{name}` to use {}, which is on PATH", found.display()),
        None => "build it, or correct the path; a relative path starts from the config's folder".into(),
    };
    Err(missing("program", typed, &path, &help))
}

pub fn check_runnable(path: &Path) -> Result<(), Problem> {
    if path.is_file() && access(path, Access::EXEC_OK).is_ok() {
        return Ok(());
    }
    let path = path.display();
    Err(Problem::error("not-executable", format!("{path} is not executable"), format!("run `chmod +x {path}`")))
}

/// `is_run` says that some step starts it, rather than passing it to another program.
pub fn executable(name: &str, path: Field, runtime: Option<Field>, is_run: bool) -> Executable {
    let root = &path.reader.root;
    let mut executable = Executable { name: name.into(), ..Executable::default() };
    if let Some(typed) = path.text() {
        let found = expanded(typed).and_then(|typed| locate_executable(root, &typed));
        executable.path = found.clone().unwrap_or_else(|_| under(root, typed));
        let checked = found.and_then(|found| if is_run { check_runnable(&found) } else { Ok(()) });
        executable.path_problem = checked.err().map(|problem| path.place(problem));
    }
    if let Some((field, typed)) =
        runtime.and_then(|field| Some((field, field.text().filter(|typed| !typed.is_empty())?)))
    {
        let found = expanded(typed).and_then(|typed| match under(root, &typed) {
            library if library.is_file() => Ok(library),
            library => Err(missing("runtime library", &typed, &library, "build it, or correct the path")),
        });
        executable.runtime_problem = found.as_ref().err().map(|problem| field.place(problem.clone()));
        executable.runtime = found.ok();
    }
    executable
}

/// A command that is no toolchain's step, in which each job fills in `variables`.
pub fn command(field: Field, variables: &[Variable]) -> Vec<Template> {
    words(&field.some_items("word"), variables)
}

/// Paths become absolute, so that they hold in any working directory. A missing program fails only its own tests.
pub fn words(fields: &[Field], variables: &[Variable]) -> Vec<Template> {
    let word = |(index, field): (usize, &Field)| {
        let (root, typed) = (&field.reader.root, field.text()?);
        let role = if index == 0 { Role::Path } else { Role::Argument };
        let expansion = template::parse_word(*field, typed, variables, role, &|_| false);
        if index == 0 {
            field.checked(check_filled_in(typed, &expansion))?;
        }
        let path = expansion.template.as_text().and_then(|text| match under(root, text) {
            path if index == 0 => locate_executable(root, text).ok().or(text.contains('/').then_some(path)),
            path => (text.contains(['/', '.']) && path.is_file()).then_some(path),
        });
        Some(path.map_or(expansion.template, |path| Template::text(path.to_string_lossy())))
    };
    fields.iter().enumerate().filter_map(word).collect()
}
