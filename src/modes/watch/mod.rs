//! `--watch`: a regular run that is repeated when a file changes, with the earlier failures first.

mod list;
#[cfg(feature = "python")]
pub mod python;

use std::sync::Arc;

use crate::model::{ModeRules, Planned, Project};
use crate::plan::{Mode, Plan};
use crate::state::Failures;

struct Watch;

impl Mode for Watch {
    fn rules(&self, _: &Project) -> ModeRules {
        ModeRules { is_repeated: true, allows_reruns: true, ..ModeRules::default() }
    }

    fn order(&self, Plan { jobs, project, options, .. }: &mut Plan) {
        if let Ok(failures) = Failures::load(project) {
            failures_first(jobs, &LEVELS, &|job| failures.holds(job, project, options));
        }
    }

    fn urgent_jobs(&self, Plan { jobs, project, options, .. }: &Plan) -> Vec<usize> {
        /// Their reports wait for the jobs before them, and the session pauses when very many do.
        const MOST: usize = 1000;
        let Some(failures) = Failures::load(project).ok().filter(|_| !options.fail_fast) else { return Vec::new() };
        (0..jobs.len()).filter(|at| failures.holds(&jobs[*at], project, options)).take(MOST).collect()
    }
}

type Same = fn(&Planned, &Planned) -> bool;

const LEVELS: [Same; 5] = [
    |a, b| a.setup.bundle.executable == b.setup.bundle.executable,
    |a, b| Arc::ptr_eq(&a.setup, &b.setup),
    |a, b| a.case.identity.package == b.case.identity.package,
    |a, b| a.case.identity.suite == b.case.identity.suite,
    |_, _| false,
];

/// The groups of each level stay whole, and among them, those that hold an earlier failure come first.
fn failures_first(jobs: &mut [Planned], levels: &[Same], has_failed: &impl Fn(&Planned) -> bool) {
    let Some((same, inner)) = levels.split_first().filter(|_| jobs.iter().any(has_failed)) else { return };
    jobs.chunk_by_mut(same).for_each(|group| failures_first(group, inner, has_failed));
    let (first, rest): (Vec<_>, Vec<_>) = jobs.chunk_by(same).partition(|group| has_failed(&group[0]));
    let sorted = [first, rest].concat().concat();
    jobs.clone_from_slice(&sorted);
}
