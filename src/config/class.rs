//! The `class` and `policy` tables, which make a config an assignment.

use std::path::Path;

use super::reader::{Field, Table};
use super::{keys, paths};
use crate::model::{BuildCommand, ClassTable, Project, Seconds};

/// The files need not exist, since students run the same config without them.
pub fn read(top: &Table, project: &mut Project) {
    let reader = top.field.reader;
    if top.section("policy", &keys::POLICY).is_some() {
        project.policy = Some((reader.source.clone(), reader.root.clone()));
    }
    let Some(table) = top.section("class", &keys::CLASS) else { return };
    let text = |key| table.get(key).and_then(Field::text).map(String::from);
    let path = |key| table.get(key).and_then(paths::path).map(Into::into);
    let class = ClassTable {
        roster: path("roster"),
        submissions: path("submissions"),
        prefix: text("prefix"),
        deadline: text("deadline"),
        late: text("late"),
        branch: text("branch"),
        build: table.get("build").map(|field| field.one_or_more("command").into_iter().filter_map(command).collect()),
        build_timeout: table.get("build_timeout").and_then(Field::parsed).map(Seconds::get),
        executable: text("executable"),
        runtime: text("runtime"),
        provide: table.get("provide").into_iter().flat_map(Field::items).filter_map(paths::path).collect(),
        starter: table.get("starter").and_then(paths::path),
        tests: text("tests"),
        gradebook: path("gradebook"),
        column: text("column"),
        out_of: table.get("out_of").and_then(Field::number),
        id_column: text("id_column"),
    };
    let private = [&class.roster, &class.submissions, &class.gradebook];
    project.sandbox.hide.extend(private.into_iter().flatten().map(Into::into));
    let place = |from: &Path| {
        from.strip_prefix(&reader.root).unwrap_or(from.file_name().unwrap_or_default().as_ref()).to_owned()
    };
    project.provided = class.provide.iter().map(|from| (from.clone(), place(from))).collect();
    project.class = Some(class);
}

fn command(field: Field) -> Option<BuildCommand> {
    if field.is_list() {
        field.texts().map(BuildCommand::Words)
    } else {
        Some(BuildCommand::Line(field.text()?.into()))
    }
}
