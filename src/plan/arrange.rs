//! Narrowing the jobs to a shard or to earlier failures, and shuffling them.

use std::sync::Arc;

use super::Plan;
use crate::model::{Planned, Shard};
use crate::state::Failures;
use crate::util::problem::{Problem, RunError};

impl Plan {
    /// Shards take the jobs in turn. Given `groups`, a number for each job, they take whole groups in turn.
    pub fn narrow(&mut self, groups: Option<Vec<usize>>) -> Result<(), RunError> {
        let Self { jobs, project, options, .. } = self;
        let require = |jobs: &[Planned], message: &str, help: &str| match jobs {
            [] => Err(RunError::NothingSelected(vec![Problem::error("no-match", message, help)])),
            _ => Ok(()),
        };
        require(jobs, "no selected test runs under the selected toolchains", "check the target's `toolchains`")?;
        // Before `failed`, so that a job keeps its shard on machines that saw different failures.
        if let Some(Shard { number, of, .. }) = options.shard {
            let (mut groups, mut turns) = (groups.into_iter().flatten(), 0..);
            jobs.retain(|job| {
                let group = groups.next();
                job.case.is_broken() || group.or_else(|| turns.next()).is_some_and(|turn| turn % of + 1 == number)
            });
            require(jobs, &format!("shard {number}/{of} has no test"), "use fewer shards")?;
        }
        if options.failed {
            let failures = Failures::load(project)?;
            jobs.retain(|job| job.case.is_broken() || failures.holds(job, project, options));
            require(jobs, "none of the selected tests failed last time", "run them without --failed")?;
        }
        Ok(())
    }
}

/// Suites and packages stay whole. The order of two tests depends on the seed alone, not on what else is selected.
pub fn shuffle(jobs: &mut [Planned], seed: u64) {
    let hash = |text: &str| {
        let hash = blake3::Hasher::new().update(&seed.to_le_bytes()).update(text.as_bytes()).finalize();
        hash.as_bytes().first_chunk::<8>().copied()
    };
    let of_targets = jobs.partition_point(|job| job.case.is_file());
    jobs[of_targets..].sort_by_cached_key(|job| hash(&job.setup.bundle.bundle));
    for bundle in jobs.chunk_by_mut(|a, b| Arc::ptr_eq(&a.setup, &b.setup)) {
        bundle.sort_by_cached_key(|job| {
            let case = &job.case.identity;
            [&case.package, &case.suite, &case.id].map(|name| hash(name))
        });
    }
}
