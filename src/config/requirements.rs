//! The `check` table, in either format.

use super::keys;
use super::reader::{Field, Table};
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
