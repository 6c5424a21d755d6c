//! The plan of a run, and the mode that it is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::macros::python_methods;
use super::options;
use super::problems::{PyProblem, problems};
use super::project::Project;
use super::record::Record;
use super::results::TestResult;
use super::run::{Execution, Pool, interruptible};
use super::values::{Bundle, Case};
use crate::model::{self, ModeRules, Options, Planned};
use crate::plan;
use crate::run::Basis;
use crate::schedule::Observer;
use crate::util::text::json;

/// What a run is for. The constructor gives a regular run, and each other mode has a function that gives it.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Mode(Arc<dyn plan::Mode>);

impl Mode {
    pub fn of(mode: impl plan::Mode + 'static) -> Self {
        Self(Arc::new(mode))
    }
}

#[pymethods]
impl Mode {
    /// A regular run gives marks in an autograder.
    #[new]
    #[pyo3(signature = (*, gives_marks = false, verifies = false, only_files = false))]
    fn new(gives_marks: bool, verifies: bool, only_files: bool) -> Self {
        let allows_reruns = !gives_marks;
        Self::of(ModeRules {
            is_untrusted: gives_marks,
            allows_reruns,
            gives_marks,
            verifies,
            only_files,
            ..ModeRules::default()
        })
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Plan(pub Arc<plan::Plan>, Option<Py<PyAny>>);

python_methods! {
    class Plan;

    getters(self) {
        warnings: Vec<PyProblem> = problems(&self.0.warnings);
        out: Option<&std::ffi::OsStr> = self.0.options.out.as_deref().map(|out| out.as_os_str());
        /// Where to run is for Python to arrange, so this option is only handed back.
        cluster: Option<&Py<PyAny>> = self.1.as_ref();
        is_partial: bool = self.0.header(0).is_partial();
    }

    /// Builds and listings run on the pool's workers.
    #[new]
    fn new(
        project: &Project,
        selectors: Option<Vec<String>>,
        options: &Bound<PyDict>,
        mode: &Mode,
        pool: &Pool,
    ) -> PyResult<Self> {
        let (py, cluster) = (options.py(), options.get_item("cluster")?.map(Bound::unbind));
        let options = Options { selectors, ..options::read(options)? };
        let plan =
            |observer: Observer| plan::Plan::new(project.0.clone(), options, mode.0.clone(), pool.0.clone(), observer);
        Ok(Self(Arc::new(interruptible(py, |_, _| Ok(()), plan)?), cluster))
    }

    fn check_ready(&self) -> PyResult<()> {
        Ok(self.0.check_ready()?)
    }

    fn cases(&self) -> Vec<Case> {
        self.0.distinct().map(|job| Case::from(&job.case)).collect()
    }

    /// The ids of the tests that a target's `known_failures` lists.
    fn listed_failures(&self) -> BTreeSet<&str> {
        let listed = self.0.jobs.iter().filter(|job| self.0.listing_of(&job.case, None).is_some());
        listed.map(|job| &*job.case.identity.id).collect()
    }

    /// The results of the targets that could not be built or listed.
    fn broken(&self) -> Vec<TestResult> {
        let result = |job: &Planned| match &job.case.body {
            model::Body::Broken(outcome) => Some(TestResult(Arc::new(job.result((**outcome).clone())))),
            _ => None,
        };
        self.0.jobs.iter().filter_map(result).collect()
    }

    fn inputs(&self) -> Vec<&std::ffi::OsStr> {
        self.0.inputs().map(|path| path.as_os_str()).collect()
    }

    /// Each file and folder that the jobs of these tests are known to read, apart from a submission's own.
    fn ingredients(&self, py: Python, ids: BTreeSet<String>) -> BTreeSet<String> {
        let jobs = self.0.jobs.iter().filter(|planned| ids.contains(&planned.case.identity.id));
        let of_job = |planned| {
            let mut job = self.0.job(planned).ok()?;
            if let Some(submission) = &mut job.given.submission {
                submission.entries.retain(|(_, copied)| matches!(copied, model::Copied::Provided(_)));
            }
            Some(self.0.ingredients(planned, &job))
        };
        py.detach(|| jobs.filter_map(of_job).flatten().map(|(path, _)| path).collect())
    }

    /// The name of each test's target, by the test's id.
    fn targets(&self) -> BTreeMap<&str, &str> {
        let cases = self.0.distinct().map(|job| &job.case);
        cases.map(|case| (&*case.identity.id, &*self.0.project.targets[case.target].name)).collect()
    }

    /// The keys of the cases that each process reported, by its id, as the config's key `cases` takes them.
    fn reported_cases(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for case in self.0.distinct().map(|job| &job.case) {
            let whole = case.identity.id.strip_suffix(&case.identity.name).and_then(|id| id.strip_suffix('/'));
            if let (model::Body::Part(_, part), Some(whole)) = (&case.body, whole) {
                found.entry(whole).or_default().push(&*part.key);
            }
        }
        found
    }

    /// The ids of the tests that are near copies of one another, the largest group first.
    fn near_copies(&self, py: Python) -> Vec<Vec<String>> {
        py.detach(|| self.0.near_copies())
    }

    /// Each job's case and bundle.
    fn jobs(&self) -> Vec<(Case, Bundle)> {
        self.0.jobs.iter().map(|job| (Case::from(&job.case), Bundle::new(&job.setup.bundle, None))).collect()
    }

    /// How many of the first jobs are this executable's.
    fn jobs_of(&self, executable: &str) -> usize {
        self.0.jobs.iter().take_while(|job| job.setup.bundle.executable.as_deref() == Some(executable)).count()
    }

    /// What its run rests on, as JSON. None if a repeat would have to run some job again.
    #[staticmethod]
    fn basis_of(py: Python, execution: &Execution) -> Option<String> {
        py.detach(|| Some(json(&execution.0.basis()?)))
    }

    /// The run in `file`, if that rests on `basis` and this plan would only repeat it.
    fn repeated(&self, py: Python, basis: &str, file: PathBuf) -> Option<Record> {
        py.detach(|| Some(serde_json::from_str::<Basis>(basis).ok()?.repeated(&self.0, &file)?.into()))
    }

    fn __len__(&self) -> usize {
        self.0.jobs.len()
    }
}
