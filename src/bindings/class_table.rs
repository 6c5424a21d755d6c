//! A config's `class` table. A key that the config does not give is None.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::model::{BuildCommand, ClassConfig};

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct ClassTable {
    roster: Option<OsString>,
    submissions: Option<OsString>,
    prefix: Option<String>,
    deadline: Option<String>,
    late: Option<String>,
    branch: Option<String>,
    build: Option<Vec<Command>>,
    build_timeout: Option<f64>,
    executable: Option<String>,
    runtime: Option<String>,
    tests: Option<String>,
    gradebook: Option<OsString>,
    column: Option<String>,
    out_of: Option<f64>,
    id_column: Option<String>,
}

#[derive(Clone, IntoPyObject)]
enum Command {
    Line(String),
    Words(Vec<String>),
}

impl From<ClassConfig> for ClassTable {
    fn from(class: ClassConfig) -> Self {
        let command = |command| match command {
            BuildCommand::Line(line) => Command::Line(line),
            BuildCommand::Words(words) => Command::Words(words),
        };
        Self {
            roster: class.roster.map(OsString::from),
            submissions: class.submissions.map(OsString::from),
            prefix: class.prefix,
            deadline: class.deadline,
            late: class.late,
            branch: class.branch,
            build: class.build.map(|commands| commands.into_iter().map(command).collect()),
            build_timeout: class.build_timeout,
            executable: class.executable,
            runtime: class.runtime,
            tests: class.tests,
            gradebook: class.gradebook.map(OsString::from),
            column: class.column,
            out_of: class.out_of,
            id_column: class.id_column,
        }
    }
}
