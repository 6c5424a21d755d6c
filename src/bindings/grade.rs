//! A policy, and a class that is scored under it. Teams, toolchains and tests are named by their places.

use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use pyo3::prelude::*;
use serde_json::json;

use super::problems::{PyProblem, problems};
use super::record::Record;
use super::results::TestResult;
use crate::grade::exact::Text;
use crate::grade::{self, Spot};
use crate::model::Marker;
use crate::run::Run;

#[pyclass(frozen, module = "gantlet._core")]
pub struct Policy(pub grade::Policy);

fn described<T: serde::de::DeserializeOwned>(text: &str) -> T {
    serde_json::from_str(text).expect("only our own code describes these")
}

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
        policy.withheld.extend(added.map(|typed| grade::Tests::new(typed, None)));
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

    /// The id and hash of each test that counts, by a run of the solution. None if that run cannot tell.
    fn counting(&self, py: Python, record: &Record) -> PyResult<Option<Vec<grade::trial::Test>>> {
        Ok(py.detach(|| grade::trial::counting(&record.run(), &self.0))?)
    }

    /// Raises if the class has late work, and the policy does not say what that loses.
    fn check_lateness(&self, class_: &str) -> PyResult<()> {
        described::<grade::Class>(class_).unchosen_penalty(&self.0).map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// It needs only the solution's results, so it can be asked while the run goes on.
    fn rejects_solution(&self, py: Python, record: &Record) -> PyResult<bool> {
        Ok(py.detach(|| grade::rejects_solution(&record.run(), &self.0))?)
    }

    /// The standings that dragon-runner's tables give, as JSON.
    fn score_tables(&self, tables: &str) -> String {
        crate::util::text::json(&grade::tables::score(described(tables), &self.0))
    }

    /// The share that one program's run earns, and what each job is worth, as JSON.
    fn score_single(&self, py: Python, record: &Record, setting: &str) -> PyResult<String> {
        let single = py.detach(|| grade::single::Single::of(&record.run(), &self.0, &described(setting)))?;
        Ok(crate::util::text::json(&single))
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Scores {
    scores: grade::Scores,
    run: Arc<RwLock<Run>>,
    /// JSON: the axes, the policy's figures and the grades.
    #[pyo3(get)]
    outline: String,
}

/// Its id, package, path, hash and points; why it is excluded; and whether it is withheld, and invalid.
type Test<'a> = (&'a str, &'a str, &'a str, Option<&'a str>, f64, Option<&'a str>, bool, bool);
type Job = (usize, usize, usize);

#[pymethods]
impl Scores {
    #[new]
    fn new(py: Python, record: &Record, policy: &Policy, class_: &str) -> PyResult<Self> {
        let policy = &policy.0;
        let scores = py.detach(|| grade::Scores::of(&record.run(), policy, &described(class_)))?;
        let grade::Scores { board, entrants, .. } = &scores;
        let packages = board.packages.iter().zip(&scores.padding).map(|(package, padding)| {
            let grade::Package { name, tests, owner, is_solutions } = package;
            json!([name, tests.start, tests.end, owner, is_solutions, padding])
        });
        let outline = json!({
            "teams": board.teams,
            "competes": entrants.iter().map(|entrant| entrant.competes).collect::<Vec<_>>(),
            "solution": board.solution,
            "toolchains": board.toolchains,
            "packages": packages.collect::<Vec<_>>(),
            "points": policy.points,
            "weights": scores.weights,
            "speed": scores.speed,
            "grades": scores.grades,
            "waiting": scores.waiting,
        });
        Ok(Self { outline: outline.to_string(), scores, run: record.0.clone() })
    }

    #[getter]
    fn doubts(&self) -> Vec<PyProblem> {
        problems(&self.scores.doubts)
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
    fn has_slips(&self) -> bool {
        !self.scores.counted.slips.is_empty()
    }

    fn tests(&self) -> Vec<Test<'_>> {
        let grade::Scores { board, counted, .. } = &self.scores;
        let test = |at: usize| -> Test {
            let (test, points) = (&board.tests[at], counted.worth[at] as f64 / grade::POINT as f64);
            let excluded = counted.exclusions[at].as_ref().map(|(_, why)| why.as_str());
            let mut spots = (0..board.teams.len()).flat_map(|team| board.all_spots(team, at..at + 1));
            let is_invalid = excluded.is_some() && spots.any(|spot| board.marker(spot) == Marker::Invalid);
            (
                &test.id,
                &test.package,
                &test.path,
                test.hash.as_deref(),
                points,
                excluded,
                counted.is_withheld[at],
                is_invalid,
            )
        };
        (0..board.tests.len()).map(test).collect()
    }

    /// The team's share of each package.
    fn rates(&self, team: usize) -> Vec<Option<String>> {
        self.scores.entrants[team].rates.iter().map(|rate| rate.clone().map(|rate| Text(rate).into())).collect()
    }

    /// For each package: how many tests the team passed, out of how many, and how many have no verdict.
    /// They are those that count, or else all that were submitted and not skipped.
    fn counts(&self, team: usize, toolchain: usize, submitted: bool) -> Vec<(usize, usize, usize)> {
        let grade::Scores { board, counted, .. } = &self.scores;
        let is_in =
            |spot: &Spot| if submitted { board.marker(*spot) != Marker::Skip } else { counted.counts(spot.test) };
        let count = |package: &grade::Package| {
            board.spots(team, toolchain, package.tests.clone()).filter(is_in).fold(
                (0, 0, 0),
                |(passed, all, open), spot| {
                    (passed + usize::from(board.passes(spot)), all + 1, open + usize::from(!board.is_judged(spot)))
                },
            )
        };
        board.packages.iter().map(count).collect()
    }

    /// A digit for each test: its marker's place in `Marker`, or else `-` if it does not run under the toolchain.
    fn markers(&self, team: usize, toolchain: usize) -> String {
        let board = &self.scores.board;
        let mut digits = vec![b'-'; board.tests.len()];
        board
            .spots(team, toolchain, 0..digits.len())
            .for_each(|spot| digits[spot.test] = b'0' + board.marker(spot) as u8);
        digits.into_iter().map(char::from).collect()
    }

    /// At most `most` failures, from each cell in turn, and how many there are. They are of the tests that count, or
    /// else of the `excluded` ones. Those that are `withheld` from the team are left out unless asked for.
    #[pyo3(signature = (teams, toolchains, most, *, excluded, withheld))]
    fn failures(
        &self,
        teams: Vec<usize>,
        toolchains: Vec<usize>,
        most: usize,
        excluded: bool,
        withheld: bool,
    ) -> (Vec<Job>, usize) {
        let grade::Scores { board, counted, .. } = &self.scores;
        let pairs = teams.iter().flat_map(|team| toolchains.iter().map(move |toolchain| (*team, *toolchain)));
        let spots = pairs.flat_map(|(team, toolchain)| board.spots(team, toolchain, 0..board.tests.len()));
        let is_wanted = |spot: &Spot| {
            board.marker(*spot).status().is_failure()
                && counted.counts(spot.test) != excluded
                && (withheld || !counted.is_withheld[spot.test] || board.package_of(spot.test).owner == Some(spot.team))
        };
        let (spots, total) = board.fairly(spots.filter(is_wanted), most);
        (spots.into_iter().map(|Spot { team, toolchain, test }| (team, toolchain, test)).collect(), total)
    }

    /// The team's jobs that count and passed only some of their runs, each with how many, out of how many.
    fn unsteady(&self, team: usize) -> Vec<(Job, u32, u32)> {
        let grade::Scores { board, counted, .. } = &self.scores;
        let own = board.unsteady.iter().filter(|(spot, _)| spot.team == team && counted.counts(spot.test));
        own.map(|(spot, (passes, runs))| ((team, spot.toolchain, spot.test), *passes, *runs)).collect()
    }

    fn result(&self, job: Job) -> PyResult<TestResult> {
        let (team, toolchain, test) = job;
        let found = self.scores.board.result(&self.run.read().unwrap(), Spot { team, toolchain, test })?;
        found.map(TestResult).ok_or_else(|| pyo3::exceptions::PyKeyError::new_err(job))
    }
}
