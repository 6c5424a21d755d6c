//! A config's `class` table. Preparing a class is Python's work, so this is only handed on.

use std::path::PathBuf;

#[derive(Debug, Clone, Default)]
pub struct ClassConfig {
    pub roster: Option<PathBuf>,
    pub submissions: Option<PathBuf>,
    pub prefix: Option<String>,
    pub deadline: Option<String>,
    pub late: Option<String>,
    pub branch: Option<String>,
    pub build: Option<Vec<BuildCommand>>,
    pub build_timeout: Option<f64>,
    pub executable: Option<String>,
    pub runtime: Option<String>,
    pub tests: Option<String>,
    pub gradebook: Option<PathBuf>,
    pub column: Option<String>,
    pub out_of: Option<f64>,
    pub id_column: Option<String>,
}

#[derive(Debug, Clone)]
pub enum BuildCommand {
    /// To be split as a shell would.
    Line(String),
    Words(Vec<String>),
}
