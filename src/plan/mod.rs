//! Which jobs a run holds, and in what order.

mod arrange;
mod bundles;
mod gather;
mod jobs;
mod known;
mod listing;
mod mode;
mod place;
mod provenance;
mod reference;
mod script;
mod select;
mod shared;
mod submission;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub use mode::Mode;
pub use provenance::hash_tests;
#[cfg(any(fuzzing, clippy))]
pub use select::Selection;

use crate::discover::copies;
use crate::model::{
    Executable, FORMAT, Header, Options, Planned, Project, Provenance, Reads, Report, Seed, Settings, Setup, Toolchain,
};
use crate::sandbox::Confinement;
use crate::schedule::{Observer, Pool, Session, TempFolder};
use crate::util::digest::Digests;
use crate::util::problem::{Problem, RunError};

pub struct Plan {
    pub project: Arc<Project>,
    pub options: Options,
    pub mode: Arc<dyn Mode>,
    /// The options' settings, over the config's.
    pub settings: Settings,
    /// Each selected executable with each selected toolchain.
    pub setups: Vec<Arc<Setup>>,
    /// The selected ones.
    executables: Vec<Executable>,
    pub jobs: Vec<Planned>,
    /// What commands reported when they were asked for their cases, by the job as JSON.
    listings: Mutex<HashMap<String, Report>>,
    /// The targets that may have more cases than they reported.
    incomplete: Mutex<HashSet<usize>>,
    /// For a host that runs one job at a time: the reports that a shared job has already given for the others.
    pub spare: Mutex<HashMap<usize, Report>>,
    pub references: reference::References,
    pub warnings: Vec<Problem>,
    /// None if the sandbox is off.
    pub confinement: Option<Confinement>,
    pub built: Built,
    /// The hashes of the tests and programs, from the first look at each.
    pub digests: Digests,
    /// The file that holds our own code.
    pub engine: PathBuf,
    /// When the planning began.
    pub began: SystemTime,
    provenance: Option<Provenance>,
    /// Found before the jobs are narrowed, so that every shard has them all.
    copies: Vec<Vec<String>>,
}

/// What is left of building and listing the test programs.
#[derive(Default)]
pub struct Built {
    /// It holds the programs.
    folder: Option<TempFolder>,
    /// Only for a run that `is_repeated`.
    pub reads: Vec<Reads>,
}

impl Built {
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_ref().map(TempFolder::path)
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.folder().is_some_and(|folder| path.starts_with(folder))
    }
}

impl Plan {
    /// Builds and listings run on the pool's workers.
    pub fn new(
        project: Arc<Project>,
        options: Options,
        mode: Arc<dyn Mode>,
        pool: Arc<Pool>,
        observer: Observer,
    ) -> Result<Self, RunError> {
        let session = Session::new(pool.clone(), options.slots());
        let mut plan = Self::without_jobs(project, options, mode.clone(), session.pool())?;
        if (0..plan.project.targets.len()).any(|target| plan.reference_of(target).is_some()) {
            plan.references = reference::References::on(pool);
        }
        let mut warnings = std::mem::take(&mut plan.warnings);
        let (mut cases, built) = plan.gather(&plan.options, &session, observer, &mut warnings)?;
        for confinement in plan.confinement.iter().filter(|_| plan.options.rules.gives_marks) {
            cases.iter().try_for_each(|case| confinement.check_answers(case))?;
        }
        if plan.options.needs_provenance() {
            hash_tests(&mut cases, &plan.digests);
        }
        (plan.jobs, plan.built, plan.warnings) = (bundles::jobs(&plan, cases), built, warnings);
        plan.provenance = plan.options.needs_provenance().then(|| plan.take_provenance());
        if plan.options.rules.finds_copies {
            plan.copies = plan.near_copies();
        }
        mode.narrow(&mut plan)?;
        plan.options.seed.into_iter().for_each(|seed| arrange::shuffle(&mut plan.jobs, seed.0));
        mode.order(&mut plan);
        Ok(plan)
    }

