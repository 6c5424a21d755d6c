//! From a config's text to a `Project`, with every problem found in one pass.

mod bare;
mod class;
mod convention;
pub mod document;
mod dragon_runner;
mod extends;
mod file;
mod format;
mod globs;
mod json;
mod judging;
pub mod keys;
pub mod manifest;
mod overrides;
mod paths;
mod reader;
#[cfg(test)]
mod reference;
mod sandbox;
mod settings;
mod targets;
mod template;
mod texts;
mod toml;
mod toolchain;
mod top_level;
mod tree;
mod units;
mod upkeep;
mod vectors;

use std::path::{Path, PathBuf};

pub use bare::{toml_data, toml_text};
pub use dragon_runner::{Dialect, as_data, to_toml};
pub use paths::{check_runnable, locate_executable, on_path};
pub use texts::texts;

use crate::model::Project;
use crate::util::problem::{Problem, RunError, Source};
use crate::util::text::cause;
use file::{config_in, folder_of, has_extension, source, syntax_of, unreadable};
use reader::{Reader, Syntax};

#[derive(Clone, Copy, Default)]
struct Context {
    dialect: Dialect,
    /// How many configs extend this one.
    depth: usize,
}

/// `path` is a config, or a folder that holds one.
pub fn load(path: &Path, dialect: Dialect) -> Result<Project, RunError> {
    read_file(path, Context { dialect, depth: 0 })
}

/// A config given as JSON text, with paths that start from `root`.
pub fn load_data(text: String, root: &Path, dialect: Dialect) -> Result<Project, RunError> {
    let root = root.canonicalize().map_err(|error| {
        let message = format!("cannot use {} as the project's root: {}", root.display(), cause(&error));
        Problem::error("missing-path", message, "give a folder that exists")
    })?;
    read(Source { name: document::CONFIG_DATA.into(), text }, root, None, Context { dialect, depth: 0 })
}

fn read_file(path: &Path, context: Context) -> Result<Project, RunError> {
    let path = if path.is_dir() { config_in(path)? } else { path.into() };
    let source = source(&path, "config")?;
    let root = folder_of(&path).canonicalize().map_err(|error| unreadable(&path, "config", &error))?;
    let file = root.join(path.file_name().unwrap_or_default());
    read(source, root, Some(file), context)
}

fn read(source: Source, root: PathBuf, file: Option<PathBuf>, context: Context) -> Result<Project, RunError> {
    if root.to_str().is_none() {
        let message = format!("the path {} is not UTF-8", root.display());
        return Err(Problem::error("bad-value", message, "rename or move the folder").into());
    }
    let is_named_as_config = |file| has_extension(file, "toml") || has_extension(file, "json");
    if !file.as_deref().is_none_or(is_named_as_config) && !dragon_runner::looks_like_a_config(&source.text) {
        let help = "name a .toml or .json config first, and then the tests to run";
        return Err(Problem::error("no-config", format!("{} is not a config", source.name), help).into());
    }
    let syntax = file.as_deref().map_or(Syntax::Json, syntax_of);
    let mut reader = Reader::parse(source, syntax, root.clone())?;
    let top = reader.top();
    // A config that is given as data may have the keys of either format.
    let has_our_keys = file.is_none() && ["test", "executables"].iter().any(|key| top.find(key).is_some());
    let project = match top.find("extends") {
        Some(extends) if syntax == Syntax::Toml => extends::read(extends, context, top_level::extend)?,
        _ if syntax == Syntax::Toml || has_our_keys => format::add_toolchains(top_level::read(top)),
        Some(extends) => extends::read(extends, context, dragon_runner::extend)?,
        None => dragon_runner::read(&mut reader, context.dialect),
    };
    // A config that is refused anyway also lists the programs that it lacks.
    let warnings = reader.finish(project.unready()).map_err(RunError::Config)?;
    Ok(Project { file, root, warnings, ..project })
}
