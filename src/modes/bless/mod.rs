//! Blessing: making what tests print the output that they expect.
//!
//! The tests run and record their outputs. From those come changes, each read back by the real parser. The accepted
//! ones are written, and their tests run again. A change whose tests do not then pass is undone. What the others replaced
//! stays in the history.

#[cfg(feature = "python")]
pub mod python;
mod round;
mod sharing;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::model::{ModeRules, Options, Planned, Project, Source};
use crate::plan::{Mode, Plan};
use crate::schedule::{Observer, Pool, Session, TempFolder};
use crate::snapshot::history::{self, History};
use crate::snapshot::{Change, Objection};
use crate::state::Notes;
use crate::util::problem::{Problem, RunError};
use crate::util::store::Store;
use round::Round;

/// One run checks what was written, and one more is for outputs whose line numbers moved with the change.
const CHECKS: usize = 2;

struct Bless;

impl Mode for Bless {
    fn rules(&self, _: &Project) -> ModeRules {
        // A test program has no expected output.
        ModeRules { avoids_programs: true, ..ModeRules::default() }
    }

    fn check_options(&self, options: &mut Options, _: &Project) -> Result<Option<Problem>, Problem> {
        // Nothing would say where the folders are.
        options.keep = false;
        let Options { fail_fast, out, resume, cluster, .. } = options;
        let given =
            [("fail_fast", *fail_fast), ("out", out.is_some()), ("resume", *resume), ("cluster", cluster.is_some())];
        let Some((name, _)) = given.into_iter().find(|(_, is_given)| *is_given) else { return Ok(None) };
        let message = format!("`{name}` has no meaning in blessing, which runs every test again on this machine");
        Err(Problem::error("usage", message, "leave it out"))
    }

    /// A chosen test runs in every bundle, so that one bundle's output is not blessed when the others disagree.
    fn narrow(&self, plan: &mut Plan) -> Result<(), RunError> {
        let all = plan.jobs.clone();
        plan.narrow(None)?;
        let chosen: HashSet<_> = plan.jobs.iter().map(|job| Arc::as_ptr(&job.case)).collect();
        plan.jobs = all.into_iter().filter(|job| chosen.contains(&Arc::as_ptr(&job.case))).collect();
        Ok(())
    }
}

struct Blessing {
    plan: Arc<Plan>,
    session: Session,
    changes: Vec<Change>,
    store: Store,
    history: History,
    _folder: TempFolder,
}

impl Drop for Blessing {
    /// A slot's thread may be the last to hold the pool, and nothing would wait for it to end the workers.
    fn drop(&mut self) {
        self.session.pool().close();
    }
}

/// A callback that gets the number of jobs in the next run.
type Announce<'a> = &'a dyn Fn(usize);

impl Blessing {
    /// Runs the tests in `plan` that have an expected output, or those among them with one of `ids`.
    fn new(
        plan: Arc<Plan>,
        ids: Option<&HashSet<String>>,
        pool: Arc<Pool>,
        announce: Announce,
        observer: Observer,
    ) -> Result<Self, RunError> {
        let is_wanted = |job: &&Planned| {
            matches!(plan.project.targets[job.case.target].source, Source::Files(_) | Source::Vectors(_))
                && ids.is_none_or(|ids| ids.contains(&job.case.identity.id))
        };
        let jobs: Vec<_> = plan.jobs.iter().filter(is_wanted).cloned().collect();
        if jobs.is_empty() {
            let (message, help) = ("no selected test has an expected output", "choose test files or vectors");
            return Err(RunError::NothingSelected(vec![Problem::error("no-match", message, help)]));
        }
        let folder = pool.temp_folder("keep the outputs")?;
        let (session, store) = (Session::new(pool, plan.options.slots().min(jobs.len())), Store(folder.path().into()));
        let history = History::new(&plan.project.root, history::fresh_token());
        let mut blessing = Self { plan, session, changes: Vec::new(), store, history, _folder: folder };
        blessing.changes = sharing::settle(blessing.run(jobs, announce, observer)?, &blessing.plan);
        Ok(blessing)
    }

    /// The change that each test which does not pass asks for.
    fn run(&self, jobs: Vec<Planned>, announce: Announce, observer: Observer) -> Result<Vec<Change>, RunError> {
        let (round, mut notes) = (Arc::new(Round::new(&self.plan, jobs, &self.store)), Notes::default());
        announce(round.jobs.len());
        let mut reports = self.session.run(round.clone(), round.jobs.len(), observer)?;
        reports.iter_mut().for_each(|report| notes.add(report, &self.plan.options));
        notes.save(&self.plan.project, &self.plan.options, &round.jobs);
        Ok(round.changes(&reports))
    }

    /// Writes the changes at these places in `changes`, and takes back each whose tests then fail.
    fn write(&mut self, mut places: Vec<usize>, announce: Announce, observer: Observer) -> Result<(), RunError> {
        places.iter().for_each(|place| self.changes[*place].write(&self.store, &mut self.history));
        for check in 1..=CHECKS {
            places.retain(|place| self.changes[*place].is_written());
            let ids: HashSet<_> = places.iter().flat_map(|place| &self.changes[*place].ids).collect();
            let jobs: Vec<_> =
                self.plan.jobs.iter().filter(|job| ids.contains(&job.case.identity.id)).cloned().collect();
            let failed = if jobs.is_empty() { Vec::new() } else { self.run(jobs, announce, observer)? };
            let failed: HashMap<_, _> = failed.iter().map(|later| (later.ids[0].as_str(), later)).collect();
            places.retain(|place| {
                let change = &mut self.changes[*place];
                let Some(later) = change.ids.iter().find_map(|id| failed.get(id.as_str())) else { return false };
                let is_renumbered = check < CHECKS && change.renumber(later, &self.store);
                if !is_renumbered {
                    change.undo(still_fails(later, &self.plan.project));
                }
                is_renumbered
            });
        }
        Ok(())
    }

    /// Takes back all that was written.
    fn abandon(&mut self) {
        for change in self.changes.iter_mut().filter(|change| change.is_written()) {
            change.undo(Objection::new("blessing was interrupted", ""));
        }
    }
}

fn still_fails(change: &Change, project: &Project) -> Objection {
    let help = match project.targets[change.tests[0].0].files() {
        Some(_) => {
            "its output may vary from run to run, or depend on the test's own text; in a gantlet.toml, \
             `redact` can hide the part that varies"
        }
        None => "its output may vary from run to run; make it steady, or check it with assertions and `snapshots = []`",
    };
    Objection::new(format!("it still failed once blessed: {}", change.failure), help)
}
