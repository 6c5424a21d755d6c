//! A loaded config, and the plan of a run of it.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;

use super::class_table::ClassTable;
use super::grade::Policy;
use super::problems::{PyProblem, problems};
use super::results::TestResult;
use super::run::Pool;
use super::values::{Bundle, Case};
use crate::config::{self, Dialect};
use crate::discover::files;
use crate::model::{self, Mode, Seconds, Settings};
use crate::plan;
use crate::util::problem::Problem;
use crate::worker::{Errands, Work};

/// `gantlet._engine.options` fills in every key.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    mode: String,
    select: Option<Vec<String>>,
    package: Option<String>,
    debug_package: Option<PathBuf>,
    executables: Vec<(String, Option<PathBuf>)>,
    toolchains: Vec<String>,
    labels: Vec<String>,
    failed: bool,
    shard: Option<String>,
    seed: Option<u64>,
    timeout: Option<String>,
    output_limit: Option<String>,
    error_match: Option<String>,
    jobs: Option<i64>,
    fail_fast: bool,
    keep: bool,
    sandbox: Option<String>,
    out: Option<PathBuf>,
    resume: bool,
    watch: bool,
    marking: bool,
    verify: bool,
    /// JSON.
    submissions: Option<String>,
    engine: PathBuf,
    warmups: Option<i64>,
    repeats: Option<i64>,
    slowdown: Option<f64>,
    valgrind: Vec<String>,
    /// Where to run is for Python to arrange, so this is only handed back.
    cluster: Py<PyAny>,
}

pub fn job_count(jobs: i64) -> Result<NonZero<usize>, Problem> {
    const MOST: usize = 4096;
    usize::try_from(jobs).ok().filter(|jobs| *jobs <= MOST).and_then(NonZero::new).ok_or_else(|| {
        Problem::error(
            "bad-value",
            format!("cannot run {jobs} jobs at once"),
            format!("give a number from 1 to {MOST}"),
        )
    })
}

pub fn dialect_of(command: &str) -> Dialect {
    if command == "dragon-runner" { Dialect::DragonRunner } else { Dialect::Gantlet }
}

#[pyfunction]
pub fn seconds(text: &str) -> PyResult<f64> {
    Ok(text.parse::<Seconds>()?.get())
}

impl TryFrom<Options> for plan::Options {
    type Error = Problem;

