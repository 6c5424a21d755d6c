//! A target whose command runs unit tests.

use super::paths;
use super::reader::{Field, Table};
use crate::model::{ResultsFormat, Seconds, UnitTests, Variable};
use crate::util::text::suggest;

pub const FORMATS: [&str; 2] = ["junit", "tap"];

pub fn read(command: Field, table: &Table) -> Option<UnitTests> {
    let timeout = table.get("build_timeout").and_then(Field::parsed).unwrap_or(Seconds::FOR_A_BUILD);
    let build = table.get("build").map(|field| (paths::command(field, &[Variable::Exe]), timeout));
    let command = paths::command(command, &[Variable::Exe, Variable::Results]);
    let field = table.require("results", r#"results = "junit", or results = "tap""#)?;
    Some(UnitTests { command, format: format(field)?, build })
}

pub fn format(field: Field) -> Option<ResultsFormat> {
    let name = field.text()?.to_lowercase();
    let format = ResultsFormat::named(&name);
    if format.is_none() {
        field.error("bad-value", format!("`{name}` is not a known format of results"), suggest(&name, FORMATS));
    }
    format
}
