//! The rules by which a run is graded.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::inputs::{Entrant, Submission, class};
use super::values::Standing;
use crate::bindings::record::Record;
use crate::grade::exact::Fraction;
use crate::grade::{self, solution};

#[pyclass(frozen, module = "gantlet._core")]
pub struct Policy(pub grade::Policy);

#[pymethods]
impl Policy {
    #[staticmethod]
    fn load(name: PathBuf) -> PyResult<Self> {
        Ok(Self(grade::Policy::load(&name)?))
    }

    #[staticmethod]
    fn from_text(name: String, text: String) -> PyResult<Self> {
        Ok(Self(grade::Policy::from_text(name, text)?))
    }

    /// The same, but at least this private in its feedback.
    fn hiding(&self, authors: bool, solution_tests: bool, tests: Vec<String>) -> Self {
        let mut policy = self.0.clone();
        policy.anonymise |= authors;
        policy.withholds_solution_tests |= solution_tests;
        let added = tests.iter().filter(|typed| self.0.withheld.iter().all(|known| known.typed != **typed));
        policy.withheld.extend(added.map(|typed| grade::TestPattern::new(typed, None)));
        Self(policy)
    }

    /// The same, with its perf run read from another place.
    fn timed_in(&self, path: PathBuf) -> Self {
        let mut policy = self.0.clone();
        policy.perf_run.iter_mut().for_each(|run| run.value = path.clone());
        Self(policy)
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn text(&self) -> Option<&str> {
        self.0.text.as_deref()
    }

    /// What defending one whole package is worth.
    #[getter]
    fn defence_points(&self) -> Fraction {
        self.0.points.defence.clone()
    }

    /// What it is worth if one rival fails the whole of a team's package.
    #[getter]
    fn offence_points(&self) -> Fraction {
        self.0.points.offence.clone()
    }

    #[getter]
    fn late_file(&self) -> Option<&std::ffi::OsStr> {
        self.0.late_file.as_deref().map(|file| file.as_os_str())
    }

    #[getter]
    fn has_late_rules(&self) -> bool {
        self.0.has_late_rules
    }

    #[getter]
    fn perf_run(&self) -> Option<&std::ffi::OsStr> {
        self.0.perf_run.as_ref().map(|run| run.value.as_os_str())
    }

    #[getter]
    fn anonymise(&self) -> bool {
        self.0.anonymise
    }

    #[getter]
    fn states_withholding(&self) -> bool {
        self.0.states_withholding
    }

    #[getter]
    fn withholds_solution_tests(&self) -> bool {
        self.0.withholds_solution_tests
    }

    #[getter]
    fn withheld(&self) -> Vec<&str> {
        self.0.withheld.iter().map(|tests| tests.typed.as_str()).collect()
    }

    #[getter]
    fn excluded(&self) -> Vec<&str> {
        self.0.exclusions.iter().map(|(tests, _)| tests.typed.as_str()).collect()
    }

    #[getter]
    fn weighs_teams_tests(&self) -> bool {
        self.0.weighs_teams_tests()
    }

    /// The hash of each test that counts, by its id, from a run of the solution. None if that run cannot tell.
    fn tests_that_count(&self, py: Python, record: &Record) -> PyResult<Option<BTreeMap<String, Option<String>>>> {
        Ok(py.detach(|| solution::tests_that_count(&record.run(), &self.0))?)
    }

    /// Raises if the class has late work, and the policy does not say what that loses.
    fn check_lateness(&self, submissions: BTreeMap<String, Submission>) -> PyResult<()> {
        class(submissions, BTreeMap::new()).unchosen_penalty(&self.0).map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// It needs only the solution's results, so it can be asked while the run goes on.
    fn rejects_solution(&self, py: Python, record: &Record) -> PyResult<bool> {
        Ok(py.detach(|| solution::is_broken(&record.run(), &self.0))?)
    }

    fn standings(&self, entrants: Vec<Entrant>) -> Vec<Standing> {
        let entrants: Vec<_> = entrants.into_iter().map(|entrant| entrant.0).collect();
        grade::standings(&entrants, &self.0.points).iter().map(Standing::from).collect()
    }
}