    /// A plan that looks for no tests, but can make the job for any case.
    pub fn without_jobs(
        project: Arc<Project>,
        mut options: Options,
        mode: Arc<dyn Mode>,
        pool: &Pool,
    ) -> Result<Self, RunError> {
        let began = SystemTime::now();
        options.rules = mode.rules(&project);
        options.seed = options.seed.or(options.shuffle.then(|| Seed(fastrand::u32(..).into())));
        options.out = options.out.map(|out| std::path::absolute(&out).unwrap_or(out));
        let mut warnings = Vec::from_iter(mode.check_options(&mut options, &project)?);
        let (executables, setups) = bundles::of_toolchains(&project, &options)?;
        let confinement = Confinement::new(&project, &options, pool, &mut warnings)?;
        let (settings, engine) = (options.settings().or(project.settings), pool.engine.clone());
        let (jobs, built, digests, provenance, copies, listings, incomplete, spare) = Default::default();
        Ok(Self {
            project,
            options,
            mode,
            settings,
            setups,
            executables,
            listings,
            incomplete,
            spare,
            references: Default::default(),
            jobs,
            warnings,
            confinement,
            built,
            digests,
            engine,
            began,
            provenance,
            copies,
        })
    }

    /// Refuses to run without a program that some job needs. A list of the jobs needs none.
    pub fn check_ready(&self) -> Result<(), RunError> {
        let setups = self.jobs.chunk_by(|a, b| Arc::ptr_eq(&a.setup, &b.setup)).map(|jobs| &jobs[0].setup);
        let mut problems = distinct_problems(setups);
        let lacking = self.reference_problems();
        problems.retain(|known| lacking.iter().all(|problem| problem.message != known.message));
        problems.extend(lacking);
        problems.extend(self.mode.check_ready(self).err());
        if problems.is_empty() { Ok(()) } else { Err(RunError::Config(problems)) }
    }

    /// A bundle that is not one of its own.
    pub fn setup(&self, executable: Option<&Executable>, toolchain: &Toolchain) -> Setup {
        bundles::setup(&self.project, &self.options, executable, toolchain)
    }

    /// The first job of each case.
    pub fn distinct(&self) -> impl Iterator<Item = &Planned> {
        let mut seen = HashSet::new();
        self.jobs.iter().filter(move |job| seen.insert(Arc::as_ptr(&job.case)))
    }

    /// The ids of the tests that are near copies of one another, the largest group first.
    pub fn near_copies(&self) -> Vec<Vec<String>> {
        let groups = copies::near_copies(self.distinct().map(|job| &*job.case), &self.project);
        groups.iter().map(|group| group.iter().map(|case| case.identity.id.clone()).collect()).collect()
    }

    /// The files that the jobs are known to read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let programs = self.options.executables.iter().filter_map(|(_, path)| path.as_deref());
        self.distinct().flat_map(|job| job.case.inputs()).chain(programs)
    }

    pub fn header(&self, planned: usize) -> Header {
        let mut header = Header {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            config: self.project.file.as_ref().map(|file| file.to_string_lossy().into_owned()),
            mode: self.options.rules.name.map_or_else(Header::regular, String::from),
            solution: self.project.solution.clone(),
            faulty: self.project.faulty.iter().cloned().collect(),
            planned,
            seed: self.options.seed.map(|seed| seed.0),
            options: self.options.for_rerun(),
            selection: Vec::new(),
            sandbox: self.confinement.as_ref().map(|confinement| confinement.protection.clone()),
            allows_unconfined: self.project.sandbox.allows_unconfined(),
            class: None,
            sections: self.project.targets.iter().filter_map(|target| target.section.clone()).collect(),
            near_copies: self.copies.clone(),
            provenance: self.provenance.clone(),
        };
        self.mode.describe(&mut header, self);
        header
    }
}

/// The programs that these bundles lack, each once.
pub fn distinct_problems<'a>(setups: impl Iterator<Item = &'a Arc<Setup>>) -> Vec<Problem> {
    let mut seen = HashSet::new();
    let is_new =
        |problem: &&'a Problem| seen.insert((&problem.message, problem.place.as_ref().map(|place| place.span.start)));
    setups.flat_map(|setup| &setup.problems).filter(is_new).cloned().collect()
}
