//! Jobs that run on other machines. They and their reports travel as lines of JSON, by whatever carries them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::{Job, Reason, Report};
use crate::plan::Plan;
use crate::util::digest::{Digests, short};
use crate::util::problem::{Problem, RunError};
use crate::util::text::json;
use crate::worker::{Errands, Guest, Taker};

#[derive(Serialize, Deserialize)]
struct Loan {
    job: Job,
    /// What it reads, with the hashes that the coordinator found.
    files: Vec<(String, String)>,
}

/// The coordinator's end. Dropping it ends the run, and cancels the jobs that have no report.
pub struct Lender {
    plan: Arc<Plan>,
    taker: Taker,
    lent: HashMap<usize, Job>,
    /// Jobs that their neighbours may have harmed. Each is lent again once no other job is out.
    starved: BTreeMap<usize, Job>,
}

fn starved() -> Report {
    Report::from(&Reason::Harness("other jobs left it short of time, memory or disk".into()))
}

impl Lender {
    pub(super) fn new(plan: Arc<Plan>, taker: Taker) -> Self {
        Self { plan, taker, lent: HashMap::new(), starved: BTreeMap::new() }
    }

    /// Up to `most` jobs. Fewer does not mean that they are the last.
    pub fn lend(&mut self, most: usize) -> Vec<(usize, String)> {
        if self.lent.len() == 1 && self.lent.values().all(|job| job.alone) {
            return Vec::new();
        }
        let mut jobs: Vec<_> = std::iter::from_fn(|| self.taker.take(false)).take(most).collect();
        if jobs.is_empty() && self.lent.is_empty() {
            jobs.extend(self.starved.pop_first().map(|(index, job)| (index, Job { alone: true, ..job })));
        }
        let loan = |(index, job): (usize, Job)| {
            let files = self.plan.ingredients(&self.plan.jobs[index], &job).into_iter();
            let loan = Loan { job, files: files.filter_map(|(path, hash)| Some((path, short(hash?)))).collect() };
            let line = json(&loan);
            self.lent.insert(index, loan.job);
            (index, line)
        };
        jobs.into_iter().map(loan).collect()
    }

    /// Takes a job's report, or why it has none. Only the first for a job counts.
    pub fn settle(&mut self, index: usize, report: Result<&str, &str>) {
        static STARVED: LazyLock<String> = LazyLock::new(|| json(&starved()));
        let Some(job) = self.lent.remove(&index) else { return };
        if report == Ok(&STARVED) && !job.alone {
            self.starved.insert(index, job);
            return;
        }
        let read = report.map_err(String::from).and_then(|line| serde_json::from_str(line).map_err(|e| e.to_string()));
        self.taker.deliver(index, read.unwrap_or_else(|why| Report::from(&Reason::Harness(why))));
    }

    /// How many jobs are not yet lent.
    pub fn left(&self) -> usize {
        self.taker.left()
    }

    /// Whether every job that is still wanted has its report.
    pub fn is_done(&self) -> bool {
        let end = self.taker.end();
        self.left() == 0 && self.lent.keys().chain(self.starved.keys()).all(|index| *index >= end)
    }
}

/// The other machine's end. It runs jobs until `longest` has passed, and returns the reports of those that it ran.
pub fn run(lines: &[String], digests: &Digests, errands: &Errands, longest: Duration) -> Result<Vec<String>, RunError> {
    let guest = Guest { last_start: Instant::now() + longest, when_starved: starved() };
    let jobs = lines.iter().map(|line| checked(line, digests)).collect::<Result<_, _>>()?;
    let reports = errands.run_telling(jobs, Some(guest), &|_, _| {})?;
    Ok(reports.iter().take_while(|report| !report.is_cancelled()).map(json).collect())
}

fn checked(line: &str, digests: &Digests) -> Result<Job, Problem> {
    let mismatch = |message, help| Problem::error("cluster-mismatch", message, help);
    let Loan { job, files } = serde_json::from_str(line)
        .map_err(|error| mismatch(format!("cannot read a job: {error}"), "install the same gantlet everywhere"))?;
    for (path, hash) in files {
        let help = "every machine needs the same files at the same paths, and none may change during the run";
        match digests.of_tree(Path::new(&path)).map(short) {
            None => return Err(mismatch(format!("cannot read {path}"), help)),
            Some(found) if found != hash => return Err(mismatch(format!("{path} has other content"), help)),
            Some(_) => {}
        }
    }
    Ok(job)
}
