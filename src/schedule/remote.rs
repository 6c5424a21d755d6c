//! Jobs that run on other machines. They and their reports travel as lines of JSON, by whatever carries them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::queue::Task;
use super::session::Shared;
use super::{Feed, Observer, Pool, Session, Ticket};
use crate::model::{Job, Reason, Report};
use crate::util::digest::{Digests, short};
use crate::util::problem::{Problem, RunError};
use crate::util::text::json;

#[derive(Serialize, Deserialize)]
struct Loan<J> {
    job: J,
    /// What it reads, with the hashes that the coordinator found.
    files: Vec<(String, String)>,
}

/// The coordinator's end: it takes a session's jobs in place of slots. Dropping it cancels those that have no report.
pub struct Lender {
    session: Arc<Shared>,
    loans: usize,
    lent: HashMap<usize, Task>,
    /// Jobs that their neighbours may have harmed. Each is lent again once no other job is out.
    starved: BTreeMap<Ticket, Task>,
}

impl Lender {
    /// A session that runs nothing on this machine, and its lender.
    pub fn open(pool: Arc<Pool>) -> (Session, Self) {
        let session = Session::new(pool, 0);
        session.0.state().has_lender = true;
        let lender = Self { session: session.0.clone(), loans: 0, lent: HashMap::new(), starved: BTreeMap::new() };
        (session, lender)
    }

    /// Up to `most` jobs, each with the number of its loan. Fewer does not mean that they are the last.
    pub fn lend(&mut self, most: usize) -> Vec<(usize, String)> {
        if self.lent.len() == 1 && self.lent.values().all(|task| task.job.alone) {
            return Vec::new();
        }
        let mut tasks: Vec<_> = std::iter::from_fn(|| self.session.take(false)).take(most).collect();
        if tasks.is_empty() && self.lent.is_empty() {
            tasks.extend(
                self.starved.pop_first().map(|(_, task)| Task { job: Job { alone: true, ..task.job }, ..task }),
            );
        }
        let loan = |task: Task| {
            let line = json(&Loan { job: &task.job, files: task.feed.files(task.ticket.number, &task.job) });
            self.loans += 1;
            self.lent.insert(self.loans, task);
            (self.loans, line)
        };
        tasks.into_iter().map(loan).collect()
    }

    /// Takes a job's report, or why it has none. Only the first for a loan counts.
    pub fn settle(&mut self, loan: usize, report: Result<&str, &str>) {
        let Some(task) = self.lent.remove(&loan) else { return };
        let read = report.map_err(String::from).and_then(|line| serde_json::from_str(line).map_err(|e| e.to_string()));
        let report: Report = read.unwrap_or_else(|why| Reason::Harness(why).into());
        if report.is_starved() && !task.job.alone {
            self.starved.insert(task.ticket, task);
        } else {
            self.session.deliver(task.ticket, &task.feed, report);
        }
    }

    /// How many jobs are not yet lent.
    pub fn left(&self) -> usize {
        self.session.state().queue.left()
    }

    /// Whether every job that is wanted has its report, and no more will come.
    pub fn is_done(&self) -> bool {
        let state = self.session.state();
        state.is_closed && !state.queue.has_wanted_jobs()
    }
}

impl Drop for Lender {
    fn drop(&mut self) {
        self.session.change(|state| state.has_lender = false);
    }
}

/// Some jobs that were lent to this machine. None but the first starts after `last_start`.
struct Chunk {
    jobs: Vec<Job>,
    last_start: Instant,
}

impl Feed for Chunk {
    fn job(&self, number: usize) -> Result<Job, Report> {
        if number > 0 && Instant::now() > self.last_start {
            Err(Reason::Cancelled.into())
        } else {
            self.jobs.job(number)
        }
    }
}

/// The other machine's end. It starts jobs until `longest` has passed, and returns the reports of those that it ran.
pub fn run(
    lines: &[String],
    pool: Arc<Pool>,
    digests: &Digests,
    longest: Duration,
    observer: Observer,
) -> Result<Vec<String>, RunError> {
    let last_start = Instant::now() + longest;
    let jobs = lines.iter().map(|line| checked(line, digests)).collect::<Result<_, _>>()?;
    let reports = Session::open(pool, 1, true).run(Arc::new(Chunk { jobs, last_start }), lines.len(), observer)?;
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
