//! A loaded config, and the plan of a run of it.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::problems::{Problem, problems};
use super::values::{Bundle, Case};
use crate::diagnostic::Diagnostic;
use crate::model::{self, Seconds, Settings};
use crate::{config, plan};

/// `gantlet._options` fills in every key.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    select: Option<Vec<String>>,
    package: Option<String>,
    debug_package: Option<PathBuf>,
    executables: Vec<(String, Option<PathBuf>)>,
    toolchains: Vec<String>,
    timeout: Option<f64>,
    output_limit: Option<String>,
    error_match: Option<String>,
    jobs: Option<i64>,
    fail_fast: bool,
    keep: bool,
}

fn job_count(jobs: i64) -> Result<NonZero<usize>, Diagnostic> {
    const MOST: usize = 4096;
    usize::try_from(jobs).ok().filter(|jobs| *jobs <= MOST).and_then(NonZero::new).ok_or_else(|| {
        Diagnostic::error(
            "bad-value",
            format!("cannot run {jobs} jobs at once"),
            format!("give a number from 1 to {MOST}"),
        )
    })
}

impl TryFrom<Options> for plan::Options {
    type Error = Diagnostic;

    fn try_from(given: Options) -> Result<Self, Diagnostic> {
        Ok(Self {
            selectors: given.select,
            package: given.package,
            debug_package: given.debug_package,
            executables: given.executables,
            toolchains: given.toolchains,
            settings: Settings {
                timeout: given.timeout.map(Seconds::new).transpose()?,
                output_limit: given.output_limit.map(|size| size.parse()).transpose()?,
                error_match: given.error_match.map(|rule| rule.parse()).transpose()?,
            },
            jobs: given.jobs.map(job_count).transpose()?,
            fail_fast: given.fail_fast,
            keep: given.keep,
        })
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Project(Arc<model::Project>);

#[pymethods]
impl Project {
    #[staticmethod]
    fn from_file(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load(&path))?)))
    }

    #[staticmethod]
    fn from_data(py: Python, text: String, root: PathBuf) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load_data(text, &root))?)))
    }

    #[getter]
    fn file(&self) -> Option<&std::ffi::OsStr> {
        self.0.file.as_deref().map(|file| file.as_os_str())
    }

    #[getter]
    fn root(&self) -> &std::ffi::OsStr {
        self.0.root.as_os_str()
    }

    #[getter]
    fn executables(&self) -> Vec<(&str, &std::ffi::OsStr)> {
        self.0.executables.iter().map(|executable| (executable.name.as_str(), executable.path.as_os_str())).collect()
    }

    #[getter]
    fn toolchains(&self) -> Vec<&str> {
        self.0.toolchains.iter().map(|toolchain| toolchain.name.as_str()).collect()
    }

    #[getter]
    fn solution(&self) -> Option<&str> {
        self.0.solution.as_deref()
    }

    #[getter]
    fn error_match(&self) -> Option<&str> {
        self.0.settings.error_match.map(|rule| rule.name())
    }

    #[getter]
    fn warnings(&self) -> Vec<Problem> {
        problems(&self.0.warnings)
    }

    fn cases(&self, py: Python, options: Options) -> PyResult<(Vec<Case>, Vec<Problem>)> {
        let (options, mut warnings) = (options.try_into()?, Vec::new());
        let cases = py.detach(|| plan::cases(&self.0, &options, &mut warnings))?;
        Ok((cases.iter().map(Case::from).collect(), problems(&warnings)))
    }

    fn plan(&self, py: Python, options: Options) -> PyResult<Plan> {
        let options = options.try_into()?;
        Ok(Plan(Arc::new(py.detach(|| plan::Plan::new(self.0.clone(), options))?)))
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Plan(pub Arc<plan::Plan>);

#[pymethods]
impl Plan {
    #[getter]
    fn warnings(&self) -> Vec<Problem> {
        problems(&self.0.warnings)
    }

    /// Each job's case and bundle.
    fn jobs(&self) -> Vec<(Case, Bundle)> {
        self.0.jobs.iter().map(|job| (Case::from(&job.case), Bundle::new(&job.setup.bundle, None))).collect()
    }

    fn __len__(&self) -> usize {
        self.0.jobs.len()
    }
}
