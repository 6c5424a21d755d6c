//! Asking a reference executable what a test should give.
//!
//! It is asked when a job for the test is first made. So a list of tests, or a run of a few, asks no more than it needs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use super::Plan;
use crate::model::{
    Body, Bytes, Executable, Job, Judging, Origin, Outcome, Payload, Planned, Reads, Reason, Recording, Report, Setup,
    Word,
};
use crate::schedule::{Pool, Session, TempFolder};
use crate::state::answers::{Answer, Shelf, States, add_variables};
use crate::util::blob::Blob;
use crate::util::digest::{Hash, Hasher, add};
use crate::util::problem::Problem;
use crate::util::store::Store;
use crate::util::text::json;

/// A target, a test's path and a toolchain.
type Question = (usize, String, String);
/// An exit status and an output, or the verdict on every job that would need them.
type Reply = Result<(i32, Blob), Box<Outcome>>;

#[derive(Default)]
pub struct References {
    /// None if no test may have a reference.
    pool: Option<Arc<Pool>>,
    workers: Mutex<Option<Arc<Workers>>>,
    replies: Mutex<HashMap<Question, Arc<OnceLock<Reply>>>>,
    /// How many of the plan's questions have no reply yet.
    open: OnceLock<AtomicUsize>,
    states: States,
}

/// They are apart from the run's, since a worker builds its sandbox again whenever the executable changes.
struct Workers {
    session: Session,
    /// For whole outputs.
    folder: TempFolder,
}

impl References {
    pub fn on(pool: Arc<Pool>) -> Self {
        Self { pool: Some(pool), ..Self::default() }
    }

    /// Ends the references that are running. A later run of the plan asks them again.
    pub fn cancel(&self) {
        self.workers.lock().unwrap().iter().for_each(|workers| workers.session.cancel_all());
    }
}

fn question(Planned { case, setup, .. }: &Planned) -> Option<Question> {
    let is_awaited = matches!(&case.body, Body::File(test) if test.expectation.is_awaited());
    is_awaited.then(|| (case.target, case.identity.path.clone(), setup.toolchain.name.clone()))
}

impl Plan {
    /// The reference of a target, which the options may have given another path.
    pub fn reference_of(&self, target: usize) -> Option<&Executable> {
        let name = self.project.targets[target].files()?.convention.reference.as_ref()?;
        self.executables.iter().chain(&self.project.executables).find(|executable| executable.name == *name)
    }

    /// Why the references that the jobs need cannot be used.
    pub(super) fn reference_problems(&self) -> Vec<Problem> {
        let needs_one = |job: &&Planned| matches!(&job.case.body, Body::File(test) if test.expectation.is_awaited());
        let targets: HashSet<_> = self.jobs.iter().filter(needs_one).map(|job| job.case.target).collect();
        let used: BTreeMap<_, _> =
            targets.into_iter().filter_map(|it| self.reference_of(it)).map(|it| (&it.name, it)).collect();
        let problem = |(name, it): (&String, &Executable)| match it.checkout {
            Some(_) if self.project.is_only_reference(name) => {
                let message = format!("a team is called `{name}`, as the reference is");
                Some(Problem::error("conflicting-declaration", message, "give the reference another name"))
            }
            _ => it.path_problem.clone().or(it.runtime_problem.clone()),
        };
        used.into_iter().filter_map(problem).collect()
    }

    /// As `job`, but None if a reference would have to run for it.
    pub fn job_without_asking(&self, planned: &Planned) -> Option<Result<Job, Report>> {
        let reference = self.reference_of(planned.case.target).filter(|_| planned.setup.absence.is_none());
        let (Some(reference), Some(_)) = (reference, question(planned)) else { return Some(self.job(planned)) };
        let setup = Arc::new(self.setup(Some(reference), &planned.setup.toolchain));
        let (.., shelf) = self.asking(&Planned { setup, ..planned.clone() }).ok()?;
        let Answer { status, output } = shelf?.recall()?;
        let job = self.plain_job(planned).ok()?;
        Some(self.adapted(expecting(job, output, status, reference), planned))
    }

