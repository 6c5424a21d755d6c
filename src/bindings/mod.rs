//! The extension module `gantlet._core`. It converts values and releases the interpreter; it decides nothing.

mod authoring;
mod blessing;
mod builds;
mod class_table;
mod findings;
mod grade;
mod problems;
mod project;
mod record;
mod remote;
mod results;
mod run;
mod service;
mod timings;
mod values;
mod vectors;

#[pyo3::pymodule]
mod _core {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::authoring::{Lookout, bare_config, check, config_data, to_toml};
    #[pymodule_export]
    use super::blessing::{Blessing, Change, undo_blessing};
    #[pymodule_export]
    use super::builds::run_builds;
    #[pymodule_export]
    use super::class_table::ClassTable;
    #[pymodule_export]
    use super::findings::Finding;
    #[pymodule_export]
    use super::grade::{
        Entrant, GradedTest, JobIndex, MarkChange, Marks, Package, Policy, Scores, SingleJob, SingleScore, Standing,
        Submission, SubmissionState, Tally, TimedProgram, UnsteadyJob,
    };
    #[pymodule_export]
    use super::problems::PyProblem;
    #[pymodule_export]
    use super::project::{Plan, Project, seconds};
    #[pymodule_export]
    use super::record::Record;
    #[pymodule_export]
    use super::remote::{Lender, Station, hash_file};
    #[pymodule_export]
    use super::results::{Step, TestResult};
    #[pymodule_export]
    use super::run::{Execution, Pool};
    #[pymodule_export]
    use super::service::Service;
    #[pymodule_export]
    use super::timings::{Spread, TimedJob, TimedStep, Timings};
    #[pymodule_export]
    use super::values::{Bundle, Case, Fatal, Stats, Suite};
    #[pymodule_export]
    use super::vectors::{find_vectors, run_vector};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const RUN_FILE: &str = crate::run::stored::NAME;

    /// Becomes a worker, and never returns.
    #[pyfunction]
    fn serve(home: PathBuf) {
        crate::worker::serve(&home)
    }

    #[pyfunction]
    fn remove(py: Python, path: PathBuf) -> std::io::Result<()> {
        py.detach(|| crate::process::scratch::remove(&path))
    }

    /// Refuses a folder whose run file a tournament's must not replace.
    #[pyfunction]
    fn spare_other_mode(folder: PathBuf) -> PyResult<()> {
        Ok(crate::run::stored::spare_other_mode(&folder, crate::model::Mode::Tournament)?)
    }

    #[pyfunction]
    fn visible(data: &[u8]) -> String {
        crate::util::text::visible(data)
    }

    #[pyfunction]
    fn suggest(word: &str, valid: Vec<String>) -> String {
        crate::util::text::suggest(word, valid.iter().map(String::as_str))
    }
}
