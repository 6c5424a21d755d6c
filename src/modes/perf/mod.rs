//! `perf`: timing executables against one another, one job at a time.

#[cfg(feature = "python")]
pub mod python;
mod turns;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use crate::model::{Authors, Case, Header, Job, ModeRules, Options, Planned, Project, Slots};
use crate::plan::{Mode, Plan};
use crate::schedule::Feed;
use crate::util::problem::{Problem, RunError};
use turns::{Turns, groups};

#[derive(Debug, Clone, Copy)]
struct Perf {
    warmups: usize,
    timed: usize,
}

impl Perf {
    fn new(warmups: Option<i64>, timed: Option<i64>) -> Result<Self, Problem> {
        const MOST: i64 = 1000;
        let checked = |amount: i64, least: i64, what: &str| {
            (least..=MOST).contains(&amount).then_some(amount as usize).ok_or_else(|| {
                let help = format!("give a number from {least} to {MOST}");
                Problem::error("bad-value", format!("cannot make {amount} {what} of a test"), help)
            })
        };
        let warmups = checked(warmups.unwrap_or(1), 0, "warm-up runs")?;
        Ok(Self { warmups, timed: checked(timed.unwrap_or(5), 1, "timed runs")? })
    }

    fn all(self) -> usize {
        self.warmups + self.timed
    }
}

impl Mode for Perf {
    fn rules(&self, project: &Project) -> ModeRules {
        ModeRules {
            name: Some(Header::PERF),
            is_untrusted: true,
            // Someone who times their own program gives nobody a mark, and would rather be told that it is missing.
            gives_marks: project.is_class(),
            is_contest: project.without_faulty().count() > 1,
            leaves_out_faulty: true,
            authors: Authors::Teams,
            times_processes: true,
            hashes: true,
            // Times depend on the machine's state, so they are never reused.
            has_no_journal: true,
            ..ModeRules::default()
        }
    }

    fn check_options(&self, options: &mut Options, project: &Project) -> Result<Option<Problem>, Problem> {
        if let Some((name, _)) = options.executables.iter().find(|(name, _)| project.faulty.contains(name)) {
            let message = format!("`{name}` is a faulty build, and its times would move the teams' scores");
            return Err(Problem::error(
                "usage",
                message,
                "leave it out, or give it another name with --executable NAME=PATH",
            ));
        }
        if options.cluster.is_some() {
            return Err(Problem::error(
                "usage",
                "perf compares times, so it runs on one machine",
                "leave out `cluster`",
            ));
        }
        let message = match options.jobs.replace(Slots(1)) {
            _ if options.resume => "perf times every test afresh, so `resume` has no effect",
            Some(Slots(2..)) => "perf times one job at a time, whatever `jobs` says",
            _ => return Ok(None),
        };
        Ok(Some(Problem::warning("no-effect", message, "leave it out")))
    }

    /// Teams' tests count in no perf score, so timing them would only take long.
    fn choose(&self, cases: &mut Vec<Case>, Plan { project, options, .. }: &Plan) {
        let teams: HashSet<_> = project.teams().map(|team| &team.name).collect();
        let is_instructors = |case: &Case| !teams.contains(&case.identity.package);
        if options.selectors.is_none()
            && options.package.is_none()
            && project.is_class()
            && cases.iter().any(is_instructors)
        {
            cases.retain(is_instructors);
        }
    }

    /// Times from different machines cannot be compared, so a test's executables stay in one shard.
    fn narrow(&self, plan: &mut Plan) -> Result<(), RunError> {
        plan.narrow(Some(groups(&plan.jobs)))
    }

    fn feed(&self, plan: &Arc<Plan>) -> Option<(Arc<dyn Feed>, Range<usize>)> {
        let turns = Arc::new(Turns::new(plan.clone(), *self));
        Some((turns.clone(), turns.numbers()))
    }

    fn adapt(&self, mut job: Job, _: &Planned) -> Result<Job, Problem> {
        job.collect.peak_memory = true;
        Ok(job)
    }
}