    fn try_from(given: Options) -> Result<Self, Problem> {
        let mode = serde_json::from_value(given.mode.into()).expect("only our own code names a mode");
        Ok(Self {
            mode,
            repeats: (mode == Mode::Perf).then(|| plan::Repeats::new(given.warmups, given.repeats)).transpose()?,
            memcheck: (mode == Mode::Memcheck)
                .then(|| plan::Memchecking::new(given.slowdown, given.valgrind))
                .transpose()?,
            selectors: given.select,
            package: given.package,
            debug_package: given.debug_package,
            executables: given.executables,
            toolchains: given.toolchains,
            labels: given.labels,
            failed: given.failed,
            shard: given.shard.map(|shard| shard.parse()).transpose()?,
            seed: given.seed,
            settings: Settings {
                timeout: given.timeout.map(|limit| limit.parse()).transpose()?,
                output_limit: given.output_limit.map(|size| size.parse()).transpose()?,
                error_match: given.error_match.map(|rule| rule.parse()).transpose()?,
            },
            jobs: given.jobs.map(job_count).transpose()?,
            fail_fast: given.fail_fast,
            keep: given.keep,
            sandbox: given.sandbox.map(|mode| mode.parse()).transpose()?,
            out: given.out.map(|out| std::path::absolute(&out).unwrap_or(out)),
            resume: given.resume,
            watch: given.watch,
            marking: given.marking,
            verify: given.verify,
            class: given.submissions.map(|text| text.parse().expect("only our own code describes a class")),
            engine: given.engine,
        })
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Project(pub Arc<model::Project>);

#[pymethods]
impl Project {
    #[staticmethod]
    fn from_file(py: Python, path: PathBuf, command: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load(&path, dialect_of(command)))?)))
    }

    #[staticmethod]
    fn from_data(py: Python, text: String, root: PathBuf, command: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load_data(text, &root, dialect_of(command)))?)))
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
    fn test_folders(&self) -> Vec<&std::ffi::OsStr> {
        self.0.targets.iter().filter_map(|target| Some(target.files()?.folder.as_os_str())).collect()
    }

    /// The ids of its test files, which can be had without running anything.
    fn file_ids(&self) -> Vec<String> {
        let targets = self.0.targets.iter().enumerate();
        let found =
            targets.filter_map(|(at, target)| files::find(&self.0, at, target.files()?, None, &mut vec![]).ok());
        found.flatten().map(|case| case.identity.id.clone()).collect()
    }

    #[getter]
    fn solution(&self) -> Option<&str> {
        self.0.solution.as_deref()
    }

    #[getter]
    fn extended(&self) -> Vec<&std::ffi::OsStr> {
        self.0.extended.iter().map(|file| file.as_os_str()).collect()
    }

    #[getter]
    fn class_table(&self) -> Option<ClassTable> {
        self.0.class.clone().map(ClassTable::from)
    }

    /// Its `policy` table, if it has one.
    fn policy(&self) -> PyResult<Option<Policy>> {
        Ok(crate::grade::Policy::of_project(&self.0)?.map(Policy))
    }

    /// An executable's runtime, and the other files that make it up.
    fn parts_of(&self, name: &str) -> (Option<PathBuf>, Vec<PathBuf>) {
        let named = self.0.executables.iter().find(|executable| executable.name == name);
        named.map(|it| (it.runtime.clone(), it.own_inputs().cloned().collect())).unwrap_or_default()
    }

    /// The paths that the sandbox opens to its jobs.
    #[getter]
    fn granted(&self) -> Vec<PathBuf> {
        let read = self.0.sandbox.read.iter().filter_map(|path| path.as_text().map(PathBuf::from));
        read.chain(self.0.sandbox.write.clone()).collect()
    }

    #[getter]
    fn sandbox(&self) -> Option<&str> {
        self.0.sandbox.mode.map(|mode| mode.name())
    }

    #[getter]
    fn error_match(&self) -> Option<&str> {
        self.0.settings.error_match.map(|rule| rule.name())
    }

    #[getter]
    fn warnings(&self) -> Vec<PyProblem> {
        problems(&self.0.warnings)
    }

    #[getter]
    fn unready(&self) -> Vec<PyProblem> {
        self.0.unready().map(PyProblem::from).collect()
    }

    /// Builds and listings run on the pool's workers.
    fn plan(&self, py: Python, options: Options, pool: &Pool) -> PyResult<Plan> {
        let cluster = options.cluster.clone_ref(py);
        let (options, raised): (plan::Options, _) = (options.try_into()?, OnceLock::new());
        let planned = py.detach(|| {
            let is_interrupted = || Python::attach(|py| py.check_signals()).map_err(|error| raised.set(error)).is_err();
            let errands = Errands { pool: pool.0.clone(), slots: options.slots(), is_interrupted: &is_interrupted };
            plan::Plan::new(self.0.clone(), options, &errands)
        });
        raised.into_inner().map_or_else(|| Ok(Plan(Arc::new(planned?), cluster)), Err)
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Plan(pub Arc<plan::Plan>, pub Py<PyAny>);

#[pymethods]
impl Plan {
    #[getter]
    fn warnings(&self) -> Vec<PyProblem> {
        problems(&self.0.warnings)
    }

    #[getter]
    fn out(&self) -> Option<&std::ffi::OsStr> {
        self.0.options.out.as_deref().map(|out| out.as_os_str())
    }

    #[getter]
    fn cluster(&self) -> &Py<PyAny> {
        &self.1
    }

    fn check_ready(&self) -> PyResult<()> {
        Ok(self.0.check_ready()?)
    }

    fn cases(&self) -> Vec<Case> {
        self.0.distinct().map(|job| Case::from(&job.case)).collect()
    }

    /// The results of the targets that could not be built or listed.
    fn broken(&self) -> Vec<TestResult> {
        let result = |job: &plan::Planned| match &job.case.body {
            model::Body::Broken(outcome) => Some(TestResult(Arc::new(job.result((**outcome).clone())))),
            _ => None,
        };
        self.0.jobs.iter().filter_map(result).collect()
    }

    fn inputs(&self) -> Vec<&std::ffi::OsStr> {
        self.0.inputs().map(|path| path.as_os_str()).collect()
    }

    /// Each file and folder that the jobs of these tests are known to read.
    fn ingredients(&self, py: Python, ids: BTreeSet<String>) -> BTreeSet<String> {
        let jobs = self.0.jobs.iter().enumerate().filter(|(_, planned)| ids.contains(&planned.case.identity.id));
        let of_job = |(index, planned)| Some(self.0.ingredients(planned, &self.0.job(index).ok()?));
        py.detach(|| jobs.filter_map(of_job).flatten().map(|(path, _)| path).collect())
    }

    #[getter]
    fn is_partial(&self) -> bool {
        self.0.header(0).is_partial()
    }

    /// Each job's case and bundle.
    fn jobs(&self) -> Vec<(Case, Bundle)> {
        self.0.jobs.iter().map(|job| (Case::from(&job.case), Bundle::new(&job.setup.bundle, None))).collect()
    }

    fn jobs_of(&self, executable: &str) -> usize {
        self.0.jobs.iter().filter(|job| job.setup.bundle.executable.as_deref() == Some(executable)).count()
    }

    fn __len__(&self) -> usize {
        self.0.jobs.len()
    }
}