    /// Makes the job expect what the reference gives, if its test waits for that.
    pub(super) fn answered(&self, job: Job, planned: &Planned) -> Result<Job, Report> {
        let (Some(question), Some(reference), Judging::Output { .. }) =
            (question(planned), self.reference_of(planned.case.target), &job.judging)
        else {
            return Ok(job);
        };
        let cell = self.references.replies.lock().unwrap().entry(question.clone()).or_default().clone();
        let reply = cell.get_or_init(|| self.reply(planned, reference));
        if reply.as_ref().is_err_and(|outcome| outcome.why.reason == Some(Reason::Cancelled)) {
            self.references.replies.lock().unwrap().remove(&question);
        }
        let (status, output) = reply.as_ref().map_err(|it| Report::One(it.clone()))?;
        let output = output.read_all().map_err(|error| Reason::of_harness(&error))?.into_owned();
        Ok(expecting(job, output.into(), *status, reference))
    }

    fn reply(&self, planned: &Planned, reference: &Executable) -> Reply {
        let setup = Arc::new(self.setup(Some(reference), &planned.setup.toolchain));
        let answer = self.answer(&Planned { setup, ..planned.clone() }, &reference.name);
        let count = || self.jobs.iter().filter_map(question).collect::<HashSet<_>>().len().into();
        if self.references.open.get_or_init(count).fetch_sub(1, Ordering::SeqCst) == 1 {
            // A plan may outlive its run by hours, as in a notebook.
            drop(self.references.workers.lock().unwrap().take());
            self.references.pool.iter().for_each(|pool| pool.close());
        }
        let (Answer { status, output }, mut held) = (answer?, Blob::default());
        held.append(&output.0).map_err(|error| Outcome::from(Reason::of_harness(&error)))?;
        Ok((status, held))
    }

    /// The job that asks, its key, and the place for its answer. `planned` is the test in the reference's own bundle.
    fn asking(&self, planned: &Planned) -> Result<(Job, Hash, Option<Shelf<'_>>), Box<Outcome>> {
        let mut job = self.plain_job(planned).map_err(only)?;
        if let Judging::Output { expectation, .. } = &mut job.judging {
            **expectation = expectation.of_the_reference();
            expectation.skip.iter_mut().for_each(|skip| skip.is_refused = false);
        }
        job.collect.folder = false;
        let test = json(&(&self.project.targets[planned.case.target].name, planned.record_key(&self.project).1));
        let place = format!("{test} {} {}", planned.setup.toolchain.name, job.sandbox.is_some());
        let key = self.key_of_answer(planned, &job);
        Ok((job, key, Shelf::new(&self.project, &place, key, &self.references.states)))
    }

    fn answer(&self, planned: &Planned, name: &str) -> Result<Answer, Box<Outcome>> {
        let broken = |why: String| Box::new(Outcome::from(Reason::Harness(why)));
        let (began, (job, key, shelf)) = (SystemTime::now(), self.asking(planned)?);
        if let Some(answer) = shelf.as_ref().and_then(Shelf::recall) {
            return Ok(answer);
        }
        let workers = self.workers().map_err(|problem| broken(problem.message))?;
        let (store, mut traced) = (Store(workers.folder.path().into()), job.clone());
        traced.collect.outputs = Some(Recording { store: store.0.clone(), lacks_output: true });
        traced.collect.reads = shelf.is_some();
        let ticket = workers.session.submit(Ok(traced));
        let report =
            std::iter::repeat_with(|| workers.session.report_of(ticket, Duration::from_secs(1))).flatten().next();
        let mut outcome = only(report.unwrap_or(Reason::Cancelled.into()));
        let (recorded, reads) = (outcome.why.recorded.take(), outcome.why.reads.take());
        let (Some(Ok([(_, hash)])), Some(status)) =
            (recorded.as_ref().map(|it| it.as_deref()), outcome.steps.last().and_then(|step| step.exit_status))
        else {
            return Err(Box::new(self.unanswered(planned, name, *outcome, recorded.and_then(Result::err))));
        };
        let answer = Answer { status, output: store.get(hash).map_err(|error| broken(error.to_string()))?.into() };
        // If the test changed while it ran, nobody knows which content the answer is for.
        if let (Some(shelf), Some(Reads::All(found))) = (shelf, reads.as_deref())
            && self.key_of_answer(planned, &job) == key
        {
            shelf.keep(&answer, found, began);
        }
        Ok(answer)
    }

