//! A plan's jobs, less those that the journal can answer, and with the others written to it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::basis::Evidence;
use super::journal::{self, Journal};
use super::readings::{Reading, Readings, State};
use super::tries::{Tries, add_listing};
use super::twins::Twins;
use crate::model::{Cause, Circumstance, Job, Outcome, Planned, Reason, Report, Reruns, Status};
use crate::plan::Plan;
use crate::process::scratch;
use crate::schedule::Feed;
use crate::state;
use crate::util::digest::{Hash, short};
use crate::util::problem::Problem;

/// A job's place in the plan, and how many runs of it came before this one.
pub type Sample = (usize, u32);

/// A job, with its keys from before it started.
struct Running {
    job: Job,
    key: Hash,
    of_twins: Option<Hash>,
}

pub struct Journalled {
    pub readings: Arc<Readings>,
    pub journal: Option<Arc<Journal>>,
    /// Why a journal could not be written. That stops the run, whose further work would be lost.
    pub trouble: Arc<OnceLock<Problem>>,
    /// None unless the run may be repeated as a whole.
    pub evidence: Option<Arc<Evidence>>,
    /// What its numbers stand for. Without this, they are places in the plan.
    samples: Option<Vec<Sample>>,
    /// Its host asks for one job at a time.
    is_part: bool,
    running: Mutex<HashMap<usize, Running>>,
    /// Samples have none, since they are there to run again.
    twins: Twins,
    /// The running jobs that may run more than once.
    tries: Mutex<HashMap<usize, Tries>>,
    /// The failures that running jobs had when they were asked for their cases.
    listed: Mutex<HashMap<usize, Report>>,
    /// The state of each reading that has been asked for, by its name and whether the job is in the sandbox.
    states: Mutex<HashMap<(u64, bool), Option<State>>>,
}

