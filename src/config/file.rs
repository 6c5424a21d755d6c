//! Finding a config's file, and reading it as text.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::reader::{Reader, Syntax};
use crate::model::Size;
use crate::util::problem::{Place, Problem, Source};
use crate::util::text::{cause, nearest, suggest};

pub const NAME: &str = "gantlet.toml";
pub const LARGEST: Size = Size(8 << 20);

/// A config's values as they were typed, with none of them checked.
pub fn parse(file: &Path) -> Result<Reader, Problem> {
    Reader::parse(source(file, "config")?, syntax_of(file), folder_of(file).into())
}

pub fn syntax_of(file: &Path) -> Syntax {
    if has_extension(file, "toml") { Syntax::Toml } else { Syntax::Json }
}

/// The text of a file. `what` is the word for it in messages, such as "config" or "policy".
pub fn source(path: &Path, what: &str) -> Result<Source, Problem> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST.0 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, what, &error))? as u64 > LARGEST.0 {
        let message = format!("{name} is over {LARGEST}, the limit for a {what}");
        return Err(Problem::error("too-large", message, "check that this is the file you meant"));
    }
    decoded(name, &bytes)
}

/// CRLF becomes LF, so that a line ending inside a TOML string does not depend on who saved the file.
pub fn decoded(name: String, bytes: &[u8]) -> Result<Source, Problem> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source { name, text: text.replace("\r\n", "\n") };
    // A NUL is a sign of UTF-32, or of UTF-16 without a byte order mark.
    let is_stray = |character| character == '\0' || (is_malformed && character == char::REPLACEMENT_CHARACTER);
    let Some(at) = source.text.find(is_stray) else { return Ok(source) };
    Err(Problem::error("encoding", "this is not UTF-8", "save the file as UTF-8")
        .at(Place::at_byte(&source.into(), at)))
}

pub fn unreadable(path: &Path, what: &str, error: &std::io::Error) -> Problem {
    let name = path.display().to_string();
    let others = if what == "config" && !path.exists() { configs_beside(path) } else { Vec::new() };
    let others = others.iter().filter_map(|other| other.to_str());
    let help = match others.clone().next() {
        None => format!("give the path of a {what} that you can read"),
        Some(_) => suggest(&name, others.clone()),
    };
    Problem::error(&format!("no-{what}"), format!("cannot read the {what} {name}: {}", cause(error)), help)
        .about(&name, nearest(&name, others).is_some())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn configs_beside(path: &Path) -> Vec<PathBuf> {
    let names = std::fs::read_dir(folder_of(path)).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut found: Vec<_> = names.map(|name| path.with_file_name(name)).collect();
    found.retain(|path| has_extension(path, "json") || path.ends_with(NAME));
    found.sort();
    found
}

pub fn config_in(folder: &Path) -> Result<PathBuf, Problem> {
    if folder.join(NAME).symlink_metadata().is_ok() {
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
    let name = if folder == Path::new(".") { "this folder".into() } else { format!("the folder {}", folder.display()) };
    Err(Problem::error("no-config", format!("{name} holds {amount}"), help))
}
