//! Says how the tables of two SQLite files differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rusqlite::{Connection, OpenFlags, Result};

/// One line for each table that was added or removed, or whose number of rows has changed.
pub fn changes(old: &Path, new: &Path, ignored: &[&str]) -> Result<Vec<String>> {
    let (old, new) = (row_counts(old)?, row_counts(new)?);
    let tables: BTreeSet<_> = old.keys().chain(new.keys()).filter(|table| !ignored.contains(&table.as_str())).collect();
    let change = |table: &String| match (old.get(table), new.get(table)) {
        (None, _) => Some(format!("added {table}")),
        (_, None) => Some(format!("removed {table}")),
        (Some(before), Some(after)) => (before != after).then(|| format!("{table}: {before} -> {after} rows")),
    };
    Ok(tables.into_iter().filter_map(change).collect())
}

fn row_counts(file: &Path) -> Result<BTreeMap<String, i64>> {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut tables = database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let counted = |table: Result<String>| {
        let table = table?;
        let query = format!("SELECT count(*) FROM \"{}\"", table.replace('"', "\"\""));
        Ok((table, database.query_row(&query, [], |row| row.get(0))?))
    };
    tables.query_map([], |row| row.get(0))?.map(counted).collect()
}
