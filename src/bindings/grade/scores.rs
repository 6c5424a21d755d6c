//! A class that is scored under a policy. Each method answers for a whole row, so that large classes stay quick.

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::{
    GradedTest, HandMark, JobIndex, Marks, Package, Policy, Section, Submission, Tally, TimedProgram, UnsteadyJob,
};
use crate::bindings::macros::python_methods;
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

python_methods! {
    class Scores;

    getters(self) {
        /// Every executable, the solution and the faulty builds among them.
        teams: Vec<String> = self.scores.matrix.teams.clone();
        /// For each team, whether it is in the tournament.
        competes: Vec<bool> = self.scores.entrants.iter().map(|entrant| entrant.competes).collect();
        solution: Option<usize> = self.scores.matrix.solution;
        faulty: Vec<usize> = self.scores.matrix.faulty.clone();
        /// The parts of a mark that this class has, whether or not they have a weight.
        parts: Vec<&'static str> = self.scores.parts.iter().map(|part| part.name()).collect();
        /// The first has no name if it stands for the targets that have no toolchain.
        toolchains: Vec<String> = self.scores.matrix.toolchains.clone();
        /// Of each part and section.
        weights: BTreeMap<String, Fraction> = self.scores.weights.each.clone();
        /// The sum of the weights that are not a bonus.
        available: Fraction = self.scores.weights.available();
        sections: Vec<Section> = self.scores.sections.all.clone();
        has_teams_tests: bool = self.scores.matrix.has_teams_tests();
        timed: Vec<TimedProgram> = self.scores.perf.iter().flat_map(|perf| &perf.programs).cloned().collect();
        /// The teams that have no mark, since their submissions are not settled.
        waiting: Vec<String> = self.scores.waiting.clone();
        /// What makes the run unfit to grade, unless it is forced.
        run_problems: Vec<PyProblem> = problems(&self.scores.run_problems);
        problems: Vec<PyProblem> = problems(&self.scores.problems);
        warnings: Vec<PyProblem> = problems(&self.scores.warnings);
        /// Whether the policy names a test that the run does not have.
        has_unmatched_patterns: bool = !self.scores.rubric.unmatched.is_empty();
    }

    /// `late_hours` are those of the file that the policy names. `by_hand` is by part and team.
    #[new]
    fn new(
        py: Python,
        record: &Record,
        policy: &Policy,
        submissions: BTreeMap<String, Submission>,
        late_hours: BTreeMap<String, f64>,
        by_hand: BTreeMap<String, BTreeMap<String, HandMark>>,
        slip_days_spent: BTreeMap<String, u32>,
    ) -> PyResult<Self> {
        let class = grade::Class { submissions, late_file: late_hours, by_hand, slip_days_spent };
        let scores = py.detach(|| grade::Scores::of(&record.run(), &policy.0, &class))?;
        Ok(Self { scores, run: record.0.clone() })
    }

    #[getter]
    fn packages(&self) -> Vec<Package> {
        let packages = self.scores.matrix.packages.iter().zip(&self.scores.padding);
        packages.map(|(package, padding)| Package::new(package, *padding)).collect()
    }

    #[getter]
    fn marks(&self) -> Vec<Marks> {
        let marks = |grade: grade::Grade| Some(Marks { place: self.scores.matrix.team(&grade.team)?, grade });
        self.scores.grades.iter().cloned().filter_map(marks).collect()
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
        self.scores.tallies(team, toolchain, submitted)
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
        self.scores.sample(jobs, most)
    }

    /// The team's unsteady jobs that count.
    fn unsteady(&self, team: usize) -> Vec<UnsteadyJob> {
        let grade::Scores { matrix, rubric, .. } = &self.scores;
        let own = matrix.unsteady.iter().filter(|(job, _)| job.team == team && rubric.counts(job.test));
        own.map(|(&job, &(passes, runs))| UnsteadyJob { job, passes, runs }).collect()
    }

    fn result(&self, job: &JobIndex) -> PyResult<TestResult> {
        let found = self.scores.matrix.result(&self.run.read().unwrap(), *job)?;
        found.map(TestResult).ok_or_else(|| PyKeyError::new_err((job.team, job.toolchain, job.test)))
    }
}
