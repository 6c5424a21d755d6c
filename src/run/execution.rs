//! A run in progress: a plan's jobs are fed to a session, and their reports are added to the record.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use super::journal::{self, Journal};
use super::order::Sequencer;
use super::readings::Readings;
use super::reuse::{self, Journalled};
use super::sampler::Sampler;
use super::{Basis, Run, stored};
use crate::model::{Closing, milliseconds};
use crate::plan::Plan;
use crate::schedule::Session;
use crate::state::timings;
use crate::util::problem::Problem;

/// Jobs go on whether or not anyone polls, so a slow reader delays none of them.
pub struct Execution {
    session: Session,
    jobs: Arc<Journalled>,
    has_own_feed: bool,
    stage: Mutex<Stage>,
    progress: Mutex<Progress>,
    is_cancelled: AtomicBool,
    started: Instant,
    pub run: Arc<RwLock<Run>>,
}

struct Stage {
    sequencer: Sequencer,
    /// Set once the plan's own jobs have ended, in a run that is verified.
    sampling: Option<(Sampler, Option<Arc<Journal>>)>,
    /// No more jobs will be submitted.
    is_last: bool,
}

/// How far one wave has come. The plan's own jobs are wave 0, and later waves run some of them again.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone, Copy)]
pub struct Progress {
    pub wave: usize,
    pub finished: usize,
    pub total: usize,
}

impl Execution {
    pub fn start(plan: Arc<Plan>, session: Session) -> Result<Self, Problem> {
        let (Plan { project, options, mode, .. }, started) = (&*plan, Instant::now());
        let all = 0..plan.jobs.len();
        let mut header = plan.header(all.len());
        // A shard is known to be partial, and merging checks the shards' jobs themselves.
        if options.shard.is_none() {
            header.selection = options.selection(project);
        }
        let header = Arc::new(header);
        options.out.iter().try_for_each(|out| stored::spare_other_mode(out, &header.mode))?;
        let jobs = Arc::new(Journalled::new(plan.clone(), false)?);
        // Check that the folder is writable before any job runs. Opening the journal does not always show that.
        if let Some(out) = &options.out {
            let probed = std::fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out)?.write_all(b"\n"));
            probed.map_err(|error| journal::unwritable(out, &error))?;
        }
        let own_feed = mode.feed(&plan);
        let (has_own_feed, is_last) = (own_feed.is_some(), !options.rules.verifies);
        let mut first = mode.urgent_jobs(&plan);
        if !has_own_feed {
            let slow = timings::slowest_first(project, options, &plan.jobs);
            first.extend(slow.into_iter().filter(|job| first.binary_search(job).is_err()).collect::<Vec<_>>());
        }
        let (feed, numbers) = own_feed.unwrap_or((jobs.clone(), all.clone()));
        session.feed(feed, numbers, first);
        if is_last {
            session.close();
        }
        Ok(Self {
            session,
            jobs,
            has_own_feed,
            progress: Mutex::new(Progress { wave: 0, finished: 0, total: all.len() }),
            stage: Mutex::new(Stage { sequencer: Sequencer::new(plan, all, true), sampling: None, is_last }),
            is_cancelled: AtomicBool::new(false),
            started,
            run: Arc::new(RwLock::new(Run::new(header))),
        })
    }

    /// Waits for `longest`, or until the jobs end, and adds what is ready to `run`. Says whether the run has ended.
    pub fn poll(&self, longest: Duration) -> bool {
        let mut stage = self.stage.lock().unwrap();
        if self.run.read().unwrap().closing.is_some() {
            return true;
        }
        let collected = self.session.collect(longest);
        match &mut stage.sampling {
            Some((sampler, _)) => {
                collected.reports.into_iter().for_each(|(ticket, report)| sampler.count(ticket.number, report))
            }
            None => stage.sequencer.advance(
                collected.reports,
                collected.idle_since.is_some(),
                &mut self.run.write().unwrap(),
            ),
        }
        // A mode's own feed may start the jobs in any order, so no pause would release those that are held.
        self.session.note_held(if self.has_own_feed { 0 } else { stage.sequencer.held() });
        let Some(ended) = collected.idle_since else { return false };
        stage.is_last = stage.is_last || !self.start_wave(&mut stage);
        let is_over = stage.is_last && self.session.close();
        if is_over {
            self.end(&stage, ended);
        }
        is_over
    }

    /// Submits the next jobs to run again, if there are any.
    fn start_wave(&self, stage: &mut Stage) -> bool {
        let (plan, run) = (self.jobs.plan(), self.run.read().unwrap());
        if self.is_cancelled() || run.stats.cancelled > 0 || self.trouble().is_some() {
            return false;
        }
        let (sampler, journal) = stage.sampling.get_or_insert_with(|| {
            let journal = reuse::open(plan, journal::OF_SAMPLES).map_err(|problem| self.jobs.trouble.set(problem));
            (Sampler::new(plan.clone(), &run), journal.unwrap_or_default())
        });
        let wave = sampler.next_wave();
        if wave.is_empty() {
            return false;
        }
        let (total, mut progress) = (wave.len(), self.progress.lock().unwrap());
        *progress = Progress { wave: progress.wave + 1, finished: self.session.finished(), total };
        self.session.feed(Arc::new(self.jobs.of_samples(wave, journal.clone())), 0..total, Vec::new());
        // Another thread may have cancelled the run since the look above.
        if self.is_cancelled() {
            self.session.cancel_all();
        }
        true
    }

    fn end(&self, Stage { sequencer, sampling, .. }: &Stage, ended: Instant) {
        let (plan, sampler) = (self.jobs.plan(), sampling.as_ref().map(|(sampler, _)| sampler));
        let verifies = plan.options.rules.verifies;
        let changed = if verifies { plan.changes() } else { Default::default() };
        self.jobs.forget_readers(&changed);
        sampling.iter().map(|(_, journal)| journal).chain([&self.jobs.journal]).flatten().for_each(|it| it.release());
        self.session.pool().close();
        let mut run = self.run.write().unwrap();
        let has_lost_jobs = verifies || run.stats.cancelled > 0 && !sequencer.failed_fast;
        run.end(Closing {
            duration_ms: milliseconds(ended.saturating_duration_since(self.started)),
            interrupted: self.is_cancelled() && has_lost_jobs || sampler.is_some_and(Sampler::is_cut_short),
            samples: sampler.map(Sampler::samples),
            unsteady: sampler.map(Sampler::unsteady).unwrap_or_default(),
            changed: changed.iter().map(|path| path.display().to_string()).collect(),
        });
    }

    /// Why it had to stop, if it did.
    pub fn trouble(&self) -> Option<&Problem> {
        self.jobs.trouble.get()
    }

    /// A warning, if `--failed` will not know of this run.
    pub fn unsaved(&self) -> Option<Problem> {
        self.stage.lock().unwrap().sequencer.unsaved.clone()
    }

    /// What the run rests on, once it has ended. None if a repeat would have to run some job again.
    pub fn basis(&self) -> Option<Basis> {
        self.jobs.evidence.as_ref()?.basis(&self.jobs.readings, &self.run.read().unwrap())
    }

    pub fn readings(&self) -> &Readings {
        &self.jobs.readings
    }

    pub fn progress(&self) -> Progress {
        let at_start = self.progress.lock().unwrap();
        Progress { finished: self.session.finished() - at_start.finished, ..*at_start }
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::SeqCst)
    }

    /// Ends the running jobs and cancels the rest. Poll on to learn when they are gone.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::SeqCst);
        self.session.cancel_all();
        self.jobs.plan().references.cancel();
    }
}
