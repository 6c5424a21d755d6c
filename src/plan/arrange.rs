//! Narrowing the jobs to earlier failures or to a shard, and shuffling them.

use std::str::FromStr;
use std::sync::Arc;

use super::failed::Failures;
use super::rounds::heats;
use super::{Options, Planned};
use crate::model::{Project, Shard};
use crate::util::problem::{Problem, RunError};

impl FromStr for Shard {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parsed =
            text.split_once('/').and_then(|(number, of)| Some((number.trim().parse().ok()?, of.trim().parse().ok()?)));
        let valid =
            parsed.filter(|(number, of)| (1..=*of).contains(number)).map(|(number, of)| Self { number, of, jobs: 0 });
        valid.ok_or_else(|| {
            Problem::error("bad-value", format!("`{text}` is no shard"), "give I/N, with I from 1 to N, such as 2/4")
        })
    }
}

pub fn narrow(jobs: &mut Vec<Planned>, project: &Project, options: &Options) -> Result<(), RunError> {
    let require = |jobs: &[Planned], message: &str, help: &str| match jobs {
        [] => Err(RunError::NothingSelected(vec![Problem::error("no-match", message, help)])),
        _ => Ok(()),
    };
    require(jobs, "no selected test runs under the selected toolchains", "check the target's `toolchains`")?;
    // Before `failed`, so that a job keeps its shard on machines that saw different failures.
    if let Some(Shard { number, of, .. }) = options.shard {
        // Times from different machines cannot be compared, so a test's executables stay together.
        let (mut heats, mut turns) = (options.repeats.map(|_| heats(jobs).into_iter()), 0..);
        jobs.retain(|job| {
            let heat = heats.as_mut().and_then(Iterator::next);
            job.case.is_broken() || heat.or_else(|| turns.next()).is_some_and(|turn| turn % of + 1 == number)
        });
        require(jobs, &format!("shard {number}/{of} has no test"), "use fewer shards")?;
    }
    if options.failed {
        let failures = Failures::load(project)?;
        jobs.retain(|job| job.case.is_broken() || failures.holds_in(options.mode, job, project));
        require(jobs, "no selected test is on record as failed", "run them without --failed")?;
    }
    Ok(())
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

/// Executables, bundles, packages and suites stay whole, and within each, what holds an earlier failure comes first.
pub fn failures_first(jobs: &mut [Planned], project: &Project) {
    type Same = fn(&Planned, &Planned) -> bool;
    const LEVELS: [Same; 5] = [
        |a, b| a.setup.bundle.executable == b.setup.bundle.executable,
        |a, b| Arc::ptr_eq(&a.setup, &b.setup),
        |a, b| a.case.identity.package == b.case.identity.package,
        |a, b| a.case.identity.suite == b.case.identity.suite,
        |_, _| false,
    ];
    fn sort(jobs: &mut [Planned], levels: &[Same], has_failed: &impl Fn(&Planned) -> bool) {
        let Some((same, inner)) = levels.split_first().filter(|_| jobs.iter().any(has_failed)) else { return };
        jobs.chunk_by_mut(same).for_each(|group| sort(group, inner, has_failed));
        let (first, rest): (Vec<_>, Vec<_>) = jobs.chunk_by(same).partition(|group| has_failed(&group[0]));
        let sorted = [first, rest].concat().concat();
        jobs.clone_from_slice(&sorted);
    }
    if let Ok(failures) = Failures::load(project) {
        sort(jobs, &LEVELS, &|job| failures.holds(job, project));
    }
}
