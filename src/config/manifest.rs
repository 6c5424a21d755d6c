//! A vector's `manifest.toml`, over its root's.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::file::{LARGEST, decoded};
use super::reader::{Field, Reader};
use super::tree::Value;
use super::{convention, toml};
use crate::model::{Project, Vector};
use crate::util::blob::Blob;
use crate::util::problem::{Problem, RunError};
use crate::util::text::{cause, suggest};

const OURS: [&str; 9] = [
    "exit_code",
    "stdout_contains",
    "stdout_lacks",
    "stderr_contains",
    "stderr_lacks",
    "json",
    "files_made",
    "files_absent",
    "snapshots",
];

/// Lays the manifest in `folder` over `vector`, key by key. False if there is none.
///
/// `name` is what messages call the file, and `added` are the assertions that a registry knows.
pub fn read_over(vector: &mut Vector, folder: &Path, name: &str, added: &[&str]) -> Result<bool, Vec<Problem>> {
    let unreadable = |why: String| vec![Problem::error("no-config", format!("{name} {why}"), "mend or replace it")];
    let path = folder.join(Vector::MANIFEST);
    let bytes = match Blob::open(&path).and_then(|file| Ok(file.read(0, LARGEST.0 as usize + 1)?.into_owned())) {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => return Ok(false),
        Err(error) => return Err(unreadable(format!("cannot be read: {}", cause(&error)))),
        Ok(bytes) if bytes.len() as u64 > LARGEST.0 => return Err(unreadable(format!("is over {LARGEST}"))),
        Ok(bytes) => bytes,
    };
    let source = Arc::new(decoded(name.into(), &bytes).map_err(|problem| vec![problem])?);
    let tree = toml::parse(&source).map_err(|problem| vec![problem])?;
    let reader = Reader::new(source.clone(), PathBuf::new());
    let mut layer = Layer { vector, text: &source.text, added };
    for (key, field) in known(reader.top(&tree), "section", &["vector", "config", "expected"]) {
        match key {
            "vector" => layer.about(field),
            "config" => layer.vector.config = layer.merged(layer.vector.config.clone(), field),
            _ => layer.expected(field),
        }
    }
    match reader.finish(Project::default()) {
        Err(RunError::Config(problems)) => Err(problems),
        _ => Ok(true),
    }
}

/// The entries of a table. Any that is not one of `keys` is reported as an unknown `thing`.
fn known<'a>(table: Field<'a>, thing: &str, keys: &[&str]) -> Vec<(&'a str, Field<'a>)> {
    let mut entries = table.entries().unwrap_or_default();
    for entry in entries.extract_if(.., |entry| !keys.contains(&entry.key)) {
        let (message, help) = (format!("unknown {thing} `{}`", entry.key), suggest(entry.key, keys.iter().copied()));
        entry.report_key(Problem::error("unknown-key", message, help));
    }
    entries.into_iter().map(|entry| (entry.key, entry)).collect()
}

struct Layer<'a> {
    vector: &'a mut Vector,
    text: &'a str,
    added: &'a [&'a str],
}

impl Layer<'_> {
    fn about(&mut self, table: Field) {
        for (key, field) in known(table, "key", &["name", "description", "tags"]) {
            match key {
                "tags" => self.vector.tags = texts(field, Ok),
                _ => drop(field.text()),
            }
        }
    }

    fn expected(&mut self, table: Field) {
        for (key, field) in known(table, "assertion", &[self.added, &OURS].concat()) {
            if self.added.contains(&key) {
                let value = self.over(self.vector.own_assertions.get(key).cloned(), field);
                self.vector.own_assertions.insert(key.into(), value);
                continue;
            }
            let value = match key {
                "exit_code" => {
                    self.vector.exit = convention::statuses(field).unwrap_or_default();
                    continue;
                }
                "snapshots" => {
                    self.vector.snapshots = texts(field, inner_path);
                    continue;
                }
                "json" => self.over(self.vector.assertions.get(key).cloned(), field),
                "files_made" | "files_absent" => texts(field, inner_path).into(),
                _ => texts(field, Ok).into(),
            };
            self.vector.assertions.insert(key.into(), value);
        }
    }

    fn merged(&self, mut below: Map<String, Json>, table: Field) -> Map<String, Json> {
        for entry in table.entries().unwrap_or_default() {
            let value = self.over(below.remove(entry.key), entry);
            below.insert(entry.key.into(), value);
        }
        below
    }

    /// Tables are merged at every depth. Any other value takes the place of the one below.
    fn over(&self, below: Option<Json>, field: Field) -> Json {
        match (&field.node.value, below) {
            (Value::Table(_), Some(Json::Object(below))) => self.merged(below, field).into(),
            (Value::Table(_), _) => self.merged(Map::new(), field).into(),
            (Value::List(_), _) => field.list().into_iter().flatten().map(|item| self.over(None, item)).collect(),
            (Value::Text(text), _) => text.as_str().into(),
            (Value::Flag(flag), _) => (*flag).into(),
            (Value::Number(number), _) => {
                // The tree has only floats, which lose the last digits of a long integer.
                let whole = match ::toml::de::DeValue::parse(&self.text[field.node.span.clone()])
                    .map(|it| it.into_inner())
                {
                    Ok(::toml::de::DeValue::Integer(whole)) => i64::from_str_radix(whole.as_str(), whole.radix()).ok(),
                    _ => None,
                };
                if !number.is_finite() {
                    field.report(Problem::error("bad-value", "JSON has no such number", "write it as text"));
                }
                whole.map_or((*number).into(), Json::from)
            }
            (Value::Null, _) => Json::Null,
        }
    }
}

/// One text, or a list of them, which may be empty so that a vector can drop a default.
fn texts(field: Field, check: fn(String) -> Result<String, Problem>) -> Vec<String> {
    let items = if matches!(field.node.value, Value::List(_)) { field.list().unwrap_or_default() } else { vec![field] };
    let text = |item: Field| match item.text()? {
        "" => item.checked(Err(Problem::error("bad-value", "this text is empty", "give some, or write `[]`"))),
        text => item.checked(check(text.into())),
    };
    items.into_iter().filter_map(text).collect()
}

fn inner_path(typed: String) -> Result<String, Problem> {
    let path: PathBuf = Path::new(&typed).components().filter(|part| *part != Component::CurDir).collect();
    if path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(path.to_string_lossy().into_owned());
    }
    let help = "give a path from the vector's temporary folder, without `..`";
    Err(Problem::error("bad-value", format!("`{typed}` is not inside the vector's folder"), help))
}
