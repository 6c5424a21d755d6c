//! Which jobs a run holds, and in what order.

mod arrange;
mod bundles;
pub mod failed;
mod gather;
mod jobs;
mod memcheck;
mod options;
mod provenance;
mod readings;
mod rounds;
mod select;
pub mod service;
pub mod state;
pub mod timings;
mod tournament;
pub mod watch;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

pub use crate::sandbox::Confinement;
pub use memcheck::Memchecking;
pub use options::Options;
pub use provenance::hash_tests;
pub use readings::{Reading, Readings, State};
pub use rounds::{Repeats, Rounds};

use crate::model::{Case, FORMAT, Header, Mode, Project, Provenance, Recording, Settings};
use crate::util::digest::Digests;
use crate::util::problem::{Problem, RunError};
use crate::worker::{Errands, Worker};
pub use bundles::Setup;

pub struct Plan {
    pub project: Arc<Project>,
    pub options: Options,
    settings: Settings,
    pub jobs: Vec<Planned>,
    pub warnings: Vec<Problem>,
    /// One for each job, if their outputs are to be blessed.
    recordings: Vec<Recording>,
    /// One for each job, if they were run before: how many times.
    pub samples: Vec<u32>,
    /// Its folder holds the programs that were built for these jobs.
    store: Option<Worker>,
    confinement: Option<Arc<Confinement>>,
    digests: Arc<Digests>,
    pub readings: Arc<Readings>,
    provenance: Option<Provenance>,
}

/// A case in a bundle.
#[derive(Clone)]
pub struct Planned {
    pub setup: Arc<Setup>,
    pub case: Arc<Case>,
    /// Its place before the jobs were narrowed or shuffled.
    pub position: u32,
}

impl Plan {
    pub fn new(project: Arc<Project>, mut options: Options, errands: &Errands) -> Result<Self, RunError> {
        let (settings, mut warnings) = (options.settings.or(project.settings), Vec::new());
        let setups = bundles::of_toolchains(&project, &options)?;
        let confinement = Confinement::new(&project, &options, &errands.pool, &mut warnings)?;
        if options.mode == Mode::Tournament {
            // Its tests are rerun in regular mode, which has another default.
            options.sandbox = confinement.as_ref().map(|confinement| confinement.protection.mode).or(options.sandbox);
        }
        let (digests, readings) = (Arc::<Digests>::default(), Arc::<Readings>::default());
        if options.watch {
            readings.begin();
        }
        let gather::Gathered { mut cases, store, reads } =
            gather::selected(&project, &options, settings, confinement.as_ref(), &digests, errands, &mut warnings)?;
        warnings.extend(rounds::unheeded(&options));
        if options.needs_provenance() {
            provenance::hash_tests(&mut cases, &digests);
        }
        let jobs = bundles::jobs(&project, &setups, cases);
        let (recordings, confinement) = (Vec::new(), confinement.map(Arc::new));
        let mut plan = Self {
            project,
            options,
            settings,
            jobs,
            warnings,
            recordings,
            samples: Vec::new(),
            store,
            confinement,
            digests,
            readings,
            provenance: None,
        };
        reads.into_iter().for_each(|reads| plan.watch_too(reads));
        plan.provenance = plan.options.needs_provenance().then(|| plan.take_provenance());
        let every_bundle = (plan.options.mode == Mode::Bless).then(|| plan.jobs.clone());
        arrange::narrow(&mut plan.jobs, &plan.project, &plan.options)?;
        if let Some(jobs) = every_bundle {
            // Or a failing bundle would be believed without a word from those that pass.
            let chosen: HashSet<_> = plan.jobs.iter().map(|job| Arc::as_ptr(&job.case)).collect();
            plan.jobs = jobs.into_iter().filter(|job| chosen.contains(&Arc::as_ptr(&job.case))).collect();
        }
        plan.options.seed.into_iter().for_each(|seed| arrange::shuffle(&mut plan.jobs, seed));
        if plan.options.watch {
            arrange::failures_first(&mut plan.jobs, &plan.project);
        }
        Ok(plan)
    }

    /// A plan of other jobs, which need nothing built, and which all run and record their outputs.
    pub fn recording(&self, jobs: Vec<Planned>, recordings: Vec<Recording>) -> Self {
        Self { recordings, ..self.of_other_jobs(jobs, Options { out: None, resume: false, ..self.options.clone() }) }
    }

    /// A plan that runs some of this one's jobs again, each given with how many runs it has had.
    pub fn sampling(&self, again: &[(usize, u32)], resume: bool) -> Self {
        let (jobs, samples) = again.iter().map(|(index, runs)| (self.jobs[*index].clone(), runs)).unzip();
        let options = Options { resume, verify: false, keep: false, shard: None, ..self.options.clone() };
        Self { samples, digests: self.digests.clone(), ..self.of_other_jobs(jobs, options) }
    }

    fn of_other_jobs(&self, jobs: Vec<Planned>, options: Options) -> Self {
        let options = Options { fail_fast: false, ..options };
        let (project, settings, confinement) = (self.project.clone(), self.settings, self.confinement.clone());
        let (warnings, recordings, samples, store, digests, provenance) = Default::default();
        Self {
            project,
            options,
            settings,
            jobs,
            warnings,
            recordings,
            samples,
            store,
            confinement,
            digests,
            readings: self.readings.clone(),
            provenance,
        }
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// Refuses to run without a program that some job needs. A list of the jobs needs none.
    pub fn check_ready(&self) -> Result<(), RunError> {
        let setups = self.jobs.chunk_by(|a, b| Arc::ptr_eq(&a.setup, &b.setup)).map(|jobs| &jobs[0].setup);
        let mut problems = distinct_problems(setups);
        problems.extend(self.options.memcheck.as_ref().and_then(|memcheck| memcheck.check_ready(self).err()));
        if problems.is_empty() { Ok(()) } else { Err(RunError::Config(problems)) }
    }

    /// The first job of each case.
    pub fn distinct(&self) -> impl Iterator<Item = &Planned> {
        let mut seen = HashSet::new();
        self.jobs.iter().filter(move |job| seen.insert(Arc::as_ptr(&job.case)))
    }

    /// The files that the jobs are known to read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let programs = self.options.executables.iter().filter_map(|(_, path)| path.as_deref());
        self.distinct().flat_map(|job| job.case.inputs()).chain(programs)
    }

    pub fn header(&self, planned: usize) -> Header {
        Header {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            config: self.project.file.as_ref().map(|file| file.to_string_lossy().into_owned()),
            mode: self.options.mode,
            solution: self.project.solution.clone(),
            planned,
            seed: self.options.seed,
            options: self.options.for_rerun(),
            selection: tournament::selection(&self.project, &self.options),
            sandbox: self.confinement.as_ref().map(|confinement| confinement.protection.clone()),
            allows_unconfined: self.project.sandbox.allows_unconfined(),
            class: self.options.class.clone(),
            provenance: self.provenance.clone(),
        }
    }
}

fn distinct_problems<'a>(setups: impl Iterator<Item = &'a Arc<Setup>>) -> Vec<Problem> {
    let mut seen = HashSet::new();
    let is_new =
        |problem: &&'a Problem| seen.insert((&problem.message, problem.place.as_ref().map(|place| place.span.start)));
    setups.flat_map(|setup| &setup.problems).filter(is_new).cloned().collect()
}
