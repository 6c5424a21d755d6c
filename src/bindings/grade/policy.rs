//! The rules by which a run is graded.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::ManualPart;
use crate::bindings::macros::python_methods;
use crate::bindings::record::Record;
use crate::grade::exact::Fraction;
use crate::grade::{self, Class, Entrant, Standing, Submission, solution};

#[pyclass(frozen, module = "gantlet._core")]
pub struct Policy(pub grade::Policy);

python_methods! {
    class Policy;

    getters(self) {
        name: &str = &self.0.name;
        text: Option<&str> = self.0.text.as_deref();
        /// What defending one whole package is worth.
        defence_points: Fraction = self.0.points.defence.clone();
        /// What it is worth if one rival fails the whole of a team's package.
        offence_points: Fraction = self.0.points.offence.clone();
        late_file: Option<&std::ffi::OsStr> = self.0.late_file.as_deref().map(|file| file.as_os_str());
        has_late_rules: bool = self.0.has_late_rules;
        solution_competes: bool = self.0.solution_competes;
        slip_days: Option<u32> = self.0.slip_days;
        earlier: Vec<&std::ffi::OsStr> = self.0.earlier.iter().map(|folder| folder.as_os_str()).collect();
        manual: Vec<ManualPart> = self.0.manual.iter().map(ManualPart::new).collect();
        perf_run: Option<&std::ffi::OsStr> = self.0.perf_run.as_ref().map(|run| run.value.as_os_str());
        anonymise: bool = self.0.anonymise;
        shows_bugs: Option<bool> = self.0.shows_bugs;
        states_withholding: bool = self.0.states_withholding;
        withholds_solution_tests: bool = self.0.withholds_solution_tests;
        withheld: Vec<&str> = self.0.withheld.iter().map(|tests| tests.typed.as_str()).collect();
        excluded: Vec<&str> = self.0.exclusions.iter().map(|(tests, _)| tests.typed.as_str()).collect();
        weighs_teams_tests: bool = self.0.weighs_teams_tests();
    }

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

    /// The hash of each test that counts, by its id, from a run of the solution. None if that run cannot tell.
    fn tests_that_count(&self, py: Python, record: &Record) -> PyResult<Option<BTreeMap<String, Option<String>>>> {
        Ok(py.detach(|| solution::tests_that_count(&record.run(), &self.0))?)
    }

    /// Raises if the class has late work, and the policy does not say what that loses.
    fn check_lateness(&self, submissions: BTreeMap<String, Submission>) -> PyResult<()> {
        let class = Class { submissions, ..Class::default() };
        class.unchosen_penalty(&self.0).map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// It needs only the solution's results, so it can be asked while the run goes on.
    fn rejects_solution(&self, py: Python, record: &Record) -> PyResult<bool> {
        Ok(py.detach(|| solution::is_broken(&record.run(), &self.0))?)
    }

    fn standings(&self, entrants: Vec<Entrant>) -> Vec<Standing> {
        grade::standings(&entrants, &self.0.points)
    }
}
