//! A target's `override` table, which says things about its tests from outside them.

use globset::GlobBuilder;

use super::reader::{Field, Table};
use super::{convention, judging, keys};
use crate::model::{Override, bounded_glob};
use crate::util::problem::Problem;

pub fn read(target: &Table) -> Vec<Override> {
    target.named("override").into_iter().filter_map(one).collect()
}

fn one(field: Field) -> Option<Override> {
    let table = field.section(&keys::TEST_OVERRIDE)?;
    let text = |key| table.get(key).and_then(Field::text).map(String::from);
    let points = |field: Field| {
        let points = field.number()?;
        let problem = || {
            Problem::error("bad-value", format!("a test cannot be worth {points}"), "give a number that is 0 or more")
        };
        field.checked(Some(points).filter(|points| (0.0..=1e9).contains(points)).ok_or_else(problem))
    };
    let reason = |field: Field| match field.is_flag() {
        true => Some(field.flag()?.then(String::new)),
        false => Some(Some(field.text()?.to_owned())),
    };
    let names =
        |field: Field| field.some_items("toolchain").into_iter().filter_map(Field::text).map(String::from).collect();
    Some(Override {
        pattern: field.key.into(),
        // A case's name may hold brackets that make no glob.
        glob: bounded_glob(&GlobBuilder::new(field.key)).ok().map(|glob| glob.compile_matcher()),
        place: field.key_location(),
        title: text("name"),
        hint: text("hint"),
        points: table.get("points").and_then(points),
        labels: table.get("labels").and_then(Field::texts).unwrap_or_default(),
        timeout: table.get("timeout").and_then(Field::parsed),
        arguments: table.get("args").and_then(Field::texts),
        env: table.get("env").and_then(super::targets::env).unwrap_or_default(),
        exit: table.get("exit").and_then(convention::statuses),
        skip: table.get("skip").and_then(reason),
        known_failure: table.get("xfail").and_then(reason),
        requires: text("requires"),
        unsupported: text("unsupported"),
        stdin: text("stdin"),
        stdout: text("stdout").map(|text| Some(text).filter(|text| text != "ignore")),
        toolchains: table.get("toolchains").map(names),
        redactions: convention::redactions(&table),
        patterns: table.get("patterns").and_then(judging::patterns),
    })
}
