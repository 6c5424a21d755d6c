//! A target that runs a command on each vector.

use super::paths;
use super::reader::{Field, Table};
use crate::model::{Helpers, Template, Variable, Vector, Vectors};

pub fn read(root: Field, table: &Table, exe: &[Variable]) -> Option<Vectors> {
    let helpers = Helpers {
        materializers: table.named("materializers").into_iter().map(materializer).collect(),
        prepare: table.get("prepare").map(|field| paths::command(field, &[])).unwrap_or_default(),
    };
    let command = table.require("command", r#"command = ["diff", "-r", "snapshot-a", "snapshot-b"]"#).map(|field| {
        let command = paths::command(field, &[exe, &[Variable::Name, Variable::Config, Variable::Arguments]].concat());
        if command.first().is_some_and(|program| program.uses(Variable::Arguments)) {
            field.error("bad-value", "`$ARGS` cannot be the program", "name the program before it");
        }
        command
    });
    Some(Vectors { root: paths::folder(root, "folder of vectors")?, command: command?, helpers })
}

fn materializer(field: Field) -> (String, Vec<Template>) {
    const ENDS: [Variable; 2] = [Variable::Input, Variable::Output];
    if let Err(problem) = Vector::check_suffix(field.key) {
        field.key_error("bad-value", problem, r#"write it in quotes, as in ".sqlite.d" = [...]"#);
    }
    let mut command = paths::command(field, &ENDS);
    if !command.iter().any(Template::has_variables) {
        command.extend(ENDS.map(Template::variable));
    }
    (field.key.into(), command)
}
