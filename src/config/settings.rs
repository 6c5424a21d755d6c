//! The settings that both formats have, under keys that they spell differently.

use super::keys::{self, Section};
use super::reader::{Field, Table};
use crate::model::{ErrorNames, Requirements, Settings, Spelling};

pub fn read(top: &Table, [timeout, output_limit, error_match]: [&str; 3]) -> Settings {
    Settings {
        timeout: top.get(timeout).and_then(Field::parsed),
        output_limit: top.get(output_limit).and_then(Field::parsed),
        error_match: top.get(error_match).and_then(Field::parsed),
    }
}

pub fn error_names(top: &Table, [runtime, lineless]: [&str; 2]) -> ErrorNames {
    let usual = ErrorNames::default();
    ErrorNames {
        runtime: top.get(runtime).and_then(Field::texts).unwrap_or(usual.runtime),
        lineless: top.get(lineless).and_then(Field::texts).unwrap_or(usual.lineless),
    }
}

/// An unknown key is an error even in JSON, because a misspelt one would turn a safeguard off.
pub fn section<'a>(top: &Table<'a>, key: &str, section: &Section, spelling: Spelling) -> Option<Table<'a>> {
    let names: Vec<_> = section.names().into_iter().map(|name| spelling.key(name)).collect();
    top.get(key)?.table(&names, "key", |_| true)
}

/// The `check` table.
pub fn requirements(top: &Table, spelling: Spelling) -> Requirements {
    let Some(table) = section(top, "check", &keys::CHECK, spelling) else { return Requirements::default() };
    let minimum = |field: Field| field.checked(Requirements::minimum(field.number()?));
    let code = |field: Field| field.checked(Requirements::code(field.text()?));
    let ignored = table.get("ignore").and_then(Field::list).unwrap_or_default();
    Requirements {
        team: table.get("team").and_then(Field::text).map(String::from),
        minimum_tests: table.get(spelling.key("minimum_tests")).and_then(minimum),
        ignore: ignored.into_iter().filter_map(code).collect(),
    }
}
