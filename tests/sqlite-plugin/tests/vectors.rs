use std::fs;
use std::path::Path;
use std::process::ExitCode;

use gantlet::test_vectors::{Error, Input, Output, Registry, Value, harness};

fn main() -> ExitCode {
    harness("test-vectors", registry, Some(&prepare))
}

fn registry() -> Registry<'static> {
    Registry::new(subject).materializer(".sqlite.d", build_database).assertion("changes", count_changes)
}

fn subject(input: &Input) -> Result<Output, Error> {
    let ignored: Vec<_> = input.config()["ignore"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let [old, new] = [input.snapshot_a(), input.snapshot_b()].map(|folder| folder.join("data.sqlite"));
    Ok(match sqlite_plugin::changes(&old, &new, &ignored) {
        Ok(changes) => Output::new(changes.iter().map(|change| format!("{change}\n")).collect::<String>()),
        Err(error) => Output::new("").with_stderr(error.to_string()).with_exit_code(1),
    })
}

/// Runs the folder's `*.sql` files in order of name.
fn build_database(source: &Path, file: &Path) -> Result<(), Error> {
    let mut scripts = fs::read_dir(source)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Error>>()?;
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    scripts.sort();
    let database = rusqlite::Connection::open(file)?;
    scripts.iter().try_for_each(|script| Ok(database.execute_batch(&fs::read_to_string(script)?)?))
}

/// A `migration.sql` in the second snapshot stands for the first one's database, once it has been migrated.
fn prepare(snapshot_a: &Path, snapshot_b: &Path) -> Result<(), Error> {
    let (migration, migrated) = (snapshot_b.join("migration.sql"), snapshot_b.join("data.sqlite"));
    if migration.exists() {
        fs::copy(snapshot_a.join("data.sqlite"), &migrated)?;
        rusqlite::Connection::open(migrated)?.execute_batch(&fs::read_to_string(migration)?)?;
    }
    Ok(())
}

fn count_changes(_: &Input, output: &Output, expected: &Value) -> Result<(), String> {
    let found = String::from_utf8_lossy(output.stdout()).lines().count();
    if *expected == found { Ok(()) } else { Err(format!("there are {found}, not {expected}")) }
}
