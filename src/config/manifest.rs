//! A vector's `manifest.toml`, whose keys override those of the manifest in the vectors' root.

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value as Json};

use super::convention;
use super::file::{LARGEST, decoded};
use super::reader::{Field, Reader, Syntax};
use super::tree::Value;
use crate::model::Vector;
use crate::util::blob::Blob;
use crate::util::problem::Problem;
use crate::util::text::cause;

const BUILT_IN_ASSERTIONS: [&str; 9] = [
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
    let unreadable = |why: String| vec![Problem::error("no-config", format!("{name} {why}"), "fix it or replace it")];
    let cannot_read = |error| unreadable(format!("cannot be read: {}", cause(&error)));
    let Some(file) = Blob::open_if_present(&folder.join(Vector::MANIFEST)).map_err(cannot_read)? else {
        return Ok(false);
    };
    if file.size() > LARGEST.0 {
        return Err(unreadable(format!("is over {LARGEST}")));
    }
    let bytes = file.read_all().map_err(cannot_read)?;
    let source = decoded(name.into(), &bytes);
    let reader =
        source.and_then(|source| Reader::parse(source, Syntax::Toml, PathBuf::new())).map_err(|it| vec![it])?;
    for field in known(reader.top(), "section", &["vector", "config", "expected"]) {
        match field.key {
            "vector" => read_description(vector, field),
            "config" => vector.config = merged(std::mem::take(&mut vector.config), field),
            _ => read_assertions(vector, field, added),
        }
    }
    reader.finish([]).map(|_| true)
}

/// The entries of a table. Any that is not one of `keys` is reported as an unknown `thing`.
fn known<'a>(table: Field<'a>, thing: &str, keys: &[&str]) -> Vec<Field<'a>> {
    table.table(keys, thing, |_| true).map(|table| table.entries).unwrap_or_default()
}

fn read_description(vector: &mut Vector, table: Field) {
    for field in known(table, "key", &["name", "description", "tags"]) {
        match field.key {
            "tags" => vector.tags = texts(field, Ok),
            _ => drop(field.text()),
        }
    }
}

fn read_assertions(vector: &mut Vector, table: Field, added: &[&str]) {
    for field in known(table, "assertion", &[added, &BUILT_IN_ASSERTIONS].concat()) {
        let key = field.key;
        let assertions = if added.contains(&key) { &mut vector.own_assertions } else { &mut vector.assertions };
        let value = match key {
            _ if added.contains(&key) || key == "json" => over(assertions.get(key).cloned(), field),
            "exit_code" => {
                vector.exit = convention::statuses(field).unwrap_or_default();
                continue;
            }
            "snapshots" => {
                vector.snapshots = texts(field, inner_path);
                continue;
            }
            "files_made" | "files_absent" => texts(field, inner_path).into(),
            _ => texts(field, Ok).into(),
        };
        assertions.insert(key.into(), value);
    }
}

fn merged(mut below: Map<String, Json>, table: Field) -> Map<String, Json> {
    for entry in table.entries().unwrap_or_default() {
        let value = over(below.remove(entry.key), entry);
        below.insert(entry.key.into(), value);
    }
    below
}

/// Tables are merged at every depth. Any other value replaces the one below.
fn over(below: Option<Json>, field: Field) -> Json {
    match (&field.node.value, below) {
        (Value::Table(_), Some(Json::Object(below))) => merged(below, field).into(),
        (Value::Table(_), _) => merged(Map::new(), field).into(),
        (Value::List(_), _) => field.items().into_iter().map(|item| over(None, item)).collect(),
        (Value::Text(text), _) => text.as_str().into(),
        (Value::Flag(flag), _) => (*flag).into(),
        (Value::Integer(number), _) => (*number).into(),
        (Value::Number(number), _) => {
            if !number.is_finite() {
                field.error("bad-value", "JSON has no such number", "write it as text");
            }
            (*number).into()
        }
        (Value::Null, _) => Json::Null,
    }
}

/// One text, or a list of them, which may be empty so that a vector can drop a default.
fn texts(field: Field, check: fn(String) -> Result<String, Problem>) -> Vec<String> {
    let text = |item: Field| match item.text()? {
        "" => item.checked(Err(Problem::error("bad-value", "this text is empty", "give some, or write `[]`"))),
        text => item.checked(check(text.into())),
    };
    field.items().into_iter().filter_map(text).collect()
}

fn inner_path(typed: String) -> Result<String, Problem> {
    let path: PathBuf = Path::new(&typed).components().filter(|part| *part != Component::CurDir).collect();
    if path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(path.to_string_lossy().into_owned());
    }
    let help = "give a path from the vector's temporary folder, without `..`";
    Err(Problem::error("bad-value", format!("`{typed}` is not inside the vector's folder"), help))
}
