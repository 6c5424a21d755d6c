use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Build;
use crate::bindings::options;
use crate::bindings::problems::{PyProblem, problems};
use crate::bindings::project::Project;
use crate::bindings::run::{Pool, interruptible};
use crate::model::{ModeRules, Options, Report, Words};
use crate::sandbox::Confinement;
use crate::schedule::{Session, Ticket};

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Built {
    status: &'static str,
    reason: String,
    help: Option<String>,
}

/// Each build's verdict, and any warnings. Of the run options, it uses `timeout`, `jobs` and `sandbox`.
///
/// The builds get the sandbox of `project`, if it is given, and cannot see `hidden`. Now and then, `tell` is given the
/// number of each build that has ended since, with whether it passed. What it raises ends the rest.
#[pyfunction]
pub fn run_builds(
    pool: &Pool,
    builds: Vec<Build>,
    options: &Bound<PyDict>,
    project: Option<&Project>,
    hidden: Vec<PathBuf>,
    tell: Py<PyAny>,
) -> PyResult<(Vec<Built>, Vec<PyProblem>)> {
    let (py, options) = (options.py(), Options { rules: ModeRules::of_a_class(), ..options::read(options)? });
    let tell = |py: Python, reports: &[(Ticket, Report)]| {
        let ended =
            reports.iter().map(|(ticket, report)| (ticket.number, !report.is_failure() && !report.is_cancelled()));
        tell.call1(py, (ended.collect::<Vec<_>>(),)).map(drop)
    };
    let mut warnings = Vec::new();
    let reports = interruptible(py, tell, |observer| {
        let confinement = project.map(|project| Confinement::new(&project.0, &options, &pool.0, &mut warnings));
        let (confinement, timeout) = (confinement.transpose()?.flatten(), options.timeout.unwrap_or_default());
        let jobs = builds.into_iter().map(|build| build.job(timeout, confinement.as_ref(), &hidden)).collect();
        Session::new(pool.0.clone(), options.slots()).run_all(jobs, observer)
    })?;
    let built = |report| {
        let Report::One(outcome) = report else { unreachable!("a job that is judged by its status has one outcome") };
        let Words { reason, help, .. } = outcome.words();
        Built { status: outcome.marker.status().name(), reason, help }
    };
    Ok((reports.into_iter().map(built).collect(), problems(&warnings)))
}
