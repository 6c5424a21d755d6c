//! Building submissions, as errands of the same workers that run tests.

use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::prelude::*;

use super::problems::{PyProblem, problems};
use super::project::{Project, job_count};
use super::run::Pool;
use crate::model::{Command, Exit, Job, Judging, Mode, Product, Report, Seconds, Settings, Word};
use crate::plan::{self, Confinement};
use crate::worker::Errands;

#[derive(FromPyObject)]
pub struct Build {
    /// They run in turn, until one fails.
    commands: Vec<Vec<String>>,
    cwd: PathBuf,
    checkout: PathBuf,
    log: PathBuf,
}

impl Build {
    fn job(self, timeout: Seconds, confinement: Option<&Confinement>, hidden: &[PathBuf]) -> Job {
        let sandbox = confinement.map(|confinement| confinement.of_build(&self.checkout, &self.commands, hidden));
        let command = |words: Vec<String>| Command {
            name: words.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default().into(),
            words: words.into_iter().map(Word::new).collect(),
            product: Product::Stdout,
            reads_input: false,
            allow_error: false,
            under_test: true,
        };
        let commands = self.commands.into_iter().map(command).collect();
        let job = Job::new(commands, Judging::by_status(Exit::default()), Some(timeout), Settings::default());
        Job { cwd: Some(self.cwd), log: Some(self.log), sandbox, ..job }
    }
}

/// The config whose sandbox the builds get, the mode that outranks its own, and what else to hide from them.
type Confining = (Py<Project>, Option<String>, Vec<PathBuf>);
/// A build's status, reason and help.
type Verdict = (&'static str, String, Option<String>);

/// Each build's verdict, and any warnings. Now and then, `watch` is given the number of each build that has ended
/// since, with whether it passed. What it raises ends the rest.
#[pyfunction]
pub fn run_builds(
    py: Python,
    pool: &Pool,
    builds: Vec<Build>,
    timeout: f64,
    jobs: Option<i64>,
    confining: Option<Confining>,
    watch: Py<PyAny>,
) -> PyResult<(Vec<Verdict>, Vec<PyProblem>)> {
    let (timeout, raised) = (Seconds::new(timeout)?, OnceLock::new());
    let slots = plan::Options { jobs: jobs.map(job_count).transpose()?, ..plan::Options::default() }.slots();
    let (mut warnings, mut confinement) = (Vec::new(), None);
    if let Some((project, mode, _)) = &confining {
        let sandbox = mode.as_deref().map(str::parse).transpose()?;
        let options = plan::Options { mode: Mode::Tournament, sandbox, ..plan::Options::default() };
        confinement = py.detach(|| Confinement::new(&project.get().0, &options, &pool.0, &mut warnings))?;
    }
    let hidden = confining.map(|(.., hidden)| hidden).unwrap_or_default();
    let reports = py.detach(|| {
        let ended = std::cell::RefCell::new(Vec::new());
        let is_interrupted = || {
            let watched = Python::attach(|py| py.check_signals().and_then(|()| watch.call1(py, (ended.take(),))));
            watched.map_err(|error| raised.set(error)).is_err()
        };
        let errands = Errands { pool: pool.0.clone(), slots, is_interrupted: &is_interrupted };
        errands.run_telling(
            builds.into_iter().map(|build| build.job(timeout, confinement.as_ref(), &hidden)).collect(),
            None,
            &|index, report| ended.borrow_mut().push((index, !report.is_failure() && !report.is_cancelled())),
        )
    });
    let verdict = |report| match report {
        Report::One(outcome) => (outcome.marker.status().name(), outcome.reason, outcome.help),
        _ => unreachable!("a job that is judged by its status has one outcome"),
    };
    raised.into_inner().map_or_else(|| Ok((reports?.into_iter().map(verdict).collect(), problems(&warnings))), Err)
}
