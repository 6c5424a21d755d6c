//! The `check` table, in either format, and the config's texts for `check` to look through.

use std::path::Path;
use std::sync::Arc;

use super::reader::{Field, Reader, Table};
use super::tree::Value;
use super::{has_extension, json, keys, toml};
use crate::diagnostic::{Diagnostic, Place};
use crate::model::{Requirements, Spelling};

pub fn lower(top: &Table, spelling: Spelling) -> Requirements {
    let names: Vec<_> = keys::CHECK.names().into_iter().map(|name| spelling.key(name)).collect();
    let Some(table) = top.get("check").and_then(|field| field.closed(&names)) else { return Requirements::default() };
    let minimum = |field: Field| field.checked(Requirements::minimum(field.number()?));
    let code = |field: Field| field.checked(Requirements::code(field.text()?));
    let ignored = table.get("ignore").and_then(Field::list).unwrap_or_default();
    Requirements {
        team: table.get("team").and_then(Field::text).map(String::from),
        minimum_tests: table.get(spelling.key("minimum_tests")).and_then(minimum),
        ignore: ignored.into_iter().filter_map(code).collect(),
    }
}

/// Each text in a config as it was typed, but for those under a key that `is_left_out`.
pub fn texts(file: &Path, is_left_out: fn(&str) -> bool) -> Result<Vec<(String, Place)>, Diagnostic> {
    let source = Arc::new(super::source(file, "config")?);
    let tree = if has_extension(file, "toml") { toml::parse(&source)? } else { json::parse(&source)? };
    let reader = Reader::new(source, file.into());
    let (mut found, mut fields) = (Vec::new(), vec![reader.top(&tree)]);
    while let Some(field) = fields.pop() {
        match &field.node.value {
            _ if is_left_out(field.key) => {}
            Value::Text(text) => found.push((text.clone(), field.location())),
            Value::List(_) => fields.extend(field.list().into_iter().flatten()),
            Value::Table(_) => fields.extend(field.entries().into_iter().flatten()),
            _ => {}
        }
    }
    found.sort_by_key(|(_, place)| place.span.start);
    Ok(found)
}
