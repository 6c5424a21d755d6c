//! Blessing: making what tests print the output that they expect.
//!
//! The tests run and record their outputs. From those come changes, each read back by the real parser. The accepted
//! ones are written, and their tests run again. A change whose tests do not then pass is undone. What the others replaced
//! stays in the history.

mod change;
mod draft;
mod forms;
pub mod history;
mod lines;
mod preview;
mod round;
mod sharing;
mod undo;

use std::collections::HashSet;
use std::sync::Arc;

pub use change::{Change, Edit};
pub use preview::{Preview, whole_diff};
pub use undo::{Undone, undo};

use crate::model::Source;
use crate::plan::{Plan, Planned};
use crate::run::Run;
use crate::util::problem::{Problem, RunError};
use crate::util::text::cause;
use crate::worker::recording::Store;
use crate::worker::{Pool, Worker};
use change::Objection;
use history::History;
use round::Round;

/// The first run, the one that checks it, and one more for outputs whose line numbers moved with the change.
const ROUNDS: usize = 3;

pub struct Blessing {
    whole: Arc<Plan>,
    /// The jobs to run next.
    round: Option<Round>,
    pub changes: Vec<Change>,
    pub store: Store,
    pub history: History,
    /// The store is its folder, and so cannot outlive us.
    _keeper: Worker,
}

impl Blessing {
    /// Of the tests in `plan` that have an expected output, or of those among them with one of `ids`.
    pub fn new(plan: Arc<Plan>, ids: Option<&HashSet<String>>, pool: &Pool) -> Result<Self, RunError> {
        let is_wanted = |job: &&Planned| {
            matches!(plan.project.targets[job.case.target].source, Source::Files(_) | Source::Vectors(_))
                && ids.is_none_or(|ids| ids.contains(&job.case.identity.id))
        };
        let jobs: Vec<_> = plan.jobs.iter().filter(is_wanted).cloned().collect();
        if jobs.is_empty() {
            let (message, help) = ("no selected test has an expected output", "choose test files or vectors");
            return Err(RunError::NothingSelected(vec![Problem::error("no-match", message, help)]));
        }
        let opened = pool.fresh().and_then(|mut keeper| Ok((Store(keeper.storeroom()?), keeper)));
        let (store, _keeper) = opened.map_err(|error| {
            let message = format!("there is nowhere to keep the outputs: {}", cause(&error));
            Problem::error("unwritable", message, "set TMPDIR to a writable folder")
        })?;
        let round = Some(Round::new(&plan, jobs, &store, 1));
        let history = History::new(&plan.project.root, history::fresh_token());
        Ok(Self { whole: plan, round, changes: Vec::new(), store, history, _keeper })
    }

    /// What must be run, and then given to `advance`.
    pub fn plan(&self) -> Option<&Arc<Plan>> {
        self.round.as_ref().map(|round| &round.plan)
    }

    pub fn advance(&mut self, run: &Run) {
        let Some(round) = self.round.take() else { return };
        let found = round.changes(run, &self.store);
        if round.number == 1 {
            self.changes = sharing::settle(found, &self.whole);
            return;
        }
        let mut amended = Vec::new();
        let found: std::collections::HashMap<_, _> = found.iter().map(|later| (later.ids[0].as_str(), later)).collect();
        for (index, change) in self.changes.iter_mut().enumerate().filter(|(_, change)| change.is_written()) {
            let Some(later) = change.ids.iter().find_map(|id| found.get(id.as_str())) else { continue };
            if round.number < ROUNDS && change.renumber(later, &self.store) {
                amended.push(index);
                continue;
            }
            let help = match self.whole.project.targets[change.tests[0].0].files() {
                Some(_) => {
                    "its output may vary from run to run, or depend on the test's own text; `redact` hides what varies"
                }
                None => {
                    "its output may vary from run to run; make it steady, or check it with assertions and `snapshots = []`"
                }
            };
            change.undo(Objection::new(format!("it still failed once blessed: {}", later.failure), help));
        }
        self.check_next(&amended, round.number + 1);
    }

    /// Writes the changes at these places in `changes`.
    pub fn write(&mut self, accepted: &[usize]) {
        accepted.iter().for_each(|index| self.changes[*index].write(&self.store, &mut self.history));
        self.check_next(accepted, 2);
    }

    /// Takes back all that was written.
    pub fn abandon(&mut self) {
        for change in self.changes.iter_mut().filter(|change| change.is_written()) {
            change.undo(Objection::new("blessing was interrupted", ""));
        }
    }

    fn check_next(&mut self, changes: &[usize], number: usize) {
        let written = changes.iter().map(|index| &self.changes[*index]).filter(|change| change.is_written());
        let ids: HashSet<_> = written.flat_map(|change| &change.ids).collect();
        let jobs: Vec<_> = self.whole.jobs.iter().filter(|job| ids.contains(&job.case.identity.id)).cloned().collect();
        self.round = (!jobs.is_empty()).then(|| Round::new(&self.whole, jobs, &self.store, number));
    }
}
