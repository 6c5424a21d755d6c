//! `debug`: a job's folder as its failing step found it, with the script that runs that step.

#[cfg(feature = "python")]
pub mod python;

use std::path::Path;

use crate::model::{Job, Planned, Report, STEP_SCRIPT, StepRecord};
use crate::plan::Plan;
use crate::schedule::{Observer, Session};
use crate::util::problem::{Problem, RunError};

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
pub struct Stopped {
    /// The caller removes it.
    folder: String,
    step: String,
    bundle: String,
}

/// `jobs` are one test's. Of those, the first that fails is taken, or else the first.
fn stop_before_failure(
    plan: &Plan,
    jobs: &[&Planned],
    session: &Session,
    observer: Observer,
) -> Result<Stopped, RunError> {
    let id = &jobs[0].case.identity.id;
    let refusal = |mut report: Report| {
        let words = report.outcomes().first().map(|outcome| outcome.words()).unwrap_or_default();
        let help = words.help.unwrap_or("run the test by itself to see more".into());
        RunError::from(Problem::error("no-step", format!("`{id}` has no step to debug: {}", words.reason), help))
    };
    if plan.confinement.is_some() {
        let message = "a step under a debugger runs outside the sandbox, which is on for these tests";
        return Err(Problem::error("usage", message, "if you trust the program, add `--sandbox off`").into());
    }
    let run = |job: Job| session.run_all(vec![job], observer).map(|mut reports| reports.remove(0));
    let mut chosen = None;
    for planned in jobs {
        let mut job = plan.job(planned).map_err(refusal)?;
        job.collect.folder = false;
        // A lone step needs no trial, which might hang or have effects.
        let (index, has_failed) = match jobs.len() == 1 && job.commands.len() == 1 {
            true => (0, true),
            false => last_step(&job, run(job.clone())?),
        };
        if has_failed || chosen.is_none() {
            job.collect.stop_before = Some(index);
            chosen = Some((job, planned));
        }
        if has_failed {
            break;
        }
    }
    let (job, planned) = chosen.expect("a plan has a job");
    let wanted = job.collect.stop_before.map(|index| job.commands[index].name.clone());
    let mut report = run(job)?;
    // A vector's hook may have failed before that step.
    let step = |steps: &[StepRecord]| {
        Some(steps.iter().rfind(|it| Some(&it.name) == wanted.as_ref()).or(steps.last())?.name.clone())
    };
    let found = report.outcomes().first().and_then(|it| Some((it.kept.clone()?, step(&it.steps)?)));
    match found.filter(|(folder, _)| Path::new(folder).join(STEP_SCRIPT).is_file()) {
        Some((folder, step)) => Ok(Stopped { folder, step, bundle: planned.setup.bundle.bundle.clone() }),
        None => Err(refusal(report)),
    }
}

/// The last command that ran, and whether the job failed.
fn last_step(job: &Job, report: Report) -> (usize, bool) {
    let index = if let Report::One(outcome) = &report { job.last_command(&outcome.steps) } else { None };
    (index.unwrap_or(job.commands.len().saturating_sub(1)), report.is_failure())
}