    fn unanswered(&self, planned: &Planned, name: &str, outcome: Outcome, why: Option<String>) -> Outcome {
        let words = outcome.words();
        let reason = Reason::NoReference { name: name.into(), why: why.unwrap_or(words.reason) };
        let help = words.help.unwrap_or("give the test an expected output of its own, or skip it".into());
        match &outcome.why.reason {
            Some(Reason::Cancelled) => outcome,
            Some(Reason::Skipped(_)) => Reason::Skipped(format!("the reference `{name}` skipped it")).into(),
            Some(Reason::Harness(_) | Reason::Timeout { overloaded: true, .. }) => outcome.overruled(reason),
            // An error would let one team's test keep the whole class from its marks.
            _ if !self.options.rules.authors.trust(&planned.case.identity.package, &self.project) => {
                Reason::Invalid { place: None, problem: reason.to_string(), help }.into()
            }
            // What the reference printed is not for those who are being marked.
            _ if self.options.rules.gives_marks => Outcome::from(reason).advising(help),
            _ => outcome.overruled(reason).advising(help),
        }
    }

    fn workers(&self) -> Result<Arc<Workers>, Problem> {
        let mut workers = self.references.workers.lock().unwrap();
        if let Some(workers) = &*workers {
            return Ok(workers.clone());
        }
        let lacking = || Problem::error("usage", "this kind of run cannot ask a reference", "state the test's output");
        let pool = self.references.pool.clone().ok_or_else(lacking)?;
        let folder = pool.temp_folder("keep the reference's output")?;
        Ok(workers
            .insert(Arc::new(Workers { session: Session::new(pool, self.options.slots().max(1)), folder }))
            .clone())
    }

    /// The hash of the job, of the files that it is known to need, and of the variables that reach it.
    fn key_of_answer(&self, Planned { setup, case, .. }: &Planned, job: &Job) -> Hash {
        let (Setup { source, .. }, mut hasher) = (&**setup, Hasher::new());
        add(&mut hasher, json(job).as_bytes());
        let named = job.commands.iter().flat_map(|command| &command.words).filter_map(Word::as_path);
        let own = source.iter().flat_map(|it| it.runtime.iter().chain(it.own_inputs()));
        let declared = own.chain(&self.project.inputs).chain(&job.given.links).map(|path| path.as_path());
        let files = named.chain([&*self.engine]).map(|path| self.digests.of_file(path));
        for hash in files.chain(case.inputs().chain(declared).map(|path| self.digests.of_tree(path))) {
            add(&mut hasher, hash.as_ref().map_or(&[], |hash| hash.as_bytes()));
        }
        add_variables(&mut hasher, job.sandbox.as_deref());
        hasher.finalize()
    }
}

fn expecting(mut job: Job, output: Bytes, status: i32, reference: &Executable) -> Job {
    if let Judging::Output { expectation, .. } = &mut job.judging {
        expectation.follow(Payload::Inline(output), status, Origin::Reference { name: reference.name.clone() });
    }
    job
}

fn only(report: Report) -> Box<Outcome> {
    let Report::One(outcome) = report else { unreachable!("a test file has one outcome") };
    outcome
}
