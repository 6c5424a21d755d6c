//! A config's `class` table. Preparing a class is Python's work, so this is only handed on.

use std::ffi::OsString;
use std::path::PathBuf;

/// A key that the config does not give is None.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Debug, Clone)]
pub struct ClassTable {
    pub roster: Option<OsString>,
    pub submissions: Option<OsString>,
    pub prefix: Option<String>,
    pub deadline: Option<String>,
    pub late: Option<String>,
    pub branch: Option<String>,
    pub build: Option<Vec<BuildCommand>>,
    pub build_timeout: Option<f64>,
    pub executable: Option<String>,
    pub runtime: Option<String>,
    pub provide: Vec<PathBuf>,
    pub starter: Option<PathBuf>,
    pub tests: Option<String>,
    pub gradebook: Option<OsString>,
    pub column: Option<String>,
    pub out_of: Option<f64>,
    pub id_column: Option<String>,
}

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, Clone)]
pub enum BuildCommand {
    /// To be split as a shell would.
    Line(String),
    Words(Vec<String>),
}