/// The plan's journal of this name, if it is to have one.
pub fn open(Plan { options, project, .. }: &Plan, name: &str) -> Result<Option<Arc<Journal>>, Problem> {
    let path = match &options.out {
        _ if options.rules.has_no_journal => return Ok(None),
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
    Ok(Some(Arc::new(Journal::open(&path, options.resume)?)))
}

/// Whether the outcome can be reused: it was caused by the program, and not by the machine's state.
fn is_lasting(outcome: &Outcome) -> bool {
    !matches!(outcome.marker.status(), Status::Error | Status::Cancelled)
        && outcome.cause() != Some(Cause::NotStarted)
        && outcome.why.circumstance != Some(Circumstance::Overload)
}

impl Journalled {
    pub fn new(plan: Arc<Plan>, is_part: bool) -> Result<Self, Problem> {
        let (journal, (trouble, samples, running, tries, listed, states)) =
            (open(&plan, journal::NAME)?, Default::default());
        let may_repeat = plan.options.rules.verifies && journal.is_some() && !is_part;
        let twins = if is_part { Twins::default() } else { Twins::among(&plan) };
        let evidence = may_repeat.then(|| Arc::new(Evidence::new(&plan)));
        Ok(Self {
            readings: Arc::new(Readings::new(plan)),
            journal,
            trouble,
            evidence,
            samples,
            is_part,
            running,
            twins,
            tries,
            listed,
            states,
        })
    }

    /// More runs of some of the same jobs.
    pub fn of_samples(&self, samples: Vec<Sample>, journal: Option<Arc<Journal>>) -> Self {
        let (readings, trouble, (running, tries, listed, states)) =
            (self.readings.clone(), self.trouble.clone(), Default::default());
        let (evidence, twins) = (self.evidence.clone(), Twins::default());
        Self {
            readings,
            journal,
            trouble,
            evidence,
            samples: Some(samples),
            is_part: false,
            running,
            twins,
            tries,
            listed,
            states,
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.readings.plan
    }

    fn sample(&self, number: usize) -> Sample {
        self.samples.as_ref().map_or((number, 0), |samples| samples[number])
    }

    /// The job that a number stands for, and its name in the journal.
    fn planned(&self, number: usize) -> (&Planned, impl Fn() -> u64) {
        let (index, runs) = self.sample(number);
        let Plan { jobs, project, .. } = &**self.plan();
        (&jobs[index], move || jobs[index].number(project, runs))
    }

    fn recall(&self, name: u64, job: &Job, key: Hash, ingredients: &[PathBuf]) -> Option<Report> {
        let journal = self.journal.as_ref()?;
        let entry = journal.recall(name)?;
        let look = || self.readings.state_of(job, &journal.reading(entry.reading)?);
        let state =
            self.states.lock().unwrap().entry((entry.reading, job.sandbox.is_some())).or_insert_with(look).clone()?;
        entry.under(self.readings.whole_key(key, job, ingredients, &state))
    }

    fn record(&self, name: u64, key: Hash, reading: &Reading, report: &Report) {
        if let Some(Err(problem)) = self.journal.as_ref().map(|journal| journal.record(name, key, reading, report)) {
            let _ = self.trouble.set(problem);
        }
    }

    fn forget(&self, name: u64) {
        self.record(name, blake3::hash(b""), &Reading::new(), &Reason::Cancelled.into());
    }

    /// Writes the report to the journal, if it will hold for a later run.
    fn recorded(&self, number: usize, mut report: Report) -> Report {
        let running = self.running.lock().unwrap().remove(&number);
        let for_twins = running.as_ref().and_then(|it| it.of_twins).map(|key| (key, report.clone()));
        let reads = report.reads().and_then(Option::take);
        let Some(Running { job, key, .. }) = running else { return report };
        let is_lasting = !matches!(report, Report::Parts { fatal: Some(_), .. })
            && report.outcomes().iter().all(|outcome| is_lasting(outcome));
        let (planned, name) = self.planned(number);
        let (key_now, ingredients) = self.plan().key(planned, &job);
        // If a file changed while the job ran, nobody knows which content it saw.
        if let Some((reading, state)) = reads.and_then(|reads| self.readings.reading_of(&job, &planned.case, *reads))
            && is_lasting
            && key_now == key
        {
            self.record(name(), self.readings.whole_key(key, &job, &ingredients, &state), &reading, &report);
            for_twins.into_iter().for_each(|(key, report)| self.twins.keep(key, report));
        } else if let Some(evidence) = &self.evidence {
            evidence.spoil();
        }
        report
    }

    /// The report with a part for each job that shares it, less the tests that are excluded, and with known failures excused.
    fn settled(&self, number: usize, mut report: Report) -> Report {
        let (plan, index) = (self.plan(), self.sample(number).0);
        let jobs =
            &plan.jobs[if matches!(report, Report::Cases { .. }) { plan.sharing(index) } else { index..index + 1 }];
        // One outcome for a shared job stands for all of its cases.
        if jobs[0].is_shared() && matches!(report, Report::One(_)) {
            return report;
        }
        report = plan.without_excluded(&jobs[0].case, plan.share_out(jobs, report));
        plan.excuse(jobs, &mut report);
        report.outcomes().into_iter().filter(|outcome| !outcome.is_failure()).for_each(|outcome| outcome.kept = None);
        report
    }

    /// The report of all of a job's runs, or None if it is to run again.
    fn after_try(&self, number: usize, mut tries: Tries, report: Report) -> Option<Report> {
        if report.is_cancelled() {
            return Some(tries.cut_short());
        }
        // The journal has the first run, which may have passed.
        if report.is_failure() && !tries.is_first() && self.plan().options.repeat.is_some() {
            self.forget(self.planned(number).1());
        }
        tries.add(report);
        if tries.next().is_none() || self.trouble.get().is_some() {
            return Some(tries.into_report());
        }
        self.tries.lock().unwrap().insert(number, tries);
        None
    }

    /// A host that runs one job at a time gets that job's part, and the others are kept until it asks for them.
    fn own_part(&self, number: usize, report: Report) -> Report {
        if !self.is_part {
            return report;
        }
        let (plan, sharing) = (self.plan(), self.plan().sharing(self.sample(number).0));
        let mut spare = plan.spare.lock().unwrap();
        spare.extend(sharing.clone().zip(super::order::split(report, sharing.len())));
        spare.remove(&number).unwrap_or_else(|| Reason::Cancelled.into())
    }

    /// Invalidates the jobs that read a changed folder. Folders are hashed only once, so their keys are stale.
    pub fn forget_readers(&self, changed: &BTreeSet<PathBuf>) {
        let (plan, is_needed) = (self.plan(), self.journal.is_some() && changed.iter().any(|path| path.is_dir()));
        for planned in plan.jobs.iter().filter(|_| is_needed) {
            let read = plan.job(planned).map(|job| plan.ingredients(planned, &job)).unwrap_or_default();
            if read.iter().any(|(path, _)| changed.contains(Path::new(path))) {
                self.forget(planned.number(&plan.project, 0));
            }
        }
    }
}

impl Feed for Journalled {
    fn job(&self, number: usize) -> Result<Job, Report> {
        let ((planned, name), plan) = (self.planned(number), self.plan());
        let (index, _) = self.sample(number);
        let made = match planned.is_shared() {
            false => plan.job(planned),
            // The sequencer drops this, and takes a part of the report of the job that does run.
            true if !self.is_part && plan.follows(index) => return Err(Reason::Cancelled.into()),
            true => {
                let spare = plan.spare.lock().unwrap().remove(&index);
                spare.map_or_else(|| plan.job_for_all(&plan.jobs[plan.sharing(index)]), Err)
            }
        };
        let mut job = made.inspect_err(|report| self.evidence.iter().for_each(|it| it.note_unrun(index, report)))?;
        job.collect.folder &= self.samples.is_none();
        let reruns = plan.project.targets[planned.case.target].upkeep.reruns(&planned.case, &plan.options);
        let expect_reruns = |job: &Job| {
            reruns
                .into_iter()
                .for_each(|rule| _ = self.tries.lock().unwrap().insert(number, Tries::new(job.clone(), rule)));
        };
        let mut listed = plan.take_listing(&job).filter(|_| !plan.options.rules.verifies);
        // The host may have changed something since it listed the cases, and a listing keeps no scratch folder.
        let runs_again = |report: &mut Report| self.is_part || job.collect.folder && report.is_failure();
        if let Some(first) = listed.take_if(runs_again).filter(Report::is_failure) {
            self.listed.lock().unwrap().insert(number, first);
        }
        // Making the key hashes the job's files, which a verified run needs in order to notice a change.
        if listed.is_some() || self.journal.is_none() && !plan.options.rules.verifies {
            expect_reruns(&job);
            return listed.map_or(Ok(job), Err);
        }
        let (key, ingredients) = plan.key(planned, &job);
        self.evidence.iter().for_each(|evidence| evidence.note_key(index, key));
        // With `--keep`, a failure must run again, since a reused result has no scratch folder. So it must with retries.
        let may_stand = |old: &Report| match reruns {
            Some(Reruns::Repeat(_)) => false,
            _ => !(job.collect.folder || reruns.is_some()) || !self.settled(number, old.clone()).is_failure(),
        };
        if let Some(mut report) = self.recall(name(), &job, key, &ingredients).filter(may_stand) {
            report.outcomes().into_iter().for_each(|outcome| (outcome.reused, outcome.kept) = (true, None));
            return Err(report);
        }
        expect_reruns(&job);
        let of_twins = reruns.is_none().then(|| self.twins.key(plan, planned, &job)).flatten();
        self.running.lock().unwrap().insert(number, Running { job: job.clone(), key, of_twins });
        if let Some(report) = of_twins.and_then(|key| self.twins.report(key)) {
            return Err(report);
        }
        job.collect.reads = self.journal.is_some();
        Ok(job)
    }

    fn finish(&self, number: usize, mut report: Report) -> Option<(usize, Report)> {
        if let Some(first) = self.listed.lock().unwrap().remove(&number) {
            add_listing(first, &mut report, self.is_part);
        }
        // Only a job's first run goes to the journal.
        let mut report = self.recorded(number, report);
        // A spare part, which another job's run has left, is not shared out again.
        let mut is_for_all = matches!(report, Report::Cases { .. });
        let folders = report.kept();
        let mut report = self.settled(number, report);
        folders.difference(&report.kept()).for_each(|folder| _ = scratch::remove(folder.as_ref()));
        let tries = self.tries.lock().unwrap().remove(&number);
        if let Some(tries) = tries {
            report = self.after_try(number, tries, report)?;
            is_for_all = matches!(report, Report::Parts { .. }) && self.planned(number).0.is_shared();
        }
        Some((number, if is_for_all { self.own_part(number, report) } else { report }))
    }

    fn again(&self, number: usize) -> Option<Job> {
        self.tries.lock().unwrap().get(&number)?.next()
    }

    fn stops_at(&self, report: &Report) -> bool {
        self.samples.is_none() && self.plan().stops_at(report) || self.trouble.get().is_some()
    }

    fn files(&self, number: usize, job: &Job) -> Vec<(String, String)> {
        let ingredients = self.plan().ingredients(self.planned(number).0, job);
        ingredients.into_iter().filter_map(|(path, hash)| Some((path, short(hash?)))).collect()
    }
}
