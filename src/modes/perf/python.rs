//! The mode itself, and the times and scores of its run.

use pyo3::prelude::*;

use super::Perf;
use crate::bindings::plan::Mode;
use crate::bindings::problems::PyProblem;
use crate::bindings::record::Record;
use crate::grade::perf::{self, Entry, Program, Rules, Scores};
pub use crate::model::Spread;

#[pyfunction]
pub fn perf_mode(warmups: Option<i64>, repeats: Option<i64>) -> PyResult<Mode> {
    Ok(Mode::of(Perf::new(warmups, repeats)?))
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Timings {
    executables: Vec<String>,
    solution: Option<String>,
    /// Test by test.
    jobs: Vec<Py<TimedJob>>,
    scores: Vec<(String, f64)>,
    /// Why there are no scores.
    problem: Option<Py<PyProblem>>,
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct TimedJob {
    id: String,
    name: String,
    toolchain: Option<String>,
    executable: Option<String>,
    marker: &'static str,
    status: &'static str,
    timeout_ms: Option<f64>,
    steps: Vec<TimedStep>,
    wall_samples: Vec<f64>,
    /// Its time over the fastest team's.
    ratio: Option<f64>,
    /// Whether chance could explain that difference. None for the fastest.
    within_noise: Option<bool>,
    share: Option<f64>,
    /// Why its test counts for nobody.
    excluded: Option<String>,
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
#[derive(Clone)]
pub struct TimedStep {
    name: String,
    runs: usize,
    wall_ms: Spread,
    cpu_ms: Option<Spread>,
    peak_bytes: Option<Spread>,
}

fn steps(entry: &Entry) -> Vec<TimedStep> {
    let step = |(name, samples): &(String, Vec<_>)| {
        let [wall_ms, cpu_ms, peak_bytes] = Spread::of_samples(samples);
        Some(TimedStep { name: name.clone(), runs: samples.len(), wall_ms: wall_ms?, cpu_ms, peak_bytes })
    };
    entry.steps.iter().filter_map(step).collect()
}

fn jobs(timings: &perf::Timings, scores: Option<&Scores>) -> Vec<TimedJob> {
    let (teams, mut jobs) = (timings.teams(&Rules::default()), Vec::new());
    for (row, program) in timings.programs.iter().enumerate() {
        let Program { case, toolchain, entries } = program;
        let (fastest, shares) = (program.fastest(&teams), scores.map(|scores| &scores.shares[row]));
        for (column, entry) in entries {
            let (entrant, against) = (&timings.entrants[*column], entry.time_ms().zip(fastest));
            jobs.push(TimedJob {
                id: case.id.clone(),
                name: case.name.clone(),
                toolchain: toolchain.clone(),
                executable: entrant.is_executable.then(|| entrant.name.clone()),
                marker: entry.marker.name(),
                status: entry.marker.status().name(),
                timeout_ms: entry.timeout_ms,
                steps: steps(entry),
                wall_samples: entry.wall_times().collect(),
                ratio: against.map(|(own, (_, best))| own / best),
                within_noise: against
                    .filter(|(_, (team, _))| team != column)
                    .map(|(_, (team, _))| entry.is_within_noise_of(&entries[&team])),
                share: shares.and_then(|shares| shares.as_ref().ok()?.get(column).copied()),
                excluded: shares.and_then(|shares| shares.as_ref().err().cloned()),
            });
        }
    }
    jobs
}

#[pymethods]
impl Timings {
    #[new]
    fn new(py: Python, record: &Record) -> PyResult<Self> {
        let timings = py.detach(|| perf::Timings::of(&record.run()))?;
        let scores = timings.scores(&Rules::default());
        let executables = timings.entrants.iter().filter(|entrant| entrant.is_executable);
        let teams = scores.iter().flat_map(|scores| &scores.teams);
        Ok(Self {
            solution: executables.clone().find(|entrant| entrant.is_solution).map(|entrant| entrant.name.clone()),
            executables: executables.map(|entrant| entrant.name.clone()).collect(),
            jobs: jobs(&timings, scores.as_ref().ok())
                .into_iter()
                .map(|job| Py::new(py, job))
                .collect::<PyResult<_>>()?,
            scores: teams.map(|(team, score)| (timings.entrants[*team].name.clone(), *score)).collect(),
            problem: scores.err().map(|problem| Py::new(py, PyProblem::from(&problem))).transpose()?,
        })
    }

    #[staticmethod]
    fn scores_of_table(rows: Vec<Vec<f64>>) -> Vec<f64> {
        perf::of_table(&rows)
    }
}
