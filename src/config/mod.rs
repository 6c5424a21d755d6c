//! From a config's text to a `Project`, with every problem found in one pass.

mod bare;
mod class;
mod convention;
mod convert;
pub mod document;
mod dragon_runner;
mod extension;
mod file;
mod globs;
mod json;
pub mod keys;
pub mod manifest;
mod native;
mod paths;
mod reader;
#[cfg(test)]
mod reference;
mod requirements;
mod sandbox;
mod slips;
mod targets;
mod template;
mod texts;
mod toml;
mod toolchain;
mod tree;
mod vectors;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bare::bare;
pub use convert::{as_data, to_toml};
pub use paths::{check_runnable, locate_executable, on_path};
pub use texts::texts;

use crate::model::{Dialect, Project};
use crate::util::problem::{Problem, RunError, Source};
use crate::util::text::cause;
use file::{config_in, folder_of, has_extension, source, unreadable};
use reader::Reader;

/// `path` is a config, or a folder that holds one.
pub fn load(path: &Path, dialect: Dialect) -> Result<Project, RunError> {
    read(path, Reading { dialect, depth: 0 })
}

#[derive(Clone, Copy, Default)]
struct Reading {
    /// It counts only for a config in dragon-runner's own format.
    dialect: Dialect,
    /// How many configs extend this one.
    depth: usize,
}

fn read(path: &Path, reading: Reading) -> Result<Project, RunError> {
    let path = if path.is_dir() { config_in(path)? } else { path.into() };
    let source = source(&path, "config")?;
    let root = folder_of(&path).canonicalize().map_err(|error| unreadable(&path, "config", &error))?;
    let file = root.join(path.file_name().unwrap_or_default());
    lower(source, root, Some(file), reading)
}

/// A config given as JSON text, with paths that start from `root`.
pub fn load_data(text: String, root: &Path, dialect: Dialect) -> Result<Project, RunError> {
    let root = root.canonicalize().map_err(|error| {
        let message = format!("cannot use {} as the project's root: {}", root.display(), cause(&error));
        Problem::error("missing-path", message, "give a folder that exists")
    })?;
    lower(Source { name: document::CONFIG_DATA.into(), text }, root, None, Reading { dialect, depth: 0 })
}

fn lower(source: Source, root: PathBuf, file: Option<PathBuf>, reading: Reading) -> Result<Project, RunError> {
    if root.to_str().is_none() {
        let message = format!("the path {} is not UTF-8", root.display());
        return Err(Problem::error("bad-value", message, "rename or move the folder").into());
    }
    let source = Arc::new(source);
    let is_toml = file.as_deref().is_some_and(|file| has_extension(file, "toml"));
    if file.as_deref().is_some_and(|file| !is_toml && !has_extension(file, "json"))
        && !source.text.contains("\"testDir\"")
    {
        let help = "name a .toml or .json config first, and then the tests to run";
        return Err(Problem::error("no-config", format!("{} is not a config", source.name), help).into());
    }
    let tree = if is_toml { toml::parse(&source)? } else { json::parse(&source)? };
    let mut reader = Reader::new(source, root);
    let is_native =
        is_toml || (file.is_none() && ["test", "executables"].iter().any(|key| reader.top(&tree).find(key).is_some()));
    let project = match reader.top(&tree).find("extends") {
        Some(extends) if is_toml => extension::lower_toml(&reader, &tree, extends, reading)?,
        _ if is_native => native::lower(&reader, &tree),
        Some(extends) => extension::lower_json(&reader, &tree, extends, reading)?,
        None => {
            reader.dialect = reading.dialect;
            dragon_runner::lower(&reader, &tree)
        }
    };
    let project = Project { file, root: reader.root.clone(), ..project };
    reader.finish(project)
}
