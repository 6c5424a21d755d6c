//! From a config's text to a `Project`, with every problem found in one pass.

mod convention;
mod convert;
pub mod document;
mod dragon_runner;
mod extension;
mod globs;
mod json;
mod keys;
pub mod manifest;
mod native;
mod paths;
mod reader;
#[cfg(test)]
mod reference;
mod requirements;
mod sandbox;
mod targets;
mod template;
mod toml;
mod toolchain;
mod tree;
mod vectors;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use convert::to_toml;
pub use paths::{check_runnable, locate_executable, on_path};
pub use requirements::texts;

use crate::diagnostic::{Diagnostic, Place, Refusal, Source};
use crate::model::{Project, Size};
use crate::text::{cause, suggest};
use reader::Reader;

const NAME: &str = "gantlet.toml";
const LARGEST: Size = Size(8 << 20);

/// `path` is a config, or a folder that holds one.
pub fn load(path: &Path) -> Result<Project, Refusal> {
    read(path, true)
}

fn read(path: &Path, may_extend: bool) -> Result<Project, Refusal> {
    let path = if path.is_dir() { config_in(path)? } else { path.into() };
    let source = source(&path, "config")?;
    let root = folder_of(&path).canonicalize().map_err(|error| unreadable(&path, "config", &error))?;
    let file = root.join(path.file_name().unwrap_or_default());
    lower(source, root, Some(file), may_extend)
}

/// The text of a config, or of `what` else is read as one.
pub fn source(path: &Path, what: &str) -> Result<Source, Diagnostic> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST.0 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, what, &error))? as u64 > LARGEST.0 {
        let message = format!("{name} is over {LARGEST}, the limit for a {what}");
        return Err(Diagnostic::error("too-large", message, "check that this is the file you meant"));
    }
    decoded(name, &bytes)
}

/// A line ending inside a TOML string would otherwise depend on who saved the file.
fn decoded(name: String, bytes: &[u8]) -> Result<Source, Diagnostic> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source { name, text: text.replace("\r\n", "\n") };
    let Some(at) = source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) else { return Ok(source) };
    Err(Diagnostic::error("encoding", "this is not UTF-8", "save the file as UTF-8")
        .at(Place::at_byte(&source.into(), at)))
}

fn unreadable(path: &Path, what: &str, error: &std::io::Error) -> Diagnostic {
    let name = path.display().to_string();
    let help = match configs_beside(path) {
        others if what != "config" || others.is_empty() || path.exists() => {
            format!("give the path of a {what} that you can read")
        }
        others => suggest(&name, others.iter().filter_map(|other| other.to_str())),
    };
    Diagnostic::error(&format!("no-{what}"), format!("cannot read the {what} {name}: {}", cause(error)), help)
}

/// A config given as JSON text, with paths that start from `root`.
pub fn load_data(text: String, root: &Path) -> Result<Project, Refusal> {
    let root = root.canonicalize().map_err(|error| {
        let message = format!("cannot use {} as the project's root: {}", root.display(), cause(&error));
        Diagnostic::error("missing-path", message, "give a folder that exists")
    })?;
    lower(Source { name: "<config>".into(), text }, root, None, true)
}

fn lower(source: Source, root: PathBuf, file: Option<PathBuf>, may_extend: bool) -> Result<Project, Refusal> {
    if root.to_str().is_none() {
        let message = format!("the path {} is not UTF-8", root.display());
        return Err(Diagnostic::error("bad-value", message, "rename or move the folder").into());
    }
    let source = Arc::new(source);
    let is_toml = file.as_deref().is_some_and(|file| has_extension(file, "toml"));
    if file.as_deref().is_some_and(|file| !is_toml && !has_extension(file, "json"))
        && !source.text.contains("\"testDir\"")
    {
        let help = "name a .toml or .json config first, and then the tests to run";
        return Err(Diagnostic::error("no-config", format!("{} is not a config", source.name), help).into());
    }
    let tree = if is_toml { toml::parse(&source)? } else { json::parse(&source)? };
    let reader = Reader::new(source, root);
    let is_native =
        is_toml || (file.is_none() && ["test", "executables"].iter().any(|key| reader.top(&tree).find(key).is_some()));
    let project = match reader.top(&tree).find("extends") {
        _ if is_native => native::lower(&reader, &tree),
        Some(extends) => extension::lower(&reader, &tree, extends, may_extend)?,
        None => dragon_runner::lower(&reader, &tree),
    };
    let project = Project { file, root: reader.root.clone(), ..project };
    reader.finish(project)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn configs_beside(path: &Path) -> Vec<PathBuf> {
    let names = std::fs::read_dir(folder_of(path)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut found: Vec<_> = names.map(|name| path.with_file_name(name)).collect();
    found.retain(|path| has_extension(path, "json") || path.ends_with(NAME));
    found.sort();
    found
}

fn config_in(folder: &Path) -> Result<PathBuf, Diagnostic> {
    if folder.join(NAME).is_file() {
        return Ok(folder.join(NAME));
    }
    let mut found = configs_beside(&folder.join(NAME));
    if found.len() == 1 {
        return Ok(found.remove(0));
    }
    let names: Vec<_> = found.iter().map(|path| path.display().to_string()).collect();
    let (amount, help) = match names.as_slice() {
        [] => (
            "no config",
            "give the path of a gantlet.toml or of a JSON config, or start one with `gantlet init`".into(),
        ),
        _ => ("several configs", format!("name one of them: {}", names.join(", "))),
    };
    Err(Diagnostic::error("no-config", format!("the folder {} holds {amount}", folder.display()), help))
}
