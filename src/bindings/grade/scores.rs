//! A class that is scored under a policy. Each method answers for a whole row, so that large classes stay quick.

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::inputs::class;
use super::values::by_name;
use super::{GradedTest, JobIndex, Marks, Package, Policy, Submission, Tally, TimedProgram, UnsteadyJob};
use crate::bindings::problems::{PyProblem, problems};
use crate::bindings::record::Record;
use crate::bindings::results::TestResult;
use crate::grade;
use crate::grade::exact::Fraction;
use crate::run::Run;

#[pyclass(frozen, module = "gantlet._core")]
pub struct Scores {
    scores: grade::Scores,
    run: Arc<RwLock<Run>>,
}

#[pymethods]
impl Scores {
    /// `late_hours` are those of the file that the policy names.
    #[new]
    fn new(
        py: Python,
        record: &Record,
        policy: &Policy,
        submissions: BTreeMap<String, Submission>,
        late_hours: BTreeMap<String, f64>,
    ) -> PyResult<Self> {
        let scores = py.detach(|| grade::Scores::of(&record.run(), &policy.0, &class(submissions, late_hours)))?;
        Ok(Self { scores, run: record.0.clone() })
    }

    /// Every executable, the solution among them.
    #[getter]
    fn teams(&self) -> Vec<String> {
        self.scores.matrix.teams.clone()
    }

    /// For each team, whether it is in the tournament.
    #[getter]
    fn competes(&self) -> Vec<bool> {
        self.scores.entrants.iter().map(|entrant| entrant.competes).collect()
    }

    #[getter]
    fn solution(&self) -> Option<usize> {
        self.scores.matrix.solution
    }

    #[getter]
    fn toolchains(&self) -> Vec<String> {
        self.scores.matrix.toolchains.clone()
    }

    #[getter]
    fn packages(&self) -> Vec<Package> {
        let packages = self.scores.matrix.packages.iter().zip(&self.scores.padding);
        packages.map(|(package, padding)| Package::new(package, *padding)).collect()
    }

    #[getter]
    fn weights(&self) -> BTreeMap<&'static str, Fraction> {
        by_name(&self.scores.weights)
    }

    #[getter]
    fn marks(&self) -> Vec<Marks> {
        let marks = |grade: &grade::Grade| Some(Marks::new(grade, self.scores.matrix.team(&grade.team)?));
        self.scores.grades.iter().filter_map(marks).collect()
    }

    #[getter]
    fn timed(&self) -> Vec<TimedProgram> {
        self.scores.perf.iter().flat_map(|perf| &perf.programs).map(TimedProgram::from).collect()
    }

    /// The teams that have no mark, since their submissions are not settled.
    #[getter]
    fn waiting(&self) -> Vec<String> {
        self.scores.waiting.clone()
    }

    /// What makes the run unfit to grade, unless it is forced.
    #[getter]
    fn run_problems(&self) -> Vec<PyProblem> {
        problems(&self.scores.run_problems)
    }

    #[getter]
    fn problems(&self) -> Vec<PyProblem> {
        problems(&self.scores.problems)
    }

    #[getter]
    fn warnings(&self) -> Vec<PyProblem> {
        problems(&self.scores.warnings)
    }

    /// Whether the policy names a test that the run does not have.
    #[getter]
    fn has_unmatched_patterns(&self) -> bool {
        !self.scores.rubric.unmatched.is_empty()
    }

    fn tests(&self) -> Vec<GradedTest> {
        GradedTest::all(&self.scores.matrix, &self.scores.rubric)
    }

    /// The team's share of each package.
    fn rates(&self, team: usize) -> Vec<Option<Fraction>> {
        self.scores.entrants[team].rates.clone()
    }

    /// The team's share of one package.
    fn rate(&self, team: usize, package: usize) -> Option<Fraction> {
        self.scores.entrants[team].rates[package].clone()
    }

    /// The team's jobs in each package: those that count or, if `submitted`, all that were not skipped.
    #[pyo3(signature = (team, toolchain, *, submitted = false))]
    fn tallies(&self, team: usize, toolchain: usize, submitted: bool) -> Vec<Tally> {
        self.scores.tallies(team, toolchain, submitted).iter().map(Tally::from).collect()
    }

    /// The team's marker for each test, or None for a test that does not run under the toolchain.
    fn markers<'py>(&self, py: Python<'py>, team: usize, toolchain: usize) -> Vec<Option<Bound<'py, PyString>>> {
        let matrix = &self.scores.matrix;
        // Equal markers share one string, since a class may have a million jobs.
        let (mut markers, mut names) = (vec![None; matrix.tests.len()], BTreeMap::new());
        for job in matrix.jobs(team, toolchain, 0..markers.len()) {
            let marker = matrix.marker(job);
            markers[job.test] =
                Some(names.entry(marker as u8).or_insert_with(|| PyString::intern(py, marker.name())).clone());
        }
        markers
    }

    /// A fair sample of at most `most` failures, and their total. They are of the tests that count or, if `excluded`,
    /// of the others. Tests that are withheld from a team are left out unless `withheld`.
    #[pyo3(signature = (teams, toolchains, most, *, excluded, withheld))]
    fn failures(
        &self,
        teams: Vec<usize>,
        toolchains: Vec<usize>,
        most: usize,
        excluded: bool,
        withheld: bool,
    ) -> (Vec<JobIndex>, usize) {
        let pairs = teams.iter().flat_map(|team| toolchains.iter().map(move |toolchain| (*team, *toolchain)));
        let jobs = pairs.flat_map(|(team, toolchain)| self.scores.failures(team, toolchain, excluded, withheld));
        let (jobs, total) = self.scores.sample(jobs, most);
        (jobs.into_iter().map(JobIndex::from).collect(), total)
    }

    /// The team's unsteady jobs that count.
    fn unsteady(&self, team: usize) -> Vec<UnsteadyJob> {
        let grade::Scores { matrix, rubric, .. } = &self.scores;
        let own = matrix.unsteady.iter().filter(|(job, _)| job.team == team && rubric.counts(job.test));
        own.map(|(&job, &(passes, runs))| UnsteadyJob { job: job.into(), passes, runs }).collect()
    }

    fn result(&self, job: &JobIndex) -> PyResult<TestResult> {
        let &JobIndex { team, toolchain, test } = job;
        let found = self.scores.matrix.result(&self.run.read().unwrap(), grade::JobIndex { team, toolchain, test })?;
        found.map(TestResult).ok_or_else(|| PyKeyError::new_err((team, toolchain, test)))
    }
}
