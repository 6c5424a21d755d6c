//! A plan's jobs, less those that the journal can answer, and with the others written to it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use super::journal::{self, Journal};
use crate::model::{Job, Mode, Outcome, Reason, Report, Status};
use crate::plan::{Plan, Reading, State, state};
use crate::util::digest::Hash;
use crate::util::problem::Problem;
use crate::worker::Work;

/// A reading's name, and whether the job that asks is in the sandbox.
type Asked = (u64, bool);

pub struct Journalled {
    pub plan: Arc<Plan>,
    journal: RwLock<Option<Journal>>,
    /// The running jobs, each with its key from before it started.
    running: Mutex<HashMap<usize, (Job, Hash)>>,
    /// The state of each reading in the journal that has been asked for.
    states: Mutex<HashMap<Asked, Option<State>>>,
    /// Why the journal could not be written. That stops the run, whose further work would be lost.
    pub trouble: OnceLock<Problem>,
}

fn open(Plan { options, project, samples, .. }: &Plan) -> Result<Option<Journal>, Problem> {
    let name = if samples.is_empty() { journal::NAME } else { journal::OF_SAMPLES };
    let path = match &options.out {
        // A time is a sample of this machine now.
        _ if options.mode == Mode::Perf => return Ok(None),
        Some(folder) => folder.join(name),
        None if !options.resume => return Ok(None),
        None => {
            let message = "a config given as data has no place for a journal";
            let path = state::file(project, name);
            let path = path.ok_or_else(|| Problem::error("bad-value", message, "give a folder as `out`"))?;
            state::make_folder_for(&path).map_err(|error| journal::unwritable(&path, &error))?;
            path
        }
    };
    Journal::open(&path, options.resume).map(Some)
}

/// Whether it says something of the program, and not only of the machine.
fn is_lasting(outcome: &Outcome) -> bool {
    !matches!(outcome.marker.status(), Status::Error | Status::Cancelled)
        && outcome.cause.as_deref() != Some("not-started")
        && !outcome.is_of_overload()
}

impl Journalled {
    pub fn new(plan: Arc<Plan>) -> Result<Self, Problem> {
        let (journal, (running, states, trouble)) = (RwLock::new(open(&plan)?), Default::default());
        plan.readings.begin();
        Ok(Self { plan, journal, running, states, trouble })
    }

    /// Lets another run have the journal.
    pub fn close(&self) {
        *self.journal.write().unwrap() = None;
    }

    fn name(&self, index: usize) -> u64 {
        self.plan.jobs[index].number(&self.plan.project, self.plan.samples.get(index).copied().unwrap_or(0))
    }

    fn recall(&self, journal: &Journal, index: usize, job: &Job, key: Hash, ingredients: &[PathBuf]) -> Option<Report> {
        let entry = journal.recall(self.name(index))?;
        let look = || self.plan.state_of(job, &journal.reading(entry.reading)?);
        let state =
            self.states.lock().unwrap().entry((entry.reading, job.sandbox.is_some())).or_insert_with(look).clone()?;
        entry.under(self.plan.whole_key(key, job, ingredients, &state))
    }

    /// A folder is hashed only once, so the jobs that read one which changed are recorded under a key that is wrong.
    pub fn forget_readers(&self, changed: &BTreeSet<PathBuf>) {
        let (Some(journal), true) = (&*self.journal.read().unwrap(), changed.iter().any(|path| path.is_dir())) else {
            return;
        };
        for (index, planned) in self.plan.jobs.iter().enumerate() {
            let read = self.plan.job(index).map(|job| self.plan.ingredients(planned, &job)).unwrap_or_default();
            if read.iter().any(|(path, _)| changed.contains(Path::new(path)))
                && let Err(problem) =
                    journal.record(self.name(index), blake3::hash(b""), &Reading::new(), &(&Reason::Cancelled).into())
            {
                let _ = self.trouble.set(problem);
            }
        }
    }
}

impl Work for Journalled {
    fn job(&self, index: usize) -> Result<Job, Report> {
        let job = self.plan.job(index)?;
        let journal = self.journal.read().unwrap();
        // Making the key is also the look that notices a changed file.
        if journal.is_none() && !self.plan.options.verify {
            return Ok(job);
        }
        let (key, ingredients) = self.plan.key(&self.plan.jobs[index], &job);
        let recalled = journal.as_ref().and_then(|journal| self.recall(journal, index, &job, key, &ingredients));
        // Only a run leaves a folder to keep.
        if let Some(mut report) = recalled.filter(|old| !(job.keep && old.is_failure())) {
            report.outcomes().into_iter().for_each(|outcome| (outcome.reused, outcome.kept) = (true, None));
            return Err(report);
        }
        self.running.lock().unwrap().insert(index, (job.clone(), key));
        Ok(Job { traces: journal.is_some(), ..job })
    }

    fn ended(&self, index: usize, report: &mut Report) {
        let reads = report.reads().and_then(Option::take);
        let Some((job, key)) = self.running.lock().unwrap().remove(&index) else { return };
        let is_lasting = !matches!(report, Report::Parts { fatal: Some(_), .. })
            && report.outcomes().iter().all(|outcome| is_lasting(outcome));
        let planned = &self.plan.jobs[index];
        let (key_now, ingredients) = self.plan.key(planned, &job);
        // If a file changed while the job ran, nobody knows which content it saw.
        if let Some((reading, state)) = reads.and_then(|reads| self.plan.reading_of(&job, &planned.case, *reads))
            && is_lasting
            && key_now == key
            && let key = self.plan.whole_key(key, &job, &ingredients, &state)
            && let Some(journal) = &*self.journal.read().unwrap()
            && let Err(problem) = journal.record(self.name(index), key, &reading, report)
        {
            let _ = self.trouble.set(problem);
        }
    }

    fn slots(&self) -> usize {
        self.plan.slots()
    }

    fn stops_at(&self, report: &Report) -> bool {
        self.plan.stops_at(report) || self.trouble.get().is_some()
    }
}
