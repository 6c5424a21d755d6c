//! A config's texts, for `check` to look through.

use std::path::Path;

use super::file;
use super::tree::Value;
use crate::util::problem::{Place, Problem};

/// Each text in a config as it was typed, except those under a key that `is_left_out`.
pub fn texts(file: &Path, is_left_out: fn(&str) -> bool) -> Result<Vec<(String, Place)>, Problem> {
    let reader = file::parse(file)?;
    let (mut found, mut fields) = (Vec::new(), vec![reader.top()]);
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
